//! What evertest does differently on Linux and on macOS.

use std::{fs, io, process::Command};

/// Whether a process has the JVM's library loaded. It fails if the process is gone or is another user's.
pub fn is_jvm(pid: u32) -> io::Result<bool> {
    let files = if cfg!(target_os = "linux") {
        fs::read(format!("/proc/{pid}/maps"))?
    } else {
        let listing = Command::new("lsof").args(["-n", "-P", "-Fn", "-p", &pid.to_string()]).output()?.stdout;
        Some(listing).filter(|it| !it.is_empty()).ok_or(io::ErrorKind::NotFound)?
    };
    Ok(String::from_utf8_lossy(&files).contains(&format!("/libjvm{}", std::env::consts::DLL_SUFFIX)))
}
