//! Sets the system properties that a call read in production, and restores them after it.

use evertest_catalog::PROPERTY_METHODS;
use evertest_proto::{CollaboratorCall, collaborator_call::Outcome, value::Kind};

use crate::{
    java::{
        ClassScope,
        expr::{Expr, Statement, Variables},
        types::{OBJECT, STRING, named},
    },
    synthesis::context::Context,
    test::Pinned,
    values::stand_ins::text_of,
};

const PROPERTIES: &str = "java.util.Properties";
/// The JVM sets the properties that start with one of these, and a test leaves them to it.
const STANDARD: [&str; 9] = ["file.", "java.", "javax.", "jdk.", "line.", "os.", "path.", "sun.", "user."];

pub fn is_property(call: &CollaboratorCall) -> bool {
    call.method.as_ref().is_some_and(|method| PROPERTY_METHODS.matches(&method.class_name, &method.name))
}

pub fn pin_properties(cx: &Context, pinned: &mut Pinned) {
    let mut settings = Vec::new();
    for (key, value) in cx.capture.collaborator_calls.iter().filter_map(|call| setting(cx, call)) {
        if settings.iter().all(|(other, _)| *other != key) {
            settings.push((key, value));
        }
    }
    if settings.is_empty() {
        return;
    }
    let system = |member: &str, arguments, ty: &str| {
        Expr::jdk(&format!("java.lang.System#{member}"), None, arguments, named(ty))
    };
    let copy = Expr::jdk(
        &format!("{PROPERTIES}#clone()"),
        Some(system("getProperties()", Vec::new(), PROPERTIES)),
        Vec::new(),
        named(OBJECT),
    );
    let (save, saved) =
        Variables::series(7).declare("originalProperties", named(PROPERTIES), copy.cast(named(PROPERTIES)));
    let set = |(key, value): (String, String)| {
        Statement::Do(system(
            &format!("setProperty({STRING},{STRING})"),
            vec![Expr::text(&key), Expr::text(&value)],
            STRING,
        ))
    };
    pinned.enter.extend([save].into_iter().chain(settings.into_iter().map(set)));
    pinned.restore.push(system(&format!("setProperties({PROPERTIES})"), vec![saved], "void"));
}

/// Returns the key and the value of a property that was set, unless the call would get the same without it.
fn setting(cx: &Context, call: &CollaboratorCall) -> Option<(String, String)> {
    let (Some(Outcome::Answer(answer)), true) = (&call.outcome, is_property(call)) else { return None };
    let arguments = &call.arguments.as_ref()?.arguments;
    let key = text_of(arguments.first()?).filter(|key| is_named_by_the_code(cx, &call.caller, key))?;
    let value = match answer.kind.as_ref().filter(|_| arguments.get(1) != Some(answer))? {
        Kind::BooleanValue(true) => "true".into(),
        Kind::IntValue(number) => number.to_string(),
        Kind::LongValue(number) => number.to_string(),
        _ => text_of(answer)?,
    };
    Some((key, value))
}

/// A property can make a library load code, so a scenario may choose only the value, and the project the key.
fn is_named_by_the_code(cx: &Context, caller: &str, key: &str) -> bool {
    let classes = [caller, &cx.behaviour.focal().class_name].into_iter();
    let watched =
        classes.filter(|it| cx.classes.jvm.scope_of(it) == ClassScope::Watched).filter_map(|it| cx.classes.get(it));
    let methods = watched.flat_map(|class| class.methods.clone());
    let mut texts = methods.flat_map(|method| method.constants).filter_map(|constant| text_of(&constant));
    // A concatenation has this character in place of each part that varies.
    let names_it = |text: String| {
        text == key || text.split_once('\u{1}').is_some_and(|(start, _)| start.contains('.') && key.starts_with(start))
    };
    !STANDARD.iter().any(|prefix| key.starts_with(prefix)) && texts.any(names_it)
}
