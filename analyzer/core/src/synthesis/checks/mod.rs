//! Finds the assertions that a test could have: on the result, and on the state that the call changed.

mod expected;
mod parts;
mod steady_text;

use evertest_proto::{ClassInfo, JavaType, MethodId, Node, State, node, simple_name, value::Kind};
use heck::ToSnakeCase;

use super::{context::Context, reproduce::Moment};
use crate::{
    java::{
        ClassScope, Classes, RunError,
        classes::{flag, is_jdk},
        expr::{Check, Expr},
        types::{COLLECTION, LIST, MAP, named},
    },
    rebuild::jdk,
    values::{
        compare::{View, alike},
        stand_ins::text_of,
    },
};

/// The deepest nesting of an expected value.
const DEEPEST: usize = 4;
/// The most accessors that lead from a result or an input to a value that is asserted.
const LONGEST_PATH: usize = 8;
const MOST_CANDIDATES_A_ROUND: usize = 40;
const MOST_CANDIDATES: usize = 160;

const STATUS_WORDS: &str = "absent accepted allowed approved blank complete completed done empty error failed failure found \
    invalid match ok present rejected success successful valid";

/// The verifier labels the call's result with this in place of a recorded node.
const RESULT_NODE: u32 = u32::MAX;

/// An expected value with more parts is checked by its size and its first elements.
const LARGEST_EXPECTED: usize = 80;

#[derive(Clone, Copy)]
pub struct CheckChooser<'a> {
    pub classes: Classes<'a>,
    pub release: u32,
    /// The objects that the test has variables for and may name in an assertion, each with its recorded node.
    pub inputs: &'a [(u32, Expr)],
    /// The call's result, if an assertion may name it where the call has also stored it.
    pub result: Option<&'a Expr>,
    /// The receiver before the call. A part of the result that is only copied from it is not worth asserting.
    pub receiver: Option<View<'a>>,
    /// The call is a constructor's. Its result is not compared with another object made the same way, which could not
    /// fail.
    pub is_constructor: bool,
    pub observe: Observe<'a>,
}

/// Replays the test so far, and gives each expression's value.
pub type Observe<'a> = &'a dyn Fn(Moment, &[Expr]) -> Result<Vec<State>, RunError>;

/// An expression that may be worth an assertion.
#[derive(Clone)]
struct Candidate {
    actual: Expr,
    /// The value is part of an input, so it is asserted only if the call changes it.
    is_state: bool,
    /// The path to the value, which puts the assertions in the order of the fields.
    position: Vec<usize>,
    says_little: bool,
    /// The value is an application's own kind of map, whose content shows only in a copy.
    is_copied: bool,
}

/// An assertion that holds.
#[derive(Clone, PartialEq)]
pub struct Found {
    pub check: Check,
    /// The path to the value: the number of the result, input or argument that it is in, and then that of each part.
    pub position: Vec<usize>,
    /// The value is a default, or only copied from the receiver.
    pub says_little: bool,
    pub is_result: bool,
}

impl Found {
    pub fn expected(&self) -> &Expr {
        self.check.sides()[0]
    }

    pub fn actual(&self) -> &Expr {
        self.check.sides()[1]
    }

    pub fn root(&self) -> usize {
        self.position[0]
    }

    /// Orders checks by how well they read, the best first.
    pub fn plainness(&self) -> (bool, bool, usize) {
        let is_text_form =
            matches!(self.actual(), Expr::Invoke(it) if ["toString", "getClass"].contains(&&*it.member.name));
        (self.says_little, is_text_form, self.actual().all().len())
    }

    /// Whether two checks expect the same of the same accessor, and so most likely reach one object by two ways.
    pub fn reads_like(&self, other: &Found) -> bool {
        let is_deep = self.position.len() > 2 || other.position.len() > 2;
        let accessors = (self.actual(), other.actual());
        is_deep
            && self.expected() == other.expected()
            && matches!(accessors, (Expr::Invoke(one), Expr::Invoke(other)) if one.member == other.member)
    }

    pub fn is_size_of_a_list(&self) -> bool {
        let is_size = |member: &MethodId| member.name == "size" && member.class_name == LIST;
        matches!(self.actual(), Expr::Length(_)) || matches!(self.actual(), Expr::Invoke(it) if is_size(&it.member))
    }
}

enum Inspection {
    Check(Box<Check>),
    /// The candidate is to be looked at again, through a copy.
    Copy,
    Into(Vec<(Expr, bool)>),
}

impl<'a> CheckChooser<'a> {
    pub fn new(cx: &Context<'a>, inputs: &'a [(u32, Expr)], observe: Observe<'a>) -> Self {
        CheckChooser {
            classes: cx.classes,
            release: cx.request.release,
            inputs,
            result: None,
            receiver: None,
            is_constructor: false,
            observe,
        }
    }

    /// Finds the checks on `made`, which the call produced, and on what the call changed in `state`.
    pub fn find(&self, made: Option<Expr>, state: &[Expr]) -> Result<Vec<Found>, RunError> {
        let roots = made.map(|made| (made, false)).into_iter().chain(state.iter().map(|input| (input.clone(), true)));
        let root = |(index, (actual, is_state))| Candidate {
            actual,
            is_state,
            position: vec![index],
            says_little: false,
            is_copied: false,
        };
        let mut candidates: Vec<_> = roots.enumerate().map(root).collect();
        let (mut found, mut room) = (Vec::new(), MOST_CANDIDATES);
        while !candidates.is_empty() && room > 0 {
            candidates.sort_by_key(|candidate| candidate.says_little);
            candidates.truncate(MOST_CANDIDATES_A_ROUND.min(room));
            room -= candidates.len();
            candidates = self.round(&candidates, &mut found)?;
        }
        found.sort_by(|a, b| a.position.cmp(&b.position));
        Ok(found)
    }

    /// Evaluates the candidates, and returns those for the next round.
    fn round(&self, candidates: &[Candidate], found: &mut Vec<Found>) -> Result<Vec<Candidate>, RunError> {
        let observed = |candidate: &Candidate| match candidate.is_copied {
            true => copy("LinkedHashMap", MAP, candidate.actual.clone()),
            false => candidate.actual.clone(),
        };
        let actuals: Vec<_> = candidates.iter().map(observed).collect();
        let after = (self.observe)(Moment::AfterTheCall, &actuals)?;
        // Each expression is evaluated twice and the second value counts, since what looks like a getter may consume
        // what it returns.
        let elsewhere = (self.observe)(Moment::AfterTheCallElsewhere, &[&actuals[..], &actuals].concat())?;
        let without = if candidates.iter().any(|candidate| candidate.is_state) {
            (self.observe)(Moment::WithoutTheCall, &actuals)?
        } else {
            Vec::new()
        };
        let mut next = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let Some(value) = value_at(&after, index) else { continue };
            let is_like = |other: Option<View>| other.is_some_and(|other| alike(value, other));
            let old = value_at(&without, index).filter(|_| candidate.is_state);
            // What changed within another input is asserted there.
            let is_still_that_input = candidate.position.len() > 1
                && self.input(value).is_some_and(|input| old.and_then(|old| self.input(old)) == Some(input));
            let holds_the_same =
                || old.and_then(|old| self.expected(old, 0)).is_some_and(|it| self.expected(value, 0) == Some(it));
            if (is_like(old) && !self.hides_content(value)) || is_still_that_input || holds_the_same() {
                continue;
            }
            // An input within the value may hold the time, and is the same object all the same.
            let again = value_at(&elsewhere, candidates.len() + index);
            let is_stable = is_like(again)
                || again
                    .is_some_and(|again| self.expected(again, 0).is_some_and(|it| self.expected(value, 0) == Some(it)));
            if let Some(again) = again.filter(|_| !is_stable) {
                found.extend(self.steady_parts(candidate, value, again)?);
            }
            let old = old.filter(|old| old.value.kind.is_some());
            let is_new = old.is_none();
            let chooser = CheckChooser { result: self.result.filter(|_| candidate.is_state), ..*self };
            match chooser.inspect(candidate, value, is_stable, old) {
                Inspection::Check(check) if shows_fields(&check) => {}
                Inspection::Check(check) => found.push(Found {
                    position: candidate.position.clone(),
                    says_little: is_presence(&check)
                        || candidate.says_little
                        || (is_new && candidate.position.len() > 1 && is_blank(value)),
                    is_result: !candidate.is_state,
                    check: *check,
                }),
                Inspection::Copy => next.push(Candidate { is_copied: true, ..candidate.clone() }),
                Inspection::Into(parts) if candidate.position.len() <= LONGEST_PATH => {
                    next.extend(parts.into_iter().enumerate().map(|(index, (actual, says_little))| Candidate {
                        actual,
                        is_state: candidate.is_state,
                        position: [&candidate.position[..], &[index]].concat(),
                        says_little: is_new && (says_little || candidate.says_little),
                        is_copied: false,
                    }));
                }
                Inspection::Into(_) => {}
            }
        }
        Ok(next)
    }

    /// `old` is what was there without the call, unless the call has made the value or put it there.
    fn inspect(&self, candidate: &Candidate, value: View, is_stable: bool, old: Option<View>) -> Inspection {
        let actual = candidate.actual.clone();
        let is_root = candidate.position.len() == 1;
        if let Some(input) = self.input(value).filter(|_| !(is_root && candidate.is_state)) {
            let is_its_own_part = candidate.is_state && actual.all().contains(&input);
            return if is_its_own_part {
                Inspection::Into(Vec::new())
            } else if !is_root && value.node().is_some_and(has_content_equality) {
                // The code may come to keep a copy, which would be as right.
                Inspection::Check(self.equality(input.clone(), actual, value.node()).into())
            } else {
                Inspection::Check(Check::Same { expected: input.clone(), actual }.into())
            };
        }
        let whole = (is_stable && !(is_root && self.is_constructor && !candidate.is_state))
            .then(|| self.expected(value, 0))
            .flatten();
        match (whole.filter(|expected| expected.all().len() <= LARGEST_EXPECTED), value.node()) {
            (Some(expected), _) => Inspection::Check(self.equality(expected, actual, value.node()).into()),
            (None, Some(node)) if self.hides_content(value) => match self.classes.is_subtype(&node.r#type, MAP) {
                true => Inspection::Copy,
                false => {
                    Inspection::Into(vec![(copy("ArrayList", COLLECTION, self.as_type(actual, COLLECTION, 1)), false)])
                }
            },
            (None, Some(node)) if node.kind() == node::Kind::Object => {
                Inspection::Into(self.accessors(&actual, value, node, old))
            }
            (None, Some(node)) => {
                Inspection::Into(self.parts(actual, value, node).into_iter().map(|part| (part, false)).collect())
            }
            (None, None) => Inspection::Into(Vec::new()),
        }
    }

    /// Whether a value extends one of the JDK's collections or is a library's own, whose elements no accessor of its own may show.
    fn hides_content(&self, value: View) -> bool {
        let is_collection = |class: &ClassInfo| {
            class.name.starts_with("java.util.")
                && class.modifiers & flag::ABSTRACT == 0
                && [MAP, COLLECTION].iter().any(|of| self.classes.is_subtype(&class.name, of))
        };
        let node = value.node().filter(|node| [node::Kind::Object, node::Kind::Opaque].contains(&node.kind()));
        let is_of_a_library = |name: &str| {
            !self.classes.can_name(name)
                && self.classes.jvm.scope_of(name) != ClassScope::Watched
                && [MAP, COLLECTION].iter().any(|of| self.classes.is_subtype(name, of))
        };
        node.is_some_and(|node| {
            (node.kind() == node::Kind::Object && is_of_a_library(&node.r#type))
                || self.classes.lineage(&node.r#type).iter().skip(1).any(|class| is_collection(class))
        })
    }

    pub fn input(&self, value: View) -> Option<&Expr> {
        let recorded = value.node()?.recorded?;
        if recorded == RESULT_NODE {
            return self.result;
        }
        self.inputs.iter().find(|(node, _)| *node == recorded).map(|(_, input)| input)
    }
}

/// Whether a question of this name asks how something has turned out, as `isValid` does, and not about a detail.
pub fn is_status(name: &str) -> bool {
    name.to_snake_case().rsplit('_').next().is_some_and(|word| STATUS_WORDS.split(' ').any(|it| it == word))
}

/// Whether a check compares an object's `toString` with a list of its fields, which a renamed field would change.
fn shows_fields(check: &Check) -> bool {
    let [Expr::Literal(expected), Expr::Invoke(call)] = check.sides() else { return false };
    let is_own = call.member.name == "toString" && !is_jdk(&call.member.class_name);
    let lists_fields = |text: String| {
        let has_names = text.contains('=') || text.starts_with(simple_name(&call.member.class_name));
        (has_names && text.ends_with([']', '}', ')'])) || text.matches(": ").count() > 2
    };
    is_own && text_of(expected).is_some_and(lists_fields)
}

/// That a value is present goes without saying once its content is asserted.
fn is_presence(check: &Check) -> bool {
    let [expected, actual] = check.sides();
    *expected == Expr::literal(Kind::BooleanValue(true))
        && matches!(actual, Expr::Invoke(it) if it.member.name == "isPresent")
}

fn has_content_equality(node: &Node) -> bool {
    match node.kind() {
        node::Kind::JdkValue => jdk::has_equals(&node.r#type),
        node::Kind::List => node.r#type.ends_with("List"),
        kind => [node::Kind::Array, node::Kind::Set, node::Kind::Map].contains(&kind),
    }
}

/// Whether a value is null, or a collection with nothing in it.
pub fn is_blank(value: View) -> bool {
    let is_collection = [node::Kind::List, node::Kind::Set, node::Kind::Map].iter().any(|kind| value.is(*kind));
    value.value.kind.is_none() || (is_collection && value.items().next().is_none())
}

/// Copies a collection or a map into a new one of the JDK's.
fn copy(class: &str, interface: &str, content: Expr) -> Expr {
    let ty = JavaType { arguments: content.ty().arguments, ..named(if interface == MAP { MAP } else { LIST }) };
    Expr::jdk(&format!("java.util.{class}#<init>({interface})"), None, vec![content], ty).with(|it| it.diamond = true)
}

/// Returns the value of the observed expression at `index`, or `None` if that threw.
pub fn value_at(observed: &[State], index: usize) -> Option<View<'_>> {
    observed.get(index).filter(|state| state.result.is_some()).map(View::result)
}
