//! A test before it is text.

use evertest_proto::{Behaviour, Contradiction, MethodId, Text};

use super::Mutants;
use crate::java::{
    Classes,
    classes::name_of,
    expr::{Expr, LAZY_RESULT, Statement},
    types::{NULL_POINTER, PATH, named},
};

#[derive(Clone)]
pub struct Draft {
    pub name: Name,
    /// What the test must be seen to do.
    pub behaviour: Behaviour,
    pub(crate) setup: Vec<Statement>,
    pub(crate) pinned: Pinned,
    pub(crate) call: Expr,
    pub(crate) awaiting: Option<Awaiting>,
    pub ending: Ending,
    /// The assertions on the result and on changed state. The verifications of mocks follow them.
    pub(crate) checks: Vec<Statement>,
    pub(crate) verifications: Vec<Statement>,
    pub(crate) spares: Vec<Statement>,
    /// The texts in the test that do not come from production.
    pub(crate) made_up_texts: Vec<String>,
    /// This is present if the test is a finding that asserts what the call should have done.
    pub contradiction: Option<Contradiction>,
    /// See `Symptom.null_from`.
    pub null_from: Option<MethodId>,
    pub returns_null: bool,
    /// The mutants that the test may catch. It has to catch one, unless this is `None`, as it is for a finding.
    pub mutants: Option<Mutants>,
    /// The test is worth having even if it catches no mutant, because it failed before a fix.
    pub guards_a_fix: bool,
}

/// A test's name, with what can tell it from another test of that name. See `GeneratedTest`.
#[derive(Clone, Default)]
pub struct Name {
    pub text: String,
    pub conditions: Vec<String>,
    pub facts: Vec<String>,
}

/// The statements that pin the call's surroundings before it, and restore them after it.
#[derive(Clone, Default)]
pub(crate) struct Pinned {
    pub enter: Vec<Statement>,
    /// The resources of a `try`, and the statements that start its block.
    pub resources: Vec<Statement>,
    pub inside: Vec<Statement>,
    pub restore: Vec<Expr>,
}

/// How a test gets at a result that comes later or bit by bit.
#[derive(Clone)]
pub(crate) struct Awaiting {
    pub kind: Lazy,
    /// Gives the value or the list of elements of `LAZY_RESULT`.
    pub expr: Expr,
    /// The exception that `expr` throws around the result's failure, if it wraps that.
    pub wrapper: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lazy {
    Future,
    /// A publisher of at most one item.
    Single,
    Multi,
    /// A stream, an iterator or an iterable.
    Elements,
}

/// Returns the expression that makes a test's folder in a replay. In source code JUnit makes that folder.
pub(crate) fn temporary_folder() -> Expr {
    let attributes = Expr::Array("java.nio.file.attribute.FileAttribute".into(), Vec::new());
    let member = "java.nio.file.Files#createTempDirectory(java.lang.String,java.nio.file.attribute.FileAttribute...)";
    Expr::jdk(member, None, vec![Expr::text("junit"), attributes], named(PATH))
}

/// Returns the receiver's declaration, if `@InjectMocks` would construct it as the setup does. Mockito calls the largest
/// constructor, so the class must have none with parameters.
pub(crate) fn injectable_bean<'s>(setup: &'s [Statement], call: &Expr, classes: &Classes) -> Option<&'s Statement> {
    let Expr::Invoke(call) = call else { return None };
    let declaration = setup.iter().find(|it| it.variable().is_some() && it.variable() == call.target)?;
    let Expr::Invoke(new) = declaration.expr() else { return None };
    let class = classes.get(&new.member.class_name)?;
    let has_only_that = class.methods.iter().all(|method| name_of(method) != "<init>" || method.parameters.is_empty());
    (new.member.is_constructor() && has_only_that).then_some(declaration)
}

impl Awaiting {
    pub fn applied_to(&self, call: &Expr) -> Expr {
        let mut whole = self.expr.clone();
        whole.replace(&mut |part| matches!(part, Expr::Variable(LAZY_RESULT, _)).then(|| call.clone()));
        whole
    }
}

#[derive(Clone)]
pub enum Ending {
    Returns,
    /// The test shows only that the call does not throw.
    DoesNotThrow,
    Throws {
        exception: String,
        message: Option<Text>,
    },
    /// The test is a finding, which fails as long as the call crashes.
    Crashes {
        /// The exception, and then any wrapper that it comes in. If this is empty, all exceptions but `accepted` fail the test.
        crash: Vec<String>,
        accepted: Vec<String>,
    },
}

impl Draft {
    /// Whether the mocks should answer with more mocks. A fix may ask a mock something new, and a null answer would
    /// look like the finding's own crash.
    pub(crate) fn mocks_answer_anything(&self) -> bool {
        matches!(&self.ending, Ending::Crashes { crash, .. } if crash.first().is_some_and(|it| it == NULL_POINTER))
    }

    /// Makes a finding fail on any exception that is not documented, and returns whether that changed it. This is for a
    /// crash that looks like a deliberate refusal, as javac's own null checks do.
    pub fn fail_on_any_exception(&mut self) -> bool {
        match &mut self.ending {
            Ending::Crashes { crash, .. } => !std::mem::take(crash).is_empty(),
            _ => false,
        }
    }

    /// Takes out the assertion at this position among those that may be dropped. Returns whether a test is left.
    pub fn drop_check(&mut self, mut position: usize) -> bool {
        if self.contradiction.is_some() {
            return false;
        }
        if let Ending::Throws { message: message @ Some(_), .. } = &mut self.ending {
            if position == 0 {
                return message.take().is_some();
            }
            position -= 1;
        }
        let mut seen = 0;
        for statements in [&mut self.checks, &mut self.verifications] {
            statements.retain(|statement| {
                seen += usize::from(statement.is_assertion());
                !statement.is_assertion() || seen != position + 1
            });
        }
        !matches!(self.ending, Ending::Returns) || !self.checks.is_empty() || !self.verifications.is_empty()
    }

    /// Turns the draft into the finding for a contradiction.
    pub fn contradict(&mut self, contradiction: Contradiction) {
        let subject =
            if self.behaviour.focal().is_constructor() { "constructor" } else { &self.behaviour.focal().name };
        let condition = self.name.text.rfind("When").map_or("", |at| &self.name.text[at..]);
        let how = if contradiction.source.contains("contract") { "KeepsItsContract" } else { "DoesAsIntended" };
        (self.name.text, self.contradiction) = (format!("{subject}{how}{condition}"), Some(contradiction));
        self.verifications.clear();
        self.mutants = None;
    }
}
