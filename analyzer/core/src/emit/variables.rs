//! Names a test's variables for their roles, so that none needs a number.

use evertest_proto::{JavaType, simple_name};
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

use crate::{
    java::{
        classes::is_jdk,
        expr::{Expr, Statement},
        types::{COLLECTION, LIST, SET},
    },
    test::Draft,
    words::third_person,
};

/// If a class has a longer name than this, its variable is named after the last word only.
const LONGEST_NAME: usize = 16;
const VAGUE_NAMES: [&str; 5] = ["arg", "obj", "object", "that", "val"];
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

/// Returns the wanted name or, if that says little, one that is made from the type.
pub fn plain_name(wanted: &str, ty: &JavaType) -> String {
    let wanted = wanted.trim_start_matches('_');
    if wanted.len() > 2 && !VAGUE_NAMES.contains(&wanted) && wanted.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return wanted.into();
    }
    let element = ty.arguments.first().filter(|it| [LIST, SET, COLLECTION].contains(&&*ty.name) && !is_jdk(&it.name));
    let class = simple_name(element.unwrap_or(ty).name.trim_end_matches("[]"));
    let class = class.strip_suffix("Impl").filter(|rest| !rest.is_empty()).unwrap_or(class);
    let last_word =
        class.rfind(char::is_uppercase).filter(|&start| class.len() > LONGEST_NAME && start + 2 < class.len());
    let name = class[last_word.unwrap_or(0)..].to_lower_camel_case();
    if element.is_some() || ty.name.ends_with("[]") { third_person(&name) } else { name }
}

/// Tells apart the variables that would share a name. One that the call is given keeps it. A single other one becomes
/// `otherPet`, and several become `firstPet`, `secondPet` and so on.
pub fn name_by_role(draft: &mut Draft) {
    let (given, first_check) = (Vec::from_iter(draft.call.all().into_iter().cloned()), draft.setup.len());
    let statements = draft.setup.iter_mut().chain(&mut draft.checks).chain(&mut draft.verifications);
    let (mut variables, mut by_type) = (Vec::new(), Vec::new());
    for (position, statement) in statements.enumerate() {
        let is_given = statement.variable().is_some_and(|it| given.contains(&it));
        if let Statement::Let { name, ty, value, .. } = statement {
            *name = plain_name(
                Some(name.clone()).filter(|it| !it.is_empty()).or_else(|| property(value)).as_deref().unwrap_or(""),
                ty,
            );
            by_type.push(plain_name("", ty));
            variables.push((name, is_given, position >= first_check && !simple_name(&ty.name).ends_with("Captor")));
        }
    }
    // Of two objects that would share a name and differ in type, the one that is not given goes by its type.
    for (position, own) in by_type.iter().enumerate() {
        let mut namesakes =
            (0..variables.len()).filter(|&other| other != position && variables[other].0 == variables[position].0);
        if !variables[position].1
            && namesakes.any(|other| by_type[other] != *own)
            && variables.iter().all(|it| it.0 != own)
        {
            variables[position].0.clone_from(own);
        }
    }
    let taken = Vec::from_iter(variables.iter().filter(|(.., is_part)| !is_part).map(|(name, ..)| (*name).clone()));
    for (name, ..) in variables.iter_mut().filter(|(name, _, is_part)| *is_part && taken.contains(name)) {
        **name = format!("actual{}", name.to_upper_camel_case());
    }
    for shared in Vec::from_iter(variables.iter().map(|(name, ..)| (*name).clone())) {
        let mut group = Vec::from_iter(variables.iter_mut().filter(|(name, ..)| **name == shared));
        let count = group.len();
        if let [only] = Vec::from_iter((0..count).filter(|&index| group[index].1))[..] {
            group.remove(only);
        }
        let prefixes = if group.len() == 1 { &["other"][..] } else { &ORDINALS };
        for ((name, ..), prefix) in group.into_iter().zip(prefixes).filter(|_| count > 1) {
            **name = format!("{prefix}{}", shared.to_upper_camel_case());
        }
    }
}

/// Names the variable for the call's result: `total` for `getTotal`, `response` for one, and otherwise `result`. That of a
/// constructor is named after its class.
pub fn result_name(draft: &Draft) -> String {
    let statements = || draft.setup.iter().chain(&draft.checks).chain(&draft.verifications);
    let is_free = |wanted: &String| !statements().any(|it| matches!(it, Statement::Let { name, .. } if name == wanted));
    let is_constructor = matches!(&draft.call, Expr::Invoke(invoke) if invoke.member.is_constructor());
    let own = match draft.call.ty() {
        ty if is_constructor => Some(plain_name("", &ty)),
        ty if simple_name(&ty.name).contains("Response") => Some("response".into()),
        _ => property(&draft.call),
    };
    own.into_iter().chain(["result".into(), "actual".into()]).find(is_free).unwrap_or("returned".into())
}

/// Returns the noun in the name of a method that gets or makes something.
fn property(value: &Expr) -> Option<String> {
    match value {
        Expr::Cast(_, inner) => property(inner),
        Expr::Invoke(invoke) if !["getValue", "getInstance"].contains(&&*invoke.member.name) => {
            let noun = |verb: &&str| {
                invoke.member.name.strip_prefix(*verb).filter(|rest| rest.starts_with(char::is_uppercase))
            };
            let noun = ["get", "create", "compute", "calculate", "build"].iter().find_map(noun)?.to_snake_case();
            Some(noun.split("_by_").next()?.to_lower_camel_case())
        }
        _ => None,
    }
}
