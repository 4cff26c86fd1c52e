//! Reads the files in a folder or a jar through one interface.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use evertest_proto::digest;
use walkdir::WalkDir;
use zip::{ZipArchive, result::ZipError};

/// A folder or a jar. A folder that does not exist counts as empty.
pub enum Tree {
    Folder(PathBuf),
    Jar(ZipArchive<File>),
}

impl Tree {
    pub fn open(path: &Path) -> Result<Tree> {
        if !path.is_file() {
            return Ok(Tree::Folder(path.into()));
        }
        let jar = File::open(path).map_err(ZipError::from).and_then(ZipArchive::new);
        Ok(Tree::Jar(jar.with_context(|| format!("{} is neither a folder nor a jar", path.display()))?))
    }

    /// Lists the files whose names end with `suffix`, sorted, and with `/` between folders.
    pub fn files(&self, suffix: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        match self {
            Tree::Jar(jar) => {
                for name in jar.file_names() {
                    names.push(name?.to_string());
                }
            }
            Tree::Folder(root) if root.is_dir() => {
                for entry in WalkDir::new(root).follow_links(true) {
                    let entry = entry?;
                    if entry.file_type().is_file() {
                        names.push(entry.path().strip_prefix(root)?.to_string_lossy().into());
                    }
                }
            }
            Tree::Folder(_) => {}
        }
        names.retain(|name| name.ends_with(suffix));
        names.sort();
        Ok(names)
    }

    /// Returns a hash of all names and contents. A jar's index has a checksum for each file, so none is unpacked.
    pub fn digest(&mut self) -> Result<String> {
        let mut parts = Vec::new();
        if let Tree::Jar(jar) = self {
            for index in 0..jar.len() {
                let entry = jar.by_index_data(index)?;
                parts.push([entry.name_raw(), &entry.crc32().to_be_bytes()].concat());
            }
        } else {
            for name in self.files("")? {
                parts.push(digest([name.as_bytes(), &self.read(&name)?.unwrap_or_default()]).into());
            }
        }
        Ok(digest(parts))
    }

    /// Returns a file's content, or `None` if there is no such file.
    pub fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Tree::Folder(root) => {
                let path = root.join(name);
                path.is_file()
                    .then(|| fs::read(&path).with_context(|| format!("cannot read {}", path.display())))
                    .transpose()
            }
            Tree::Jar(jar) => match jar.by_name(name) {
                Err(ZipError::FileNotFound) => Ok(None),
                entry => {
                    let mut bytes = Vec::new();
                    entry?.read_to_end(&mut bytes)?;
                    Ok(Some(bytes))
                }
            },
        }
    }
}
