//! Finds the programs and the JDKs that the end-to-end tests run, and fetches those that this machine lacks.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use evertest_cluster::{OTHER_JDKS_VARIABLE, PROMISED_JDKS, jdk_version};
use evertest_project::Jdk;

use super::{
    conda::{CondaCache, Package},
    prerequisites::is_on_path,
};

/// Each program, with the package that has it and its folder within that package.
const PROGRAMS: [(&str, Package, &str); 6] = [
    // Gradle's package depends on a JDK, but the tests run Gradle on the JDK that is in use.
    ("gradle", Package::new("gradle", "9.3.1").without_dependencies(), "bin"),
    ("hf", Package::new("huggingface_hub", "1.32.0"), "bin"),
    ("nginx", Package::new("nginx", "1.31.1"), "sbin"),
    ("npm", Package::new("nodejs", "24.16.0"), "bin"),
    // The builds for graphics cards are many times as large.
    ("ollama", Package::new("ollama", "0.24.0").with_build("cpu*"), "bin"),
    ("openssl", Package::new("openssl", "3.6.5"), "bin"),
];

/// The packages of `PROMISED_JDKS`, in the same order.
const JDK_PACKAGES: [Package; PROMISED_JDKS.len()] =
    [Package::new("openjdk", "8.0.472"), Package::new("openjdk", "11.0.30"), Package::new("openjdk", "25.0.2")];

/// Linux distributions install their JDKs in this folder.
const SYSTEM_JDKS: &str = "/usr/lib/jvm";

/// Where the tests find their tools.
pub struct TestEnvironment {
    /// The user's own `PATH` comes first, so that a fetched package never hides an installed program.
    path: Vec<PathBuf>,
    /// The homes of the JDKs on which tests are repeated, besides the one in use.
    other_jdks: Vec<PathBuf>,
}

/// Fetches what is missing, and prints the environment as shell commands.
pub fn print_environment() -> Result<()> {
    for (name, value) in TestEnvironment::prepare()?.variables()? {
        println!("export {name}='{}'", value.to_string_lossy().replace('\'', r"'\''"));
    }
    Ok(())
}

impl TestEnvironment {
    /// Fetches each tool that is neither installed nor in the cache.
    pub fn prepare() -> Result<TestEnvironment> {
        let cache = CondaCache::open()?;
        let jdk_bin = Jdk::find()?.tool("java").with_file_name("");
        let other_jdks = other_jdks(&jdk_bin.join(".."), &cache)?;
        let mut path = paths_in("PATH");
        // Some tests run `java` by its name, and a user may have set only JAVA_HOME.
        path.push(jdk_bin);
        for (program, package, folder) in PROGRAMS.iter().filter(|(program, ..)| !is_on_path(program)) {
            let folder = cache.install(package)?.join(folder);
            ensure!(folder.join(program).is_file(), "{} has no {program}", folder.display());
            path.push(folder);
        }
        cache.remove_downloads()?;
        Ok(TestEnvironment { path, other_jdks })
    }

    pub fn variables(&self) -> Result<[(&'static str, OsString); 2]> {
        Ok([("PATH", env::join_paths(&self.path)?), (OTHER_JDKS_VARIABLE, env::join_paths(&self.other_jdks)?)])
    }
}

/// Returns the JDKs that the user has listed, and one for each promised version that neither they nor the JDK in use have.
fn other_jdks(jdk_in_use: &Path, cache: &CondaCache) -> Result<Vec<PathBuf>> {
    let mut homes = paths_in(OTHER_JDKS_VARIABLE);
    for home in &homes {
        jdk_version(home)
            .with_context(|| format!("{OTHER_JDKS_VARIABLE} names {}, which is no JDK", home.display()))?;
    }
    for (version, package) in PROMISED_JDKS.into_iter().zip(&JDK_PACKAGES) {
        let has_version = |home: &Path| jdk_version(home) == Some(version);
        if has_version(jdk_in_use) || homes.iter().any(|home| has_version(home)) {
            continue;
        }
        let mut installed = fs::read_dir(SYSTEM_JDKS).into_iter().flatten().flatten().map(|entry| entry.path());
        let home = match installed.find(|home| has_version(home)) {
            Some(home) => home,
            None => fetch_jdk(package, cache)?,
        };
        ensure!(has_version(&home), "{} is not JDK {version}", home.display());
        homes.push(home);
    }
    Ok(homes)
}

fn fetch_jdk(package: &Package, cache: &CondaCache) -> Result<PathBuf> {
    let prefix = cache.install(package)?;
    // Only the package of Java 8 has the JDK at its top.
    let home = if prefix.join("jre").exists() { prefix } else { prefix.join("lib/jvm") };
    // evertest tells JDKs apart by their `release` file, which conda-forge leaves out.
    if !home.join("release").exists() {
        fs::write(home.join("release"), format!("JAVA_VERSION=\"{}\"\n", package.version))?;
    }
    Ok(home)
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}
