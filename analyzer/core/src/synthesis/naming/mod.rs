//! Names a test after its method, what follows from the call, and the condition that decides it.

mod decisions;
mod facts;
mod outcome;
mod phrases;
mod spelling;

use std::collections::BTreeSet;

use evertest_proto::{
    CollaboratorCall, GeneratedTest, MethodId, MethodInfo, Mutant, NameStyle, State, node, simple_name, value::Kind,
};
use heck::{ToSnakeCase, ToUpperCamelCase};

pub use self::spelling::spelled;
use self::{
    decisions::{Decision, Weight, decisions},
    facts::{Fact, facts, short_form},
    phrases::Phrases,
};
use super::{context::Context, mocking::Command, roles::Text};
use crate::{
    java::{
        Term,
        classes::name_of,
        expr::{Check, Expr},
    },
    test::{Ending, Lazy, Name},
    values::{compare::View, stand_ins::StandIns},
};

const MAX_CLAUSE_WORDS: usize = 7;
const MOST_COLUMNS_IN_A_NAME: usize = 3;
const MOST_FACTS: usize = 24;

/// A line of source that helps to explain a call.
#[derive(Clone)]
pub struct Hint {
    pub method: MethodId,
    pub line: u32,
    pub text: String,
}

pub(crate) struct Call<'a> {
    pub method: &'a MethodInfo,
    /// What the method returns, if the test waits for that or collects it. The result is then what that gives.
    pub lazy: Option<Lazy>,
    pub result_type: String,
    /// The class by which a reader knows the returned object.
    pub result_class: Option<String>,
    /// The inputs of the replay, and its state after the call.
    pub before: &'a State,
    pub after: &'a State,
    /// The recorded inputs, whose heap has the values of `answers`.
    pub recorded: &'a State,
    pub answers: Vec<&'a CollaboratorCall>,
    /// The test's expressions for the receiver and the arguments.
    pub inputs: &'a [(Expr, bool)],
    pub checks: &'a [Check],
    /// Those of the checks that may be on what the call leaves as it was.
    pub supporting: &'a [Check],
    pub commands: &'a [Command],
    /// The method of a mock that the test verifies never to be called.
    pub withheld: Option<&'a str>,
    /// The expression of the `return` statement at which the call ended.
    pub returned: Option<Term>,
    /// The string constants that the call came to in its own method and its helpers.
    pub texts: Vec<&'a str>,
    /// The mutants that negate a condition and change nothing. Such a condition does not decide the call.
    pub idle_negations: Vec<&'a Mutant>,
    /// Some check is on state that the call changes.
    pub shows_a_change: bool,
    pub fields_read: &'a BTreeSet<String>,
    pub stand_ins: StandIns<'a>,
    /// The texts that the test gives to the call.
    pub given_texts: Vec<Text>,
}

impl Call<'_> {
    /// Returns a value's short form, unless it is a stand-in, which says nothing about the case.
    fn short_form(&self, value: View) -> Option<String> {
        short_form(value).filter(|_| self.stand_ins.may_name(value))
    }
}

pub(super) fn test_name(cx: &Context, call: &Call, ending: &Ending) -> Name {
    let phrases = Phrases { may_quote: &|text| call.stand_ins.is_recorded(text) };
    let subject = if name_of(call.method) == "<init>" { "constructor" } else { name_of(call.method) };
    let outcome = match ending {
        Ending::Crashes { .. } => "DoesNotCrash".into(),
        Ending::Throws { exception, .. } => {
            format!(
                "{}{}",
                if call.lazy.is_some() { "FailsWith" } else { "Throws" },
                exception_words(simple_name(exception))
            )
        }
        Ending::DoesNotThrow => "DoesNotThrow".into(),
        Ending::Returns if cx.is_hash_code() => "IsTheSameForEqualObjects".into(),
        Ending::Returns => outcome::describe(call, &phrases),
    };
    let (mut decisions, mut facts) = (decisions(cx, call, &phrases), facts(cx, call));
    // That there are errors follows from a rejection, and is not its cause.
    decisions.retain(|it| !(outcome.starts_with("Rejects") && it.text.ends_with("HasErrors")));
    // An empty list on the line of a null pointer is not its cause.
    if cx.ends_in_null_pointer() && facts.iter().any(|fact| fact.is_null && fact.is_direct) {
        facts.iter_mut().for_each(|fact| (fact.is_edge_case, fact.is_a_case) = (fact.is_null, false));
    }
    let hint_of = |fact: &Fact| cx.request.hints.iter().position(|hint| fact.is_mentioned_in(&hint.text));
    facts.sort_by_key(|fact| (hint_of(fact).unwrap_or(usize::MAX), !fact.is_edge_case, !fact.is_direct));
    let hinted = Vec::from_iter(facts.iter().filter_map(|fact| Some((hint_of(fact)?, fact))));
    let condition = match ending {
        _ if cx.is_hash_code() && cx.behaviour.thrown.is_none() => None,
        _ if cx.behaviour.thrown.is_some() => cause_of_exception(cx, call, ending, &decisions, &hinted),
        _ if decisions.iter().all(|it| it.weight != Weight::Entered)
            && !facts.iter().any(|it| it.text.ends_with("Found"))
            && let Some(question) = returned_question(call, &phrases) =>
        {
            Some(question)
        }
        _ => cause_of_result(cx, &decisions, &hinted),
    };
    // A zero among several inputs, or an edge case that is only stored in a new object, explains nothing.
    let makes_an_object = View::result(call.after).is(node::Kind::Object) && decisions.is_empty();
    let is_chance = |fact: &Fact| {
        cx.behaviour.thrown.is_none() && (makes_an_object || (fact.is_number && call.method.parameters.len() > 1))
    };
    let edge_case =
        || facts.iter().find(|it| it.is_edge_case && it.is_direct && !is_chance(it)).map(|it| it.text.clone());
    // If nothing in the source decides, an exception or a literal result follows from the one input that there is.
    let only_input = || {
        let follows =
            !matches!(ending, Ending::Returns) || cx.request.is_finding() || outcome::is_literal(call, &outcome);
        let mut direct = facts.iter().filter(|fact| fact.is_direct && fact.is_exact);
        let in_line = hinted.first().filter(|(hint, _)| *hint == 0 && cx.request.is_finding()).map(|(_, it)| *it);
        let only = direct
            .next()
            .filter(|_| follows && (call.method.parameters.len() + call.answers.len() == 1 || cx.request.is_finding()));
        in_line.or(only).map(|fact| fact.text.clone())
    };
    let lookup = || facts.iter().find(|fact| fact.text.ends_with("Found")).map(|fact| fact.text.clone());
    // Without a branch, as in `filter`, a collaborator's last yes or no is what decides.
    let last_answer = || facts::last_question(call);
    let accepts = outcome == "DoesNotThrow" || outcome.starts_with("DoesNotReject");
    let guards = BTreeSet::from_iter(decisions.iter().map(|decision| decision.hint)).len();
    let condition = match condition {
        _ if outcome.ends_with("EqualObjects") => None,
        _ if subject == "equals" && matches!(call.inputs, [(one, _), (other, _)] if one == other) => {
            Some("ComparedWithItself".into())
        }
        // A comparison with NaN is false either way round, so its opposite would not be true.
        _ if let Some(fact) = facts.iter().find(|fact| fact.text.ends_with("IsNaN")) => Some(fact.text.clone()),
        // None of several guards is the reason why the input passes them all.
        _ if accepts && guards > 1 => Some("InputIsValid".into()),
        condition => condition.or_else(edge_case).or_else(last_answer).or_else(only_input).or_else(lookup),
    };
    decisions.sort_by_key(|decision| decision.weight);
    let (deciding, others): (Vec<_>, Vec<_>) = decisions.into_iter().partition(|it| it.weight == Weight::Entered);
    let others = others
        .into_iter()
        .map(|decision| decision.text)
        .chain(facts::given_objects(call))
        .chain(facts.into_iter().map(|fact| fact.text));
    Name {
        text: format!(
            "{subject}{}{}",
            outcome::of_lazy(outcome, call),
            condition.map(|it| format!("When{it}")).unwrap_or_default()
        ),
        conditions: deciding.into_iter().map(|decision| decision.text).collect(),
        facts: others.take(MOST_FACTS).collect(),
    }
}

/// Names a parameterized test for the parameters in which its rows differ.
pub fn table_name(method: &str, deciding: &[&str], style: NameStyle) -> String {
    let is_telling = deciding.len() <= MOST_COLUMNS_IN_A_NAME && deciding.iter().all(|name| name.len() > 2);
    let inputs = if is_telling {
        Vec::from_iter(deciding.iter().map(|it| words(it))).join("And")
    } else {
        "ItsArguments".into()
    };
    spelled(&format!("{method}DependsOn{inputs}"), method, style)
}

/// Renames tests that share a name. Each gets a deciding condition that the others lack in place of the shared one, or
/// else the fact that sets it apart as a second condition. Some names may still be the same.
pub fn tell_apart(name: &str, tests: &[&GeneratedTest]) -> Vec<String> {
    let sharing =
        |fact: &String| tests.iter().filter(|it| it.conditions.contains(fact) || it.facts.contains(fact)).count();
    // That an input is there is news only beside a test in which it is null.
    let is_news =
        |fact: &String| fact.strip_suffix(facts::GIVEN).is_none_or(|input| sharing(&format!("{input}IsNull")) > 0);
    let rarest = |facts: &[String]| {
        let telling =
            facts.iter().filter(|fact| !name.ends_with(*fact) && sharing(fact) < tests.len() && is_news(fact));
        telling.min_by_key(|fact| sharing(fact)).cloned()
    };
    let stem = name.rsplit_once("When").map_or(name, |(stem, _)| stem);
    let joint = if stem == name { "When" } else { "And" };
    let undecided = tests.iter().filter(|test| rarest(&test.conditions).is_none()).count();
    let name_for = |test: &&GeneratedTest| match (rarest(&test.conditions), rarest(&test.facts)) {
        (Some(condition), _) => format!("{stem}When{condition}"),
        (None, Some(fact)) if undecided > 1 => format!("{name}{joint}{fact}"),
        (None, _) => name.into(),
    };
    tests.iter().map(name_for).collect()
}

/// The reason for an exception is in the line that threw or the last decision before it, or else in its message.
fn cause_of_exception(
    cx: &Context,
    call: &Call,
    ending: &Ending,
    decisions: &[Decision],
    hinted: &[(usize, &Fact)],
) -> Option<String> {
    let failure = cx.capture.cause.as_ref().or(cx.capture.failure.as_ref());
    let is_explicit = failure.is_some_and(|failure| failure.explicit);
    // A publisher's failure has no `throw` statement, so of several lambdas any may have chosen it.
    let is_placed = call.lazy.is_none() || cx.behaviour.paths.len() == 1 || decisions.len() == 1;
    let decided = decisions.iter().find(|it| it.hint == 0 && is_explicit && is_placed).map(|it| it.text.clone());
    let in_line = hinted.iter().find(|(hint, fact)| *hint == 0 && (fact.is_edge_case || fact.is_a_case));
    let message = match ending {
        Ending::Throws { message: Some(message), .. } => first_clause(&message.utf8, &call.stand_ins),
        _ => None,
    };
    decided.or(in_line.map(|(_, fact)| fact.text.clone())).or(message)
}

/// States the call whose answer a method returns as its own, as in `return items.containsKey(id)`.
fn returned_question(call: &Call, phrases: &Phrases) -> Option<String> {
    let (Some(term @ (Term::Call { .. } | Term::InstanceOf(..))), Some(Kind::BooleanValue(holds))) =
        (&call.returned, &call.after.result.as_ref()?.kind)
    else {
        return None;
    };
    let statement = phrases.statement(term, *holds)?;
    let only_delegates = matches!(term, Term::Call { name, .. } if name == name_of(call.method) && name != "equals");
    let only_restates =
        statement.starts_with("ItIs") || statement.ends_with("IsTrue") || statement.ends_with("IsFalse");
    (!only_delegates && !only_restates).then_some(statement)
}

/// A decision of the focal method itself counts for more than one of a helper.
fn cause_of_result(cx: &Context, decisions: &[Decision], hinted: &[(usize, &Fact)]) -> Option<String> {
    let is_in_helper = |hint: usize| cx.request.hints[hint].method != *cx.behaviour.focal();
    let is_switch = |hint: usize| cx.request.hints[hint].text.contains("switch");
    let decided = decisions.iter().map(|it| (it.weight, it.hint, &it.text));
    // A line that the decisions do not explain may still mention a value that does.
    let unexplained = hinted.iter().filter(|(hint, fact)| {
        is_switch(*hint) || (decisions.iter().all(|it| it.hint != *hint) && (fact.is_edge_case || fact.is_a_case))
    });
    let mentioned = unexplained
        .map(|(hint, it)| (if is_switch(*hint) { Weight::Entered } else { Weight::Passed }, *hint, &it.text));
    let telling = decided.chain(mentioned).filter(|&(weight, hint, _)| {
        weight != Weight::Passed || !is_in_helper(hint) || cx.focal.branch_lines.len() == 1
    });
    let best = telling.min_by_key(|&(weight, hint, _)| (weight == Weight::Passed, is_in_helper(hint), weight, hint));
    best.map(|(.., text)| text.clone())
}

/// Leaves out the word `Exception` unless only one word would remain, as in `ThrowsParse`.
fn exception_words(class: &str) -> &str {
    let stem = class.trim_end_matches("Exception");
    if stem.to_snake_case().contains('_') { stem } else { class }
}

/// Returns a message's first clause as part of a name, if it is short and states something in plain words.
fn first_clause(message: &str, stand_ins: &StandIns) -> Option<String> {
    let clause: Vec<_> = message.trim_end_matches(['.', '!']).split([':', ';', ',']).next()?.split(' ').collect();
    let clause = if ["The", "A", "An", "This"].contains(clause.first()?) { &clause[1..] } else { &clause[..] };
    let is_plain =
        clause.len() <= MAX_CLAUSE_WORDS && clause.iter().all(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    let states = clause.iter().skip(1).any(|word| ["is", "are", "was", "has", "cannot", "does"].contains(word));
    (is_plain && states && stand_ins.may_name_text(&clause.join(" "))).then(|| words(&clause.join(" ")))
}

fn words(text: &str) -> String {
    // The plural of an abbreviation would otherwise be split before its last capital.
    let text = ["DTOs", "IDs", "URLs"].iter().fold(text.to_owned(), |text, it| text.replace(it, &it.to_uppercase()));
    text.to_upper_camel_case().chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test(conditions: &[&str], facts: &[&str]) -> GeneratedTest {
        let owned = |all: &[&str]| all.iter().map(ToString::to_string).collect();
        GeneratedTest { conditions: owned(conditions), facts: owned(facts), ..Default::default() }
    }

    #[test]
    fn a_lookup_is_named_for_what_it_seeks() {
        assert_eq!(phrases::found("orderDTOs", false), "NoOrderDtosAreFound");
        assert_eq!(phrases::found("addressFromDB", true), "AddressIsFound");
    }

    #[test]
    fn tests_of_one_name_get_the_fact_that_sets_each_apart() {
        let [gold, none] = ["TierIsGold", "TierIsNone"].map(|tier| test(&[], &["SizeIs2", tier]));
        assert_eq!(
            tell_apart("totalWhenSizeIs2", &[&gold, &none]),
            ["totalWhenSizeIs2AndTierIsGold", "totalWhenSizeIs2AndTierIsNone"]
        );
        assert_eq!(tell_apart("total", &[&gold]), ["total"]);
    }

    #[test]
    fn a_condition_of_its_own_replaces_the_shared_one() {
        let plain = test(&["ResultHasErrors"], &["NameIsNotTaken"]);
        let taken = test(&["ResultHasErrors", "NameIsTaken"], &[]);
        assert_eq!(
            tell_apart("saveShowsFormWhenResultHasErrors", &[&plain, &taken]),
            ["saveShowsFormWhenResultHasErrors", "saveShowsFormWhenNameIsTaken"]
        );
    }
}
