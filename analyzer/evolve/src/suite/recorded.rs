//! Recorded tests are retired with their method, and written anew from their scenarios where no rule helps.

use anyhow::Result;
use evertest_project::{
    TestMethod,
    syntax::{Syntax, descendants},
};

use super::{Suite, Test};
use crate::{
    code::Member,
    replay::Replayer,
    report::{Action, Replay},
    rig::Ending,
    source::assertions,
};

impl<'a> Suite<'a> {
    pub(super) fn retire(&mut self, replayer: &Replayer) -> Result<()> {
        let mut is_edited = false;
        for n in
            self.those(|it| it.id.is_some() && it.is_obsolete() && matches!(it.outcome.ending, Ending::Uncompiled(_)))
        {
            let Some(focal) = self.focal_of(&self.tests[n], replayer).filter(|it| self.diff.is_gone(&it.id)) else {
                continue;
            };
            let removed = self.edit(n, |edits, method| {
                edits.remove_member(method);
                Some(())
            });
            if removed {
                let test = &mut self.tests[n];
                (test.action, test.reasons, is_edited) =
                    (Action::Retired, vec![format!("{} is gone", focal.label())], true);
                let (file, class) = (test.file(), &test.member.id.class_name);
                let syntax = Syntax::parse(self.texts[file].text.clone());
                let is_generated = ["RecordedTest", "FindingTest"].iter().any(|it| class.ends_with(it));
                if is_generated && descendants(syntax.root()).all(|it| it.kind() != "method_declaration") {
                    self.texts[file].text.clear();
                }
            }
        }
        if is_edited { self.check(&self.those(|it| it.is_obsolete() && it.outcome.is_bad())) } else { Ok(()) }
    }

    /// Unless it may be accepted, only if its scenario ends the same on both revisions.
    pub(super) fn regenerate(&mut self, replayer: &Replayer, replay: &Replay) -> Result<()> {
        let is_unchanged = |test: &Test| {
            matches!(test.outcome.ending, Ending::Uncompiled(_))
                && test.id.as_ref().is_some_and(|id| replay.unchanged.contains(id))
        };
        let due =
            self.those(|it| it.has_passed_before && it.outcome.is_bad() && (is_unchanged(it) || self.may_accept(it)));
        let fresh = replayer.regenerate(&Vec::from_iter(due.iter().filter_map(|&n| self.tests[n].id.as_ref())))?;
        let mut tried = Vec::new();
        for n in due {
            let Some((id, new)) = self.tests[n].id.as_ref().and_then(|id| fresh.get_key_value(id)) else { continue };
            let is_accepted = !is_unchanged(&self.tests[n]);
            self.note_values(n);
            let (file, old, outcome) = (self.tests[n].file(), self.code_of(n), self.tests[n].outcome.clone());
            let is_taken = self.texts[file].text.contains(&format!(" {}(", new.name));
            let name = if is_taken { &self.tests[n].name } else { &new.name }.clone();
            let code = new.code.replacen(&format!("void {}(", new.name), &format!("void {name}("), 1);
            let code = TestMethod::new(id.clone(), Vec::new(), "", &code).code;
            let count = |code: &str| {
                let syntax = Syntax::parse(code.into());
                assertions(&syntax, syntax.root()).len()
            };
            let (is_whole, mut imports) = (is_accepted || count(&code) >= count(&old), Vec::new());
            let replaced = self.edit(n, |edits, method| {
                imports = edits.syntax.imports();
                edits.new_imports.extend(new.imports.iter().cloned());
                is_whole.then(|| edits.replace_member(method, code.trim_start()))
            });
            if replaced {
                let name = std::mem::replace(&mut self.tests[n].name, name);
                tried.push((n, is_accepted, (name, old, outcome, imports)));
            }
        }
        if tried.is_empty() {
            return Ok(());
        }
        self.check(&Vec::from_iter(tried.iter().map(|(n, ..)| *n)))?;
        for (n, is_accepted, (name, old, outcome, imports)) in tried {
            if self.is_proved(&self.tests[n].outcome) {
                self.tests[n].action = if is_accepted { Action::Accepted } else { Action::Regenerated };
                continue;
            }
            self.edit(n, |edits, method| {
                edits.new_imports.extend(imports.into_iter().map(|it| it.name));
                edits.replace_member(method, &old);
                Some(())
            });
            (self.tests[n].name, self.tests[n].outcome) = (name, outcome);
        }
        self.build().map(drop)
    }

    /// Where its scenario is not stored, the test's name tells: it starts with its method's.
    fn focal_of(&self, test: &Test, replayer: &Replayer) -> Option<&'a Member> {
        if let Some(focal) = replayer.focal(test.id.as_ref()?) {
            return self.diff.old.get(focal);
        }
        let subject = test.member.id.class_name.trim_end_matches("RecordedTest").trim_end_matches("FindingTest");
        let start = |it: &Member| if it.id.is_constructor() { "constructor".into() } else { it.id.name.clone() };
        let called = test.member.mentions.iter().filter_map(|it| self.diff.old.target(it));
        let own = called.filter(|it| !it.id.name.is_empty() && evertest_proto::covers(subject, &it.id.class_name));
        own.filter(|it| test.name.starts_with(&start(it))).max_by_key(|it| start(it).len())
    }
}
