//! Decides how a test gets at a result that comes later or bit by bit.

use evertest_catalog::{
    ADAPTING_FACTORIES, BLOCKING_METHODS, MULTI_PUBLISHERS, PUBLISHER_INTERFACES, SINGLE_PUBLISHERS,
};
use evertest_proto::{JavaType, node};

use crate::{
    java::{
        expr::{Expr, LAZY_RESULT},
        types::{self, LIST, OBJECT, generic, named},
    },
    synthesis::context::Context,
    test::{Awaiting, ELEMENTS_CLASS, Lazy},
    values::compare::{View, heap_of},
};

const FUTURE: &str = "java.util.concurrent.Future";
const STREAM: &str = "java.util.stream.Stream";
const TIME_UNIT: &str = "java.util.concurrent.TimeUnit";
/// A test that waits for a future fails after this long, where `join` would hang the build.
const PATIENCE_SECONDS: i32 = 5;

/// Returns `None` if the call's result, of type `ty`, is to be asserted as it is.
pub fn awaiting(cx: &Context, ty: &JavaType) -> Option<Awaiting> {
    let was_awaited = cx.capture.continuation().awaited;
    let result = cx.capture.after.as_ref().map(View::result);
    if !was_awaited && (cx.behaviour.thrown.is_some() || result.is_some_and(|it| it.node().is_none())) {
        return None;
    }
    let lazy = Expr::Variable(LAZY_RESULT, ty.clone());
    let element = ty.arguments.first().and_then(types::bound);
    let list = cx.classes.nameable(&generic(LIST, vec![element.clone().unwrap_or_else(types::wildcard)]));
    let lazy = if PUBLISHER_INTERFACES.matches(&ty.name) { adapted(cx, lazy)? } else { lazy };
    let class = lazy.ty().name;
    let (kind, expr) = match BLOCKING_METHODS.of(&class) {
        Some(chain) => {
            let kind = if SINGLE_PUBLISHERS.matches(&class) { Lazy::Single } else { Lazy::Multi };
            (kind, cx.classes.chain(&class, &chain, Some(lazy), None)?)
        }
        None if was_awaited => (Lazy::Future, value_of_future(lazy, element.unwrap_or_else(|| named(OBJECT)))),
        None => {
            let shows_nothing = |it: View| {
                it.node().is_some_and(|it| match it.kind() {
                    node::Kind::Object => !cx.classes.can_name(&it.r#type),
                    kind => kind == node::Kind::Opaque,
                })
            };
            (Lazy::Elements, elements(cx, lazy, list).filter(|_| result.is_none_or(shows_nothing))?)
        }
    };
    Some(Awaiting { kind, expr, wrapper: None })
}

/// Turns a standard publisher into one of a library that the project has, and preferably that the call uses.
fn adapted(cx: &Context, publisher: Expr) -> Option<Expr> {
    let mut libraries = Vec::from_iter(MULTI_PUBLISHERS.entries());
    libraries.sort_by_key(|class| !heap_of(cx.before).iter().any(|node| node.r#type == *class));
    libraries.into_iter().find_map(|class| {
        let adapted = cx.classes.chain(class, &ADAPTING_FACTORIES.of(class)?, None, Some(publisher.clone()))?;
        Some(adapted.with(|it| it.ty = generic(class, publisher.ty().arguments)))
    })
}

fn value_of_future(mut future: Expr, ty: JavaType) -> Expr {
    if future.ty().name.ends_with("CompletionStage") {
        let member = "java.util.concurrent.CompletionStage#toCompletableFuture()";
        future = Expr::jdk(member, Some(future), Vec::new(), named(FUTURE));
    }
    let patience = vec![Expr::int(PATIENCE_SECONDS), Expr::constant(TIME_UNIT, "SECONDS", named(TIME_UNIT))];
    Expr::jdk(&format!("{FUTURE}#get(long,{TIME_UNIT})"), Some(future), patience, ty)
        .with(|it| it.throws.push("java.lang.Exception".into()))
}

fn elements(cx: &Context, lazy: Expr, list: JavaType) -> Option<Expr> {
    let name = lazy.ty().name;
    let on = |target: Expr, member: &str, ty| Expr::jdk(&format!("{name}#{member}"), Some(target), Vec::new(), ty);
    let of =
        |iterator| Expr::jdk(&format!("{ELEMENTS_CLASS}#of(java.util.Iterator)"), None, vec![iterator], list.clone());
    Some(match name.as_str() {
        "java.util.Iterator" => of(lazy),
        "java.lang.Iterable" => of(on(lazy, "iterator()", named("java.util.Iterator"))),
        STREAM if cx.request.release >= 16 => on(lazy, "toList()", list),
        STREAM => {
            let collector = Expr::jdk(
                "java.util.stream.Collectors#toList()",
                None,
                Vec::new(),
                named("java.util.stream.Collector"),
            );
            on(lazy, "collect(java.util.stream.Collector)", list).with(|it| it.arguments.push(collector))
        }
        _ => {
            let primitive =
                name.strip_prefix("java.util.stream.")?.strip_suffix("Stream").filter(|it| *it != "Base")?;
            on(lazy, "toArray()", named(&format!("{}[]", primitive.to_lowercase())))
        }
    })
}
