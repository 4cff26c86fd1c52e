//! Applies the rules, and keeps what the tests then prove.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::Result;
use evertest_project::syntax::Syntax;

use super::Suite;
use crate::{
    report::{Action, Status},
    rig::Build,
    rules::{Notes, exceptions},
};

/// For a parameter that is new.
const MOST_GUESSES: usize = 4;
/// An exception that a helper now declares is then due in its callers.
const MOST_CALLERS: usize = 5;

impl Suite<'_> {
    pub(super) fn repair_by_rule(&mut self, old_top: &Path) -> Result<()> {
        let obsolete = self.those(|it| it.is_obsolete());
        if obsolete.is_empty() && self.errors.is_empty() {
            return Ok(());
        }
        let needs =
            BTreeMap::from_iter(obsolete.iter().map(|&n| (n, self.graph.reached(self.tests[n].member, self.code))));
        // What has been edited since the old revision may already be in the new order.
        let mut committed = BTreeMap::new();
        let mut is_as_it_was = |&member: &usize| {
            let member = &self.code.members[member];
            let old =
                committed.entry(member.file).or_insert_with(|| fs::read_to_string(old_top.join(&member.source.path)));
            old.as_ref().map_or(true, |old| old.contains(&member.source.syntax.text[member.range()]))
        };
        let mut suspect = BTreeSet::from_iter(needs.values().flatten().copied());
        suspect.retain(&mut is_as_it_was);

        let (mut tries, mut spared) = (BTreeMap::new(), BTreeSet::new());
        let mut notes = self.apply_rules(&suspect, &tries, &spared)?;
        for round in 1..=MOST_GUESSES {
            let members = |has_passed: bool| {
                let tests = needs.iter().filter(|(n, _)| self.tests[**n].outcome.has_passed() == has_passed);
                BTreeSet::from_iter(tests.flat_map(|(_, members)| members).copied())
            };
            let (open, before) = (&members(false) - &members(true), tries.clone());
            for member in open {
                match notes.undecided.contains(&member) && round < MOST_GUESSES {
                    true => *tries.entry(member).or_default() += 1,
                    // None has helped, so the likeliest stays.
                    false if round == MOST_GUESSES => drop(tries.remove(&member)),
                    false => {}
                }
            }
            if tries != before {
                notes = self.apply_rules(&suspect, &tries, &spared)?;
            }
        }
        spared.extend(
            self.those(|it| it.has_passed_before && !it.is_obsolete() && it.outcome.is_bad())
                .into_iter()
                .map(|n| self.tests[n].file()),
        );
        if !spared.is_empty() {
            notes = self.apply_rules(&suspect, &tries, &spared)?;
        }

        for (n, members) in needs {
            self.tests[n].has_other_input = !members.is_disjoint(&notes.inexact);
            let own = [self.tests[n].member.index].into_iter();
            for reason in own.chain(members).filter_map(|member| notes.reasons.get(&member)).flatten() {
                if !self.tests[n].reasons.contains(reason) {
                    self.tests[n].reasons.push(reason.clone());
                }
            }
            let (is_proved, test) = (self.is_proved(&self.tests[n].outcome), &mut self.tests[n]);
            if is_proved && (test.status == Status::Broken || !test.reasons.is_empty()) {
                (test.status, test.action) = (Status::Broken, Action::Repaired);
            }
        }
        Ok(())
    }

    /// From the files as they were. In those that are `spared`, the edits have broken a test that passed.
    fn apply_rules(
        &mut self,
        suspect: &BTreeSet<usize>,
        tries: &BTreeMap<usize, usize>,
        spared: &BTreeSet<usize>,
    ) -> Result<Notes> {
        let (mut notes, earlier) = (Notes::default(), self.texts.clone());
        for (position, file) in self.code.files.iter().enumerate() {
            let own = &mut self.texts[position];
            (own.name, own.text) = (file.name.clone(), file.syntax.text.clone());
            if !spared.contains(&position) && file.is_editable {
                own.text = self.rules.apply(position, suspect, tries, &mut notes);
                if let Some(package) = self.rules.renames.packages.get(file.syntax.package()) {
                    own.name =
                        format!("{}/{}", package.replace('.', "/"), file.name.rsplit('/').next().unwrap_or_default());
                }
            }
        }
        if self.texts == earlier && self.errors.is_empty() {
            return Ok(notes);
        }
        let mut build = self.build()?;
        for _ in 0..MOST_CALLERS {
            if !self.mend_exceptions(&build, spared, &mut notes) {
                break;
            }
            build = self.build()?;
        }
        let due = self.those(|it| it.is_obsolete() || self.texts[it.file()] != earlier[it.file()]);
        self.run(&build, &due)?;
        Ok(notes)
    }

    fn mend_exceptions(&mut self, build: &Build, spared: &BTreeSet<usize>, notes: &mut Notes) -> bool {
        let mut is_mended = false;
        for file in BTreeSet::from_iter(build.complaints.iter().map(|it| it.file as usize)) {
            if !spared.contains(&file) && self.code.files[file].is_editable {
                let complaints = build.complaints.iter().filter(|it| it.file as usize == file);
                let (text, reasons) = exceptions::mend(&Syntax::parse(self.texts[file].text.clone()), complaints);
                for (method, reason) in reasons {
                    let members =
                        self.code.members.iter().filter(|it| it.file as usize == file && it.id.name == method);
                    members.for_each(|it| notes.reasons.entry(it.index).or_default().extend([reason.clone()]));
                    is_mended = true;
                }
                self.texts[file].text = text;
            }
        }
        is_mended
    }
}
