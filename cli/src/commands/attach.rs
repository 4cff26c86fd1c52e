//! `evertest attach`: starts the agent in a running JVM.

use std::{
    env,
    fs::{self, Permissions},
    net::{Ipv4Addr, SocketAddr},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use evertest_config::{Config, ConfigError};
use evertest_project::Jdk;
use serde_json::json;

use crate::{jars, output::Output, platform};

pub fn run(config: &Config, pid: u32, collector: Option<&str>, output: Output) -> Result<()> {
    // Attaching sends SIGQUIT, which would end a process that is not a JVM, so that is checked first.
    let is_jvm = platform::is_jvm(pid).with_context(|| {
        format!("cannot look at the process {pid}. Check the id with `jps`, and run this as the user who owns it")
    })?;
    ensure!(is_jvm, "the process {pid} is no JVM. `jps` lists those that are");

    let listen = config.collector.listen;
    let local =
        if listen.ip().is_unspecified() { SocketAddr::from((Ipv4Addr::LOCALHOST, listen.port())) } else { listen };
    let collector =
        collector.map_or(format!("http{}://{local}", if config.tls.is_some() { "s" } else { "" }), String::from);
    let options = options(config, &collector)?;
    // The folder is kept after a successful attach, because the JVM goes on reading the jar.
    let folder =
        tempfile::Builder::new().prefix("evertest-agent-").permissions(Permissions::from_mode(0o755)).tempdir()?;
    let (jar, reply) = (folder.path().join("evertest-agent.jar"), folder.path().join("reply"));
    fs::write(&jar, jars::AGENT)?;
    let jdk = Jdk::find_any()?;
    let attacher = Command::new(jdk.tool("java"))
        .arg("-cp")
        .arg(env::join_paths([jar.clone()].into_iter().chain(jdk.tools_jar()))?)
        .args(["dev.evertest.launcher.Attacher", &pid.to_string()])
        .arg(&jar)
        .arg(format!("{}\n{}\n{options}", reply.display(), jar.display()))
        .env_remove("JAVA_TOOL_OPTIONS")
        .stdin(Stdio::null())
        .output()
        .context("cannot run java")?;
    ensure!(attacher.status.success(), "cannot attach to {pid}: {}", String::from_utf8_lossy(&attacher.stderr).trim());
    if let Ok(refusal) = fs::read_to_string(reply) {
        bail!("the agent stays off in {pid}, because {refusal}");
    }
    let _ = folder.keep();
    output.print(
        json!({ "pid": pid, "collector": collector }),
        &format!("Attached to {pid}, until it exits. It sends to {collector}, where `evertest serve` or `collector` stores what it sees."),
    )
}

fn options(config: &Config, collector: &str) -> Result<String> {
    let token_file = config.tokens.agents.first().map(|file| file.display().to_string()).unwrap_or_default();
    let options = [
        ("collector", collector.into()),
        ("service", config.project.name.clone()),
        ("include", config.project.include.join(";")),
        ("exclude", config.project.exclude.join(";")),
        ("token_file", token_file),
        ("ca_file", config.tls.as_ref().map(|tls| tls.certificate.display().to_string()).unwrap_or_default()),
    ];
    let options = [&options[..], &config.redact.agent_options()].concat();
    if let Some((key, value)) = options.iter().find(|(_, value)| value.contains(',')) {
        bail!(ConfigError(format!("the agent's option `{key}` would be {value:?}, and an option cannot hold a comma")));
    }
    Ok(Vec::from_iter(options.iter().map(|(key, value)| format!("{key}={value}"))).join(","))
}
