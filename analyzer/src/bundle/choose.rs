//! Chooses a bundle from the pending tests, which are those that are proved and neither adopted nor dismissed, and compares
//! it with the last bundle that was cut.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use evertest_config::{Week, now};
use evertest_core::{
    judge::crash::{Crash, State},
    select::{Candidate, Caps, Selection, select},
};
use evertest_proto::{
    Analysis, BehaviourId, Bundle, BundledTest, GeneratedTest, Origin, Verdict, bundled_test::Change,
};
use evertest_store::{BehaviourSelector, Store};
use jiff::Timestamp;

use super::{
    names::{distinct_names, rename},
    omission::Omission,
};
use crate::{Code, crashes};

/// The analyzed behaviours and the crashes that a bundle is chosen from.
struct Pool {
    candidates: Vec<Candidate>,
    crashes: Vec<Crash>,
    caps: Caps,
    adopted: BTreeSet<BehaviourId>,
    /// Maps each dismissed behaviour to when it was dismissed, in seconds from 1970.
    dismissed: BTreeMap<BehaviourId, i64>,
    not_analyzed: u64,
}

/// Chooses a week's bundle from the behaviours that were first recorded no later than `until`.
pub async fn choose(store: &Store, code: &Code, week: Week, until: Timestamp) -> Result<Bundle> {
    let (service, pool) = (&code.service, Pool::read(store, code, week, until).await?);
    let selection = pool.select();
    let bundled = |(candidate, crash): &(&Candidate, Option<&Crash>)| BundledTest {
        id: candidate.id.0.clone(),
        method: candidate.method.clone(),
        calls: crash.map_or(candidate.calls, |crash| crash.calls),
        calls_are_exact: crash.is_some_and(|crash| crash.is_exact),
        crash: crash.map(|crash| crash.state.to_string()).unwrap_or_default(),
        analysis: Some(Analysis {
            exchanges: Vec::new(),
            earlier_finding: None,
            dependencies: Vec::new(),
            dependencies_digest: String::new(),
            ..candidate.analysis.clone()
        }),
        change: Change::Added.into(),
    };
    let members = pool.crashes.iter().flat_map(|crash| &crash.members);
    let passing = members.filter(|member| member.is_adopted && member.symptom.finding_passes);
    let mut bundle = Bundle {
        service: service.clone(),
        week: week.to_string(),
        revision: code.settings.revision.clone(),
        tests: selection.tests.iter().map(bundled).collect(),
        skipped: selection
            .skipped
            .iter()
            .map(|(it, reason)| Omission::Skipped(reason).left_out(it.id.0.clone(), it.method.clone()))
            .collect(),
        waiting: selection.waiting.len() as u64,
        analyzed: pool.candidates.len() as u64,
        not_analyzed: pool.not_analyzed,
        passing_findings: passing.map(|member| member.id.0.clone()).collect(),
        ..Bundle::default()
    };
    // Dismissed tests take part in the naming, so that dismissing a test renames no other.
    let mut names = distinct_names(selection.tests.iter().map(|(test, _)| *test).chain(selection.dismissed.clone()));
    for BundledTest { id, analysis, .. } in &mut bundle.tests {
        let test = analysis.as_mut().and_then(|analysis| analysis.test.as_mut());
        test.zip(names.remove(id.as_str())).into_iter().for_each(|(test, name)| rename(test, name));
    }
    if let Some(last) = store.bundles(service).await?.into_iter().find(|cut| cut.week <= bundle.week)
        && let Some(last) = store.bundle(service, &last.week).await?
    {
        compare(&mut bundle, last, |id| pool.why_left_out(id, &selection));
    }
    Ok(bundle)
}

/// Says for each of these behaviours why the pending bundle has no test of it, or gives `None` if it has one.
pub async fn why_not_pending(store: &Store, code: &Code, ids: &[BehaviourId]) -> Result<Vec<Option<String>>> {
    let pool = Pool::read(store, code, Week::of(now()), Timestamp::MAX).await?;
    let selection = pool.select();
    let is_left_out = |id: &BehaviourId| selection.tests.iter().all(|(test, _)| test.id != *id);
    Ok(ids.iter().map(|id| is_left_out(id).then(|| pool.why_left_out(id, &selection).to_reason().message)).collect())
}

impl Pool {
    async fn read(store: &Store, code: &Code, week: Week, until: Timestamp) -> Result<Pool> {
        let service = &code.service;
        let (adopted, dismissed) = (code.adopted(), store.dismissed(service).await?);
        let mut analyses = store.analyses_of_code(service, &code.id, false).await?;
        let mut behaviours = store.behaviours(service, BehaviourSelector::All).await?;
        behaviours.retain(|behaviour| behaviour.first_recorded_at <= until.as_second());
        let with_test = analyses.iter().filter(|(_, analysis)| analysis.test.is_some());
        let calls = store.calls(service, &with_test.map(|(id, _)| id.0.as_str()).collect::<Vec<_>>()).await?;
        let is_in_week = |&at: &i64| Timestamp::from_second(at).is_ok_and(|at| Week::of(at) >= week);
        let (mut candidates, mut not_analyzed) = (Vec::new(), 0);
        for behaviour in behaviours {
            match analyses.remove(&behaviour.id) {
                Some(analysis) => candidates.push(Candidate {
                    is_adopted: adopted.contains(&behaviour.id),
                    is_dismissed: dismissed.contains_key(&behaviour.id),
                    is_newly_dismissed: dismissed.get(&behaviour.id).is_some_and(is_in_week),
                    calls: calls.get(&behaviour.id).copied().unwrap_or((analysis.origin() == Origin::Recorded).into()),
                    id: behaviour.id,
                    method: behaviour.method,
                    analysis,
                }),
                None => not_analyzed += 1,
            }
        }
        let caps =
            Caps { tests_per_method: code.settings.tests_per_method as usize, tests: code.settings.tests as usize };
        let ids = BTreeSet::from_iter(candidates.iter().map(|candidate| &candidate.id));
        let crashes = crashes::among(store, service, &adopted, |id| ids.contains(id)).await?;
        Ok(Pool { candidates, crashes, caps, adopted, dismissed, not_analyzed })
    }

    fn select(&self) -> Selection<'_> {
        select(&self.candidates, &self.crashes, &self.caps)
    }

    fn why_left_out<'s>(&self, id: &BehaviourId, selection: &'s Selection) -> Omission<'s> {
        let current = self.candidates.iter().find(|candidate| candidate.id == *id);
        let crash = self.crashes.iter().find(|crash| crash.members.iter().any(|member| member.id == *id));
        let is_of_crash = |state| crash.is_some_and(|crash| crash.state == state);
        match (selection.skipped.iter().find(|(skipped, _)| skipped.id == *id), current) {
            _ if self.adopted.contains(id) => Omission::Adopted,
            _ if self.dismissed.contains_key(id) => Omission::Dismissed,
            (Some((_, reason)), _) => Omission::Skipped(reason),
            (_, None) => Omission::NotAnalyzed,
            _ if is_of_crash(State::Adopted) => Omission::CrashAdopted,
            _ if is_of_crash(State::Dismissed) => Omission::CrashDismissed,
            (_, Some(it)) if it.analysis.verdict() == Verdict::AlreadyTested => Omission::AlreadyTested,
            _ if selection.waiting.iter().any(|test| test.id == *id) => Omission::OverCaps,
            (_, Some(_)) => Omission::Redundant,
        }
    }
}

/// Marks each test as added, changed or unchanged since the last bundle, and lists that bundle's tests which are gone. A
/// new name alone is no change.
fn compare<'a>(bundle: &mut Bundle, last: Bundle, why_left_out: impl Fn(&BehaviourId) -> Omission<'a>) {
    let mut earlier: BTreeMap<_, _> = last.tests.into_iter().map(|test| (test.id.clone(), test)).collect();
    let content = |analysis: &Option<Analysis>| {
        let nameless = |test: &GeneratedTest| test.code.replacen(&test.name, "", 1);
        analysis.as_ref().map(|analysis| (analysis.verdict, analysis.test.as_ref().map(nameless)))
    };
    for test in &mut bundle.tests {
        if let Some(old) = earlier.remove(&test.id) {
            test.set_change(if content(&old.analysis) == content(&test.analysis) {
                Change::Unchanged
            } else {
                Change::Changed
            });
        }
    }
    let retired = |BundledTest { id, method, .. }| why_left_out(&BehaviourId(id.clone())).left_out(id, method);
    bundle.retired = earlier.into_values().map(retired).collect();
    bundle.since = last.week;
}
