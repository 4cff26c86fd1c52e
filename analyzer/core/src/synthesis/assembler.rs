//! Turns a replay that matches production into a draft, with its assertions, its stubs and its name.

use std::collections::BTreeSet;

use evertest_proto::{Behaviour, Failure, Mutant, mutant::Kind, node};

use super::{
    assertions::{AssertionPlanner, Chosen},
    context::Context,
    contradiction::Refuter,
    misleading,
    mocking::{MockPlanner, Mocking, call_of},
    naming,
    reproduce::{Comparison, Fixture, InputUsage, Moment, Replay, Reply},
    roles,
};
use crate::{
    java::{
        ClassScope, RunError, Term,
        classes::is_jdk,
        expr::{Check, Expr, RESULT, Statement},
        types::{VOID, named},
    },
    test::{Draft, Ending, Mutants, Skip},
    values::{
        compare::{View, inputs, same},
        stand_ins::StandIns,
    },
};

/// Puts a draft together from a replay that did what production did.
pub struct Assembler<'a> {
    pub cx: &'a Context<'a>,
}

impl Assembler<'_> {
    pub fn assemble(&self, mut replay: Replay, mutants: &Mutants) -> Result<Draft, Skip> {
        let (before, after) =
            (replay.capture.before.clone().unwrap_or_default(), replay.capture.after.clone().unwrap_or_default());
        if inputs(&before)
            .zip(inputs(&after))
            .zip(&replay.fixture.inputs)
            .any(|((before, after), (_, is_constant))| *is_constant && !same(before, after))
        {
            self.cx.request.jvm.start_over();
            return Err(Skip::ChangesConstant);
        }
        match (self.cx.request.finding_allows, self.cx.request.contract) {
            (None, _) => misleading::refuse_hidden_crash(self.cx, &replay)?,
            (Some(_), None) => misleading::refuse_collaborators_crash(self.cx)?,
            (Some(_), Some(_)) => {}
        }
        let assertions = AssertionPlanner { cx: self.cx };
        let known = assertions.nameable_objects(&replay);
        let mocks = MockPlanner { cx: self.cx }.plan(&replay, &known)?;
        let is_finding = self.cx.request.is_finding();
        let chosen =
            if is_finding { Chosen::default() } else { assertions.choose(&mut replay, &known, &mocks, mutants)? };
        let mocking = MockPlanner { cx: self.cx }.write(&replay, mocks, &chosen)?;
        let mut checks = Vec::from_iter(chosen.checks.iter().filter(|check| call_of(check).is_none()).cloned());
        if replay.fixture.result().ty().name == VOID && mocking.verifies_something {
            checks.retain(|check| !matches!(check.sides()[1], Expr::Variable(RESULT, _)));
        }
        let (mut spares, mut contradiction) = (Vec::new(), None);
        let ending = match (self.cx.request.finding_allows, &replay.capture.failure) {
            _ if let Some(contract) = self.cx.request.contract => {
                let (ending, refuting, found) = Refuter { cx: self.cx }.refute(&replay, contract)?;
                (checks, contradiction) = (refuting, Some(found));
                ending
            }
            (Some(accepted), _) => Ending::Crashes { crash: self.crash_types(), accepted: self.catchable(accepted) },
            (None, Some(failure)) => self.expected_exception(&replay, failure)?,
            (None, None) => {
                if !self.cx.request.guards_a_fix {
                    self.refuse_empty_test(&replay, &chosen, &mocking, mutants)?;
                }
                spares = assertions.spares(&replay, &checks)?;
                if checks.is_empty() && !mocking.verifies_something { Ending::DoesNotThrow } else { Ending::Returns }
            }
        };

        let lazy = replay.fixture.awaiting.as_ref().map(|awaiting| awaiting.kind);

        let is_idle_negation = |it: &&Mutant| it.kind() == Kind::Negation && !chosen.mutants.is_own(it.id);
        let answers =
            replay.fixture.stubs.iter().map(|stub| &self.cx.capture.collaborator_calls[stub.position]).collect();
        let call = naming::Call {
            method: &self.cx.focal,
            lazy,
            result_type: replay.fixture.result().ty().name,
            result_class: View::result(&after).node().map(|node| self.known_class(&node.r#type)),
            before: &before,
            after: &after,
            recorded: self.cx.before,
            answers,
            inputs: &replay.fixture.inputs,
            checks: &checks,
            supporting: &chosen.supporting,
            commands: &mocking.commands,
            withheld: mocking.withheld.as_deref(),
            returned: self.returned(mutants).filter(|_| lazy.is_none()),
            texts: mutants.own.iter().filter(|it| it.kind() == Kind::Text).map(|it| it.token.as_str()).collect(),
            idle_negations: mutants.own.iter().filter(is_idle_negation).collect(),
            shows_a_change: chosen.shows_a_change,
            fields_read: &replay.fields_read,
            stand_ins: StandIns::of(self.cx.capture),
            given_texts: roles::texts(self.cx, &replay.fixture),
        };
        let name = naming::test_name(self.cx, &call, &ending);
        let paths = Comparison { cx: self.cx, replay: &replay }.expected_paths();
        let behaviour = Behaviour { paths, ..self.cx.behaviour.clone() };
        let (mut setup, mut pinned) = (replay.fixture.setup, replay.fixture.pinned);
        setup.extend(mocking.stubs);
        pinned.inside = mocking.static_stubs;
        for cleanup in chosen.cleanup {
            pinned.restore.retain(|other| *other != cleanup);
            pinned.restore.push(cleanup);
        }
        let [checks, spares] = [checks, spares].map(|all| all.into_iter().map(Check::statement).collect());
        let call = replay.fixture.call;
        let verifications = mocking.verifications;
        let mut draft = Draft {
            name,
            behaviour,
            setup,
            pinned,
            call,
            awaiting: replay.fixture.awaiting,
            ending,
            checks,
            verifications,
            spares,
            made_up_texts: replay.fixture.made_up_texts,
            contradiction: None,
            null_from: replay.last_null_from.filter(|_| self.cx.ends_in_null_pointer()),
            returns_null: lazy.is_none() && after.result.is_some_and(|result| result.kind.is_none()),
            mutants: (!is_finding).then_some(chosen.mutants),
            guards_a_fix: self.cx.request.guards_a_fix,
        };
        contradiction.into_iter().for_each(|contradiction| draft.contradict(contradiction));
        Ok(draft)
    }

    /// A library's hidden class goes by its nearest public supertype.
    fn known_class(&self, class: &str) -> String {
        let is_own = self.cx.request.jvm.scope_of(class) == ClassScope::Watched;
        if is_own { class.into() } else { self.cx.classes.nameable(&named(class)).name }
    }

    /// Fails if the test of a call that returned would show nothing, or only what its own stub does.
    fn refuse_empty_test(
        &self,
        replay: &Replay,
        chosen: &Chosen,
        mocking: &Mocking,
        mutants: &Mutants,
    ) -> Result<(), Skip> {
        let has_result = replay.capture.after.as_ref().is_some_and(|after| after.result.is_some());
        let is_answer = |expected: &Expr| {
            let mut replies = replay.fixture.stubs.iter().map(|it| &it.reply);
            replies.any(|reply| gives(&replay.fixture, reply, expected))
        };
        // To call a collaborator's method of the same name is no choice that a test could check.
        let is_plain = |it: &Mutant| {
            [Kind::Body, Kind::Result].contains(&it.kind())
                || (it.kind() == Kind::Sibling && it.token == self.cx.behaviour.focal().name)
        };
        // Only arguments that differ show in which order they are handed on.
        let are_alike = self.cx.before.arguments.windows(2).all(|pair| pair[0] == pair[1]);
        let only_forwards = replay.mock_calls.len() == 1 && are_alike && mutants.all().all(is_plain);
        // That a fluent setter returns its receiver says nothing of what it set.
        let receivers = [&replay.capture.before, &replay.capture.after].map(|it| it.iter().flat_map(inputs).next());
        let has_changed = matches!(receivers, [Some(was), Some(is)] if !same(was, is));
        let decides_nothing = self.cx.behaviour.paths.iter().all(|path| path.branches.len() == 1);
        let is_setter = self.cx.before.receiver.is_some()
            && (has_changed
                || !self.cx.focal.writes.is_empty()
                || (decides_nothing && !self.cx.focal.parameters.is_empty()))
            && !self.cx.focal.throws_itself;
        // With no decision to leave things alone, a call that an empty body could replace has only set what was there.
        let is_body = |it: &&Mutant| it.kind() == Kind::Body && it.method == self.cx.behaviour.method;
        let is_idle = !has_result
            && decides_nothing
            && mutants.own.iter().find(is_body).is_some_and(|body| !chosen.mutants.is_own(body.id));
        // An interface's default method that only picks one of its other methods would be tested against a stub of itself.
        let only_calls_itself = View::of(self.cx.before, self.cx.before.receiver.as_ref()).is(node::Kind::Collaborator)
            && decides_nothing
            && replay.mock_calls.len() == 1
            && mutants.own.iter().all(|it| [Kind::Body, Kind::Result, Kind::Sibling, Kind::Call].contains(&it.kind()));
        match &chosen.checks[..] {
            _ if only_calls_itself => Err(Skip::OnlyForwards),
            [_, ..] if is_idle => Err(Skip::NoVisibleEffect),
            [only]
                if only_forwards
                    && (is_answer(only.sides()[0]) || hands_on_nothing(self.cx, replay))
                    && mocking.commands.is_empty() =>
            {
                Err(Skip::OnlyForwards)
            }
            _ if mocking.verifies_something => Ok(()),
            [only] if decides_nothing && !has_result && self.reads_back_argument(replay, only) => Err(Skip::OnlyStores),
            [_, ..] if self.only_finds_defaults(replay, chosen) => Err(Skip::ResultShowsNothing),
            [Check::Same { expected, actual: Expr::Variable(RESULT, _) }]
                if is_setter && *expected == replay.fixture.inputs[0].0 =>
            {
                Err(Skip::NoVisibleEffect)
            }
            [only] if decides_nothing && self.only_repeats_new(only, mutants) => Err(Skip::ResultShowsNothing),
            [] if has_result => Err(Skip::ResultShowsNothing),
            [] if !(AssertionPlanner { cx: self.cx }).only_has_to_pass() => Err(Skip::NoVisibleEffect),
            _ => Ok(()),
        }
    }

    /// Whether a check is on the class of the result, which the `return` statement spells out after `new`.
    fn only_repeats_new(&self, check: &Check, mutants: &Mutants) -> bool {
        matches!(check.sides()[1], Expr::Invoke(it) if it.member.name == "getClass")
            && matches!(self.returned(mutants), Some(Term::New(_)))
    }

    /// Returns the expression of the `return` statement at which the call has ended.
    fn returned(&self, mutants: &Mutants) -> Option<Term> {
        let last = mutants.own.iter().rfind(|it| it.kind() == Kind::Result && it.method == self.cx.behaviour.method)?;
        self.cx.request.source.returned(self.cx.behaviour.focal(), last.line)
    }

    /// Whether a check only finds the argument of `setName` again in `getName()`, as it would for a plain setter.
    fn reads_back_argument(&self, replay: &Replay, check: &Check) -> bool {
        let ([_, (argument, _)], [expected, Expr::Invoke(getter)]) = (&replay.fixture.inputs[..], check.sides()) else {
            return false;
        };
        self.cx.behaviour.focal().name.starts_with("set")
            && expected == argument
            && self
                .cx
                .classes
                .method(&getter.member)
                .is_some_and(|it| it.plain_getter && it.reads == self.cx.focal.writes)
    }

    /// Whether a call is given nothing, decides nothing, and is only seen to give null, zero or something empty. A method that
    /// always did so would pass too. The same holds for a constructor of which no argument shows.
    fn only_finds_defaults(&self, replay: &Replay, chosen: &Chosen) -> bool {
        let is_constructor = self.cx.behaviour.focal().is_constructor();
        let is_default = |check: &Check| {
            let expected = check.sides()[0];
            expected.is_default() && (is_constructor || expected.ty().name != "boolean")
        };
        let is_logic = |it: &Mutant| {
            [Kind::Negation, Kind::Boundary, Kind::Operator].contains(&it.kind()) || it.replacement == "!"
        };
        let decides =
            if is_constructor { chosen.mutants.own.iter().any(is_logic) } else { chosen.mutants.all().any(is_logic) };
        let starts_a_builder = replay.fixture.result().ty().name.ends_with("Builder");
        (is_constructor
            || (self.cx.focal.parameters.is_empty() && (self.cx.before.receiver.is_some() || starts_a_builder)))
            && replay.mock_calls.is_empty()
            && !chosen.shows_a_change
            && !decides
            && chosen.checks.iter().all(is_default)
    }

    /// The message is asserted only if the project's code wrote it, and it is the same in another environment.
    fn expected_exception(&self, replay: &Replay, failure: &Failure) -> Result<Ending, RunError> {
        let again = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCallElsewhere, None, &[])?;
        let message_again = again.scenario.and_then(|scenario| scenario.capture?.failure?.message);
        // A library's wording may change with its version, so a test must not pin it.
        let is_supplied = failure.callee.ends_with("#orElseThrow") && !is_jdk(&failure.thrower);
        let is_thrown_here = failure.explicit
            && (replay.fixture.awaiting.is_none()
                || self.cx.request.jvm.scope_of(&failure.thrower) == ClassScope::Watched);
        let is_own = is_thrown_here || is_supplied || failure.thrower == self.cx.behaviour.focal().class_name;
        let is_jvms = !failure.explicit && !is_supplied && is_jdk(&failure.types[0]);
        let message = failure
            .message
            .clone()
            .filter(|message| is_own && !is_jvms && !message.cut && Some(message) == message_again.as_ref());
        Ok(Ending::Throws { exception: self.cx.classes.nameable(&named(&failure.types[0])).name, message })
    }

    /// Returns the exceptions for `Ending::Crashes`. A plain `RuntimeException` around a cause is left out, since
    /// `assertDoesNotCrash` always takes it for a wrapper.
    fn crash_types(&self) -> Vec<String> {
        let Some(thrown) = &self.cx.behaviour.thrown else { return Vec::new() };
        let mut types = vec![thrown.root().r#type];
        if thrown.cause.is_some() && thrown.r#type != "java.lang.RuntimeException" {
            types.push(thrown.r#type.clone());
        }
        if types.iter().all(|name| self.cx.classes.can_name(name)) { types } else { Vec::new() }
    }

    /// Returns those of the accepted exceptions that a `catch` around the call may name, without any that another one
    /// covers.
    fn catchable(&self, accepted: &[String]) -> Vec<String> {
        let can_occur = |name: &str| {
            !self.cx.classes.is_checked(name)
                || self.cx.focal.throws_types.iter().any(|declared| self.cx.classes.is_subtype(name, declared))
        };
        let usable: BTreeSet<_> =
            accepted.iter().filter(|name| self.cx.classes.can_name(name) && can_occur(name)).collect();
        usable
            .iter()
            .filter(|&&name| !usable.iter().any(|&other| other != name && self.cx.classes.is_subtype(name, other)))
            .map(|&name| name.clone())
            .collect()
    }
}

/// Whether a call returns an empty `Optional` after a stub has answered with one.
fn hands_on_nothing(cx: &Context, replay: &Replay) -> bool {
    let is_empty = |value: View| {
        value.node().is_some_and(|it| it.r#type == "java.util.Optional")
            && value.items().all(|it| it.value.kind.is_none())
    };
    replay.capture.after.as_ref().is_some_and(|after| is_empty(View::result(after)))
        && InputUsage { cx, replay }.answers().into_iter().any(is_empty)
}

/// Whether a stub answers with just what a test expects, or with a future or a sequence of that.
fn gives(fixture: &Fixture, reply: &Reply, expected: &Expr) -> bool {
    let declared = fixture.setup.iter().find(|it| it.variable().map(Reply::Returns).as_ref() == Some(reply));
    if *reply == Reply::Returns(expected.clone()) || declared.is_some_and(|it| it.expr() == expected) {
        return true;
    }
    let (Some(Expr::Invoke(made)), Some(_)) = (declared.map(Statement::expr), &fixture.awaiting) else { return false };
    match (&made.arguments[..], expected) {
        ([], Expr::Invoke(list)) => {
            list.arguments.iter().all(|it| it.parts().is_empty() && matches!(it, Expr::Array(..)))
        }
        ([], other) => *other == Expr::NULL,
        ([given], other) => given == other || other.parts() == [given],
        _ => false,
    }
}
