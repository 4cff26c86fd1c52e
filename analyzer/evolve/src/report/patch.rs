//! The edits, as a patch for git or in the user's files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use evertest_analyzer::replace;
use similar::TextDiff;

use super::{EditedFile, Report};

impl Report {
    pub fn patch(&self) -> String {
        let file = |EditedFile { from, to, old, new }: &EditedFile| {
            let (header, target) = match (new.is_empty(), from == to) {
                (true, _) => (format!("diff --git a/{from} b/{from}\ndeleted file mode 100644\n"), "/dev/null".into()),
                (_, true) => (format!("diff --git a/{from} b/{to}\n"), format!("b/{to}")),
                _ => (format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n"), format!("b/{to}")),
            };
            header + &TextDiff::from_lines(old, new).unified_diff().header(&format!("a/{from}"), &target).to_string()
        };
        self.files.iter().map(file).collect()
    }

    /// The patch is kept in `folder` first, so that it can be undone. Returns where.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        for EditedFile { from, to, old, .. } in &self.files {
            let is_as_it_was = fs::read(self.top.join(from)).is_ok_and(|now| now == old.as_bytes());
            ensure!(is_as_it_was, "nothing was written, because {from} has changed during this run. Run it again");
            ensure!(
                from == to || !self.top.join(to).exists(),
                "nothing was written, because {from} would replace {to}"
            );
        }
        let kept = folder.join(format!("{}.patch", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f")));
        replace(&kept, self.patch().as_bytes())?;
        for EditedFile { from, to, new, .. } in &self.files {
            if !new.is_empty() {
                replace(&self.top.join(to), new.as_bytes()).with_context(|| format!("cannot write {to}"))?;
            }
            if new.is_empty() || from != to {
                fs::remove_file(self.top.join(from)).with_context(|| format!("cannot delete {from}"))?;
            }
        }
        Ok(kept)
    }
}
