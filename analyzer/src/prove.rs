//! Compiles drafts and runs them. Only what comes out of here is ever shipped.

use std::{collections::BTreeMap, fs};

use anyhow::{Result, bail};
use evertest_core::{
    Lab, Skip,
    draft::{Draft, Ending, is_overflow},
    environments,
    render::{HELPER_CLASS, HELPER_SOURCE, Rendered, render},
    suite::covers,
};
use evertest_proto::{GeneratedTest, RunTest, TestResult};

use crate::Workshop;

/// The lines above a test's code in its file: the package and all imports are on one.
const HEADER_LINES: usize = 1;

pub enum Unproven {
    /// It may compile without generics.
    DoesNotCompile(Skip),
    Failed(Skip),
}

pub type Proof = Result<GeneratedTest, Unproven>;

pub struct Prover<'a> {
    workshop: &'a Workshop,
    /// Each try gets a class of its own.
    classes_made: usize,
}

struct Candidate {
    /// Its place among the drafts.
    index: usize,
    draft: Draft,
    rendered: Rendered,
    class_name: String,
    file: String,
    objection: Option<Objection>,
}

struct Objection {
    /// Of the test's code.
    line: usize,
    reason: Unproven,
}

impl<'a> Prover<'a> {
    pub fn new(workshop: &'a Workshop) -> Result<Self> {
        let file = workshop.verifier.test_folder().join(HELPER_CLASS.replace('.', "/") + ".java");
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(&file, HELPER_SOURCE)?;
        if let Some(error) = workshop.verifier.compile(vec![file.display().to_string()])?.first() {
            bail!("cannot compile against the project's class path: {}", error.message);
        }
        Ok(Prover { workshop, classes_made: 0 })
    }

    /// An assertion that does not hold in every run is dropped, and the rest is proved again.
    pub fn prove(&mut self, drafts: Vec<Draft>, generics: bool) -> Result<Vec<Proof>> {
        let mut proofs = BTreeMap::new();
        let mut pending: Vec<_> = drafts.into_iter().enumerate().collect();
        while !pending.is_empty() {
            let mut candidates = Vec::new();
            for (index, draft) in pending.drain(..) {
                match render(&draft, &self.workshop.verifier, self.workshop.framework, generics) {
                    Ok(rendered) => {
                        let (class_name, file) = self.write(&rendered.test)?;
                        candidates.push(Candidate { index, draft, rendered, class_name, file, objection: None });
                    }
                    Err(skip) => drop(proofs.insert(index, Err(Unproven::Failed(skip)))),
                }
            }
            self.compile(&mut candidates)?;
            self.run_with_probes(&mut candidates);
            self.run_plainly(&mut candidates);
            for Candidate { index, mut draft, rendered, objection, .. } in candidates {
                let check = objection.as_ref().and_then(|objection| {
                    rendered.check_lines.iter().position(|lines| lines.contains(&objection.line))
                });
                match objection {
                    None => drop(proofs.insert(index, Ok(rendered.test))),
                    Some(_) if check.is_some_and(|check| draft.drop_check(check)) => pending.push((index, draft)),
                    Some(objection) => drop(proofs.insert(index, Err(objection.reason))),
                }
            }
        }
        self.workshop.verifier.start_over();
        Ok(proofs.into_values().collect())
    }

    /// Runs tests that were proved apart, all on one thread and twice over, so that each runs after every other. Returns
    /// the positions of those that then end differently.
    pub fn disturbed(&mut self, tests: &[&GeneratedTest]) -> Result<Vec<usize>> {
        let (class_names, files): (Vec<_>, Vec<_>) =
            tests.iter().map(|test| self.write(test)).collect::<Result<_>>()?;
        let verifier = &self.workshop.verifier;
        if let Some(error) = verifier.compile(files)?.first() {
            bail!("a verified test no longer compiles: {}", error.message);
        }
        verifier.start_over();
        let ends_as_promised = |position: usize| {
            let (test, environment) = (tests[position], environments().into_iter().next());
            let run = RunTest { environment, class_name: class_names[position].clone(), method: test.name.clone() };
            verifier.run_test(run, false).is_ok_and(|result| result.passed == test.problem.is_empty())
        };
        Ok((0..tests.len()).chain(0..tests.len()).filter(|&position| !ends_as_promised(position)).collect())
    }

    /// Returns the name of the test's class, and its file.
    fn write(&mut self, test: &GeneratedTest) -> Result<(String, String)> {
        self.classes_made += 1;
        let folder = self.workshop.verifier.test_folder();
        let class = format!("EvertestCandidate{}", self.classes_made);
        let package =
            if test.package_name.is_empty() { String::new() } else { format!("package {};", test.package_name) };
        let imports: String = test.imports.iter().map(|import| format!("import {import};")).collect();
        let file = folder.join(format!("{class}.java"));
        fs::write(&file, format!("{package}{imports}class {class} {{\n{}\n}}", test.code))?;
        for resource in &test.resources {
            fs::write(folder.join(&resource.path), &resource.content)?;
        }
        Ok((format!("{}.{class}", test.package_name).trim_start_matches('.').into(), file.display().to_string()))
    }

    fn compile(&self, candidates: &mut [Candidate]) -> Result<()> {
        loop {
            let files: Vec<_> = standing(candidates).map(|candidate| candidate.file.clone()).collect();
            let errors = if files.is_empty() { Vec::new() } else { self.workshop.verifier.compile(files.clone())? };
            let Some(first) = errors.first() else { return Ok(()) };
            if errors.iter().all(|error| !files.contains(&error.file)) {
                bail!("cannot compile against the project's class path: {}", first.message);
            }
            for candidate in standing(candidates) {
                candidate.objection = errors.iter().find(|error| error.file == candidate.file).map(|error| {
                    let message = error.message.split_whitespace().collect::<Vec<_>>().join(" ");
                    let reason = Unproven::DoesNotCompile(Skip(format!(
                        "its test does not compile ({message}). Test it by hand"
                    )));
                    Objection { line: (error.line as usize).saturating_sub(HEADER_LINES), reason }
                });
            }
        }
    }

    fn run_with_probes(&self, candidates: &mut [Candidate]) {
        self.workshop.verifier.start_over();
        for candidate in standing(candidates) {
            if self.run(candidate, 0, true).is_some() {
                // An earlier test may have filled a static cache.
                self.workshop.verifier.start_over();
                candidate.objection = self.run(candidate, 0, true);
            }
        }
    }

    /// Each alone, then all in order, then all backwards, each time in another environment.
    fn run_plainly(&self, candidates: &mut [Candidate]) {
        for round in 0..environments().len() {
            self.workshop.verifier.start_over();
            for candidate in standing(candidates) {
                if round == 0 {
                    self.workshop.verifier.start_over();
                }
                candidate.objection = self.run(candidate, round, false);
            }
            candidates.reverse();
        }
    }

    fn run(&self, candidate: &Candidate, environment: usize, with_probes: bool) -> Option<Objection> {
        let environment = environments().into_iter().nth(environment);
        let test =
            RunTest { environment, class_name: candidate.class_name.clone(), method: candidate.draft.name.clone() };
        let (line, skip) = match self.workshop.verifier.run_test(test, with_probes) {
            Ok(result) => (result.line as usize, Skip(fault(&candidate.draft, &result, with_probes)?)),
            Err(halt) => (0, halt.into()),
        };
        Some(Objection { line: line.saturating_sub(HEADER_LINES), reason: Unproven::Failed(skip) })
    }
}

fn standing(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    candidates.iter_mut().filter(|candidate| candidate.objection.is_none())
}

/// What is wrong with a run, if anything.
fn fault(draft: &Draft, result: &TestResult, with_probes: bool) -> Option<String> {
    const UNSTABLE: &str = "It depends on the order of tests, the time zone, the locale or the clock; test it by hand";
    let behaviour = &draft.behaviour;
    match (&draft.ending, &behaviour.thrown) {
        (Ending::Crashes { .. }, Some(thrown)) if !result.failure_types.contains(&thrown.r#type) => {
            Some(format!("its finding does not fail in every run. {UNSTABLE}"))
        }
        (Ending::Returns(_) | Ending::Throws { .. }, _) if !result.passed => {
            Some(format!("its test does not pass in every run ({}). {UNSTABLE}", result.failure_message))
        }
        _ if !with_probes => None,
        (_, Some(thrown)) if !result.thrown.contains(thrown) => {
            Some("its test meets the exception at another place. Test it by hand".into())
        }
        _ if !is_overflow(behaviour) && !covers(&result.paths, &behaviour.paths) => Some(
            "its test, run by itself, takes other branches than production did. It may depend on static state".into(),
        ),
        _ => None,
    }
}
