//! Repairs the tests that evertest generated: it deletes those whose method is gone, and generates those again that no
//! rule has repaired.

use std::collections::BTreeMap;

use anyhow::Result;
use evertest_analyzer::bundle::parameterized_test;
use evertest_project::{
    TestMethod, ids_in,
    syntax::{Syntax, descendants},
};
use evertest_proto::{BehaviourId, GeneratedTest};

use super::{Suite, Test, note::Note};
use crate::{
    index::Member,
    replay::Replayer,
    report::{Action, ReplayReport},
    runner::Ending,
    syntax::assertions,
};

/// A bundle names its test classes after the class under test, followed by one of these.
const CLASS_SUFFIXES: [&str; 2] = ["RecordedTest", "FindingTest"];

/// The method that takes the place of a failing test.
struct Replacement {
    name: String,
    code: String,
    imports: Vec<String>,
}

impl<'a> Suite<'a> {
    /// Deletes each generated test whose method is gone, and its file if no method is left in it.
    pub(super) fn retire(&mut self, replayer: &Replayer) -> Result<()> {
        let mut is_edited = false;
        for n in self
            .tests_where(|it| it.id.is_some() && it.is_obsolete() && matches!(it.outcome.ending, Ending::Uncompiled(_)))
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
                (test.action, test.notes, is_edited) =
                    (Action::Retired, vec![Note::Retired { method: focal.label() }], true);
                let (file, class) = (test.file(), &test.member.id.class_name);
                let syntax = Syntax::parse(self.texts[file].text.clone());
                let is_generated = CLASS_SUFFIXES.iter().any(|it| class.ends_with(it));
                if is_generated && descendants(syntax.root()).all(|it| it.kind() != "method_declaration") {
                    self.texts[file].text.clear();
                }
            }
        }
        if is_edited {
            self.rebuild_and_run(&self.tests_where(|it| it.is_obsolete() && it.outcome.is_failing()))
        } else {
            Ok(())
        }
    }

    /// Generates failing tests again from their scenarios. Unless `--accept` covers a test, its scenario must end the
    /// same on both revisions, so that no regression is hidden.
    pub(super) fn regenerate(&mut self, replayer: &Replayer, replay: &ReplayReport) -> Result<()> {
        let is_unchanged = |test: &Test| {
            matches!(test.outcome.ending, Ending::Uncompiled(_))
                && test.id.is_some()
                && ids_of(test).iter().all(|id| replay.unchanged.contains(id))
        };
        let due = self.tests_where(|it| {
            it.has_passed_before && it.outcome.is_failing() && (is_unchanged(it) || self.may_accept(it))
        });
        let ids = Vec::from_iter(due.iter().flat_map(|&n| ids_of(&self.tests[n])));
        let fresh = replayer.regenerate(&Vec::from_iter(&ids))?;
        let mut tried = Vec::new();
        for n in due {
            let Some(Replacement { name, code, imports: new_imports }) = self.replacement(n, &fresh) else { continue };
            let is_accepted = !is_unchanged(&self.tests[n]);
            self.record_values(n);
            let (old, outcome) = (self.code_of(n), self.tests[n].outcome.clone());
            let count = |code: &str| {
                let syntax = Syntax::parse(code.into());
                assertions(&syntax, syntax.root()).len()
            };
            let (keeps_assertions, mut imports) = (is_accepted || count(&code) >= count(&old), Vec::new());
            let replaced = self.edit(n, |edits, method| {
                imports = edits.syntax.imports();
                edits.new_imports.extend(new_imports);
                keeps_assertions.then(|| edits.replace_member(method, code.trim_start()))
            });
            if replaced {
                let name = std::mem::replace(&mut self.tests[n].name, name);
                tried.push((n, is_accepted, (name, old, outcome, imports)));
            }
        }
        if tried.is_empty() {
            return Ok(());
        }
        self.rebuild_and_run(&Vec::from_iter(tried.iter().map(|(n, ..)| *n)))?;
        for (n, is_accepted, (name, old, outcome, imports)) in tried {
            if self.passes_and_covers(&self.tests[n].outcome) {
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

    /// A parameterized test is replaced only if nobody has added a row, and all its rows still have the same code.
    fn replacement(&self, n: usize, fresh: &BTreeMap<BehaviourId, GeneratedTest>) -> Option<Replacement> {
        let (test, old) = (&self.tests[n], self.code_of(n));
        if let Some((source, _)) = old.split_once("})").filter(|(source, _)| source.contains("@CsvSource")) {
            let rows = ids_of(test).into_iter().map(|id| Some((id.clone(), fresh.get(&id)?.row.as_ref()?)));
            // Each row is one string literal.
            let rows = rows.collect::<Option<Vec<_>>>().filter(|rows| 2 * rows.len() == source.matches('"').count())?;
            let (_, first) = rows.first().filter(|(_, first)| rows.iter().all(|(_, row)| row.code == first.code))?;
            let code = parameterized_test(&test.name, &rows);
            return Some(Replacement { name: test.name.clone(), code, imports: first.imports.clone() });
        }
        let (id, new) = fresh.get_key_value(test.id.as_ref()?)?;
        let is_taken = self.texts[test.file()].text.contains(&format!(" {}(", new.name));
        let name = if is_taken { &test.name } else { &new.name }.clone();
        let code = new.code.replacen(&format!("void {}(", new.name), &format!("void {name}("), 1);
        let code = TestMethod::new(id.clone(), Vec::new(), "", &code).code;
        Some(Replacement { name, code, imports: new.imports.clone() })
    }

    /// Finds the method that a generated test is about. If its scenario is no longer stored, the test's name tells,
    /// since it starts with the method's name.
    fn focal_of(&self, test: &Test, replayer: &Replayer) -> Option<&'a Member> {
        if let Some(focal) = replayer.focal(test.id.as_ref()?) {
            return self.diff.old.get(focal);
        }
        let subject =
            CLASS_SUFFIXES.iter().fold(test.member.id.class_name.as_str(), |name, it| name.trim_end_matches(it));
        let start = |it: &Member| if it.id.is_constructor() { "constructor".into() } else { it.id.name.clone() };
        let called = test.member.mentions.iter().filter_map(|it| self.diff.old.target(it));
        let own = called.filter(|it| !it.id.name.is_empty() && evertest_proto::covers(subject, &it.id.class_name));
        own.filter(|it| test.name.starts_with(&start(it))).max_by_key(|it| start(it).len())
    }
}

/// A generated test has one id, and a parameterized one has one for each row.
fn ids_of(test: &Test) -> Vec<BehaviourId> {
    ids_in(&test.member.text()).collect()
}
