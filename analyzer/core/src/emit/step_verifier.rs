//! Writes what a test expects of a Reactor publisher with `StepVerifier`.

use evertest_proto::value::Kind;

use super::{Writer, assertions, layout::Doc, variables};
use crate::{
    java::{
        expr::{Check, Expr, RESULT, Statement},
        types::{VOID, named},
    },
    test::{Draft, Ending, Lazy},
};

const STEP_VERIFIER: &str = "reactor.test.StepVerifier";

impl Writer<'_> {
    /// Writes the call of `publisher` and the draft's checks. Returns false, having written nothing, if the test has to
    /// block instead.
    pub(super) fn verify_steps(&mut self, draft: &Draft, publisher: &Expr) -> bool {
        let is_reactor = publisher.ty().name.starts_with("reactor.") && self.classes.get(STEP_VERIFIER).is_some();
        let Some(awaiting) = draft.awaiting.as_ref().filter(|_| is_reactor) else { return false };
        let (of_result, others) = draft.checks.split_at(checks_of_result(&draft.checks));
        let declares_exceptions = of_result
            .iter()
            .flat_map(|it| it.expr().all())
            .any(|it| matches!(it, Expr::Invoke(it) if !it.throws.is_empty()));
        let mut source = publisher.clone();
        let (steps, droppable) = match &draft.ending {
            Ending::Throws { exception, message: None } => {
                (vec![self.step("verifyError", &[Expr::class(exception)])], 0)
            }
            Ending::Throws { exception, message: Some(message) } => {
                let thrown = Expr::Variable(RESULT, named("java.lang.Throwable"));
                let body = [
                    Statement::Do(assertions::instance_of(exception, thrown.clone(), self.style, &self.classes)),
                    Check::Equals { expected: Expr::literal(Kind::Text(message.clone())), actual: thrown.message() }
                        .statement(),
                ];
                (vec![Doc::call(".verifyErrorSatisfies", vec![self.printer.consumer("thrown", &body)])], 1)
            }
            Ending::Returns if of_result.is_empty() && awaiting.expr.ty().name == VOID => {
                (vec![self.step("verifyComplete", &[])], 0)
            }
            Ending::Returns if !declares_exceptions && !of_result.is_empty() => {
                let expectation = match expected_items(of_result, awaiting.kind) {
                    Some(items) => (!items.is_empty()).then(|| self.step("expectNext", &items)),
                    None => {
                        if awaiting.kind == Lazy::Multi {
                            source = source.then("collectList", Vec::new(), publisher.ty());
                        }
                        let consumer = self.printer.consumer(&variables::result_name(draft), of_result);
                        Some(Doc::call(".assertNext", vec![consumer]))
                    }
                };
                let steps = expectation.into_iter().chain([self.step("verifyComplete", &[])]).collect();
                (steps, of_result.iter().filter(|it| it.is_assertion()).count())
            }
            _ => return false,
        };
        let start = self.printer.expr(&Expr::jdk(
            &format!("{STEP_VERIFIER}#create()"),
            None,
            vec![source],
            named(STEP_VERIFIER),
        ));
        let first = self.lines.count() + 1;
        self.lines.statement(&steps.into_iter().fold(start, Doc::then));
        self.check_lines.extend(vec![first..=self.lines.count(); droppable]);
        self.lines.blank();
        others.iter().filter(|_| matches!(draft.ending, Ending::Returns)).for_each(|check| self.statement(check));
        true
    }

    fn step(&mut self, name: &str, arguments: &[Expr]) -> Doc {
        Doc::call(&format!(".{name}"), arguments.iter().map(|argument| self.printer.expr(argument)).collect())
    }
}

/// Counts the statements up to the last that uses the result, or a variable for a part of it.
fn checks_of_result(checks: &[Statement]) -> usize {
    let (mut parts, mut count) = (Vec::new(), 0);
    for (position, check) in checks.iter().enumerate() {
        if check.expr().all().into_iter().any(|it| matches!(it, Expr::Variable(RESULT, _)) || parts.contains(it)) {
            count = position + 1;
        }
        parts.extend(check.variable());
    }
    count
}

/// Returns the items that the publisher is to emit, if the one check compares them all by `equals`.
fn expected_items(checks: &[Statement], kind: Lazy) -> Option<Vec<Expr>> {
    let [Statement::Do(Expr::Assert(check))] = checks else { return None };
    let [expected, Expr::Variable(RESULT, _)] = check.sides() else { return None };
    let items = match (kind, expected) {
        (Lazy::Single, _) => Vec::from_iter(Some(expected.clone()).filter(|it| *it != Expr::NULL)),
        (_, Expr::Invoke(list)) => match &list.arguments[..] {
            [Expr::Array(_, items)] => items.clone(),
            items => items.into(),
        },
        _ => return None,
    };
    items.iter().all(|item| !item.ty().name.ends_with("[]")).then_some(items)
}
