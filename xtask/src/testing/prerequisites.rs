//! Checks for what the user must install, so that all that is missing is reported before anything is built or fetched.

use std::{
    env,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use evertest_project::Jdk;

const OLDEST_BUILD_JDK: u32 = 17;

/// Whether a prerequisite is met, and how to name it to a user who lacks it.
type Check = (bool, &'static str);

pub fn check_for_building() -> Result<()> {
    report(build_checks())
}

pub fn check_for_all_tests() -> Result<()> {
    let test_checks = [
        (
            is_on_path("chromium") || is_on_path("chromium-browser") || is_on_path("google-chrome"),
            "Chromium, for the tests of the pages (Debian: chromium)",
        ),
        (is_on_path("chromedriver"), "Chromium's driver, `chromedriver` (Debian: chromium-driver)"),
        (
            succeeds("unshare", &["--user", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]),
            "user namespaces, in which the test of a full disk mounts a small one \
             (Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
        ),
    ];
    report(build_checks().into_iter().chain(test_checks))
}

/// Python is checked apart from the rest, since a machine that already has every tool does not need it.
pub fn check_for_fetching() -> Result<()> {
    let has_python = succeeds("python3", &["-c", "import pip, sys; assert sys.version_info >= (3, 10)"]);
    report([(has_python, "Python 3.10 or newer with pip, which fetches the tests' tools (Debian: python3-pip)")])
}

pub fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}

fn build_checks() -> [Check; 6] {
    let has_jdk = Jdk::find().and_then(|jdk| jdk.version()).is_ok_and(|version| version >= OLDEST_BUILD_JDK);
    let has_openssl = env::var_os("OPENSSL_DIR").is_some() || succeeds("pkg-config", &["--exists", "openssl"]);
    [
        (has_jdk, "JDK 17 or newer, on PATH or in JAVA_HOME (Debian: default-jdk-headless)"),
        (is_on_path("mvn"), "Maven (Debian: maven)"),
        (is_on_path("git"), "git"),
        (is_on_path("cc") && is_on_path("make"), "a C compiler and make (Debian: build-essential)"),
        (has_openssl, "OpenSSL's headers and pkg-config (Debian: libssl-dev pkg-config)"),
        (succeeds("pkg-config", &["--exists", "libcurl"]), "libcurl's headers (Debian: libcurl4-openssl-dev)"),
    ]
}

fn report(checks: impl IntoIterator<Item = Check>) -> Result<()> {
    let missing: String =
        checks.into_iter().filter(|(is_met, _)| !is_met).map(|(_, it)| format!("\n  - {it}")).collect();
    ensure!(missing.is_empty(), "this machine lacks prerequisites that cannot be fetched. Install:{missing}");
    Ok(())
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.status().is_ok_and(|status| status.success())
}
