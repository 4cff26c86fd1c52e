//! Runs `evertest collector` for a benchmark, on free ports of loopback and with an embedded store.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Result, ensure};
use evertest_cluster::free_port;
use evertest_config::Config;

/// A running collector, which is killed when this is dropped.
pub struct CollectorProcess {
    /// The URL that agents send to.
    pub agents: String,
    pub config: Config,
    pub process: Child,
    web_port: u16,
}

impl CollectorProcess {
    /// Empties the folder, and starts a collector in it.
    pub fn start_empty(binary: &Path, folder: PathBuf) -> Result<CollectorProcess> {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder)?;
        CollectorProcess::start(binary, &folder)
    }

    /// Starts a collector on the folder's store. The ports are appended to the folder's config, if there is one.
    pub fn start(binary: &Path, folder: &Path) -> Result<CollectorProcess> {
        CollectorProcess::start_as("collector", binary, folder)
    }

    /// Does the same with another command that has a collector, such as `serve`.
    pub fn start_as(command: &str, binary: &Path, folder: &Path) -> Result<CollectorProcess> {
        let (file, port, web_port) = (folder.join(Config::FILE_NAME), free_port(), free_port());
        let more = format!(
            "\n[collector]\nlisten = '127.0.0.1:{port}'\nitems_per_second = 1000000000\n[web]\nlisten = '127.0.0.1:{web_port}'\n"
        );
        fs::write(&file, fs::read_to_string(&file).unwrap_or_default() + &more)?;
        let process = Command::new(binary).arg(command).current_dir(folder).stderr(Stdio::null()).spawn()?;
        let mut collector = CollectorProcess {
            agents: format!("http://127.0.0.1:{port}"),
            config: Config::load(&file)?,
            process,
            web_port,
        };
        while TcpStream::connect(("127.0.0.1", web_port)).is_err() {
            ensure!(
                collector.process.try_wait()?.is_none(),
                "`evertest {command}` does not start in {}",
                folder.display()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(collector)
    }

    pub fn get(&self, path: &str) -> Result<String> {
        let (mut stream, mut page) = (TcpStream::connect(("127.0.0.1", self.web_port))?, String::new());
        stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut page)?;
        ensure!(page.starts_with("HTTP/1.0 200"), "{path}: {page}");
        Ok(page)
    }
}

impl Drop for CollectorProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
