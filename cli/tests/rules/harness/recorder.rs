//! The JVM in which all cases are compiled and recorded. `CallRecorder.java` is its program and describes the protocol.

use std::{
    env, fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{LazyLock, Mutex},
};

use anyhow::{Context, Result, anyhow, ensure};
use evertest_project::{Jdk, Scratch};
use evertest_proto::Batch;
use prost::Message;

use super::WATCHED_PACKAGE;
use crate::sandbox::jar;

const JAVA_BUILD: &str = concat!(env!("OUT_DIR"), "/java");
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/harness/CallRecorder.java");

/// The only libraries that a case's source can use.
pub const REACTIVE: [&str; 7] = [
    "io.projectreactor:reactor-core:3.7.19",
    "io.projectreactor:reactor-test:3.7.19",
    "io.reactivex.rxjava3:rxjava:3.1.12",
    "io.smallrye.common:smallrye-common-annotation:2.12.0",
    "io.smallrye.reactive:mutiny:2.9.5",
    "org.jctools:jctools-core:4.0.5",
    "org.reactivestreams:reactive-streams:1.0.4",
];

/// The packages whose private fields a snapshot reads. A real agent opens them through its `Instrumentation`.
const OPENED_PACKAGES: [&str; 17] = [
    "java.base/java.io",
    "java.base/java.lang",
    "java.base/java.lang.invoke",
    "java.base/java.lang.ref",
    "java.base/java.lang.reflect",
    "java.base/java.math",
    "java.base/java.net",
    "java.base/java.nio",
    "java.base/java.text",
    "java.base/java.time",
    "java.base/java.util",
    "java.base/java.util.concurrent",
    "java.base/java.util.concurrent.atomic",
    "java.base/java.util.regex",
    "java.base/java.util.stream",
    "java.desktop/java.awt",
    "java.desktop/java.awt.geom",
];

/// The process ends by itself when the tests do, since its input is then closed.
struct Recorder {
    process: Child,
    _working_folder: Scratch,
}

pub fn compile(files: &[PathBuf], classes: &Path, options: &[&str]) -> Result<()> {
    let classpath = env::join_paths(REACTIVE.map(jar).iter().map(Path::new).chain([classes]))?.display().to_string();
    let classes = classes.display().to_string();
    let files = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
    let mut words = vec!["compile", "-g", "-proc:none", "-encoding", "UTF-8", "-cp", &classpath, "-d", &classes];
    words.extend(options.iter().copied().chain(files.iter().map(String::as_str)));
    request(&words).map(drop).context("the case does not compile")
}

/// Runs `main_class`. Unless the program `knows_its_literals`, redaction takes them for text that a user typed.
pub fn record(classes: &Path, main_class: &str, knows_its_literals: bool) -> Result<Batch> {
    let reply = request(&["record", &classes.display().to_string(), main_class, &knows_its_literals.to_string()])?;
    Ok(Batch::decode(reply.as_slice())?)
}

fn request(words: &[&str]) -> Result<Vec<u8>> {
    static SHARED: LazyLock<Mutex<Recorder>> = LazyLock::new(|| Mutex::new(Recorder::start().unwrap()));
    let mut recorder = SHARED.lock().map_err(|_| anyhow!("another case has panicked while it used the recorder"))?;
    recorder.exchange(words)
}

impl Recorder {
    fn start() -> Result<Recorder> {
        // The agent's jar has its bootstrap classes moved into `java.lang`, where only an attached agent can define them.
        // So the modules' plain classes are used, and the verifier's jar supplies the libraries under their own names.
        let mut classpath = Vec::new();
        for module in fs::read_dir(JAVA_BUILD)? {
            classpath.push(module?.path().join("classes"));
        }
        classpath.push(Path::new(JAVA_BUILD).join("evertest-verifier/evertest-verifier.jar"));
        classpath.extend(REACTIVE.map(jar).map(PathBuf::from));

        let working_folder = Scratch::new()?;
        let process = Command::new(Jdk::find()?.tool("java"))
            .args(["-ea", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC"])
            .args(OPENED_PACKAGES.map(|package| format!("--add-opens={package}=ALL-UNNAMED")))
            .arg("-cp")
            .arg(env::join_paths(classpath)?)
            .args([PROGRAM, WATCHED_PACKAGE])
            .current_dir(working_folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        Ok(Recorder { process, _working_folder: working_folder })
    }

    fn exchange(&mut self, words: &[&str]) -> Result<Vec<u8>> {
        const HAS_ENDED: &str = "the recorder's JVM has ended. Its own message is above";
        let pipes = self.process.stdin.as_mut().zip(self.process.stdout.as_mut());
        let (requests, replies) = pipes.context("the recorder has no pipes")?;
        writeln!(requests, "{}", words.join("\t")).context(HAS_ENDED)?;
        let mut header = [0; 5];
        replies.read_exact(&mut header).context(HAS_ENDED)?;
        let [has_succeeded, length @ ..] = header;
        let mut reply = vec![0; u32::from_be_bytes(length) as usize];
        replies.read_exact(&mut reply).context(HAS_ENDED)?;
        ensure!(has_succeeded == 1, "{}", String::from_utf8_lossy(&reply));
        Ok(reply)
    }
}
