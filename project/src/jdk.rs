//! Finds the JDK that evertest starts its own JVMs with.

use std::{
    env,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

/// The JDK in `EVERTEST_JAVA_HOME` or in `JAVA_HOME`, or else the one on `PATH`.
#[derive(Clone, Debug)]
pub struct Jdk {
    bin: PathBuf,
}

impl Jdk {
    pub const OLDEST: u32 = 11;

    /// Fails on Java 8, where only the agent runs.
    pub fn find() -> Result<Jdk> {
        let jdk = Jdk::find_any()?;
        ensure!(
            jdk.tools_jar().is_none(),
            "{} is Java 8. Point EVERTEST_JAVA_HOME at JDK {} or newer. Your build and your application can stay on Java 8",
            jdk.bin.display(),
            Self::OLDEST
        );
        Ok(jdk)
    }

    pub fn find_any() -> Result<Jdk> {
        let mut homes = ["EVERTEST_JAVA_HOME", "JAVA_HOME"].into_iter().filter_map(env::var_os);
        let bin = match homes.find(|home| !home.is_empty()) {
            Some(home) => PathBuf::from(home).join("bin"),
            None => {
                let java = which::which("java").context(
                    "a JDK is needed, and there is no java on PATH. Install JDK 11 or newer, or set JAVA_HOME",
                )?;
                let bin = java.canonicalize()?.with_file_name("");
                // The `java` of a JDK 8 may be that of the JRE within it.
                if bin.ends_with("jre/bin") { bin.join("../../bin") } else { bin }
            }
        };
        ensure!(
            bin.join("javac").is_file(),
            "a JDK is needed, and {} has no javac. Point JAVA_HOME at JDK 11 or newer",
            bin.display()
        );
        Ok(Jdk { bin })
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.bin.join(name)
    }

    /// Returns the jar in which Java 8 has its compiler and its means of attaching.
    pub fn tools_jar(&self) -> Option<PathBuf> {
        Some(self.bin.join("../lib/tools.jar")).filter(|jar| jar.is_file())
    }

    /// Reads the major version from the JDK's `release` file, without starting a JVM. It is empty if the file lacks it.
    pub fn release(&self) -> String {
        let release = std::fs::read_to_string(self.bin.join("../release")).unwrap_or_default();
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\"")).unwrap_or_default();
        version.chars().take_while(char::is_ascii_digit).collect()
    }

    /// Runs javac to get the major version, such as 17, and fails if that is too old.
    pub fn version(&self) -> Result<u32> {
        let output = Command::new(self.tool("javac"))
            .arg("-version")
            .stdin(Stdio::null())
            .output()
            .context("cannot run javac")?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let number = text.split("javac ").nth(1).map(|rest| rest.trim_start_matches("1."));
        let major = number.and_then(|number| number.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
        let major = major.with_context(|| format!("javac gave no version: {}", text.trim()))?;
        ensure!(major >= Self::OLDEST, "this JDK is version {major}. Point JAVA_HOME at JDK {} or newer", Self::OLDEST);
        Ok(major)
    }
}
