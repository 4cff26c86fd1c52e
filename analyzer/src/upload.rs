//! Packs a project for an analyzer on another machine.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use evertest_config::Config;
use evertest_project::{Project, Tree};
use evertest_proto::{Blob, Upload, UploadedModule, digest};

use crate::{bundle::zip, code::settings};

/// A project that is ready to be uploaded.
pub struct Packed {
    pub upload: Upload,
    /// Maps each folder and jar to the ids of its chunks. The content is not kept, so that only one jar is in memory at a
    /// time: [`jar_of`] reads it again.
    pub parts: BTreeMap<PathBuf, Blob>,
}

pub fn pack(config: &Config) -> Result<Packed> {
    let project = Project::locate(config)?;
    let mut upload = settings(config, &project)?;
    let mut parts = BTreeMap::new();
    let mut blobs = |entries: &[PathBuf]| -> Result<Vec<Blob>> {
        for entry in entries {
            if !parts.contains_key(entry) {
                parts.insert(entry.clone(), Blob::of(&jar_of(entry)?));
            }
        }
        Ok(entries.iter().map(|entry| parts[entry].clone()).collect())
    };
    for module in &project.modules {
        module.check_classpath()?;
        upload.modules.push(UploadedModule {
            folder: module.folder.clone(),
            classes: blobs(&module.classes)?,
            sources: blobs(&module.sources)?,
            test_sources: blobs(&module.test_sources)?,
            classpath: blobs(&module.classpath)?,
            encoding: module.encoding.clone(),
            jvm_options: module.jvm_options_without_secrets(),
            generated_sources: module.generated_sources()?,
        });
    }
    // Test sources are not in the digest, so that adopting a test puts no analysis out of date.
    let decisive = upload.modules.iter().flat_map(|module| [&module.classes, &module.sources, &module.classpath]);
    let chunks = decisive.flatten().flat_map(|blob| blob.chunks.clone());
    upload.digest = digest(chunks.chain([project.test_habits()?]).chain(project.settings()));
    Ok(Packed { upload, parts })
}

/// Returns a jar's content, or zips a folder. A folder gives the same bytes whenever it holds the same files.
pub fn jar_of(entry: &Path) -> Result<Vec<u8>> {
    if entry.is_file() {
        return fs::read(entry).with_context(|| format!("cannot read {}", entry.display()));
    }
    let mut tree = Tree::open(entry)?;
    let read = |name: String| Ok((name.clone(), tree.read(&name)?.unwrap_or_default()));
    zip(&Tree::open(entry)?.files("")?.into_iter().map(read).collect::<Result<_>>()?)
}
