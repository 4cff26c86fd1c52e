//! Checks that the manual's links lead somewhere, and that it lists the code of each reason.

use std::collections::BTreeSet;

use super::{captures, files_in, read};
use crate::root;

/// The files that define reasons. In each, a code is a literal in snake case that opens a tuple or a row.
const REASON_FILES: [&str; 5] = [
    "agent-java/core/src/main/java/dev/evertest/core/DropReason.java",
    "analyzer/core/src/select/exclusion.rs",
    "analyzer/core/src/test/skip/texts.rs",
    "analyzer/src/bundle/omission.rs",
    "metrics/src/drops.rs",
];

#[test]
fn troubleshooting_lists_exactly_the_codes_that_exist() {
    let mut defined = BTreeSet::new();
    for file in REASON_FILES {
        let source = read(file);
        defined.extend(captures(r#"(?:\(|\w:)\s*"([a-z][a-z0-9_]+)","#, source.split("#[cfg(test)]").next().unwrap()));
    }
    let first_cells = captures(r"(?m)^\| (`[^|]+)\|", &read("docs/troubleshooting.md")).concat();
    let listed = BTreeSet::from_iter(captures("`([^`]+)`", &first_cells));
    assert_eq!(Vec::from_iter(defined.symmetric_difference(&listed)), [""; 0]);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    let pages = ["README.md", "CHANGELOG.md", "catalog/README.md"].map(|page| root().join(page));
    for page in files_in("docs", "md").into_iter().chain(pages) {
        for link in captures(r"\]\(([^):\s]+)\)", &read(&page)) {
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !anchor.is_empty() && !anchors(&read(&target)).contains(anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

fn anchors(page: &str) -> BTreeSet<String> {
    let anchor = |heading: &String| {
        heading.to_lowercase().replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    captures(r"(?m)^#+ (.+)$", page).iter().map(anchor).collect()
}
