//! Finds `libchdb`, ClickHouse as a library, and fetches it once if this machine lacks it.

use std::{
    env::{self, consts},
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use sha2::{Digest, Sha512};

use super::lock_file;

/// It has this name on macOS too.
pub const LIBRARY_NAME: &str = "libchdb.so";

const VERSION: &str = "26.7.3-stable.1";

/// The npm packages that ClickHouse's makers publish, each as its system, its processor, its name and its archive's
/// SHA-512. npm checks every archive against its registry's checksum, so a pinned one only guards against that registry.
const PACKAGES: [(&str, &str, &str, Option<&str>); 4] = [
    (
        "linux",
        "x86_64",
        "@chdb/lib-linux-x64-gnu",
        Some(
            "5cff7b98caa7739b59a4a432c11f0dedc2d3b073624e61ebdf4a42e66ce8de35a6ba48ca9f62016bad1cd81fe059435cb858ce3235a8a2b408082a81563e70a7",
        ),
    ),
    ("linux", "aarch64", "@chdb/lib-linux-arm64-gnu", None),
    ("macos", "x86_64", "@chdb/lib-darwin-x64", None),
    ("macos", "aarch64", "@chdb/lib-darwin-arm64", None),
];

/// Returns the path of the library. It is the configured copy, or else the one in `lib/` beside the binary's folder, or
/// else the one in the user's cache, which is fetched if it is missing.
pub fn locate(configured: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = configured.map(PathBuf::from).or_else(|| env::var_os("EVERTEST_ENGINE").map(PathBuf::from)) {
        ensure!(
            path.is_file(),
            "there is no {}. Point `store.engine` or $EVERTEST_ENGINE at {LIBRARY_NAME}",
            path.display()
        );
        return Ok(std::path::absolute(path)?);
    }
    let shipped = env::current_exe()?.canonicalize()?.with_file_name("../lib").join(LIBRARY_NAME);
    if shipped.is_file() {
        return Ok(shipped);
    }
    let folder = dirs::cache_dir()
        .context("there is no cache folder; set $HOME")?
        .join("evertest")
        .join(format!("chdb-{VERSION}"));
    let cached = folder.join(LIBRARY_NAME);
    if !cached.is_file() {
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let fetching = lock_file(&folder, "fetching")?;
        fetching.lock()?;
        if !cached.is_file() {
            fetch(&folder, &cached)?;
        }
    }
    Ok(cached)
}

fn fetch(folder: &Path, destination: &Path) -> Result<()> {
    let Some((.., package, checksum)) =
        PACKAGES.iter().find(|(os, arch, ..)| (*os, *arch) == (consts::OS, consts::ARCH))
    else {
        bail!("there is no embedded store for {} on {}. Set `store.url`", consts::OS, consts::ARCH);
    };
    let npm = which::which("npm").context(
        "npm is needed once, to fetch the embedded store. Install it, or point `store.engine` at a copy of libchdb.so",
    )?;
    tracing::info!(target: "progress", "Fetching the embedded ClickHouse (about 180 MB, once) into {}", folder.display());
    let progress = ProgressBar::new_spinner().with_message("Downloading");
    progress.enable_steady_tick(Duration::from_millis(100));
    let download = tempfile::tempdir_in(folder)?;
    let packed = Command::new(npm)
        .args(["pack", "--loglevel=error", &format!("{package}@{VERSION}")])
        .current_dir(&download)
        .stdin(Stdio::null())
        .output()?;
    ensure!(
        packed.status.success(),
        "npm could not fetch {package}: {}",
        String::from_utf8_lossy(&packed.stderr).trim()
    );

    progress.set_message("Unpacking");
    let archive = fs::read(download.path().join(String::from_utf8_lossy(&packed.stdout).trim()))?;
    ensure!(
        checksum.is_none_or(|pinned| hex::encode(Sha512::digest(&archive)) == pinned),
        "{package} is not the published archive: its checksum differs"
    );
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive.as_slice())).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with(LIBRARY_NAME) {
            let unpacked = download.path().join(LIBRARY_NAME);
            entry.unpack(&unpacked)?;
            File::open(&unpacked)?.sync_all()?;
            progress.finish_and_clear();
            return Ok(fs::rename(unpacked, destination)?);
        }
    }
    bail!("{package} has no {LIBRARY_NAME}")
}
