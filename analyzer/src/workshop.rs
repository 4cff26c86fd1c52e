//! All that analysing a project needs, opened once.

use std::cell::RefCell;

use anyhow::{Context, Result, bail};
use evertest_config::{Config, ConfigError};
use evertest_core::{Lab, render::Framework};
use evertest_project::{Jdk, Project, Sources};

use crate::verifier::Verifier;

pub struct Workshop {
    pub(crate) verifier: Verifier,
    pub(crate) sources: RefCell<Sources>,
    pub(crate) watched: evertest_config::Project,
    pub framework: Framework,
    /// The Java release that the project is compiled for.
    pub release: u32,
}

impl Workshop {
    pub fn open(config: &Config, project: &Project, verifier_jar: &[u8]) -> Result<Workshop> {
        let names = project.class_names(config)?;
        let watched = names.iter().find(|name| config.project.watches(name));
        let watched =
            watched.context(ConfigError("`project.exclude` leaves no class to watch. Make it narrower".into()))?;
        if let Some(missing) = project.classpath.iter().find(|entry| !entry.exists()) {
            bail!(ConfigError(format!("`project.classpath` has {}, which does not exist", missing.display())));
        }
        let jdk = Jdk::find()?;
        let verifier = Verifier::start(&jdk, verifier_jar, &project.full_classpath(), &config.project)?;
        let release = project.release_of(watched)?;
        if verifier.class(watched).is_none() && jdk.version()? < release {
            bail!("the project is compiled for Java {release}, and this JDK is older. Point JAVA_HOME at a newer one");
        }
        let framework = [Framework::Jupiter, Framework::JUnit4]
            .into_iter()
            .find(|framework| verifier.class(framework.test_annotation()).is_some());
        let framework = framework.context(ConfigError(
            "JUnit is not on the project's class path. Add the test dependency org.junit.jupiter:junit-jupiter, or list \
             its jars in `project.classpath`"
                .into(),
        ))?;
        Ok(Workshop {
            verifier,
            sources: Sources::open(&project.sources)?.into(),
            watched: config.project.clone(),
            framework,
            release,
        })
    }
}
