//! Each list here is an order, in which a part may use only the parts before it. A new crate or module must be added to
//! its list.

use super::{captures, files_in, read};
use crate::root;

/// The product's crates by their folders, in layers. A crate may not use another of its own layer either.
const CRATES: [&[&str]; 7] = [
    &["proto", "catalog", "report"],
    &["config", "metrics", "analyzer/core"],
    &["store", "queue", "project"],
    &["collector", "analyzer/model"],
    &["analyzer"],
    &["web", "analyzer/evolve"],
    &["cli"],
];

const CORE_MODULES: [&str; 10] =
    ["words", "java", "values", "test", "judge", "rebuild", "synthesis", "search", "emit", "select"];

const COLLECTOR_MODULES: [&str; 12] = [
    "totals",
    "validate",
    "limiter",
    "rules",
    "quota",
    "dedupe_cache",
    "write_queue",
    "batch_filter",
    "baseline",
    "writer",
    "stored_keys",
    "stream",
];

#[test]
fn a_crate_uses_only_those_of_lower_layers() {
    let workspace: toml::Table = read("Cargo.toml").parse().unwrap();
    let workspace = &workspace["workspace"];
    let layer = |folder: &str| {
        CRATES.iter().position(|layer| layer.contains(&folder)).unwrap_or_else(|| panic!("{folder} has no layer"))
    };
    let members = workspace["members"].as_array().unwrap().iter().map(|member| member.as_str().unwrap());
    for member in members.filter(|member| !member.starts_with("xtask")) {
        let manifest: toml::Table = read(format!("{member}/Cargo.toml")).parse().unwrap();
        for name in manifest.get("dependencies").and_then(|it| it.as_table()).into_iter().flat_map(|it| it.keys()) {
            if let Some(used) = workspace["dependencies"][name].get("path").and_then(|path| path.as_str()) {
                assert!(layer(used) < layer(member), "{member} may not use {used}");
            }
        }
    }
}

#[test]
fn a_module_of_the_core_uses_only_those_before_it() {
    assert_in_order("analyzer/core/src", &CORE_MODULES);
}

#[test]
fn a_module_of_the_collector_uses_only_those_before_it() {
    assert_in_order("collector/src", &COLLECTOR_MODULES);
}

#[test]
fn uses_are_read_from_paths_and_from_nested_imports() {
    let source = "use crate::{a::{b, C}, d, e::F};\nfn f() { crate::g::h(); } // See crate::i.";
    assert_eq!(modules_used_by(source), ["a", "d", "e", "g"]);
}

fn assert_in_order(folder: &str, modules: &[&str]) {
    for file in files_in(folder, "rs") {
        let within = file.strip_prefix(root().join(folder)).unwrap().with_extension("");
        let module = within.iter().next().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let position = modules.iter().position(|it| *it == module).unwrap_or_else(|| panic!("{module} has no place"));
        for used in modules_used_by(&read(&file)) {
            assert!(!modules[position + 1..].contains(&used.as_str()), "{} may not use {used}", file.display());
        }
    }
}

/// Returns the first name of each path that starts at `crate::`, outside comments.
fn modules_used_by(source: &str) -> Vec<String> {
    let code = String::from_iter(source.lines().flat_map(|line| line.split("//").next()));
    let mut used = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut depth = 0;
        let mut outermost = String::new();
        for character in path.chars() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 && !character.is_alphanumeric() && character != '_' {
                break;
            }
            outermost.extend((depth <= 1).then_some(character));
        }
        used.extend(captures(r"(?:^|[{,])\s*(\w+)", &outermost));
    }
    used
}
