//! Groups a replay's calls of mocks into those that Mockito treats as the same, and decides how each argument is
//! matched.

use evertest_proto::{JavaType, MethodInfo, MockCall, node};

use super::value_objects::{are_equal, equal_object, is_true};
use crate::{
    java::{
        RunError,
        classes::{flag, id_of, parameter_types},
        expr::{Expr, literal_type},
        types::{self, CONTINUATION, LIST, MAP, OBJECT, SET, named},
    },
    synthesis::{
        checks::{CheckChooser, value_at},
        context::Context,
        reproduce::{Moment, Replay},
    },
    values::compare::{View, alike, inputs},
};

const MATCHERS: &str = "org.mockito.ArgumentMatchers";
/// A longer expected value is checked part by part.
const LARGEST_VALUE: usize = 40;

/// Calls of one method of one mock, with arguments that match alike.
pub struct CallGroup {
    /// The mock's variable, or `None` for a static method.
    pub mock: Option<Expr>,
    pub method: MethodInfo,
    pub matchers: Vec<Matcher>,
    /// The positions of these calls among all of the replay's calls of mocks.
    pub calls: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub enum Matcher {
    Equal(Expr),
    /// The argument is this very object. Another call has one that only equals it.
    Same(Expr),
    /// The argument is any object of this type, and its fields are asserted as they were at the call.
    ByField(JavaType),
    /// The argument varies between runs, or has nothing to assert.
    Any,
    /// The argument is null in some of the calls.
    Nullable,
    /// Variable arguments of which some vary. Each has its expected value, or else only its type.
    Elements(Vec<Result<Expr, JavaType>>),
}

/// Chooses the argument matchers for the calls of mocks.
pub struct MatcherPlanner<'a> {
    pub cx: &'a Context<'a>,
}

impl MatcherPlanner<'_> {
    pub fn groups(&self, replay: &Replay, known: &[(u32, Expr)]) -> Result<Vec<CallGroup>, RunError> {
        let calls = &replay.mock_calls;
        let argument = |call: usize, index: usize| Expr::Argument {
            call: Some(call as u32),
            index: index as u32,
            ty: named(OBJECT),
        };
        let all: Vec<_> = calls
            .iter()
            .enumerate()
            .flat_map(|(call, made)| (0..arguments_of(made).count()).map(move |index| argument(call, index)))
            .collect();
        let at_the_end = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCall, None, &all)?.observed;
        let elsewhere = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCallElsewhere, None, &[])?.mock_calls;
        let chooser = CheckChooser::new(self.cx, known, &|_, _| Ok(Vec::new()));
        let mut singles = Vec::new();
        for (position, call) in calls.iter().enumerate() {
            let method = call.method.as_ref().and_then(|id| self.cx.classes.resolve(id));
            // Threads may make their calls in another order in each run.
            let has_same_stub =
                |other: &&MockCall| replay.used_other_threads && call.stub.is_some() && other.stub == call.stub;
            let again = elsewhere.iter().find(has_same_stub).or(elsewhere.get(position));
            let matcher = |(index, value): (usize, View)| {
                let is_like = |other: Option<View>| other.is_some_and(|other| alike(value, other));
                let is_stable = is_like(again.and_then(|call| arguments_of(call).nth(index)));
                let lasts = value.node().is_none()
                    || is_like(
                        all.iter()
                            .position(|other| *other == argument(position, index))
                            .and_then(|at| value_at(&at_the_end, at)),
                    );
                let equal = || {
                    chooser
                        .expected(value, 1)
                        .filter(|expected| is_stable && lasts && expected.all().len() <= LARGEST_VALUE)
                };
                let element = |(at, item): (usize, View)| {
                    let other = again.and_then(|call| arguments_of(call).nth(index)?.items().nth(at));
                    let expected = chooser.expected(item, 1).filter(|_| other.is_some_and(|other| alike(item, other)));
                    expected.ok_or_else(|| self.cx.type_of(item).unwrap_or_else(|| named(literal_type(item.value))))
                };
                let is_spread =
                    method.as_ref().is_some_and(|it| is_variable(it, index)) && value.items().next().is_some();
                let mut expected = chooser.input(value).cloned().or_else(equal);
                if expected.is_none() && is_stable && lasts && !self.cx.request.is_finding() {
                    expected = equal_object(self.cx, replay, known, value, argument(position, index))?;
                }
                Ok(match (expected, self.cx.type_of(value)) {
                    (Some(expected), _) => Matcher::Equal(expected),
                    _ if is_spread => Matcher::Elements(value.items().enumerate().map(element).collect()),
                    (None, Some(ty)) if !value.is(node::Kind::Opaque) && ty.name != OBJECT => Matcher::ByField(ty),
                    _ => Matcher::Any,
                })
            };
            let mock = call.collaborator.and_then(|node| replay.fixture.variables.get(&node)).cloned();
            if let Some(method) = method.clone() {
                singles.push(CallGroup {
                    mock,
                    method,
                    matchers: arguments_of(call).enumerate().map(matcher).collect::<Result<_, RunError>>()?,
                    calls: vec![position],
                });
            }
        }
        self.with_equal_objects_apart(replay, merged(singles))
    }

    /// Matches an object by its identity if it equals one that the same method gets in another call, as two entities
    /// without their ids may. Mockito would otherwise take those calls for the same.
    fn with_equal_objects_apart(
        &self,
        replay: &Replay,
        mut groups: Vec<CallGroup>,
    ) -> Result<Vec<CallGroup>, RunError> {
        let (mut places, mut questions) = (Vec::new(), Vec::new());
        for (position, group) in groups.iter().enumerate() {
            let rivals =
                groups.iter().filter(|other| (&other.mock, &other.method.id) == (&group.mock, &group.method.id));
            for (index, pair) in rivals.flat_map(|other| group.matchers.iter().zip(&other.matchers).enumerate()) {
                if let (Matcher::Equal(own @ Expr::Variable(..)), Matcher::Equal(other @ Expr::Variable(..))) = pair
                    && own != other
                {
                    places.push((position, index, own.clone()));
                    questions.push(are_equal(own.clone(), other.clone()));
                }
            }
        }
        if !questions.is_empty() {
            let answers = replay.fixture.run(self.cx.request.jvm, Moment::AfterTheCall, None, &questions)?.observed;
            for (_, (position, index, own)) in places.into_iter().enumerate().filter(|(at, _)| is_true(&answers, *at)) {
                groups[position].matchers[index] = Matcher::Same(own);
            }
        }
        Ok(groups)
    }

    /// Writes the call as `when` or `verify` takes it. An argument that has a captor is captured.
    pub fn matching(&self, group: &CallGroup, target: Option<Expr>, captors: &[Option<Expr>]) -> Option<Expr> {
        let (mock, owner) = (group.mock.as_ref().map(Expr::ty), id_of(&group.method).class_name);
        let bindings = mock.as_ref().map(|mock| self.cx.classes.bindings_of(mock, &owner)).unwrap_or_default();
        let is_overloaded = self.cx.classes.is_overloaded(mock.as_ref().map_or(&owner, |it| &it.name), &group.method);
        let is_plain = group.matchers.iter().all(|matcher| matches!(matcher, Matcher::Equal(_)));
        let argument = |(index, (matcher, parameter)): (usize, (&Matcher, JavaType))| {
            let parameter = self.cx.classes.nameable(&types::substitute(&parameter, &bindings));
            match (captors.get(index).cloned().flatten(), matcher) {
                (Some(captor), Matcher::ByField(ty)) => captor.then("capture", Vec::new(), ty.clone()),
                // Mockito ignores the continuation of a suspend function, and takes no matcher for it.
                _ if parameter.name == CONTINUATION => Expr::NULL,
                (_, Matcher::Equal(value)) if is_plain => value.clone(),
                (_, Matcher::Equal(Expr::Array(element, items)))
                    if is_variable(&group.method, index) && !items.is_empty() =>
                {
                    Expr::Array(element.clone(), items.iter().map(|item| equal_to(item, named(element))).collect())
                }
                (_, Matcher::Equal(value)) => equal_to(value, parameter),
                (_, Matcher::Same(value)) => Expr::imported(MATCHERS, "same", vec![value.clone()], value.ty()),
                (_, Matcher::Elements(items)) => {
                    let element = parameter.name.trim_end_matches("[]");
                    let each = |item: &Result<Expr, JavaType>| match item {
                        Ok(value) => equal_to(value, named(element)),
                        Err(ty) => self.any(ty.clone()),
                    };
                    Expr::Array(element.into(), items.iter().map(each).collect())
                }
                (_, Matcher::ByField(ty)) => self.any(ty.clone()),
                (_, Matcher::Nullable) if parameter.name != OBJECT && parameter.arguments.is_empty() => {
                    Expr::imported(MATCHERS, "nullable", vec![Expr::class(&parameter.name)], parameter)
                }
                (_, Matcher::Nullable) => Expr::imported(MATCHERS, "any", Vec::new(), parameter),
                // A bare `any()` would fit the function of each overload.
                (_, Matcher::Any) if !parameter.arguments.is_empty() && is_overloaded => {
                    let ty = self.cx.function_type(mock.as_ref(), &group.method, index).unwrap_or(parameter);
                    Expr::jdk(&format!("{MATCHERS}#any()"), None, Vec::new(), ty.clone())
                        .with(|it| it.type_argument = Some(ty))
                }
                (_, Matcher::Any) => self.any(parameter),
            }
        };
        let arguments = group.matchers.iter().zip(parameter_types(&group.method)).enumerate().map(argument).collect();
        let call = self.cx.classes.call(&group.method, target, arguments)?;
        // Mockito takes no matchers within an array.
        let has_matchers = |last: &Expr| matches!(last, Expr::Array(_, items) if !items.is_empty() && !is_plain);
        Some(call.with(|it| {
            if it.arguments.last().is_some_and(has_matchers) {
                (it.spreads, it.fewest_spread) = (true, 0);
            }
        }))
    }

    fn any(&self, ty: JavaType) -> Expr {
        let simple = heck::AsUpperCamelCase(evertest_proto::simple_name(&ty.name));
        match ty.name.as_str() {
            name if types::is_primitive(name) || [LIST, SET, MAP, types::STRING].contains(&name) => {
                Expr::imported(MATCHERS, &format!("any{simple}"), Vec::new(), ty)
            }
            name if name == OBJECT || !ty.arguments.is_empty() => Expr::imported(MATCHERS, "any", Vec::new(), ty),
            name => Expr::imported(MATCHERS, "any", vec![Expr::class(name)], ty),
        }
    }
}

fn equal_to(value: &Expr, parameter: JavaType) -> Expr {
    match *value == Expr::NULL {
        true => Expr::imported(MATCHERS, "isNull", Vec::new(), parameter),
        false => Expr::imported(MATCHERS, "eq", vec![value.clone()], value.ty()),
    }
}

fn is_variable(method: &MethodInfo, parameter: usize) -> bool {
    method.modifiers & flag::VARARGS != 0 && parameter + 1 == method.parameters.len()
}

fn arguments_of(call: &MockCall) -> impl Iterator<Item = View<'_>> {
    call.arguments.iter().flat_map(inputs)
}

/// Merges calls that match alike. If one call of a method matches any argument, all must, since Mockito would let that
/// stub answer the others too. Calls that a literal tells apart, such as the key of a model's attribute, are left apart.
fn merged(singles: Vec<CallGroup>) -> Vec<CallGroup> {
    let is_same_method = |a: &CallGroup, b: &CallGroup| a.mock == b.mock && a.method.id == b.method.id;
    let may_overlap = |a: &CallGroup, b: &CallGroup| {
        let is_key = |index: usize| {
            let mut all = singles.iter().filter(|other| is_same_method(a, other));
            all.all(|other| matches!(other.matchers[index], Matcher::Equal(Expr::Literal(_))))
        };
        is_same_method(a, b) && (0..a.matchers.len()).all(|it| a.matchers[it] == b.matchers[it] || !is_key(it))
    };
    let widened = |single: &CallGroup| -> Vec<Matcher> {
        let widest = |index: usize| {
            let mut all = singles.iter().filter(|other| may_overlap(single, other)).map(|other| &other.matchers[index]);
            match all.clone().find(|matcher| !matches!(matcher, Matcher::Equal(_))) {
                None => single.matchers[index].clone(),
                Some(_) if all.clone().any(|matcher| *matcher == Matcher::Equal(Expr::NULL)) => Matcher::Nullable,
                Some(loose) if all.all(|matcher| matcher == loose) => loose.clone(),
                Some(_) => Matcher::Any,
            }
        };
        (0..single.matchers.len()).map(widest).collect()
    };
    let mut groups: Vec<CallGroup> = Vec::new();
    for single in &singles {
        let matchers = widened(single);
        match groups.iter_mut().find(|group| is_same_method(group, single) && group.matchers == matchers) {
            Some(group) => group.calls.extend(&single.calls),
            None => groups.push(CallGroup {
                mock: single.mock.clone(),
                method: single.method.clone(),
                matchers,
                calls: single.calls.clone(),
            }),
        }
    }
    groups
}
