//! Java's static types, as far as a test needs them to declare variables and to pick overloads.

use std::collections::BTreeMap;

use evertest_proto::{JavaType, java_type::Kind};

pub const OBJECT: &str = "java.lang.Object";
pub const STRING: &str = "java.lang.String";
/// The last parameter of Kotlin's suspend functions. It is captured as null, whatever it is.
pub const CONTINUATION: &str = "kotlin.coroutines.Continuation";
pub const LIST: &str = "java.util.List";
pub const SET: &str = "java.util.Set";
pub const MAP: &str = "java.util.Map";
pub const COLLECTION: &str = "java.util.Collection";
pub const EXECUTOR: &str = "java.util.concurrent.Executor";
pub const VOID: &str = "java.lang.Void";
pub const PATH: &str = "java.nio.file.Path";
pub const NULL_POINTER: &str = "java.lang.NullPointerException";

const BOXES: [(&str, &str); 8] = [
    ("boolean", "java.lang.Boolean"),
    ("byte", "java.lang.Byte"),
    ("short", "java.lang.Short"),
    ("char", "java.lang.Character"),
    ("int", "java.lang.Integer"),
    ("long", "java.lang.Long"),
    ("float", "java.lang.Float"),
    ("double", "java.lang.Double"),
];

/// What type variables stand for.
pub type Bindings = BTreeMap<String, JavaType>;

pub fn named(name: &str) -> JavaType {
    generic(name, Vec::new())
}

pub fn generic(name: &str, arguments: Vec<JavaType>) -> JavaType {
    JavaType { name: name.into(), arguments, ..Default::default() }
}

pub fn wildcard() -> JavaType {
    JavaType { kind: Kind::Wildcard.into(), ..named(OBJECT) }
}

pub fn is_primitive(name: &str) -> bool {
    BOXES.iter().any(|(primitive, _)| *primitive == name)
}

pub fn boxed(name: &str) -> &str {
    BOXES.iter().find(|(primitive, _)| *primitive == name).map_or(name, |(_, boxed)| boxed)
}

pub fn unboxed(name: &str) -> &str {
    BOXES.iter().find(|(_, boxed)| *boxed == name).map_or(name, |(primitive, _)| primitive)
}

/// Boxes a primitive type, as a type argument requires.
pub fn boxed_type(ty: &JavaType) -> JavaType {
    JavaType { name: boxed(&ty.name).into(), ..ty.clone() }
}

/// Returns the type that a value for this type argument can be declared as: the argument itself, or a wildcard's bound.
/// Returns `None` for `?` and for a type with variables.
pub fn bound(ty: &JavaType) -> Option<JavaType> {
    (ty.kind() != Kind::Wildcard && !has_variables(ty)).then(|| generic(&ty.name, ty.arguments.clone()))
}

pub fn has_variables(ty: &JavaType) -> bool {
    ty.kind() == Kind::Variable || ty.arguments.iter().any(has_variables)
}

/// Learns what the variables in `declared` stand for, if it is to take a value of type `actual`.
pub fn unify(declared: &JavaType, actual: &JavaType, bindings: &mut Bindings) {
    if declared.kind() == Kind::Variable {
        let dimensions = &declared.name[declared.name.find('[').unwrap_or(declared.name.len())..];
        let element = actual.name.strip_suffix(dimensions).filter(|element| !element.is_empty());
        if let Some(element) = element {
            let meaning = JavaType { name: boxed(element).into(), ..actual.clone() };
            // If a variable would stand for two different types, it falls back to its bound.
            let widest = named(declared.name.trim_end_matches("[]"));
            let known = bindings.entry(declared.variable.clone()).or_insert_with(|| meaning.clone());
            if *known != meaning {
                *known = widest;
            }
        }
    } else if declared.arguments.len() == actual.arguments.len() {
        declared
            .arguments
            .iter()
            .zip(&actual.arguments)
            .for_each(|(declared, actual)| unify(declared, actual, bindings));
    }
}

/// Replaces the variables in a type. An unbound variable becomes its erasure or, as a type argument, a wildcard.
pub fn substitute(ty: &JavaType, bindings: &Bindings) -> JavaType {
    if ty.kind() == Kind::Variable {
        let dimensions = "[]".repeat(ty.name.matches("[]").count());
        return bindings.get(&ty.variable).map_or(named(&ty.name), |meaning| {
            generic(&(meaning.name.clone() + &dimensions), meaning.arguments.clone())
        });
    }
    let is_open = |argument: &JavaType| !is_bound(argument, bindings);
    let arguments =
        ty.arguments.iter().map(|argument| if is_open(argument) { wildcard() } else { substitute(argument, bindings) });
    JavaType { arguments: arguments.collect(), ..ty.clone() }
}

/// Like `substitute`, but gives a type that has neither variables nor wildcards: each becomes its bound.
pub fn concrete(ty: &JavaType, bindings: &Bindings) -> JavaType {
    match bindings.get(&ty.variable).filter(|_| ty.kind() == Kind::Variable) {
        Some(meaning) => meaning.clone(),
        None => generic(&ty.name, ty.arguments.iter().map(|argument| concrete(argument, bindings)).collect()),
    }
}

fn is_bound(ty: &JavaType, bindings: &Bindings) -> bool {
    (ty.kind() != Kind::Variable || bindings.contains_key(&ty.variable))
        && ty.arguments.iter().all(|argument| is_bound(argument, bindings))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(name: &str, erasure: &str) -> JavaType {
        JavaType { kind: Kind::Variable.into(), variable: name.into(), ..named(erasure) }
    }

    #[test]
    fn arguments_decide_a_generic_result() {
        let mut bindings = Bindings::new();
        unify(&variable("K", "java.lang.Object[]"), &named("java.lang.String[]"), &mut bindings);
        unify(&variable("V", OBJECT), &named("int"), &mut bindings);
        let map = |key, value| generic("java.util.Map", vec![key, value]);
        let result = substitute(&map(variable("K", OBJECT), variable("V", OBJECT)), &bindings);
        assert_eq!(result, map(named(STRING), named("java.lang.Integer")));
    }

    #[test]
    fn an_unknown_variable_becomes_a_wildcard() {
        let list = substitute(&generic("java.util.List", vec![variable("T", OBJECT)]), &Bindings::new());
        assert_eq!(list.arguments[0].kind(), Kind::Wildcard);
    }
}
