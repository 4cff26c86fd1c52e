//! Moves to the test class what JUnit or Mockito sets up there: a temporary folder, and a bean with its mocks.

use evertest_proto::{GeneratedTest, simple_name};
use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::{
    injection::{Injection, by_constructor, by_fields},
    printer::Printer,
};
use crate::{
    java::{
        Classes,
        expr::{Expr, Statement, VariableId},
        types::named,
    },
    test::{Draft, Ending, Framework, Style, junit4, jupiter, temporary_folder, testng},
};

const MOCK: &str = "org.mockito.Mock";
const ANNOTATIONS: &str = "org.mockito.MockitoAnnotations";

/// Takes those out of the setup. The result has only `members` and `class_annotations` filled in.
pub fn hoist(draft: &mut Draft, printer: &mut Printer, classes: &Classes, style: Style) -> GeneratedTest {
    let folder = hoist_folder(draft, printer, style.framework);
    let mut class = hoist_bean(draft, printer, classes, style);
    class.members.extend(folder);
    class
}

fn hoist_folder(draft: &mut Draft, printer: &mut Printer, framework: Framework) -> Option<String> {
    if framework == Framework::TestNg {
        return None;
    }
    let position = draft.setup.iter().position(|statement| *statement.expr() == temporary_folder())?;
    let Statement::Let { variable, ty, value, .. } = &mut draft.setup[position] else { return None };
    if framework == Framework::Jupiter {
        let member =
            format!("@{}\n{};", printer.class(jupiter::TEMP_DIR), printer.declare_field(*variable, ty, "folder"));
        draft.setup.remove(position);
        return Some(member);
    }
    let (id, rule) = (VariableId(variable.0 + 1), named(junit4::TEMPORARY_FOLDER));
    *value = Expr::Variable(id, rule.clone()).then("getRoot", Vec::new(), named("java.io.File")).then(
        "toPath",
        Vec::new(),
        ty.clone(),
    );
    let [annotation, class] = [junit4::RULE, junit4::TEMPORARY_FOLDER].map(|name| printer.class(name));
    Some(format!(
        "@{annotation}\npublic final {} = new {class}();",
        printer.declare_field(id, &rule, "temporaryFolder")
    ))
}

fn hoist_bean(draft: &mut Draft, printer: &mut Printer, classes: &Classes, style: Style) -> GeneratedTest {
    let mut class = GeneratedTest::default();
    let injection =
        by_fields(draft, classes, style).or_else(|| by_constructor(draft, classes).filter(|_| style.mock_fields));
    let Some(Injection { bean, mocks, steps }) = injection else { return class };
    draft.setup.retain(|it| *it != bean && !steps.contains(it) && mocks.iter().all(|(mock, _)| it != mock));
    let bean_name = simple_name(&bean.expr().ty().name).to_lower_camel_case();
    let kind = |mock: &Statement| if matches!(mock.expr(), Expr::Mock(..)) { MOCK } else { "org.mockito.Spy" };
    let is_finding = matches!(draft.ending, Ending::Crashes { .. }) || draft.contradiction.is_some();
    let mocks = mocks.into_iter().map(|(mock, name)| (kind(&mock), mock, name));
    for (annotation, declaration, name) in mocks.chain([("org.mockito.InjectMocks", bean, bean_name.clone())]) {
        if let Statement::Let { variable, ty, .. } = declaration {
            // All findings of a class share its fields, so they must declare them alike.
            let answer = if is_finding && annotation == MOCK {
                format!("(answer = {}.RETURNS_MOCKS)", printer.class("org.mockito.Answers"))
            } else {
                String::new()
            };
            class.members.push(format!(
                "@{}{answer}\nprivate {};",
                printer.class(annotation),
                printer.declare_field(variable, &ty, &name)
            ));
        }
    }
    // The extension fails a test with a stub that goes unused, as one may once a finding is fixed.
    let is_strict =
        !matches!(draft.ending, Ending::Crashes { .. }) && classes.get(jupiter::MOCKITO_EXTENSION).is_some();
    let open_mocks = |printer: &mut Printer| {
        let method = classes.newer_or(ANNOTATIONS, "openMocks", "initMocks");
        format!("{}.{method}(this);", printer.class(ANNOTATIONS))
    };
    match style.framework {
        Framework::TestNg => {
            // TestNG runs all tests on one instance, and Mockito creates a new bean only if the field is null.
            let (before, name) = (printer.class(testng::BEFORE_METHOD), bean_name.to_upper_camel_case());
            let body = format!("    {bean_name} = null;\n    {}", open_mocks(printer));
            class.members.push(format!("@{before}\npublic void create{name}() {{\n{body}\n}}"));
        }
        Framework::JUnit4 => {
            let [rule, ty, factory] =
                [junit4::RULE, junit4::MOCKITO_RULE, junit4::MOCKITO_RULE_FACTORY].map(|name| printer.class(name));
            class.members.push(format!("@{rule}\npublic final {ty} mockito = {factory}.rule();"));
        }
        Framework::Jupiter if is_strict => {
            let [with, extension] = [jupiter::EXTEND_WITH, jupiter::MOCKITO_EXTENSION].map(|name| printer.class(name));
            class.class_annotations.push(format!("@{with}({extension}.class)"));
        }
        Framework::Jupiter => {
            let before = printer.class(jupiter::BEFORE_EACH);
            class.members.push(format!("@{before}\nvoid openMocks() {{\n    {}\n}}", open_mocks(printer)));
        }
    }
    class
}
