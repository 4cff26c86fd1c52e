//! The JDKs on which the tests of the agent and the verifier are repeated.

use std::{path::Path, process::Command};

/// The oldest Java for the agent, the oldest for the analyzer, and the newest. The tests fail unless they have them all.
pub const PROMISED_JDKS: [u32; 3] = [8, 11, 25];

/// This environment variable lists the homes of JDKs to test on, besides the one in use.
pub const OTHER_JDKS_VARIABLE: &str = "EVERTEST_TEST_JDKS";

/// Returns the major version of the JDK in a folder, or `None` if the folder holds no JDK.
pub fn jdk_version(home: &Path) -> Option<u32> {
    // Not every JDK has a `release` file. With this option the launcher answers by itself and starts no JVM.
    let output = Command::new(home.join("bin/java")).arg("-fullversion").output().ok()?;
    let line = String::from_utf8(output.stderr).ok().filter(|_| home.join("bin/javac").is_file())?;
    let (_, version) = line.split_once("full version \"")?;
    version.trim_start_matches("1.").split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
