//! Which classes a project's own code refers to.

use std::{collections::HashSet, path::PathBuf};

use anyhow::Result;

use crate::{Project, Tree};

/// The sizes of the constant pool's entries, by tag, but for text (JVM specification, 4.4).
const ENTRY_BYTES: [usize; 21] = [0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2];
const TEXT: u8 = 1;
const CLASS: u8 = 7;

impl Project {
    /// By binary name. What is on the class path as a folder, or as a jar that has no manifest, is no library, and so
    /// counts as the project's own code too.
    pub fn mentioned_classes(&self) -> Result<HashSet<String>> {
        let classes = self.all(|module| &module.classes);
        let entries: HashSet<PathBuf> =
            self.all(|module| &module.classpath).into_iter().chain(classes.clone()).collect();
        let mut names = HashSet::new();
        for entry in entries {
            let Ok(mut tree) = Tree::open(&entry) else { continue };
            if classes.contains(&entry) || entry.is_dir() || tree.read("META-INF/MANIFEST.MF")?.is_none() {
                for file in tree.files(".class")? {
                    names.extend(mentioned_in(&tree.read(&file)?.unwrap_or_default()).unwrap_or_default());
                }
            }
        }
        Ok(names)
    }
}

/// The class entries of its constant pool, and the classes in its descriptors and signatures.
fn mentioned_in(class_file: &[u8]) -> Option<Vec<String>> {
    let number = |at: usize| Some(usize::from(u16::from_be_bytes(class_file.get(at..at + 2)?.try_into().ok()?)));
    let (mut texts, mut classes) = (vec![None; number(8)?], Vec::new());
    let (mut index, mut at) = (1, 10);
    while index < texts.len() {
        let tag = *class_file.get(at)?;
        let mut size = *ENTRY_BYTES.get(usize::from(tag))?;
        match tag {
            TEXT => {
                size = 2 + number(at + 1)?;
                texts[index] = str::from_utf8(class_file.get(at + 3..at + 1 + size)?).ok();
            }
            CLASS => classes.push(number(at + 1)?),
            _ => {}
        }
        // A long and a double take two places.
        (index, at) = (index + if tag != TEXT && size == 8 { 2 } else { 1 }, at + 1 + size);
    }
    let parts = texts.iter().flatten().filter(|text| text.ends_with(';') || text.starts_with(['(', '<']));
    let described = parts.flat_map(|text| text.split([';', '<'])).filter_map(|part| Some(part.split_once('L')?.1));
    let named = classes.into_iter().filter_map(|index| *texts.get(index)?);
    Some(described.chain(named).map(|name| name.replace('/', ".")).collect())
}
