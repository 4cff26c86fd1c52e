//! Writes a check as a call of the project's assertion library.

use evertest_proto::{Value, value::Kind};

use crate::{
    java::{
        Classes,
        expr::{Check, Expr},
        types::{self, COLLECTION, LIST, OBJECT, SET, named},
    },
    test::{ASSERTJ, Framework, Style},
};

const ITERABLE: &str = "java.lang.Iterable";

pub fn of(check: &Check, style: Style, classes: &Classes) -> Expr {
    if let [Expr::Literal(Value { kind: Some(Kind::ClassName(class)) }), Expr::Invoke(getter)] = check.sides()
        && let (Some(object), "getClass") = (&getter.target, &*getter.member.name)
        // AssertJ's `assertThat` is ambiguous for a type that is both `Comparable` and `Iterable`.
        && !classes.is_subtype(&object.ty().name, ITERABLE)
    {
        return instance_of(class, object.clone(), style, classes);
    }
    if style.assertj { fluent(check, classes) } else { plain(check, style.framework, classes) }
}

pub fn call(class: &str, name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::imported(class, name, arguments, named("void"))
}

pub fn instance_of(class_name: &str, actual: Expr, style: Style, classes: &Classes) -> Expr {
    let (class, assertions) = (Expr::class(class_name), style.framework.assertions());
    if style.assertj {
        call(ASSERTJ, "assertThat", vec![actual]).then("isInstanceOf", vec![class], named("void"))
    } else if classes.offers(assertions, "assertInstanceOf", "(") {
        call(assertions, "assertInstanceOf", vec![class, actual])
    } else {
        call(assertions, "assertTrue", vec![class.then("isInstance", vec![actual], named("boolean"))])
    }
}

fn plain(check: &Check, framework: Framework, classes: &Classes) -> Expr {
    let [expected, actual] = check.sides();
    let (wanted, given) = (expected.ty().name, actual.ty().name);
    let (name, mut operands) = match (check, expected) {
        (Check::Differs { .. }, _) => ("assertNotNull", vec![actual.clone()]),
        (Check::Same { .. }, _) => ("assertSame", vec![expected.clone(), actual.clone()]),
        (_, Expr::Literal(Value { kind: None })) => ("assertNull", vec![actual.clone()]),
        (_, Expr::Literal(Value { kind: Some(Kind::BooleanValue(truth)) })) if types::unboxed(&given) == "boolean" => {
            (if *truth { "assertTrue" } else { "assertFalse" }, vec![actual.clone()])
        }
        _ => (
            if wanted.ends_with("[]") && framework != Framework::TestNg { "assertArrayEquals" } else { "assertEquals" },
            vec![expected.clone(), actual.clone()],
        ),
    };
    if operands.len() == 2 && name != "assertSame" {
        let has_boxed_overloads = classes.offers(framework.assertions(), name, "(Ljava/lang/Integer;I");
        match (framework, given.strip_suffix("[]").unwrap_or(&given)) {
            // JUnit 4 wants a tolerance for floating point.
            (Framework::JUnit4, "double") => operands.push(Expr::literal(Kind::DoubleValue(0.0))),
            (Framework::JUnit4, "float") => operands.push(Expr::literal(Kind::FloatValue(0.0))),
            _ if types::is_primitive(&wanted) && types::boxed(&wanted) == given && !has_boxed_overloads => {
                operands[0] = expected.clone().cast(named(&given))
            }
            // TestNG compares two `Iterable`s only by their elements, and so finds any two leaves of a tree equal.
            (Framework::TestNg, _)
                if classes.is_subtype(&given, ITERABLE) && !classes.is_subtype(&given, COLLECTION) =>
            {
                operands[1] = actual.clone().cast(named(OBJECT))
            }
            _ => {}
        }
    }
    if framework == Framework::TestNg {
        operands.reverse();
    }
    call(framework.assertions(), name, operands)
}

fn fluent(check: &Check, classes: &Classes) -> Expr {
    let [expected, actual] = check.sides();
    let given = actual.ty();
    let is = |type_name: &str| classes.is_subtype(types::boxed(&given.name), type_name);
    // `containsExactly` accepts no element if the collection's element type is a wildcard.
    let is_typed = given.arguments.iter().all(|argument| argument.kind() == evertest_proto::java_type::Kind::Class);
    if let Expr::Invoke(size) = actual
        && let (Some(collection), "size") = (&size.target, size.member.name.as_str())
        && size.member.class_name.starts_with("java.util.")
    {
        return call(ASSERTJ, "assertThat", vec![collection.clone()]).then(
            "hasSize",
            vec![expected.clone()],
            named("void"),
        );
    }
    if let Expr::Invoke(question) = actual
        && let (Some(text), "startsWith" | "endsWith") = (&question.target, question.member.name.as_str())
        && question.member.class_name == types::STRING
    {
        return call(ASSERTJ, "assertThat", vec![text.clone()]).then(
            &question.member.name,
            question.arguments.clone(),
            named("void"),
        );
    }
    if let (Check::Extracts { getter, .. }, Expr::Array(_, values)) = (check, expected) {
        let extracted = call(ASSERTJ, "assertThat", vec![actual.clone()]).then(
            "extracting",
            vec![Expr::MethodReference(getter.clone())],
            named("void"),
        );
        return extracted.then("containsExactly", values.clone(), named("void"));
    }
    let (name, arguments) = match (check, expected) {
        (Check::Differs { .. }, _) => ("isNotNull", Vec::new()),
        (Check::Same { .. }, _) => ("isSameAs", vec![expected.clone()]),
        (_, Expr::Literal(Value { kind })) => match kind {
            None => ("isNull", Vec::new()),
            Some(Kind::BooleanValue(truth)) if is("java.lang.Boolean") => {
                (if *truth { "isTrue" } else { "isFalse" }, Vec::new())
            }
            Some(Kind::DoubleValue(number)) if number.is_nan() && is("java.lang.Double") => ("isNaN", Vec::new()),
            Some(Kind::FloatValue(number)) if number.is_nan() && is("java.lang.Float") => ("isNaN", Vec::new()),
            Some(Kind::Text(_)) if *expected == Expr::text("") && is(types::STRING) => ("isEmpty", Vec::new()),
            Some(Kind::IntValue(0) | Kind::LongValue(0)) if is("java.lang.Integer") || is("java.lang.Long") => {
                ("isZero", Vec::new())
            }
            _ => ("isEqualTo", vec![expected.clone()]),
        },
        (_, Expr::Array(_, items))
            if given.name == "java.lang.String[]" && !items.is_empty() && !items.contains(&Expr::NULL) =>
        {
            ("containsExactly", items.clone())
        }
        (_, Expr::Invoke(made))
            if made.member.class_name.starts_with("java.util.") && given.name.starts_with("java.util.") =>
        {
            match (&made.arguments[..], made.ty.name.as_str()) {
                ([], _) if made.member.name.starts_with("empty") || made.member.name == "of" => ("isEmpty", Vec::new()),
                ([Expr::Array(_, items)], LIST | SET) if items.is_empty() => ("isEmpty", Vec::new()),
                ([Expr::Array(_, items)], LIST) if is_typed && is(COLLECTION) => ("containsExactly", items.clone()),
                ([Expr::Array(_, items)], SET) if is_typed && is(COLLECTION) => {
                    (if items.len() == 1 { "containsExactly" } else { "containsExactlyInAnyOrder" }, items.clone())
                }
                ([held], "java.util.Optional") if is_typed => ("contains", vec![held.clone()]),
                _ => ("isEqualTo", vec![expected.clone()]),
            }
        }
        _ => ("isEqualTo", vec![expected.clone()]),
    };
    call(ASSERTJ, "assertThat", vec![actual.clone()]).then(name, arguments, named("void"))
}
