//! Runs one Apache Kafka node in KRaft mode, from jars that Maven fetches.

use std::{
    fs::{self, File},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use evertest_project::Jdk;

use crate::free_port;

const START_TIMEOUT: Duration = Duration::from_secs(180);
/// Kafka takes any sixteen bytes, in Base64, as a cluster's id.
const CLUSTER_ID: &str = "ZXZlcnRlc3QtY2x1c3Rlcg";

/// A second listener, with TLS. It takes SASL/PLAIN for the user `evertest`, and any OAuth token that is not signed.
pub struct SecureListener<'a> {
    pub port: u16,
    /// A PEM file with the key, followed by its certificate.
    pub identity: &'a Path,
    pub password: &'a str,
}

pub struct Kafka {
    pub port: u16,
    folder: PathBuf,
    process: Child,
}

impl Kafka {
    pub fn start(folder: &Path, secure_listener: Option<SecureListener>) -> Result<Kafka> {
        fs::create_dir_all(folder)?;
        let port = free_port();
        fs::write(folder.join("server.properties"), properties(port, secure_listener))?;
        resolve_jars(folder)?;
        let format = ["kafka.tools.StorageTool", "format", "--ignore-formatted", "-t", CLUSTER_ID, "-c"];
        ensure!(java(folder, &format)?.wait()?.success(), "cannot format Kafka's folder: {}", log(folder));
        let mut kafka = Kafka { port, folder: folder.into(), process: java(folder, &["kafka.Kafka"])? };
        kafka.wait_until_up().map(|()| kafka)
    }

    /// Returns the `[kafka]` table of `evertest.toml`.
    pub fn config(&self) -> String {
        format!("[kafka]\nbrokers = [\"127.0.0.1:{}\"]\n", self.port)
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    pub fn start_again(&mut self) -> Result<()> {
        self.process = java(&self.folder, &["kafka.Kafka"])?;
        self.wait_until_up()
    }

    fn wait_until_up(&mut self) -> Result<()> {
        let started = Instant::now();
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            let is_starting = self.process.try_wait()?.is_none() && started.elapsed() < START_TIMEOUT;
            ensure!(is_starting, "Kafka did not start: {}", log(&self.folder));
            thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

impl Drop for Kafka {
    fn drop(&mut self) {
        self.kill();
    }
}

fn properties(port: u16, secure_listener: Option<SecureListener>) -> String {
    let (controller, mut listeners) = (free_port(), format!("PLAINTEXT://127.0.0.1:{port}"));
    let mut security = String::new();
    if let Some(SecureListener { port, identity, password }) = secure_listener {
        listeners += &format!(",SASL_SSL://127.0.0.1:{port}");
        security = format!(
            "ssl.keystore.type=PEM\nssl.keystore.location={}\nsasl.enabled.mechanisms=PLAIN,OAUTHBEARER\n\
             listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
             org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
             unsecuredLoginStringClaim_sub=\"broker\";\n\
             listener.name.sasl_ssl.plain.sasl.jaas.config=\
             org.apache.kafka.common.security.plain.PlainLoginModule required user_evertest=\"{password}\";\n",
            identity.display()
        );
    }
    format!(
        "process.roles=broker,controller\nnode.id=1\nlog.dirs=data\n\
         controller.quorum.voters=1@127.0.0.1:{controller}\ncontroller.listener.names=CONTROLLER\n\
         listeners={listeners},CONTROLLER://127.0.0.1:{controller}\nadvertised.listeners={listeners}\n\
         listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL\n\
         offsets.topic.replication.factor=1\noffsets.topic.num.partitions=1\ngroup.initial.rebalance.delay.ms=0\n\
         log.cleaner.dedupe.buffer.size=4194304\nbroker.session.timeout.ms=6000\nbroker.heartbeat.interval.ms=1000\n{security}"
    )
}

fn resolve_jars(folder: &Path) -> Result<()> {
    // Two Maven processes that download the same jars at once can make each other fail.
    static FETCHING: Mutex<()> = Mutex::new(());
    let _alone = FETCHING.lock();
    fs::write(folder.join("pom.xml"), include_str!("../pom.xml"))?;
    let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
    let maven =
        Command::new("mvn").args(["-B", "-q", goal, "-Dmdep.outputFile=classpath"]).current_dir(folder).output()?;
    ensure!(maven.status.success(), "cannot fetch Kafka: {}", String::from_utf8_lossy(&maven.stdout));
    Ok(())
}

fn java(folder: &Path, arguments: &[&str]) -> Result<Child> {
    let log = File::options().create(true).append(true).open(folder.join("kafka.log"))?;
    Ok(Command::new(Jdk::find()?.tool("java"))
        .args(["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
        .arg(fs::read_to_string(folder.join("classpath"))?)
        .args(arguments)
        .arg("server.properties")
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?)
}

fn log(folder: &Path) -> String {
    fs::read_to_string(folder.join("kafka.log")).unwrap_or_default()
}
