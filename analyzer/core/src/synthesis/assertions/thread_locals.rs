//! Asserts what a call leaves in a thread-local, through the static methods of the class that keeps it.

use evertest_proto::MethodInfo;

use crate::{
    java::{
        RunError,
        classes::{name_of, return_type},
        expr::{Check, Expr},
    },
    synthesis::{
        checks::{CheckChooser, value_at},
        context::Context,
        reproduce::{Moment, Replay},
    },
    values::compare::alike,
};

const MOST_GETTERS: usize = 6;
const CLEARING_VERBS: [&str; 4] = ["clear", "remove", "reset", "unset"];

/// The ways to see, and to undo, what a call has put into thread-locals.
#[derive(Default)]
pub struct ThreadLocals {
    /// The getters that show the new values.
    pub getters: Vec<Expr>,
    /// The checks on the getters that also remove the value, and so can be called only once.
    pub taken: Vec<Check>,
    pub cleanup: Vec<Expr>,
}

pub fn find(cx: &Context, replay: &Replay, chooser: &CheckChooser) -> Result<ThreadLocals, RunError> {
    let mut found = ThreadLocals::default();
    for owner in &replay.thread_local_owners {
        let mut methods = cx.classes.static_methods(owner);
        methods.retain(|method| method.parameters.is_empty() && method.id != cx.focal.id);
        let call = |method: &MethodInfo| cx.classes.call(method, None, Vec::new());
        let (commands, getters): (Vec<_>, Vec<_>) = methods.iter().partition(|it| return_type(it).name == "void");
        for getter in getters.into_iter().filter_map(call).take(MOST_GETTERS) {
            let twice = [getter.clone(), getter.clone()];
            let observe = |moment| Ok(replay.fixture.run(cx.request.jvm, moment, None, &twice)?.observed);
            let (after, without) = (observe(Moment::AfterTheCall)?, observe(Moment::WithoutTheCall)?);
            let Some(value) = value_at(&after, 0) else { continue };
            let is_like = |observed, index| value_at(observed, index).is_some_and(|other| alike(value, other));
            if is_like(&without, 0) {
                continue;
            }
            if is_like(&after, 1) {
                found.getters.push(getter);
                let clears = |it: &&&MethodInfo| CLEARING_VERBS.iter().any(|verb| name_of(it).starts_with(verb));
                found.cleanup.extend(commands.iter().find(clears).and_then(|method| call(method)));
            } else if is_like(&observe(Moment::AfterTheCallElsewhere)?, 0) {
                found.taken.extend(chooser.expected(value, 0).map(|it| chooser.equality(it, getter, value.node())));
            }
            break;
        }
    }
    Ok(found)
}
