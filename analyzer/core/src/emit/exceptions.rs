//! Writes a call that must throw, or must not, in the form that the project's libraries have for that.

use evertest_proto::{Text, simple_name, value::Kind};

use super::{Writer, assertions, layout::Doc};
use crate::{
    java::{
        expr::{Check, Expr, RESULT, Statement},
        types::named,
    },
    test::{ASSERTJ, Framework, Style},
};

impl Writer<'_> {
    /// Whether an expected exception needs `try` and `catch`, as it does before JUnit 4.13.
    pub(super) fn catches_exceptions(&self) -> bool {
        !self.style.assertj && !self.classes.offers(self.style.framework.assertions(), "assertThrows", "(")
    }

    pub(super) fn throws(&mut self, call: &Expr, exception: &str, message: Option<Text>) {
        let thrown = Expr::Variable(RESULT, named(exception));
        if self.catches_exceptions() {
            self.open_catch(call, exception, if message.is_some() { "thrown" } else { "expected" });
            match message {
                Some(message) => self.assert_message(thrown, message),
                None => self.lines.line("// The call must end here."),
            }
            return self.lines.close("}");
        }
        if self.style.assertj {
            let thrown = assertions::call(ASSERTJ, "assertThatThrownBy", vec![call.clone().deferred()]).then(
                "isInstanceOf",
                vec![Expr::class(exception)],
                named("void"),
            );
            let (first, has_message) = (self.lines.count() + 1, message.is_some());
            let message = message.map(|message| Expr::literal(Kind::Text(message)));
            let whole = message
                .into_iter()
                .fold(thrown, |thrown, message| thrown.then("hasMessage", vec![message], named("void")));
            self.statement(&Statement::Do(whole));
            return self.check_lines.extend(has_message.then(|| first..=self.lines.count()));
        }
        let value = self.assert_throws(call, exception, message.is_some());
        let Some(message) = message else { return self.statement(&Statement::Do(value)) };
        self.statement(&Statement::Let { variable: RESULT, ty: named(exception), name: "thrown".into(), value });
        self.lines.blank();
        self.assert_message(thrown, message);
    }

    /// Expects the exception as the cause of the `wrapper` that waiting for a future throws.
    pub(super) fn fails_with(&mut self, call: &Expr, wrapper: &str, exception: &str, message: Option<Text>) {
        let ty = named("java.lang.Throwable");
        let cause_of = |thrown: Expr| thrown.then("getCause", Vec::new(), ty.clone());
        let failure = if self.catches_exceptions() {
            self.open_catch(call, wrapper, "thrown");
            cause_of(Expr::Variable(RESULT, named(wrapper)))
        } else {
            let value = cause_of(match self.style.assertj {
                true => assertions::call(ASSERTJ, "catchThrowable", vec![call.clone().deferred()]),
                false => self.assert_throws(call, wrapper, true),
            });
            self.statement(&Statement::Let { variable: RESULT, ty: ty.clone(), name: "failure".into(), value });
            self.lines.blank();
            Expr::Variable(RESULT, ty.clone())
        };
        self.statement(&Statement::Do(assertions::instance_of(exception, failure.clone(), self.style, &self.classes)));
        if let Some(message) = message {
            self.assert_message(failure, message);
        }
        if self.catches_exceptions() {
            self.lines.close("}");
        }
    }

    fn assert_throws(&self, call: &Expr, exception: &str, needs_exception: bool) -> Expr {
        // TestNG's `assertThrows` returns nothing.
        let name =
            if needs_exception && self.style.framework == Framework::TestNg { "expectThrows" } else { "assertThrows" };
        assertions::call(self.style.framework.assertions(), name, vec![Expr::class(exception), call.clone().deferred()])
    }

    fn assert_message(&mut self, exception: Expr, message: Text) {
        let expected = Expr::literal(Kind::Text(message));
        self.statement(&Check::Equals { expected, actual: exception.message() }.statement());
    }

    /// Writes the call in a `try` block that fails at its end, and opens the `catch` block, whose variable is `RESULT`.
    fn open_catch(&mut self, call: &Expr, exception: &str, name: &str) {
        let complaint = Text { utf8: format!("Expected {}", simple_name(exception)), ..Text::default() };
        let fail =
            assertions::call(self.style.framework.assertions(), "fail", vec![Expr::literal(Kind::Text(complaint))]);
        self.lines.open("try {");
        for step in [call, &fail] {
            let doc = self.printer.expr(step);
            self.lines.statement(&doc);
        }
        let parameter = self.printer.declare(RESULT, &named(exception), name);
        self.lines.reopen(&format!("}} catch ({parameter}) {{"));
    }

    pub(super) fn does_not_throw(&mut self, call: &Expr, accepted: &[String]) {
        let call = self.printer.expr(call);
        let (assertion, tail) = match self.style {
            Style { assertj: true, .. } => {
                (Some(self.printer.static_import(ASSERTJ, "assertThatCode")), ".doesNotThrowAnyException")
            }
            Style { framework: Framework::JUnit4 | Framework::TestNg, .. } => (None, ""),
            Style { framework, .. } => {
                (Some(self.printer.static_import(framework.assertions(), "assertDoesNotThrow")), "")
            }
        };
        let tail = (!tail.is_empty()).then(|| Doc::call(tail, Vec::new()));
        if accepted.is_empty() {
            let wrapped =
                assertion.map(|assertion| Doc::call(&assertion, vec![Doc::prefixed("() -> ".into(), call.clone())]));
            return self.lines.statement(&tail.into_iter().fold(wrapped.unwrap_or(call), Doc::then));
        }
        if let Some(assertion) = &assertion {
            self.lines.open(&format!("{assertion}(() -> {{"));
        }
        self.lines.open("try {");
        self.lines.statement(&call);
        let caught: Vec<_> = accepted.iter().map(|exception| self.printer.class(exception)).collect();
        let name = self.printer.fresh_name("documented");
        self.lines.reopen(&format!("}} catch ({} {name}) {{", caught.join(" | ")));
        self.lines.line("// Refusing the input in the documented way is a fix too.");
        self.lines.close("}");
        if assertion.is_some() {
            self.lines.close(&format!("}}){};", tail.as_ref().map(Doc::flat).unwrap_or_default()));
        }
    }
}
