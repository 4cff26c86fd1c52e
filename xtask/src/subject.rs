//! The open-source libraries and programs that the benchmarks and `cargo xtask suites` run on.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};

use crate::{root, run};

/// A library's test classes are unpacked into this folder, because some of them open their data by this path.
pub const TEST_CLASSES: &str = "src/test/resources";
/// The libraries' own builds run their tests with these options.
pub const JVM_OPTIONS: [&str; 6] = [
    "-ea",
    "-Xmx512m",
    "-Djava.awt.headless=true",
    "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.util=ALL-UNNAMED",
];
pub const SUBJECTS: [Subject; 5] = [
    Subject { name: "commons-cli", package: "org.apache.commons.cli" },
    Subject { name: "commons-csv", package: "org.apache.commons.csv" },
    Subject { name: "commons-lang3", package: "org.apache.commons.lang3" },
    Subject { name: "gson", package: "com.google.gson" },
    Subject { name: "jfreechart", package: "org.jfree" },
];

#[derive(Clone, Copy)]
pub struct Subject {
    /// The name of the library's Maven artifact, and of its POM in `xtask/subjects`.
    pub name: &'static str,
    pub package: &'static str,
}

/// Returns the named subjects, or all of `among` if none is named.
pub fn chosen(among: &[Subject], names: &[String]) -> Result<Vec<Subject>> {
    let known: Vec<_> = among.iter().map(|subject| subject.name).collect();
    ensure!(names.iter().all(|name| known.contains(&name.as_str())), "choose among {}", known.join(", "));
    Ok(among
        .iter()
        .copied()
        .filter(|subject| names.is_empty() || names.iter().any(|name| name == subject.name))
        .collect())
}

impl Subject {
    pub fn pom(self) -> PathBuf {
        root().join(format!("xtask/subjects/{}.xml", self.name))
    }

    /// Returns the folder of the sources that take the place of the library's tests, if those are not published.
    pub fn workload(self) -> Option<PathBuf> {
        Some(root().join("xtask/workloads").join(self.name)).filter(|folder| folder.exists())
    }

    /// Empties the folder, and puts the jars in `lib` and the published tests in `TEST_CLASSES`.
    pub fn fetch(self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        run(self.dependencies("copy-dependencies", folder, "lib").arg("-DexcludeClassifiers=tests"))?;
        run(self.dependencies("unpack-dependencies", folder, TEST_CLASSES).arg("-DincludeClassifiers=tests"))
    }

    /// Returns a command for a goal of Maven's dependency plugin, which writes to `out` within the folder.
    pub fn dependencies(self, goal: &str, folder: &Path, out: &str) -> Command {
        let mut maven = Command::new("mvn");
        maven
            .args(["-B", "-q", "-f"])
            .arg(self.pom())
            .arg(format!("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:{goal}"));
        maven.arg(format!("-DoutputDirectory={}", folder.join(out).display()));
        maven.arg(format!("-DmarkersDirectory={}", folder.join("markers").display()));
        maven
    }
}
