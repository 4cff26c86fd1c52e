//! Prints a draft as the Java that a colleague would have written.

mod assertions;
mod exceptions;
mod idioms;
mod imports;
mod injection;
mod layout;
mod members;
mod printer;
mod step_verifier;
mod table;
mod tidy;
mod variables;

use std::ops::RangeInclusive;

use evertest_proto::{GeneratedTest, package_of, simple_name};

pub use self::{
    idioms::use_idioms,
    table::{TABLE_NAME, UnprovedRow},
};
use self::{
    layout::Lines,
    printer::{Printer, infers_mocks},
};
use crate::{
    java::{
        Classes, Jvm,
        classes::{flag, is_jdk},
        expr::{Expr, RESULT, Statement},
    },
    test::{CRASHES_CLASS, Draft, Ending, Framework, Skip, Style},
};

/// A longer test is not written, because a reviewer would not read it.
pub const MOST_LINES: usize = 80;

pub struct Rendered {
    pub test: GeneratedTest,
    /// For each assertion that may be dropped, its lines in `test.code`, counted from 1.
    pub check_lines: Vec<RangeInclusive<usize>>,
    pub row: Option<UnprovedRow>,
}

pub fn render(draft: &Draft, jvm: &dyn Jvm, style: Style, generics: bool) -> Result<Rendered, Skip> {
    let class_name = &draft.behaviour.focal().class_name;
    let classes = Classes { jvm, package: package_of(class_name), generics };
    let (mut draft, mut writer) = (draft.clone(), Writer::new(classes, style));
    writer.printer.mocks_answer_anything = draft.mocks_answer_anything();
    let class = members::hoist(&mut draft, &mut writer.printer, &classes, style);
    let mut draft = tidy::inline_variables(draft);
    tidy::declare_late(&mut draft.setup);
    if style.given {
        draft.setup.iter_mut().map(Statement::expr_mut).for_each(idioms::stub_with_given);
    }
    tidy::name_shared_parts(&mut draft, &classes);
    variables::name_by_role(&mut draft);
    let returned = draft.call.clone();
    if let Some(awaiting) = &draft.awaiting {
        draft.call = awaiting.applied_to(&returned);
    }
    let row = class.members.is_empty().then(|| table::row(&draft, classes, style)).flatten();
    writer.annotations(&draft);
    writer.signature(&draft, "");
    writer.body(&draft, &returned);
    writer.lines.close("}");
    if writer.lines.count() > MOST_LINES {
        return Err(Skip::TooLong { lines: writer.lines.count() });
    }
    let mut test = GeneratedTest {
        package_name: classes.package.into(),
        subject: simple_name(class_name.split('$').next().unwrap_or(class_name)).into(),
        name: draft.name.text,
        name_style: style.names.into(),
        conditions: draft.name.conditions,
        facts: draft.name.facts,
        code: writer.lines.text(),
        is_internal: classes.method(draft.behaviour.focal()).is_some_and(|it| it.modifiers & flag::PROTECTED != 0),
        members: class.members,
        class_annotations: class.class_annotations,
        ..writer.printer.needs()
    };
    test.production_text.retain(|text| !draft.made_up_texts.contains(text));
    Ok(Rendered { test, check_lines: writer.check_lines, row })
}

struct Writer<'a> {
    printer: Printer<'a>,
    classes: Classes<'a>,
    style: Style,
    lines: Lines,
    check_lines: Vec<RangeInclusive<usize>>,
}

impl<'a> Writer<'a> {
    fn new(classes: Classes<'a>, style: Style) -> Self {
        Writer {
            printer: Printer::new(classes, style),
            classes,
            style,
            lines: Lines::default(),
            check_lines: Vec::new(),
        }
    }

    fn annotations(&mut self, draft: &Draft) {
        let classes = &self.classes.clone();
        let annotation = self.printer.class(self.style.framework.test_annotation());
        self.lines.line(&format!("@{annotation}"));
        let is_generic_mock = |part: &Expr| matches!(part, Expr::Mock(_, ty) if !ty.arguments.is_empty());
        if !classes.generics {
            self.lines.line("@SuppressWarnings({\"rawtypes\", \"unchecked\"})");
        } else if draft.setup.iter().map(Statement::expr).any(is_generic_mock) && !infers_mocks(classes) {
            self.lines.line("@SuppressWarnings(\"unchecked\")");
        }
    }

    fn signature(&mut self, draft: &Draft, parameters: &str) {
        // A lambda may throw anything, so a call within one needs no `throws`.
        let in_lambda = match &draft.ending {
            Ending::Returns => false,
            Ending::Crashes { crash, .. } if !crash.is_empty() => true,
            Ending::Throws { .. } => !self.catches_exceptions(),
            Ending::DoesNotThrow | Ending::Crashes { .. } => {
                self.style.assertj || self.style.framework == Framework::Jupiter
            }
        };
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
        let visibility = if self.style.framework.needs_public_tests() { "public " } else { "" };
        self.lines.open(&format!("{visibility}void {}({parameters}){throws} {{", draft.name.text));
    }

    /// `returned` is the call itself, without what waits for its result.
    fn body(&mut self, draft: &Draft, returned: &Expr) {
        let pinned = &draft.pinned;
        draft.setup.iter().chain(&pinned.enter).for_each(|statement| self.statement(statement));
        self.lines.blank();
        let has_try = !pinned.resources.is_empty() || !pinned.restore.is_empty();
        if has_try {
            let resources: Vec<_> = pinned.resources.iter().map(|resource| self.printer.statement(resource)).collect();
            self.lines.open_try(&resources);
            pinned.inside.iter().for_each(|statement| self.statement(statement));
            self.lines.blank();
        }
        match &draft.ending {
            _ if self.verify_steps(draft, returned) => {}
            Ending::Returns => self.returns(draft),
            Ending::Throws { exception, message }
                if let Some(wrapper) = draft.awaiting.as_ref().and_then(|it| it.wrapper.as_ref()) =>
            {
                self.fails_with(&draft.call, wrapper, exception, message.clone())
            }
            Ending::Throws { exception, message } => self.throws(&draft.call, exception, message.clone()),
            Ending::DoesNotThrow => self.does_not_throw(&draft.call, &[]),
            Ending::Crashes { crash, accepted } if crash.is_empty() => self.does_not_throw(&draft.call, accepted),
            Ending::Crashes { crash, .. } => {
                let arguments = crash.iter().map(|name| Expr::class(name)).chain([draft.call.clone().deferred()]);
                self.statement(&Statement::Do(assertions::call(
                    CRASHES_CLASS,
                    "assertDoesNotCrash",
                    arguments.collect(),
                )))
            }
        }
        // A static mock can be verified only until it is closed.
        let mocks = Vec::from_iter(pinned.resources.iter().filter_map(Statement::variable));
        let is_inside = draft.verifications.iter().flat_map(|it| it.expr().all()).any(|part| mocks.contains(part));
        draft.verifications.iter().filter(|_| is_inside).for_each(|statement| self.statement(statement));
        if !pinned.restore.is_empty() {
            self.lines.reopen("} finally {");
            pinned.restore.iter().for_each(|restore| self.statement(&Statement::Do(restore.clone())));
        }
        if has_try {
            self.lines.close("}");
        }
        draft.verifications.iter().filter(|_| !is_inside).for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let (doc, first) = (self.printer.statement(statement), self.lines.count() + 1);
        self.lines.statement(&doc);
        self.check_lines.extend(statement.is_assertion().then(|| first..=self.lines.count()));
    }

    fn returns(&mut self, draft: &Draft) {
        let (call, mut checks) = (&draft.call, draft.checks.clone());
        let result = Expr::Variable(RESULT, call.ty());
        let is_used = checks.iter().flat_map(|check| check.expr().all()).any(|part| *part == result);
        // A variable could not have the type of a private class, so such a result goes straight to the method that reads it.
        let is_read = |part: &Expr| matches!(part, Expr::Invoke(it) if !it.imported && it.target.is_none() && it.arguments == [result.clone()] && !is_jdk(&it.member.class_name));
        match &mut checks[..] {
            [Statement::Do(first), ..] if first.parts().iter().flat_map(|side| side.all()).any(is_read) => {
                first.replace(&mut |part| (*part == result).then(|| call.clone()));
            }
            [Statement::Do(check)]
                if draft.verifications.is_empty()
                    && matches!(check.parts()[..], [expected, actual] if *actual == result && tidy::fits_in_assertion(call, expected)) =>
            {
                check.replace(&mut |part| (*part == result).then(|| call.clone()));
            }
            _ => {
                let name = variables::result_name(draft);
                self.statement(&match is_used {
                    true => Statement::Let { variable: RESULT, ty: call.ty(), name, value: call.clone() },
                    false => Statement::Do(call.clone()),
                });
                self.lines.blank();
            }
        }
        checks.iter().for_each(|check| self.statement(check));
    }
}
