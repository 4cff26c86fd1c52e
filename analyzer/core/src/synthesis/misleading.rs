//! Refuses the tests that would mislead about a crash. A passing test would protect a crash that a catch-all swallows
//! or wraps, and a finding could never pass if its own mock threw the exception.

use evertest_proto::{Capture, Thrown, collaborator_call::Outcome, node, simple_name};

use super::{context::Context, reproduce::Replay};
use crate::{judge::handlers::deals_with, test::Skip, values::compare::View, words::without_package};

pub fn refuse_collaborators_crash(cx: &Context) -> Result<(), Skip> {
    match &cx.behaviour.thrown {
        Some(thrown) if is_thrown_by_collaborator(cx.capture, &thrown.root().r#type) => Err(Skip::CollaboratorThrew),
        _ => Ok(()),
    }
}

pub fn refuse_hidden_crash(cx: &Context, replay: &Replay) -> Result<(), Skip> {
    let swallowed = replay
        .caught
        .iter()
        .filter(|it| it.handler.as_ref().is_some_and(|handler| !deals_with(handler, &it.types)))
        .flat_map(|it| it.thrown.clone());
    // If the recording has the cause, the judge has already ruled on it.
    let is_judged = cx.capture.cause.is_some();
    let wrapped = replay.behaviour.thrown.iter().filter(|it| it.cause.is_some() && !is_judged).map(Thrown::root);
    let Some(crash) = swallowed.chain(wrapped).find(|it| !is_thrown_by_collaborator(cx.capture, &it.r#type)) else {
        return Ok(());
    };
    let method = crash.site.and_then(|site| site.method).unwrap_or_default();
    Err(Skip::HidesCrash { exception: simple_name(&crash.r#type).into(), method: without_package(&method.to_string()) })
}

pub fn is_thrown_by_collaborator(capture: &Capture, exception: &str) -> bool {
    let Some(before) = &capture.before else { return false };
    capture.collaborator_calls.iter().any(|call| match &call.outcome {
        Some(Outcome::Thrown(value)) => View::of(before, Some(value)).node().is_some_and(|it| it.r#type == exception),
        // A publisher or a future holds the exception that it has failed with, which may be that of a task.
        Some(Outcome::Answer(value)) if !call.callbacks.iter().any(|it| it.threw) => {
            let answer = View::of(before, Some(value));
            let failure = answer.field("failure").filter(|_| answer.is(node::Kind::Sequence));
            let is_future = answer.node().is_some_and(|it| it.r#type == "java.util.concurrent.CompletableFuture");
            let failure = failure.or(answer.items().nth(1).filter(|_| is_future));
            failure.and_then(View::node).is_some_and(|it| it.r#type == exception)
        }
        _ => false,
    })
}
