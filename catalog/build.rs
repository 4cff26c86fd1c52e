//! Checks the files in `libraries/`, and compiles them into one constant for each key.

use std::{env, error::Error, fs, path::PathBuf};

#[path = "src/parse.rs"]
mod parse;

use parse::Key;

fn main() {
    println!("cargo::rerun-if-changed=README.md");
    println!("cargo::rerun-if-changed=libraries");
    if let Err(problem) = compile() {
        println!("cargo::error={problem}");
    }
}

fn compile() -> Result<(), Box<dyn Error>> {
    let mut keys = parse::keys(&fs::read_to_string("README.md")?);
    for entry in fs::read_dir("libraries")? {
        let entry = entry?;
        // Editors and file managers leave hidden files behind.
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            let file = format!("catalog/{}", entry.path().display());
            let text = fs::read_to_string(entry.path()).map_err(|error| format!("{file}: {error}"))?;
            parse::add_library(&mut keys, &file, &text)?;
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    Ok(fs::write(out.join("keys.rs"), String::from_iter(keys.iter().map(constant)))?)
}

fn constant(key: &Key) -> String {
    let name = key.name.to_uppercase().replace('-', "_");
    let entries = Vec::from_iter(&key.entries);
    let definition = match key.form.as_str() {
        "method" => format!("MethodList = MethodList {{ entries: &{entries:?} }}"),
        "chain" => format!("ChainList = ChainList {{ entries: &{entries:?} }}"),
        form => {
            let variant = form[..1].to_uppercase() + &form[1..];
            format!("NameList = NameList {{ form: Form::{variant}, entries: &{entries:?} }}")
        }
    };
    format!("#[doc = {:?}]\npub const {name}: {definition};\n", key.meaning)
}
