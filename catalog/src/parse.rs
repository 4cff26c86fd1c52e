//! Parses the catalog's files. Only the build script and the tests use this module.

use std::collections::BTreeSet;

/// One row of the README's tables of keys, with the entries that the libraries have for it.
pub struct Key {
    pub name: String,
    pub form: String,
    pub meaning: String,
    pub entries: BTreeSet<String>,
}

/// Reads the keys from the README, where each has a row that starts with its name in backticks.
pub fn keys(readme: &str) -> Vec<Key> {
    let key_in = |row: &str| {
        let (name, rest) = row.strip_prefix("| `")?.split_once("` | ")?;
        let (form, meaning) = rest.trim_end_matches([' ', '|']).split_once(" | ")?;
        Some(Key { name: name.into(), form: form.into(), meaning: meaning.into(), entries: BTreeSet::new() })
    };
    readme.lines().filter_map(key_in).collect()
}

/// Adds the entries in one library's file to their keys. An error starts with the file and the line.
pub fn add_library(keys: &mut [Key], file: &str, text: &str) -> Result<(), String> {
    let mut current = None;
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let error = |problem: String| format!("{file}:{number}: {problem}. See catalog/README.md.");
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let position = keys.iter().position(|key| key.name == name);
            current = Some(position.ok_or_else(|| error(format!("there is no key `{name}`")))?);
            continue;
        }
        let key = &mut keys[current.ok_or_else(|| error(format!("`{line}` needs a [key] above it")))?];
        if !has_form(line, &key.form) {
            return Err(error(format!("`{}` takes one {} on each line, and `{line}` is not one", key.name, key.form)));
        }
        key.entries.insert(line.into());
    }
    Ok(())
}

fn has_form(entry: &str, form: &str) -> bool {
    match form {
        "type" => entry.split('.').all(is_identifier) && entry.starts_with(char::is_lowercase),
        "class" => has_form(entry, "type") && entry.contains('.'),
        "name" => is_identifier(entry),
        "method" => entry.split_once('#').is_some_and(|(owner, method)| {
            (owner == "*" || has_form(owner, "type")) && is_identifier(method.strip_suffix('*').unwrap_or(method))
        }),
        "chain" => entry
            .split_once('#')
            .is_some_and(|(owner, calls)| has_form(owner, "class") && calls.split('.').all(is_identifier)),
        _ => is_identifier(&entry.replace('.', "")),
    }
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Key>, String> {
        let mut keys = keys(include_str!("../README.md"));
        add_library(&mut keys, "acme.txt", text).map(|()| keys)
    }

    #[test]
    fn entries_go_to_the_key_above_them_once_each() {
        let keys = parse("# Acme.\r\n\r\n[resource-types]\r\n  com.acme.Db\r\ncom.acme.Db\n[bean-annotations]\nBean\n");
        let filled = keys.unwrap().into_iter().filter(|key| !key.entries.is_empty());
        let found = Vec::from_iter(filled.map(|key| format!("{} {} {:?}", key.name, key.form, key.entries)));
        assert_eq!(found, [r#"resource-types type {"com.acme.Db"}"#, r#"bean-annotations name {"Bean"}"#]);
    }

    #[test]
    fn every_key_is_explained_in_whole_sentences() {
        for key in parse("").unwrap() {
            assert!(key.meaning.ends_with('.'), "{}", key.name);
        }
    }

    #[test]
    fn a_mistake_is_reported_with_its_file_and_line() {
        for (text, start) in [
            ("# Acme.\n\n[resources]", "acme.txt:3: there is no key `resources`"),
            ("com.acme.Db", "acme.txt:1: `com.acme.Db` needs a [key] above it"),
            ("[resource-types]\ncom.acme.Db, com.acme.Queue", "acme.txt:2: `resource-types` takes one type"),
            ("[resource-types]\ncom/acme/Db", "acme.txt:2: `resource-types` takes one type"),
            ("[resource-types]\nDb", "acme.txt:2: `resource-types` takes one type"),
            ("[test-annotations]\nTest", "acme.txt:2: `test-annotations` takes one class"),
            ("[bean-annotations]\ncom.acme.Bean", "acme.txt:2: `bean-annotations` takes one name"),
            ("[precondition-methods]\ncom.acme.Check.that", "acme.txt:2: `precondition-methods` takes one method"),
            ("[item-operators]\ncom.acme.Mono#on..item", "acme.txt:2: `item-operators` takes one chain"),
            ("[collaborator-suffixes]\n*Dao", "acme.txt:2: `collaborator-suffixes` takes one suffix"),
        ] {
            let error = parse(text).err().unwrap_or_default();
            assert!(error.starts_with(start), "{text:?} gave {error:?}");
        }
    }
}
