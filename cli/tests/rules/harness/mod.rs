//! Takes a case from Java source to generated tests, on the product's own path but without a store or a stream.
//!
//! A case gets a package of its own in a shared [`project`]. The [`recorder`] compiles it and captures its calls as the
//! agent does. The analyzer then judges the scenarios and proves their tests, and [`report`] prints the outcome.

mod project;
mod recorder;
mod report;

use std::{fs, panic::Location, path::PathBuf};

use anyhow::{Result, ensure};
use evertest_proto::{Analysis, Scenario, digest};

pub use self::project::Libraries;
use self::project::{Evidence, Project};

/// Each case's package is below this one.
const WATCHED_PACKAGE: &str = "app";

/// Every file of a case imports all classes of these packages.
const IMPORTED_PACKAGES: &str = "java.io java.lang.annotation java.math java.nio.charset java.nio.file java.text java.time \
    java.util java.util.concurrent java.util.concurrent.atomic java.util.function java.util.regex java.util.stream";

/// Returns the test that evertest generates when production makes `call`, or the reason why there is none.
///
/// `source` holds any number of package-private classes, and needs no imports. `call` holds statements, the last of which
/// ends by calling the method under test.
#[track_caller]
pub fn check(source: &str, call: &str) -> String {
    Case::new(source).call(call).tests()
}

/// A case that needs more than [`check`] offers. Its package is named for a hash of all its fields, so a new field may
/// change what the searches find.
#[derive(Debug, Default)]
pub struct Case<'a> {
    source: &'a str,
    calls: Vec<&'a str>,
    /// The method under test, if it is not the one that the calls end with.
    method: Option<&'a str>,
    libraries: Libraries,
    has_user_input: bool,
    tested_calls: Vec<&'a str>,
    /// The text to replace in the source after the recording, and its replacement.
    edit: Option<(&'a str, &'a str)>,
    /// The name and the source of a public class in another package.
    other_package: Option<(&'a str, &'a str)>,
    class_to_search: Option<&'a str>,
}

impl<'a> Case<'a> {
    pub fn new(source: &'a str) -> Self {
        Case { source, ..Case::default() }
    }

    /// Adds a call that production makes. The calls run in order, and an exception ends only its own.
    pub fn call(mut self, statements: &'a str) -> Self {
        self.calls.push(statements);
        self
    }

    /// Reports on a method that the calls reach only through others.
    pub fn of_method(self, name: &'a str) -> Self {
        Case { method: Some(name), ..self }
    }

    pub fn libraries(self, libraries: Libraries) -> Self {
        Case { libraries, ..self }
    }

    /// Treats the literals in the calls as what a user typed, so redaction replaces those that the source does not have.
    pub fn with_user_input(self) -> Self {
        Case { has_user_input: true, ..self }
    }

    /// Adds a call that the project's own tests make, which gives the case a baseline.
    pub fn tested_by(mut self, statements: &'a str) -> Self {
        self.tested_calls.push(statements);
        self
    }

    /// Changes the source between the recording and the analysis.
    pub fn then_edit(self, old: &'a str, new: &'a str) -> Self {
        Case { edit: Some((old, new)), ..self }
    }

    /// Adds a public class in a package that the generated tests are not in. The source and the calls import it.
    /// A qualified `name` puts it into that very package, where it stands for a library's class. All cases share such a class.
    pub fn with_class_in_other_package(self, name: &'a str, source: &'a str) -> Self {
        Case { other_package: Some((name, source)), ..self }
    }

    /// Searches a class for the branches that the calls do not take, and reports only what the search finds.
    pub fn search(self, class: &'a str) -> Self {
        Case { class_to_search: Some(class), ..self }
    }

    /// Returns each behaviour's test, or the reason why it has none.
    #[track_caller]
    pub fn tests(&self) -> String {
        self.report(|analysis, _| report::test(analysis))
    }

    /// Returns the same as [`Case::tests`], with each test's imports.
    #[track_caller]
    pub fn tests_with_imports(&self) -> String {
        self.report(|analysis, _| report::imports(analysis) + &report::test(analysis))
    }

    /// Returns only the name of each behaviour's test.
    #[track_caller]
    pub fn names(&self) -> String {
        self.report(|analysis, _| report::name(analysis)).replace("\n\n", "\n")
    }

    /// Returns the faults that each behaviour's test is shown to catch.
    #[track_caller]
    pub fn catches(&self) -> String {
        self.report(|analysis, _| report::catches(analysis))
    }

    /// Returns each behaviour's verdict, with the evidence for it.
    #[track_caller]
    pub fn verdicts(&self) -> String {
        self.report(|analysis, _| report::verdict(analysis))
    }

    /// Returns each scenario's values, as `evertest explain` describes them.
    #[track_caller]
    pub fn descriptions(&self) -> String {
        self.report(|_, scenario| report::description(scenario))
    }

    #[track_caller]
    fn report(&self, print: impl Fn(&Analysis, &Scenario) -> String) -> String {
        // The recorder captures a behaviour only once, so equal cases need packages of their own. That of a search depends
        // on the case alone, since what it finds depends on the names of classes.
        let place = if self.class_to_search.is_some() { String::new() } else { Location::caller().to_string() };
        let package = format!("{WATCHED_PACKAGE}.case{}", digest([format!("{self:?}{place}")]));
        let analyses = match self.analyze(&package) {
            Ok(analyses) => analyses,
            Err(error) => panic!("{error:#}"),
        };
        let parts = Vec::from_iter(analyses.iter().map(|(analysis, scenario)| print(analysis, scenario)));
        parts.join("\n\n").replace(&package, WATCHED_PACKAGE)
    }

    fn analyze(&self, package: &str) -> Result<Vec<(Analysis, Scenario)>> {
        let project =
            if self.class_to_search.is_some() { Project::for_search() } else { Project::shared(self.libraries) };
        let classes = project.classes();
        self.compile(project, package)?;
        let mut batch = recorder::record(&classes, &format!("{package}.Production"), !self.has_user_input)?;
        let mut tested = None;
        if !self.tested_calls.is_empty() {
            let scenarios = recorder::record(&classes, &format!("{package}.OwnTest"), true)?.scenarios;
            tested = Some(scenarios.into_iter().filter_map(|scenario| scenario.behaviour).collect());
        }
        if let Some((old, new)) = self.edit {
            ensure!(self.source.contains(old), "the source has no {old:?} to edit");
            // The calls are left out, since the edit may have removed what they call.
            let file = self.write(project, package, "Source", &self.source.replace(old, new))?;
            recorder::compile(&[file], &classes, &[])?;
        }

        // The set-up of a call is recorded too. A crash without values is always kept, since no call need name its method.
        let methods = Vec::from_iter(self.calls.iter().map(|call| self.method.unwrap_or(last_method_called(call))));
        let is_of = |scenario: &Scenario, method: &str| scenario.behaviour.iter().any(|it| it.focal().name == method);
        batch.scenarios.retain(|it| !it.has_values() || methods.iter().any(|method| is_of(it, method)));
        ensure!(self.calls.is_empty() || !batch.scenarios.is_empty(), "no call of {methods:?} was recorded");

        let class_to_search = self.class_to_search.map(|class| format!("{package}.{class}"));
        project.analyze(Evidence { scenarios: batch.scenarios, exceptions: batch.exceptions, tested, class_to_search })
    }

    fn compile(&self, project: &Project, package: &str) -> Result<()> {
        let mut files = vec![
            self.write(project, package, "Source", self.source)?,
            self.write(project, package, "Production", &main_class("Production", &self.calls))?,
        ];
        if !self.tested_calls.is_empty() {
            files.push(self.write(project, package, "OwnTest", &main_class("OwnTest", &self.tested_calls))?);
        }
        if let Some((name, source)) = self.other_package {
            let (other_package, name) = split_other_class(package, name);
            files.push(write_java(project, &other_package, "", name, source)?);
        }
        recorder::compile(&files, &project.classes(), &[])
    }

    /// Writes a file of the case's own package.
    fn write(&self, project: &Project, package: &str, name: &str, source: &str) -> Result<PathBuf> {
        let other_class = self.other_package.map(|(class, _)| split_other_class(package, class));
        let import = other_class.map(|(other_package, class)| format!("import {other_package}.{class};"));
        write_java(project, package, &import.unwrap_or_default(), name, source)
    }
}

/// Returns the package and the simple name of a class that is outside the case's own package.
fn split_other_class<'a>(case_package: &str, name: &'a str) -> (String, &'a str) {
    name.rsplit_once('.').map_or((format!("{case_package}.other"), name), |(package, name)| (package.into(), name))
}

/// The package and the imports share the source's first line, so that a line number in a report counts the case's lines.
fn write_java(project: &Project, package: &str, own_imports: &str, name: &str, source: &str) -> Result<PathBuf> {
    let folder = project.sources().join(package.replace('.', "/"));
    fs::create_dir_all(&folder)?;
    let imports: String = IMPORTED_PACKAGES.split(' ').map(|imported| format!("import {imported}.*;")).collect();
    let file = folder.join(format!("{name}.java"));
    fs::write(&file, format!("package {package};{imports}{own_imports}{}", source.trim_start()))?;
    Ok(file)
}

fn main_class(name: &str, calls: &[&str]) -> String {
    let body: String = calls.iter().map(|call| format!("try {{ {call}; }} catch (Throwable ignored) {{}}\n")).collect();
    format!("public class {name} {{ public static void main(String[] arguments) {{\n{body}}} }}")
}

/// Returns the name before the last argument list: `total` for `new Cart().total(tax())`, and `<init>` for `new Cart()`.
fn last_method_called(call: &str) -> &str {
    let mut depth = 0;
    let opening = call.rfind(|character| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        character == '(' && depth == 0
    });
    let callee = call[..opening.unwrap_or(0)].trim_end_matches("<>");
    let name = callee.rsplit(|character: char| !character.is_alphanumeric()).next().unwrap_or_default();
    if name.starts_with(char::is_uppercase) { "<init>" } else { name }
}
