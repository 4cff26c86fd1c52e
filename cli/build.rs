//! Builds the Java half, whose jars go inside the binary.

use std::{env, fs, path::PathBuf, process::Command};

const MODULES: [&str; 6] = ["bootstrap", "protocol", "core", "agent", "launcher", "verifier"];

fn main() {
    if let Err(problem) = build() {
        problem.lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn build() -> Result<(), String> {
    let java = PathBuf::from("../agent-java");
    let inputs = MODULES.iter().flat_map(|module| ["pom.xml", "src/main"].map(|part| java.join(module).join(part)));
    for input in inputs.chain([java.join("pom.xml"), "../proto/evertest".into()]).filter(|input| input.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    let has_javac = env::var_os("JAVA_HOME")
        .map_or_else(|| which::which("javac").is_ok(), |home| PathBuf::from(home).join("bin/javac").exists());
    if !has_javac {
        return Err("Building evertest needs a JDK, 17 or newer. Install one, or point JAVA_HOME at it.".into());
    }
    let maven =
        which::which("mvn").map_err(|_| "Building evertest needs Maven, and there is no mvn on PATH. Install it.")?;

    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?).join("java");
    // Or the class of a deleted source would stay in the jar.
    let _ = fs::remove_dir_all(&out);
    let output = Command::new(maven)
        .args(["-B", "-q", "package", "-Dmaven.test.skip=true"])
        .arg(format!("-Devertest.build={}", out.display()))
        .current_dir(java)
        .output()
        .map_err(|error| format!("Cannot run Maven: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Err(format!(
        "Maven could not build agent-java:\n{}",
        log.lines().filter(|line| !line.contains("(target=Java)")).collect::<Vec<_>>().join("\n")
    ))
}
