//! Rewrites assertions and stubs in the forms that the project's libraries offer, and that its tests use.

use evertest_proto::MethodId;

use crate::{
    java::{
        expr::{Check, Expr, Invoke, Statement},
        types::{LIST, OBJECT},
    },
    test::{Draft, MOCKITO, Style},
};

const BDD_MOCKITO: &str = "org.mockito.BDDMockito";

/// With AssertJ, replaces the size of a list and one property of each of its elements by `extracting`.
pub fn use_idioms(draft: &mut Draft, style: Style) {
    for statements in [&mut draft.checks, &mut draft.verifications].into_iter().filter(|_| style.assertj) {
        for (list, size) in Vec::from_iter(statements.iter().filter_map(size_of_list)) {
            let getters = statements.iter().filter_map(|it| element_property(it, &list, 0)).map(|(getter, _)| getter);
            for getter in Vec::from_iter(getters) {
                extract(statements, &list, size, getter);
            }
        }
    }
}

/// Turns `when(…).thenReturn(…)` into `given(…).willReturn(…)`, and `doThrow(…).when(…)` into `willThrow(…).given(…)`.
pub(super) fn stub_with_given(stubbing: &mut Expr) {
    let Expr::Invoke(link) = stubbing else { return };
    link.target.iter_mut().for_each(stub_with_given);
    // The links of a fluent chain have no class.
    if !["", MOCKITO].contains(&&*link.member.class_name) {
        return;
    }
    let name = &link.member.name;
    link.member.name = match name.strip_prefix("then").or(name.strip_prefix("do")) {
        Some("Nothing") => "willDoNothing".into(),
        Some(verb @ ("Return" | "Throw" | "Answer")) => format!("will{verb}"),
        _ if name == "when" => "given".into(),
        _ => return,
    };
    if link.target.is_none() {
        link.member.class_name = BDD_MOCKITO.into();
    }
}

fn extract(statements: &mut Vec<Statement>, list: &Expr, size: i32, getter: MethodId) {
    let value_at =
        |it: &Statement, index| element_property(it, list, index).filter(|(own, _)| *own == getter).map(|(_, it)| it);
    let values = (0..size).map(|index| statements.iter().find_map(|it| value_at(it, index)));
    let Some(values) = values.collect::<Option<Vec<_>>>().filter(|all| all.len() > 1) else { return };
    let first = statements.iter().position(|it| value_at(it, 0).is_some()).unwrap_or_default();
    let expected = Expr::Array(OBJECT.into(), values);
    statements[first] = Check::Extracts { expected, actual: list.clone(), getter: getter.clone() }.statement();
    statements.retain(|it| {
        (0..size).all(|index| value_at(it, index).is_none()) && size_of_list(it).is_none_or(|(other, _)| other != *list)
    });
}

/// Reads `assertEquals(size, list.size())`.
fn size_of_list(statement: &Statement) -> Option<(Expr, i32)> {
    let (expected, call) = equality(statement).filter(|(_, call)| is_list_method(call, "size"))?;
    Some((call.target.clone()?, (1..=i32::from(u8::MAX)).find(|&size| *expected == Expr::int(size))?))
}

/// Reads `assertEquals(value, list.get(index).getter())`.
fn element_property(statement: &Statement, list: &Expr, index: i32) -> Option<(MethodId, Expr)> {
    let (expected, getter) = equality(statement).filter(|(_, call)| call.arguments.is_empty())?;
    let Some(Expr::Invoke(element)) = &getter.target else { return None };
    let is_element = is_list_method(element, "get")
        && element.target.as_ref() == Some(list)
        && element.arguments == [Expr::int(index)];
    let is_plain = getter.throws.is_empty() && element.ty.arguments.is_empty() && !expected.ty().name.ends_with("[]");
    (is_element && is_plain)
        .then(|| (MethodId { class_name: element.ty.name.clone(), ..getter.member.clone() }, expected.clone()))
}

fn equality(statement: &Statement) -> Option<(&Expr, &Invoke)> {
    let Expr::Assert(check) = statement.expr() else { return None };
    if let Check::Equals { expected, actual: Expr::Invoke(call) } = &**check { Some((expected, call)) } else { None }
}

fn is_list_method(call: &Invoke, name: &str) -> bool {
    call.member.class_name == LIST && call.member.name == name
}
