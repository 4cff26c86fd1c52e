//! Chooses a bundle from the pending tests, which are those that are proved and neither adopted nor dismissed, and compares
//! it with the last bundle that was cut.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use evertest_config::{Week, now};
use evertest_core::{
    judge::crash::{Crash, State},
    select::{Candidate, Caps, Selection, Shortlist, select},
};
use evertest_proto::{
    Analysis, BehaviourId, Bundle, BundledTest, GeneratedTest, Origin, Verdict, bundled_test::Change,
};
use evertest_store::{AnalyzedBehaviour, Store};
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
    /// The verdicts of those behaviours that the pool will be asked about. Most behaviours are no candidates.
    verdicts: BTreeMap<BehaviourId, Verdict>,
    analyzed: u64,
    not_analyzed: u64,
}

/// Chooses a week's bundle from the behaviours that were first recorded no later than `until`.
pub async fn choose(store: &Store, code: &Code, week: Week, until: Timestamp) -> Result<Bundle> {
    let (service, name) = (&code.service, week.to_string());
    let last = match store.bundles(service).await?.into_iter().find(|cut| cut.week <= name) {
        Some(cut) => store.bundle(service, &cut.week).await?,
        None => None,
    };
    let earlier = last.iter().flat_map(|last| &last.tests).map(|test| BehaviourId(test.id.clone()));
    let pool = Pool::read(store, code, week, until, &earlier.collect()).await?;
    let selection = pool.select();
    let members = pool.crashes.iter().flat_map(|crash| &crash.members);
    let passing = members.filter(|member| member.is_adopted && member.symptom.finding_passes);
    let mut bundle = Bundle {
        service: service.clone(),
        week: name,
        revision: code.settings.revision.clone(),
        tests: read_tests(store, code, &selection).await?,
        skipped: selection
            .skipped
            .iter()
            .map(|(it, reason)| Omission::Skipped(reason).left_out(it.id.0.clone(), it.method.clone()))
            .collect(),
        waiting: selection.waiting.len() as u64,
        analyzed: pool.analyzed,
        not_analyzed: pool.not_analyzed,
        passing_findings: passing.map(|member| member.id.0.clone()).collect(),
        ..Bundle::default()
    };
    if let Some(last) = last {
        compare(&mut bundle, last, |id| pool.why_left_out(id, &selection));
    }
    Ok(bundle)
}

/// Reads the selected tests from the store, and gives them their final names.
async fn read_tests(store: &Store, code: &Code, selection: &Selection<'_>) -> Result<Vec<BundledTest>> {
    // Dismissed tests take part in the naming, so that dismissing a test renames no other.
    let named = Vec::from_iter(selection.tests.iter().map(|(test, _)| test).chain(&selection.dismissed));
    let analyses = store.analyses(&code.service, &Vec::from_iter(named.iter().map(|it| it.id.0.as_str()))).await?;
    let mut names = distinct_names(&analyses);
    let bundled = |&(candidate, crash): &(&Candidate, Option<&Crash>)| {
        // An analyzer may have replaced the analysis since the selection read it.
        let is_as_selected = |it: &&Analysis| it.verdict() == candidate.verdict && it.context.starts_with(&code.id);
        let mut analysis = Analysis {
            exchanges: Vec::new(),
            earlier_finding: None,
            dependencies: Vec::new(),
            dependencies_digest: String::new(),
            ..analyses.get(&candidate.id).filter(is_as_selected)?.clone()
        };
        rename(&mut analysis, &names.remove(&candidate.id)?);
        Some(BundledTest {
            id: candidate.id.0.clone(),
            method: candidate.method.clone(),
            calls: crash.map_or(candidate.calls, |crash| crash.calls),
            calls_are_exact: crash.is_some_and(|crash| crash.is_exact),
            crash: crash.map(|crash| crash.state.to_string()).unwrap_or_default(),
            analysis: Some(analysis),
            change: Change::Added.into(),
        })
    };
    Ok(selection.tests.iter().filter_map(bundled).collect())
}

/// Says for each of these behaviours why the pending bundle has no test of it, or gives `None` if it has one.
pub async fn why_not_pending(store: &Store, code: &Code, ids: &[BehaviourId]) -> Result<Vec<Option<String>>> {
    let pool = Pool::read(store, code, Week::of(now()), Timestamp::MAX, &ids.iter().cloned().collect()).await?;
    let selection = pool.select();
    let is_left_out = |id: &BehaviourId| selection.tests.iter().all(|(test, _)| test.id != *id);
    Ok(ids.iter().map(|id| is_left_out(id).then(|| pool.why_left_out(id, &selection).to_reason().message)).collect())
}

impl Pool {
    /// `asked` are the behaviours for which `why_left_out` may be called.
    async fn read(
        store: &Store,
        code: &Code,
        week: Week,
        until: Timestamp,
        asked: &BTreeSet<BehaviourId>,
    ) -> Result<Pool> {
        let service = &code.service;
        let (adopted, dismissed) = (code.adopted(), store.dismissed(service).await?);
        let is_in_week = |&at: &i64| Timestamp::from_second(at).is_ok_and(|at| Week::of(at) >= week);
        let (mut shortlist, mut verdicts, mut analyzed) = (Shortlist::default(), BTreeMap::new(), 0);
        let add = |AnalyzedBehaviour { id, method, analysis, calls }| {
            analyzed += 1;
            verdicts.extend(asked.contains(&id).then(|| (id.clone(), analysis.verdict())));
            let calls = calls.unwrap_or((analysis.origin() == Origin::Recorded).into());
            let mut candidate = Candidate::new(id, method, analysis, calls);
            candidate.is_adopted = adopted.contains(&candidate.id);
            candidate.is_dismissed = dismissed.contains_key(&candidate.id);
            candidate.is_newly_dismissed = dismissed.get(&candidate.id).is_some_and(is_in_week);
            shortlist.add(candidate);
        };
        let not_analyzed = store.visit_analyses(service, &code.id, until.as_second(), add).await?;
        let candidates = shortlist.finish();
        let caps =
            Caps { tests_per_method: code.settings.tests_per_method as usize, tests: code.settings.tests as usize };
        let ids = BTreeSet::from_iter(candidates.iter().filter(|it| it.is_symptom).map(|candidate| &candidate.id));
        let crashes = crashes::among(store, service, &adopted, |id| ids.contains(id)).await?;
        Ok(Pool { candidates, crashes, caps, adopted, dismissed, verdicts, analyzed, not_analyzed })
    }

    fn select(&self) -> Selection<'_> {
        select(&self.candidates, &self.crashes, &self.caps)
    }

    fn why_left_out<'s>(&self, id: &BehaviourId, selection: &'s Selection) -> Omission<'s> {
        let crash = self.crashes.iter().find(|crash| crash.members.iter().any(|member| member.id == *id));
        let is_of_crash = |state| crash.is_some_and(|crash| crash.state == state);
        match (selection.skipped.iter().find(|(skipped, _)| skipped.id == *id), self.verdicts.get(id)) {
            _ if self.adopted.contains(id) => Omission::Adopted,
            _ if self.dismissed.contains_key(id) => Omission::Dismissed,
            (Some((_, reason)), _) => Omission::Skipped(reason),
            (_, None) => Omission::NotAnalyzed,
            _ if is_of_crash(State::Adopted) => Omission::CrashAdopted,
            _ if is_of_crash(State::Dismissed) => Omission::CrashDismissed,
            (_, Some(Verdict::AlreadyTested)) => Omission::AlreadyTested,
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
