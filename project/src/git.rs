//! Reads the project's git repository. Nothing here writes to the repository, to its index or to its working tree.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use evertest_config::ConfigError;

pub struct Repository {
    /// The top folder of the working tree.
    pub root: PathBuf,
}

impl Repository {
    /// Finds the repository that contains a folder.
    pub fn around(folder: &Path) -> Result<Repository> {
        which::which("git").context("this needs git, and there is none on PATH. Install it")?;
        let root = Repository { root: folder.into() }.text(&["rev-parse", "--show-toplevel"]).map_err(|error| {
            ConfigError(format!(
                "{} is not in a git repository, so there is no earlier revision to compare with ({error})",
                folder.display()
            ))
        })?;
        Ok(Repository { root: Path::new(&root).canonicalize()? })
    }

    /// Resolves a revision, such as a branch or a tag, to the id of its commit.
    pub fn commit(&self, revision: &str) -> Result<String> {
        match self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]) {
            Ok(id) => Ok(id),
            Err(_) if self.is_shallow() => bail!(ConfigError(format!(
                "this is a shallow clone, and it lacks the revision {revision:?}. Fetch it with `git fetch --unshallow`"
            ))),
            Err(_) => bail!(ConfigError(format!(
                "git knows no revision {revision:?}. Give a commit, a branch or a tag, as in HEAD or origin/main"
            ))),
        }
    }

    pub fn head_contains(&self, revision: &str) -> Result<bool> {
        Ok(self.text(&["merge-base", "--is-ancestor", &self.commit(revision)?, "HEAD"]).is_ok())
    }

    pub fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// Writes a commit's files into `to`. Unlike `git archive`, this includes the files that are marked `export-ignore`.
    pub fn check_out(&self, commit: &str, to: &Path) -> Result<()> {
        let index = tempfile::tempdir()?;
        let prefix = format!("--prefix={}/", to.display());
        for arguments in [["read-tree", "--no-sparse-checkout", commit], ["checkout-index", "--all", &prefix]] {
            run(self.git(&arguments).env("GIT_INDEX_FILE", index.path().join("index")))?;
        }
        Ok(fs::create_dir_all(to)?)
    }

    /// Makes a new folder a repository at a commit, with no files yet, for builds that ask git about it. It borrows this
    /// repository's objects.
    pub fn share_history(&self, commit: &str, to: &Path) -> Result<()> {
        run(without_variables(
            self.git(&["clone", "--quiet", "--shared", "--no-checkout", "--template=", "."]).arg(to),
        ))?;
        let copy = Repository { root: to.into() };
        for arguments in [&["update-ref", "--no-deref", "HEAD", commit][..], &["read-tree", commit]] {
            run(without_variables(&mut copy.git(arguments)))?;
        }
        Ok(())
    }

    /// Copies every file that git does not ignore, whether it is committed or not, apart from those in `except`.
    pub fn copy_working_tree(&self, to: &Path, except: &Path) -> Result<()> {
        let listed = run(&mut self.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))?;
        for name in listed.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(OsStr::from_bytes) {
            let (from, to) = (self.root.join(name), to.join(name));
            if from.exists() && !from.starts_with(except) && !to.exists() {
                fs::create_dir_all(to.with_file_name(""))?;
                match from.read_link() {
                    _ if from.is_file() => {
                        fs::copy(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
                    }
                    Ok(target) => symlink(target, &to)?,
                    Err(_) if from.join(".git").exists() => Repository { root: from }.copy_working_tree(&to, except)?,
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the newest commits that modify Java files, each with those files. Merges are left out.
    pub fn edits(&self, limit: usize) -> Result<Vec<(String, Vec<String>)>> {
        let options = ["--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=%x00%H"];
        let log = self.text(&[&["log", "-n", &limit.to_string()], &options[..], &["--", "*.java"]].concat())?;
        let commit = |entry: &str| {
            let mut lines = entry.lines().filter(|line| !line.is_empty()).map(String::from);
            Some((lines.next()?, lines.collect()))
        };
        Ok(log.split('\0').filter_map(commit).collect())
    }

    /// Returns the text of a file in a revision.
    pub fn file(&self, revision: &str, path: &str) -> Result<String> {
        self.text(&["cat-file", "blob", &format!("{revision}:{path}")])
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&run(&mut self.git(arguments))?).trim_end_matches('\n').into())
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(["-c", "core.quotePath=false", "-c", "log.showSignature=false"]).args(arguments);
        git.current_dir(&self.root).stdin(Stdio::null());
        git
    }
}

/// Within a hook, these variables name the user's repository and its index.
fn without_variables(git: &mut Command) -> &mut Command {
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"].iter().fold(git, Command::env_remove)
}

fn run(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
