//! Writes a test of literals as one row of a parameterized test, so that a bundle can merge it with others like it.

use evertest_proto::{GeneratedTest, TableRow, Value, value::Kind};

use super::Writer;
use crate::{
    java::{
        Classes,
        classes::parameter_types,
        expr::{Check, Expr, RESULT, Statement, Variables},
        types::{STRING, named},
    },
    test::{Draft, Ending, Framework, Style, jupiter},
    values::stand_ins::text_of,
};

/// The name of a row's method, until a bundle has chosen the rows and can name it for them.
pub const TABLE_NAME: &str = "table";
/// With more setup than this, a reader could not see the rows beside the call.
const MOST_STATEMENTS: usize = 2;
const LONGEST_CELL: usize = 32;

/// A row, and a plain test that calls the row's method with its values. The row is used only if that test passes.
pub struct UnprovedRow {
    pub row: TableRow,
    pub proof: GeneratedTest,
}

struct Cell {
    /// The value as JUnit reads it from a `@CsvSource`.
    text: String,
    /// The value as JUnit passes it to the method.
    value: Expr,
}

/// Returns `None` unless the test only compares the result of its call with a literal, and JUnit has parameterized tests.
pub fn row(draft: &Draft, classes: Classes, style: Style) -> Option<UnprovedRow> {
    let ([Statement::Do(Expr::Assert(check))], Expr::Invoke(call)) = (&draft.checks[..], &draft.call) else {
        return None;
    };
    let Check::Equals { expected, actual: actual @ Expr::Variable(RESULT, returned) } = &**check else { return None };
    let is_plain = matches!(draft.ending, Ending::Returns)
        && draft.contradiction.is_none()
        && draft.awaiting.is_none()
        && draft.setup.len() <= MOST_STATEMENTS
        && [&draft.verifications, &draft.pinned.enter, &draft.pinned.resources].iter().all(|it| it.is_empty())
        && draft.pinned.restore.is_empty()
        && draft.setup.iter().all(|it| !matches!(it.expr(), Expr::Mock(_, ty) if !ty.arguments.is_empty()));
    let has_tables = style.framework == Framework::Jupiter && classes.get(jupiter::PARAMETERIZED_TEST).is_some();
    let method = classes.method(&call.member).filter(|_| is_plain && has_tables && classes.generics)?;

    let (mut writer, mut variables) = (Writer::new(classes, style), Variables::series(12));
    let (mut parameters, mut columns, mut cells) = (Vec::new(), Vec::new(), Vec::new());
    let mut column = |value: &Expr, declared: &str, name: &str| {
        let cell = cell(value, declared)?;
        let (ty, name) = (cell.value.ty(), String::from(if name.is_empty() { "input" } else { name }));
        let (_, variable @ Expr::Variable(id, _)) = variables.declare(&name, ty.clone(), Expr::NULL) else {
            return None;
        };
        parameters.push(writer.printer.declare_field(id, &ty, &name));
        columns.push(name);
        cells.push(cell);
        Some(variable)
    };
    let declared = method.parameters.iter().zip(parameter_types(&method));
    let arguments = call.arguments.iter().zip(declared).map(|(argument, (parameter, ty))| {
        column(argument, &ty.name, &parameter.name).unwrap_or_else(|| argument.clone())
    });
    let arguments = Vec::from_iter(arguments);
    let expected = column(expected, &returned.name, "expected")?;
    (cells.len() > 1 && cells.iter().any(|cell| !cell.text.is_empty())).then_some(())?;

    let mut template = draft.clone();
    template.call = template.call.with(|call| call.arguments = arguments);
    template.checks = vec![Check::Equals { expected, actual: actual.clone() }.statement()];
    template.name.text = TABLE_NAME.into();
    writer.signature(&template, &parameters.join(", "));
    writer.body(&template, &template.call);
    writer.lines.close("}");

    let code = writer.lines.text();
    let values = Vec::from_iter(cells.iter().map(|cell| writer.printer.expr(&cell.value).flat())).join(", ");
    let needs = writer.printer.needs();
    let annotations = [jupiter::PARAMETERIZED_TEST, jupiter::CSV_SOURCE].map(String::from);
    let row = TableRow {
        code: code.clone(),
        imports: needs.imports.iter().cloned().chain(annotations).collect(),
        columns,
        cells: cells.into_iter().map(|cell| cell.text).collect(),
    };
    let proof = GeneratedTest {
        package_name: classes.package.into(),
        name: "row".into(),
        code: format!("void row() throws Throwable {{ {TABLE_NAME}({values}); }}"),
        members: vec![code],
        imports: row.imports.clone(),
        ..needs
    };
    Some(UnprovedRow { row, proof })
}

/// Returns `None` for a value that JUnit could not read back just as it is.
fn cell(value: &Expr, declared: &str) -> Option<Cell> {
    let text = match value {
        _ if declared == STRING && [Expr::NULL, Expr::NULL.cast(named(STRING))].contains(value) => {
            return Some(Cell { text: String::new(), value: Expr::NULL.cast(named(STRING)) });
        }
        Expr::Literal(text @ Value { kind: Some(Kind::Text(_)) }) => {
            // Unlike a literal, a string that JUnit has read is not the same object as an equal constant.
            let copy = Expr::jdk(&format!("{STRING}#<init>({STRING})"), None, vec![value.clone()], named(STRING));
            return Some(Cell { text: quoted(&text_of(text)?)?, value: copy });
        }
        Expr::Literal(Value { kind: Some(kind) }) => match kind {
            Kind::BooleanValue(truth) => truth.to_string(),
            Kind::IntValue(number) => number.to_string(),
            Kind::LongValue(number) => number.to_string(),
            Kind::DoubleValue(number) if number.is_finite() => format!("{number:?}"),
            Kind::Constant(constant) if constant.name.is_ascii() => constant.name.clone(),
            _ => return None,
        },
        Expr::Get(field) if field.owner == "java.math.BigDecimal" && field.name == "ZERO" => "0".into(),
        Expr::Invoke(made) if made.member.class_name == "java.math.BigDecimal" && made.member.is_constructor() => {
            let [Expr::Literal(digits)] = &made.arguments[..] else { return None };
            text_of(digits)?
        }
        _ => return None,
    };
    (text.len() <= LONGEST_CELL).then(|| Cell { text, value: value.clone() })
}

/// JUnit's versions differ in how they read quotes within quotes and spaces at the ends, so a text may have neither.
fn quoted(text: &str) -> Option<String> {
    let is_plain = |it: char| (it.is_ascii_graphic() || it == ' ') && !"'\"\\".contains(it);
    (text.len() <= LONGEST_CELL && text.chars().all(is_plain) && text.trim() == text).then_some(())?;
    let is_a_word = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric());
    Some(if is_a_word { text.into() } else { format!("'{text}'") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_quoted_unless_it_is_a_word_and_refused_if_quotes_would_not_keep_it() {
        let all = ["gold", "", "a, b", "#1", "it's", "say \"a\"", "a\\b", " a", "a\n", "é"].map(quoted);
        let kept = ["gold", "''", "'a, b'", "'#1'"].map(|it| Some(it.to_owned()));
        assert_eq!(all[..], [&kept[..], &[const { None }; 6]].concat());
    }
}
