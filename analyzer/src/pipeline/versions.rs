//! Tells whether an analysis of other code still holds, because nothing that it has looked at has changed.

use std::collections::HashMap;

use anyhow::Result;
use evertest_core::judge::{suite::Suite, verdict::hash_of};
use evertest_proto::{Analysis, digest};
use evertest_store::StoredBehaviour;
use prost::Message;

use crate::{Code, ModuleContexts, jvm::Dependency};

/// The current version of each [`Dependency`].
pub struct Versions {
    /// A digest of what every analysis depends on.
    shared: String,
    /// Maps the key of each dependency that exists to a hash of its content.
    by_key: HashMap<u64, u64>,
}

impl Versions {
    pub fn of(code: &Code, modules: &ModuleContexts, suite: Option<&Suite>) -> Result<Versions> {
        let files = modules.project.file_digests()?;
        // Code may look for a resource that is not there, so a new one could matter anywhere.
        let resources = files.keys().filter(|path| !path.ends_with(".class") && !path.ends_with(".java")).cloned();
        let shared = [code.setup_digest(), modules.project.surroundings_digest()?, suite.is_some().to_string()];
        let mut versions = Versions { shared: digest(shared.into_iter().chain(resources)), by_key: HashMap::new() };
        versions.add(Dependency::Everything, code.id.as_bytes());
        for (path, content) in &files {
            versions.add(Dependency::File(path), content.as_bytes());
        }
        for class in &modules.mentioned {
            versions.add(Dependency::Mention(class), &[]);
        }
        for it in suite.iter().flat_map(|suite| suite.exercised()) {
            let content = [it.behaviour.encode_to_vec(), it.tests.join(" ").into()].concat();
            versions.add(Dependency::SuiteCalls(&it.behaviour.focal().class_name), &content);
        }
        for path in suite.iter().flat_map(|suite| suite.paths()) {
            let class = path.method.as_ref().map_or("", |method| &method.class_name);
            versions.add(Dependency::SuiteBranches(class), &path.encode_to_vec());
        }
        Ok(versions)
    }

    /// Returns a digest of how these dependencies and the behaviour's scenarios are now.
    pub fn digest(&self, behaviour: &StoredBehaviour, dependencies: &[u64]) -> String {
        let versions = dependencies.iter().flat_map(|key| self.by_key.get(key).unwrap_or(&0).to_be_bytes());
        digest([self.shared.as_bytes(), behaviour.evidence.as_bytes(), &Vec::from_iter(versions)])
    }

    pub fn are_same_for(&self, behaviour: &StoredBehaviour, analysis: &Analysis) -> bool {
        analysis.dependencies_digest == self.digest(behaviour, &analysis.dependencies)
    }

    /// Adds a part of a dependency's content. The order of the parts does not matter.
    fn add(&mut self, dependency: Dependency, part: &[u8]) {
        let version = self.by_key.entry(dependency.key()).or_default();
        *version = version.wrapping_add(hash_of(part));
    }
}
