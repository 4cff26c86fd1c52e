//! Prints a draft as the Java that a colleague would have written.

mod imports;
mod layout;
mod literal;
mod printer;
mod tidy;

use std::ops::RangeInclusive;

use evertest_proto::{GeneratedTest, Value, package_of, simple_name, value::Kind};
pub use literal::{primitive, quoted};

use self::{
    layout::{Doc, Lines},
    printer::Printer,
};
use crate::{
    Classes, Lab, Skip,
    draft::{Check, Draft, Ending},
    expr::{Expr, RESULT, Statement},
    types::{self, named},
};

/// The bundle's one helper, for private state and for big values.
pub const HELPER_CLASS: &str = "testsupport.Recorded";
pub const HELPER_SOURCE: &str = include_str!("../../java/testsupport/Recorded.java");

/// A reviewer would not read more.
const MOST_LINES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framework {
    JUnit4,
    /// JUnit 5 and 6.
    Jupiter,
}

pub struct Rendered {
    pub test: GeneratedTest,
    /// For each assertion that may be dropped, its lines in `test.code`, counted from 1.
    pub check_lines: Vec<RangeInclusive<usize>>,
}

impl Framework {
    /// A class that shows the framework to be on a class path.
    pub fn test_annotation(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Test",
            Framework::Jupiter => "org.junit.jupiter.api.Test",
        }
    }

    pub fn disabling_annotation(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Ignore",
            Framework::Jupiter => "org.junit.jupiter.api.Disabled",
        }
    }

    fn assertions(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Assert",
            Framework::Jupiter => "org.junit.jupiter.api.Assertions",
        }
    }
}

impl Draft {
    /// Takes out the assertion at this position. Returns whether a test is left.
    pub fn drop_check(&mut self, position: usize) -> bool {
        match &mut self.ending {
            Ending::Returns(checks) => {
                checks.remove(position);
                !checks.is_empty()
            }
            Ending::Throws { message, .. } => message.take().is_some(),
            Ending::Crashes { .. } => false,
        }
    }
}

pub fn render(draft: &Draft, lab: &dyn Lab, framework: Framework, generics: bool) -> Result<Rendered, Skip> {
    let class_name = &draft.behaviour.focal().class_name;
    let classes = Classes { lab, package: package_of(class_name), generics };
    let draft = tidy::inline_variables(draft.clone());
    let mut writer =
        Writer { printer: Printer::new(classes), framework, lines: Lines::default(), check_lines: Vec::new() };
    writer.header(&draft, generics);
    for statement in &draft.setup {
        writer.statement(statement);
    }
    if !draft.setup.is_empty() {
        writer.lines.blank();
    }
    match &draft.ending {
        Ending::Returns(checks) => writer.returns(&draft.call, checks),
        Ending::Throws { exception, message } => writer.throws(&draft.call, exception, message.clone()),
        Ending::Crashes { accepted } => writer.crashes(&draft.call, accepted),
    }
    writer.lines.close("}");
    if writer.lines.count() > MOST_LINES {
        return Err(Skip(format!(
            "its test would have {} lines, too many to review. A call with a smaller input would do",
            writer.lines.count()
        )));
    }
    let test = GeneratedTest {
        package_name: classes.package.into(),
        subject: simple_name(class_name.split('$').next().unwrap_or(class_name)).into(),
        name: draft.name,
        code: writer.lines.text(),
        ..writer.printer.needs()
    };
    Ok(Rendered { test, check_lines: writer.check_lines })
}

struct Writer<'a> {
    printer: Printer<'a>,
    framework: Framework,
    lines: Lines,
    check_lines: Vec<RangeInclusive<usize>>,
}

impl Writer<'_> {
    fn header(&mut self, draft: &Draft, generics: bool) {
        let annotation = self.printer.class(self.framework.test_annotation());
        self.lines.line(&format!("@{annotation}"));
        if !generics {
            self.lines.line("@SuppressWarnings({\"rawtypes\", \"unchecked\"})");
        }
        // A lambda may throw anything, so a call within one needs no `throws`.
        let in_lambda = !matches!(draft.ending, Ending::Returns(_))
            && (self.framework == Framework::Jupiter || matches!(draft.ending, Ending::Throws { .. }));
        let outside =
            tidy::expressions(draft).into_iter().filter(|expr| !(in_lambda && std::ptr::eq(*expr, &draft.call)));
        let thrown: Vec<_> = outside
            .flat_map(Expr::all)
            .flat_map(|part| if let Expr::Invoke(invoke) = part { &invoke.throws[..] } else { &[] })
            .collect();
        let throws = match thrown.iter().any(|name| *name == "java.lang.Throwable") {
            _ if thrown.is_empty() => "",
            true => " throws Throwable",
            false => " throws Exception",
        };
        let visibility = if self.framework == Framework::JUnit4 { "public " } else { "" };
        self.lines.open(&format!("{visibility}void {}(){throws} {{", draft.name));
    }

    fn statement(&mut self, statement: &Statement) {
        let value = self.printer.expr(statement.expr());
        let doc = match statement {
            Statement::Do(_) => value,
            Statement::Let { variable, ty, name, .. } => {
                Doc::prefixed(format!("{} = ", self.printer.declare(*variable, ty, name)), value)
            }
        };
        self.lines.statement(&doc);
    }

    fn returns(&mut self, call: &Expr, checks: &[Check]) {
        let mut checks = checks.to_vec();
        let result = Expr::Variable(RESULT, call.ty());
        let uses = checks.iter().flat_map(Check::sides).flat_map(Expr::all).filter(|part| **part == result).count();
        match &mut checks[..] {
            [Check::Equals { actual, expected } | Check::Same { actual, expected }]
                if *actual == result && tidy::fits_in_assertion(call, expected) =>
            {
                *actual = call.clone();
            }
            _ => {
                let name = tidy::result_name(call);
                self.statement(&if uses == 0 {
                    Statement::Do(call.clone())
                } else {
                    Statement::Let { variable: RESULT, ty: call.ty(), name, value: call.clone() }
                });
                self.lines.blank();
            }
        }
        checks.iter().for_each(|check| self.check(check));
    }

    fn throws(&mut self, call: &Expr, exception: &str, message: Option<evertest_proto::Text>) {
        let class = Doc::Atom(format!("{}.class", self.printer.class(exception)));
        let lambda = Doc::prefixed("() -> ".into(), self.printer.expr(call));
        let assertion = self.assertion("assertThrows", vec![class, lambda]);
        let Some(message) = message else { return self.lines.statement(&assertion) };
        let declaration = self.printer.declare(RESULT, &named(exception), "thrown");
        self.lines.statement(&Doc::prefixed(format!("{declaration} = "), assertion));
        self.lines.blank();
        let actual = Expr::jdk(
            "java.lang.Throwable#getMessage()",
            Some(Expr::Variable(RESULT, named(exception))),
            Vec::new(),
            named(types::STRING),
        );
        self.check(&Check::Equals { expected: Expr::literal(Kind::Text(message)), actual });
    }

    fn crashes(&mut self, call: &Expr, accepted: &[String]) {
        let call = self.printer.expr(call);
        let assertion = (self.framework == Framework::Jupiter)
            .then(|| self.printer.static_import(self.framework.assertions(), "assertDoesNotThrow"));
        if accepted.is_empty() {
            let wrapped =
                assertion.map(|assertion| Doc::call(&assertion, vec![Doc::prefixed("() -> ".into(), call.clone())]));
            return self.lines.statement(&wrapped.unwrap_or(call));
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
            self.lines.close("});");
        }
    }

    fn check(&mut self, check: &Check) {
        let [expected, actual] = check.sides();
        let (wanted, given) = (expected.ty().name, actual.ty().name);
        let (name, mut operands) = match (check, expected) {
            (Check::Same { .. }, _) => ("assertSame", vec![expected.clone(), actual.clone()]),
            (_, Expr::Literal(Value { kind: None })) => ("assertNull", vec![actual.clone()]),
            (_, Expr::Literal(Value { kind: Some(Kind::BooleanValue(truth)) }))
                if types::unboxed(&given) == "boolean" =>
            {
                (if *truth { "assertTrue" } else { "assertFalse" }, vec![actual.clone()])
            }
            _ => (
                if wanted.ends_with("[]") { "assertArrayEquals" } else { "assertEquals" },
                vec![expected.clone(), actual.clone()],
            ),
        };
        if self.framework == Framework::JUnit4 && operands.len() == 2 && name != "assertSame" {
            // It has no overloads for boxes, and wants a tolerance for floating point.
            match given.trim_end_matches("[]") {
                "double" if given.matches('[').count() < 2 => operands.push(Expr::literal(Kind::DoubleValue(0.0))),
                "float" if given.matches('[').count() < 2 => operands.push(Expr::literal(Kind::FloatValue(0.0))),
                _ if types::is_primitive(&wanted) && types::boxed(&wanted) == given => {
                    operands[0] = expected.clone().cast(named(&given))
                }
                _ => {}
            }
        }
        let operands = operands.iter().map(|operand| self.printer.expr(operand)).collect();
        let (doc, first) = (self.assertion(name, operands), self.lines.count() + 1);
        self.lines.statement(&doc);
        self.check_lines.push(first..=self.lines.count());
    }

    fn assertion(&mut self, name: &str, operands: Vec<Doc>) -> Doc {
        Doc::call(&self.printer.static_import(self.framework.assertions(), name), operands)
    }
}

impl Check {
    fn sides(&self) -> [&Expr; 2] {
        let (Check::Equals { expected, actual } | Check::Same { expected, actual }) = self;
        [expected, actual]
    }
}
