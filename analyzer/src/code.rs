//! Finds the code that a service's scenarios are judged on, which is the build that was uploaded with its baseline, or else
//! the local project.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use evertest_config::{Config, ConfigError, Model, Redact};
use evertest_core::judge::suite::{Exercised, Suite};
use evertest_project::{Jdk, Module, Project, adopted_ids};
use evertest_proto::{Baseline, BehaviourId, Blob, SuiteBehaviour, SuiteRun, Upload, UploadedModule, digest};
use evertest_store::Store;
use prost::Message;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::task::block_in_place;

/// A verdict's evidence names only a few tests, so the rest need not be kept in memory.
const MAX_TESTS_PER_BEHAVIOUR: usize = 5;

/// One version of a service's code, with its baseline.
pub struct Code {
    pub service: String,
    /// A digest of all that a proved test rests on. The context of each analysis starts with it.
    pub id: String,
    /// The project's settings and its adopted tests. For a local project, this lists no modules.
    pub settings: Upload,
    pub baseline: Option<Baseline>,
    local_project: Option<Project>,
    /// A digest of what gives the verdicts: this build of evertest, its JDK, and the model if one takes part.
    analyzer_id: String,
    /// A digest of what is watched, and how it is redacted.
    settings_id: String,
}

impl Code {
    pub async fn of(config: &Config, store: &Store, service: &str) -> Result<Code> {
        let baseline = store.baseline(service).await?;
        let (settings, local_project) = match baseline.as_ref().and_then(|baseline| baseline.upload.clone()) {
            Some(upload) => (upload, None),
            None if is_project(config, service) => block_in_place(|| -> Result<_> {
                let project = Project::locate(config)?;
                Ok((Upload { digest: project.digest()?, ..settings(config, &project)? }, Some(project)))
            })?,
            None => bail!(ConfigError(format!(
                "the code of {service} is not here. Run `evertest baseline --server URL` in its project, to upload it"
            ))),
        };
        let (include, exclude) = (settings.include.join(" "), settings.exclude.join(" "));
        let Redact { mode, keep, names, types } = &config.redact;
        let redact = json!([*mode as u8, keep, names, types]).to_string();
        let id = digest([&settings.digest, &include, &exclude, &redact, env!("CARGO_PKG_VERSION")]);
        let settings_id = digest([include, exclude, redact]);
        let model = config.verdict_model().map(|model| {
            let Model { url, name, embedding_name, mode, intent, samples, temperature, examples, .. } = model;
            digest([json!([url, name, embedding_name, *mode as u8, *intent as u8, samples, temperature, examples])
                .to_string()])
        });
        // A server that only collects and serves pages may have no JDK.
        let jdk = Jdk::find().map(|jdk| jdk.release()).unwrap_or_default();
        let analyzer_id = digest([env!("ANALYZER_BUILD"), &jdk, &model.unwrap_or_default()]);
        Ok(Code { service: service.into(), id, settings, baseline, local_project, analyzer_id, settings_id })
    }

    /// Tells whether a service has code, even if that cannot be read at the moment.
    pub async fn exists(config: &Config, store: &Store, service: &str) -> Result<bool> {
        Ok(is_project(config, service) || store.baseline(service).await?.is_some_and(|it| it.upload.is_some()))
    }

    /// Returns the same as [`Code::adopted`] without reading the classes, which a build may be rewriting.
    pub async fn adopted_in(config: &Config, store: &Store, service: &str) -> Result<BTreeSet<BehaviourId>> {
        match store.baseline(service).await?.and_then(|baseline| baseline.upload) {
            Some(upload) => Ok(upload.adopted.into_iter().map(BehaviourId).collect()),
            None if is_project(config, service) => {
                block_in_place(|| adopted_ids(&Project::locate(config)?.all(|module| &module.test_sources)))
            }
            None => Ok(BTreeSet::new()),
        }
    }

    /// Returns the start of a current analysis's context. The rest is a digest of the behaviour's scenarios.
    pub fn context(&self) -> String {
        format!("{}-{}{}-", self.id, self.baseline.as_ref().map(Baseline::id).unwrap_or_default(), self.analyzer_id)
    }

    /// Returns a digest of the analyzer and its settings, on which every analysis rests.
    pub(crate) fn setup_digest(&self) -> String {
        digest([&self.settings_id, &self.analyzer_id, env!("CARGO_PKG_VERSION")])
    }

    /// Tells whether the code is the local project, and not an upload.
    pub fn is_here(&self) -> bool {
        self.local_project.is_some()
    }

    /// Returns the behaviours whose tests the project has.
    pub fn adopted(&self) -> BTreeSet<BehaviourId> {
        self.settings.adopted.iter().cloned().map(BehaviourId).collect()
    }

    pub fn watched(&self) -> evertest_config::Project {
        let Upload { include, exclude, .. } = self.settings.clone();
        evertest_config::Project { name: self.service.clone(), include, exclude, ..Default::default() }
    }

    /// Returns what the project's own tests do, if there is a baseline.
    pub async fn suite(&self, store: &Store) -> Result<Option<Suite>> {
        let Some(run) = run_of(self.baseline.as_ref(), store, &self.service).await? else { return Ok(None) };
        let exercised = |SuiteBehaviour { behaviour, tests }| {
            let names = tests.into_iter().take(MAX_TESTS_PER_BEHAVIOUR).filter_map(|test| run.tests.get(test as usize));
            Exercised { behaviour: behaviour.unwrap_or_default(), tests: names.cloned().collect() }
        };
        Ok(Some(Suite::new(run.behaviours.into_iter().map(exercised))))
    }

    pub async fn suite_run(store: &Store, service: &str) -> Result<Option<SuiteRun>> {
        run_of(store.baseline(service).await?.as_ref(), store, service).await
    }

    /// Returns the project as files on this machine. For an upload, this writes its jars below the data folder.
    pub async fn project(&self, config: &Config, store: &Store) -> Result<Project> {
        if let Some(project) = &self.local_project {
            return Ok(project.clone());
        }
        config.create_data_folder()?;
        let folder = builds_folder(config, &self.service);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let mut modules = Vec::new();
        for module in &self.settings.modules {
            let mut lists = [const { Vec::new() }; 4];
            let blobs = [&module.classes, &module.sources, &module.test_sources, &module.classpath];
            for (list, blobs) in lists.iter_mut().zip(blobs) {
                for blob in blobs {
                    list.push(self.jar(store, &folder, blob).await?);
                }
            }
            let [classes, sources, test_sources, classpath] = lists;
            let UploadedModule { folder, encoding, jvm_options, generated_sources, .. } = module.clone();
            modules.push(Module {
                folder,
                classes,
                sources,
                test_sources,
                classpath,
                test_resources: None,
                encoding,
                jvm_options,
                format_tasks: Vec::new(),
                uploaded_generated_sources: generated_sources,
            });
        }
        Ok(Project { modules, tool: None })
    }

    /// Deletes the jars that [`Code::project`] has written for earlier uploads.
    pub(crate) fn remove_other_builds(&self, config: &Config, project: &Project) {
        let lists = project.modules.iter().flat_map(|it| [&it.classes, &it.sources, &it.test_sources, &it.classpath]);
        let used = BTreeSet::from_iter(lists.flatten());
        let jars =
            fs::read_dir(builds_folder(config, &self.service)).into_iter().flatten().flatten().map(|it| it.path());
        for old in jars.filter(|file| file.extension().is_some_and(|ending| ending == "jar") && !used.contains(file)) {
            let _ = fs::remove_file(old);
        }
    }

    async fn jar(&self, store: &Store, folder: &Path, blob: &Blob) -> Result<PathBuf> {
        let path = folder.join(evertest_proto::chunk_id(blob.chunks.concat().as_bytes()) + ".jar");
        if !path.exists() {
            let mut file = NamedTempFile::new_in(folder)?;
            let content = store.blob(&self.service, blob).await?;
            file.write_all(&content).with_context(|| format!("cannot write to {}", folder.display()))?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
        }
        Ok(path)
    }
}

async fn run_of(baseline: Option<&Baseline>, store: &Store, service: &str) -> Result<Option<SuiteRun>> {
    let Some(blob) = baseline.and_then(|baseline| baseline.suite_run.as_ref()) else { return Ok(None) };
    let run = SuiteRun::decode(&*store.blob(service, blob).await?);
    run.map(Some).context("the baseline is damaged. Run `evertest baseline` again")
}

fn is_project(config: &Config, service: &str) -> bool {
    config.has_project() && config.project.name == service
}

/// Returns the folder for the jars of a service's upload.
pub fn builds_folder(config: &Config, service: &str) -> PathBuf {
    config.data_folder().join("builds").join(digest([service]))
}

/// Returns an upload with the project's settings and adopted tests, but without its digest and its modules. Fails if the
/// project has no watched class.
pub fn settings(config: &Config, project: &Project) -> Result<Upload> {
    project.classes(&config.project)?;
    Ok(Upload {
        revision: Project::revision(config),
        include: config.project.include.clone(),
        exclude: config.project.exclude.clone(),
        adopted: adopted_ids(&project.all(|module| &module.test_sources))?.into_iter().map(|id| id.0).collect(),
        tests_per_method: config.bundle.tests_per_method,
        tests: config.bundle.tests,
        ..Upload::default()
    })
}
