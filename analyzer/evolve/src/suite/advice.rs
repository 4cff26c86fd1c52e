//! ReAccept's two uses of a model: to judge the tests that still pass, and to repair what no rule has.

use std::collections::BTreeSet;

use anyhow::Result;
use evertest_model::{
    Client, Failure, Question, Reply, Topic,
    evolve::{self, Brief},
    mend::{self, Unfit},
};

use super::{Suite, keep};
use crate::{
    code::Member,
    history::{History, line_diff},
    report::{Action, Status},
    rig::Ending,
};

const MOST_ROUNDS: usize = 8;
const EXAMPLES_OF_A_KIND: usize = 3;
const CHANGES_SHOWN: usize = 4;
const LINES_SHOWN: usize = 8;

impl Suite<'_> {
    /// A test that compiles and fails is never put to it: that may be a regression.
    pub(super) fn heed(&mut self, client: &Client, history: &History) -> Result<()> {
        for n in self.those(|it| {
            it.status == Status::Broken && it.has_passed_before && matches!(it.outcome.ending, Ending::Uncompiled(_))
        }) {
            self.converse(client, history, n)?;
        }
        let passing = self.those(|it| matches!(it.status, Status::Valid | Status::NotCovering) && it.id.is_none());
        let examples = if passing.is_empty() { Vec::new() } else { history.sample(EXAMPLES_OF_A_KIND)? };
        let learned =
            (!examples.is_empty()).then(|| self.ask(client, "", &evolve::experience(&examples), evolve::rules));
        let experience = learned.and_then(Result::ok).unwrap_or_default();
        for n in passing {
            let (brief, method) = self.brief(history, n)?;
            let Ok(Some(why)) = self.ask(client, &method, &brief.judgement(&experience), evolve::need) else {
                continue;
            };
            self.tests[n].is_suspected = true;
            self.tests[n].reasons.push(format!("the model thinks that it needs an update: {why}"));
            if self.tests[n].status == Status::NotCovering {
                self.converse(client, history, n)?;
            }
        }
        Ok(())
    }

    fn converse(&mut self, client: &Client, history: &History, n: usize) -> Result<()> {
        let (brief, method) = self.brief(history, n)?;
        let (file, mut last) = (self.tests[n].file(), None::<(String, String)>);
        let (text, errors, mut seen) = (self.texts[file].text.clone(), self.errors.clone(), BTreeSet::new());
        for round in 1..=MOST_ROUNDS {
            let question = brief.repair(last.as_ref().map(|(reply, complaint)| (reply.as_str(), complaint.as_str())));
            let reply = match self.ask(client, &method, &question, |reply| Ok(reply.clone())) {
                Ok(reply) => reply,
                Err(failure) => {
                    self.tests[n].reasons.push(failure.to_string());
                    return Ok(());
                }
            };
            let Some((complaint, is_final)) = self.try_reply(n, &brief.test, &reply)? else {
                self.tests[n].action = Action::RepairedByModel;
                self.tests[n].reasons.push(format!("a model wrote the repair, in round {round}"));
                return Ok(());
            };
            (self.texts[file].text, self.errors) = (text.clone(), errors.clone());
            // The next question would be one that it has answered.
            let is_stuck = !seen.insert(reply.text.clone());
            last = Some((reply.text, complaint));
            if is_final || is_stuck {
                break;
            }
        }
        self.tests[n].reasons.extend(last.map(|(_, complaint)| format!("the model's last try failed: {complaint}")));
        Ok(())
    }

    /// Leaves it in `texts`. Returns what is wrong with it, and whether that rules out another try.
    fn try_reply(&mut self, n: usize, old: &str, reply: &Reply) -> Result<Option<(String, bool)>> {
        let (new, imports) = match mend::revision(reply, &self.tests[n].name, old) {
            Ok(found) => found,
            Err(Unfit::Syntax(complaint)) => return Ok(Some((complaint, false))),
            Err(Unfit::Forbidden(complaint)) => return Ok(Some((complaint, true))),
        };
        if let Some(objection) = keep::objection(old, &new) {
            return Ok(Some((objection, false)));
        }
        let code = self.diff.new;
        self.edit(n, |edits, method| {
            let new = keep::in_old_layout(old, &new);
            let words = BTreeSet::from_iter(new.split(|c: char| !c.is_alphanumeric() && c != '_'));
            let classes = code.members.iter().filter(|it| it.id.name.is_empty()).map(|it| &it.id.class_name);
            classes
                .filter(|it| words.contains(it.rsplit('.').next().unwrap_or(it)))
                .for_each(|it| drop(edits.name(it)));
            let taken =
                Vec::from_iter(edits.syntax.imports().into_iter().map(|it| it.name).chain(edits.new_imports.clone()));
            let last = |name: &str| name.rsplit('.').next().map(String::from);
            edits.new_imports.extend(
                imports
                    .into_iter()
                    .filter(|it| !it.ends_with('*') && taken.iter().all(|other| last(other) != last(it))),
            );
            edits.replace_member(method, &new);
            Some(())
        });
        let (errors, build) = (self.errors.clone(), self.build()?);
        let outcome = self.rigs[1].run(&build, &self.names(&[n]), true)?.pop().unwrap_or_default();
        let complaint = match &outcome.ending {
            Ending::Uncompiled(error) => format!("it does not compile: {error}"),
            _ if self.errors.len() > errors.len() => format!(
                "it does not compile: {}",
                self.errors.iter().find(|it| !errors.contains(it)).map_or("", |it| it)
            ),
            Ending::Failed(failure) => {
                let cause = failure.failures.first().map_or("", |it| it);
                return Ok(Some((format!("it fails: {cause}"), cause.ends_with("which a guard stopped"))));
            }
            Ending::NotRun => "it is not run".into(),
            Ending::Passed if self.probes.covers(&outcome.hits) => {
                self.tests[n].outcome = outcome;
                return Ok(None);
            }
            Ending::Passed => format!("it passes, but runs none of the changed lines:\n{}", self.uncovered(n)),
        };
        Ok(Some((complaint, false)))
    }

    fn uncovered(&self, n: usize) -> String {
        let line = |place: &evertest_proto::Place| {
            let file = self.diff.new.files.iter().find(|it| it.name == place.file)?;
            Some(file.syntax.text.lines().nth(place.line as usize - 1)?.trim())
        };
        let places = self.probes.changed_in(&self.changes_of(&self.tests[n]));
        Vec::from_iter(places.into_iter().filter_map(line).take(LINES_SHOWN)).join("\n")
    }

    /// With the method that it is about, so that erasing that erases the replies.
    fn brief(&self, history: &History, n: usize) -> Result<(Brief, String)> {
        let changes = Vec::from_iter(
            self.changes_of(&self.tests[n]).into_iter().take(CHANGES_SHOWN).map(|it| self.diff.changes[it]),
        );
        let text = |side: Option<&Member>| side.map(Member::text).unwrap_or_default();
        let first = changes.first().map(|it| (text(it.old), text(it.new))).unwrap_or_default();
        let lost = changes.iter().filter(|it| it.new.is_none()).filter_map(|it| it.old);
        let classes = BTreeSet::from_iter(lost.map(|it| self.diff.renames.class(&it.id.class_name)));
        let offered = classes.iter().flat_map(|it| self.diff.new.of_class(it)).filter(|it| !it.is_private);
        let brief = Brief {
            change: String::from_iter(
                changes.iter().map(|it| format!("// {}\n{}", it.label(), line_diff(&text(it.old), &text(it.new)))),
            ),
            offered: Vec::from_iter(offered.map(Member::label)).join("\n"),
            test: self.code_of(n),
            problem: match &self.tests[n].outcome.ending {
                Ending::Uncompiled(error) => format!("it does not compile: {error}"),
                _ => format!("it runs none of the changed lines:\n{}", self.uncovered(n)),
            },
            example: history.most_like(&first.0, &first.1)?.map(|(_, example, _)| example),
        };
        Ok((brief, changes.first().and_then(|it| it.old.or(it.new)).map(|it| it.id.to_string()).unwrap_or_default()))
    }

    fn ask<T>(
        &self,
        client: &Client,
        method: &str,
        question: &Question,
        read: impl Fn(&Reply) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let topic = Topic { service: &self.evolution.config.project.name, method };
        self.evolution.runtime.block_on(client.ask(topic, question, read)).outcome
    }
}
