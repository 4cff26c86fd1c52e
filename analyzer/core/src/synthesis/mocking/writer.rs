//! Writes the calls of mocks as Mockito's stubs and verifications.

use evertest_proto::{JavaType, MethodInfo, java_type::Kind, simple_name};
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

use super::matchers::{CallGroup, Matcher, MatcherPlanner};
use crate::{
    java::{
        classes::{id_of, is_jdk, name_of, return_type},
        expr::{Check, Expr, Lambda, Statement, Variables, default_value, keeps_real_methods},
        types::{OBJECT, generic, named},
    },
    synthesis::{
        context::Context,
        reproduce::{Replay, Reply, Stub},
    },
    test::MOCKITO,
    values::stand_ins::text_of,
};

const CAPTOR: &str = "org.mockito.ArgumentCaptor";
/// A captor for a class with a longer name is named after the last word only.
const LONGEST_CAPTURED_NAME: usize = 16;
/// A method whose name starts with one of these is a command, which is verified even if its answer is used.
const COMMANDS: [&str; 12] = [
    "delete", "execute", "insert", "merge", "notify", "persist", "publish", "remove", "save", "send", "update", "write",
];
/// Calls through the JDK's collection interfaces are not recorded, so these are commands by their name alone.
const MODIFIERS: [&str; 3] = ["add", "put", "offer"];

#[derive(Default)]
pub struct Mocking {
    pub stubs: Vec<Statement>,
    pub static_stubs: Vec<Statement>,
    pub verifications: Vec<Statement>,
    /// Whether some verification says more than that any argument was passed.
    pub verifies_something: bool,
    pub commands: Vec<Command>,
    /// The name of the first method that is verified never to be called.
    pub withheld: Option<String>,
}

/// A verified call that tells a collaborator to do something.
pub struct Command {
    pub name: String,
    /// What its first argument is, such as `Owner`. It is empty if that is a plain value.
    pub object: String,
    /// Its first argument, if that is a text. In `rejectValue("name", …)` it says which value is meant.
    pub key: Option<String>,
    /// It changes something outside the application, as `save` and `send` do.
    pub writes: bool,
}

/// Whether a method's name says that it changes something outside the application.
pub fn writes(name: &str) -> bool {
    name.to_snake_case().split('_').next().is_some_and(|verb| COMMANDS.contains(&verb)) && !name.ends_with("Query")
}

/// What a mock checks, does and answers at one call.
#[derive(Clone, PartialEq)]
pub struct MockResponse {
    /// The checks on the call's arguments, written as they are within a Mockito `Answer`.
    pub checks: Vec<Check>,
    /// The checks no longer hold once the focal call has ended, so they must run in the `Answer` and not on a captor.
    pub is_transient: bool,
    pub effects: Vec<Expr>,
    pub reply: Reply,
}

impl MockResponse {
    pub fn needs_stub(&self) -> bool {
        self.reply != Reply::Default || !self.effects.is_empty() || self.is_transient
    }
}

/// Adds one group of calls after another to `mocking`.
pub struct MockitoWriter<'a> {
    cx: &'a Context<'a>,
    pub mocking: Mocking,
    variables: Variables,
}

impl<'a> MockitoWriter<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        MockitoWriter { cx, mocking: Mocking::default(), variables: Variables::series(3) }
    }

    /// Returns `None` if a test cannot write the call.
    pub fn write(
        &mut self,
        replay: &Replay,
        group: &CallGroup,
        mut responses: Vec<MockResponse>,
        is_stubbed: bool,
        is_passed_on: bool,
    ) -> Option<()> {
        let is_transient = responses.iter().any(|response| response.is_transient);
        let has_checks = responses.iter().any(|response| !response.checks.is_empty());
        let captured: Vec<_> = responses
            .iter_mut()
            .map(|response| if is_transient { Vec::new() } else { std::mem::take(&mut response.checks) })
            .collect();
        // Mockito repeats its last answer.
        while matches!(&responses[..], [.., a, b] if a == b) {
            responses.pop();
        }
        if is_stubbed {
            self.stub(replay, group, responses)?;
        }
        let stub = replay.mock_calls[group.calls[0]].stub.map(|stub| &replay.fixture.stubs[stub as usize]);
        let name = name_of(&group.method);
        let is_command = return_type(&group.method).name == "void"
            || stub.is_some_and(|stub| stub.answer_unused)
            || (stub.is_none() && MODIFIERS.iter().any(|verb| name.starts_with(verb)))
            || writes(name);
        let is_vague = group.matchers.iter().any(|matcher| matches!(matcher, Matcher::Any | Matcher::Nullable));
        // What a function does shows that it was handed over.
        let only_calls_back = stub.is_some_and(Stub::calls_back) && !has_checks && (is_vague || !writes(name));
        let is_environment = group.mock.is_none() && keeps_real_methods(&id_of(&group.method).class_name);
        let is_wanted = (is_command || has_checks || is_passed_on) && !only_calls_back && !is_environment;
        if is_wanted && !self.cx.request.is_finding() {
            self.mocking.verifies_something |= has_checks || !is_vague;
            let object = match group.matchers.first() {
                Some(Matcher::Equal(value) | Matcher::Same(value)) => value.ty().name,
                Some(Matcher::ByField(ty)) => ty.name.clone(),
                _ => String::new(),
            };
            let object = Some(&object).filter(|it| it.contains('.') && !is_jdk(it)).map_or("", |it| simple_name(it));
            // A command without arguments, such as `session.invalidate()`, is about its receiver.
            let receiver = group
                .mock
                .as_ref()
                .filter(|_| group.matchers.is_empty())
                .map(|it| simple_name(&it.ty().name).to_snake_case());
            let object = receiver
                .and_then(|it| Some(it.rsplit('_').find(|word| *word != "service")?.to_upper_camel_case()))
                .unwrap_or(object.into());
            let key = match group.matchers.first() {
                Some(Matcher::Equal(Expr::Literal(value))) => text_of(value),
                _ => None,
            };
            let command = Command { name: name.into(), object: object.replace("[]", "s"), key, writes: writes(name) };
            self.mocking.commands.extend((is_command || has_checks).then_some(command));
            self.verify(group, group.mock.clone().or_else(|| static_mock(replay, group))?, captured)?;
        }
        Some(())
    }

    /// Verifies that a method is never called or, if the mock `is_unused`, that none is.
    pub fn never(&mut self, mock: &Expr, method: MethodInfo, is_unused: bool) {
        let name = name_of(&method).to_owned();
        let matchers = vec![Matcher::Any; method.parameters.len()];
        let group = CallGroup { mock: Some(mock.clone()), method, matchers, calls: Vec::new() };
        if is_unused {
            let name = self.cx.classes.newer_or(MOCKITO, "verifyNoInteractions", "verifyZeroInteractions");
            let verification = Expr::imported(MOCKITO, name, vec![mock.clone()], named(OBJECT));
            self.mocking.verifications.push(Statement::Do(verification));
        }
        if is_unused || self.verify(&group, mock.clone(), Vec::new()).is_some() {
            self.mocking.verifies_something = true;
            self.mocking.withheld.get_or_insert(name);
        }
    }

    fn stub(&mut self, replay: &Replay, group: &CallGroup, responses: Vec<MockResponse>) -> Option<()> {
        let call = MatcherPlanner { cx: self.cx }.matching(group, group.mock.clone(), &[])?;
        let returned = call.ty();
        let replies: Vec<_> = responses.into_iter().map(|response| self.reply(group, response, &returned)).collect();
        let Some(mock) = &group.mock else {
            let stubbing = static_mock(replay, group)?.then("when", vec![call.deferred()], named(OBJECT));
            let stubbing = then_reply(stubbing, replies.into_iter().filter(|(verb, _)| *verb != "Nothing").collect());
            self.mocking.static_stubs.push(Statement::Do(stubbing));
            return Some(());
        };
        // `thenReturn` accepts no value for a return type with a wildcard, so such a stub is written with `doReturn`.
        let has_wildcard = return_type(&group.method)
            .arguments
            .iter()
            .any(|argument| ![Kind::Class, Kind::Variable].contains(&argument.kind()));
        let stubbing = if returned.name == "void" || has_wildcard || !self.cx.classes.generics {
            let doing = replies.into_iter().fold(None, |earlier: Option<Expr>, (verb, value)| {
                let (name, arguments) = (format!("do{verb}"), Vec::from_iter(value));
                Some(match earlier {
                    Some(earlier) => earlier.then(&name, arguments, named(OBJECT)),
                    None => Expr::imported(MOCKITO, &name, arguments, named(OBJECT)),
                })
            })?;
            MatcherPlanner { cx: self.cx }.matching(
                group,
                Some(doing.then("when", vec![mock.clone()], mock.ty())),
                &[],
            )?
        } else {
            then_reply(Expr::imported(MOCKITO, "when", vec![call], named(OBJECT)), replies)
        };
        self.mocking.stubs.push(Statement::Do(stubbing));
        Some(())
    }

    /// Returns the word that follows `then` or `do` in the stubbing, and its argument.
    fn reply(
        &mut self,
        group: &CallGroup,
        response: MockResponse,
        returned: &JavaType,
    ) -> (&'static str, Option<Expr>) {
        let mut body: Vec<_> = response
            .checks
            .into_iter()
            .map(Check::statement)
            .chain(response.effects.into_iter().map(Statement::Do))
            .collect();
        let throws = matches!(response.reply, Reply::Throws(_));
        let mut result = match response.reply {
            Reply::Throws(exception) if !body.iter().any(|it| it.expr().calls_back()) => {
                return ("Throw", Some(exception));
            }
            Reply::Default if returned.name == "void" && body.is_empty() => return ("Nothing", None),
            Reply::Default => Expr::Literal(default_value(&returned.name)),
            Reply::Returns(value) | Reply::Throws(value) => value,
        };
        // An argument that is one of the test's own objects goes by that name.
        for expr in body.iter_mut().map(Statement::expr_mut).chain([&mut result]) {
            expr.replace(&mut |part| match part {
                Expr::Argument { index, .. } => match group.matchers.get(*index as usize)? {
                    Matcher::Equal(own @ Expr::Variable(..)) | Matcher::Same(own) => Some(own.clone()),
                    _ => None,
                },
                _ => None,
            });
        }
        if body.is_empty() && !matches!(result, Expr::Argument { .. }) && !result.calls_back() {
            return ("Return", Some(result));
        }
        let mut declared: Vec<(Expr, Statement)> = Vec::new();
        let parts = Vec::from_iter(
            body.iter().map(Statement::expr).chain(Some(&result).filter(|it| it.calls_back())).flat_map(Expr::all),
        );
        let is_function =
            |argument| parts.iter().any(|it| matches!(it, Expr::Callback(call) if call.parts()[0] == argument));
        for &argument in &parts {
            if let Expr::Argument { index, .. } = argument
                && !declared
                    .iter()
                    .any(|(other, _)| matches!(other, Expr::Argument { index: taken, .. } if taken == index))
            {
                let name = if is_function(argument) { String::new() } else { given_name(&argument.ty()) };
                declared.push((argument.clone(), self.variables.declare(&name, argument.ty(), argument.clone()).0));
            }
        }
        for expr in body.iter_mut().map(Statement::expr_mut).chain([&mut result]) {
            expr.replace(&mut |part| {
                declared.iter().find(|(argument, _)| is_same_argument(argument, part))?.1.variable()
            });
        }
        let body = declared.into_iter().map(|(_, declaration)| declaration).chain(body).collect();
        ("Answer", Some(Expr::Lambda(Box::new(Lambda { answers: true, body, result, throws }))))
    }

    /// Writes the verification of a group. `captured` has the checks for each of its calls.
    fn verify(&mut self, group: &CallGroup, mock: Expr, captured: Vec<Vec<Check>>) -> Option<()> {
        let mentions = |index: u32| {
            let mut parts = captured.iter().flatten().flat_map(|check| check.sides()[1].all());
            parts.any(|part| matches!(part, Expr::Argument { index: other, .. } if *other == index))
        };
        let mut captors = Vec::new();
        for (matcher, index) in group.matchers.iter().zip(0..) {
            captors.push(if let (Matcher::ByField(ty), true) = (matcher, mentions(index)) {
                Some(self.captor(ty))
            } else {
                None
            });
        }
        let times = group.calls.len();
        let mode = match times {
            0 => Some(Expr::imported(MOCKITO, "never", Vec::new(), named(OBJECT))),
            1 => None,
            _ => Some(Expr::imported(MOCKITO, "times", vec![Expr::int(times as i32)], named(OBJECT))),
        };
        let matching = |target| MatcherPlanner { cx: self.cx }.matching(group, target, &captors);
        self.mocking.verifications.push(Statement::Do(match group.mock {
            Some(_) => matching(Some(Expr::imported(
                MOCKITO,
                "verify",
                [mock.clone()].into_iter().chain(mode).collect(),
                mock.ty(),
            )))?,
            None => mock.then("verify", [matching(None)?.deferred()].into_iter().chain(mode).collect(), named("void")),
        }));
        for (checks, position) in captured.into_iter().zip(0..) {
            for mut statement in checks.into_iter().map(Check::statement) {
                statement.expr_mut().replace(&mut |part| {
                    let Expr::Argument { index, ty, .. } = part else { return None };
                    let captor = captors[*index as usize].clone()?;
                    Some(match times {
                        1 => captor.then("getValue", Vec::new(), ty.clone()),
                        _ => captor.then("getAllValues", Vec::new(), named(OBJECT)).then(
                            "get",
                            vec![Expr::int(position)],
                            ty.clone(),
                        ),
                    })
                });
                self.mocking.verifications.push(statement);
            }
        }
        Some(())
    }

    fn captor(&mut self, ty: &JavaType) -> Expr {
        let captor = generic(CAPTOR, vec![ty.clone()]);
        let make = match ty.arguments.is_empty() || !self.cx.classes.offers(CAPTOR, "captor", "(") {
            true => Expr::jdk(&format!("{CAPTOR}#forClass()"), None, vec![Expr::class(&ty.name)], captor.clone()),
            false => Expr::jdk(&format!("{CAPTOR}#captor()"), None, Vec::new(), captor.clone()),
        };
        let class = simple_name(ty.name.trim_end_matches("[]"));
        let last_word = class
            .rfind(char::is_uppercase)
            .filter(|&start| class.len() > LONGEST_CAPTURED_NAME && start + 2 < class.len());
        let name = class[last_word.unwrap_or(0)..].to_lower_camel_case() + "Captor";
        let (declaration, variable) = self.variables.declare(&name, captor, make);
        self.mocking.verifications.push(declaration);
        variable
    }
}

/// Returns the variable of the resource that mocks the class of a static method.
fn static_mock(replay: &Replay, group: &CallGroup) -> Option<Expr> {
    let class = Expr::MockStatic(id_of(&group.method).class_name);
    replay.fixture.pinned.resources.iter().find(|resource| *resource.expr() == class)?.variable()
}

/// Names the variable for an argument within an `Answer`, apart from the test's own object of that type.
fn given_name(ty: &JavaType) -> String {
    format!("given{}", simple_name(&ty.name).replace("[]", "s").to_upper_camel_case())
}

fn is_same_argument(a: &Expr, b: &Expr) -> bool {
    matches!((a, b), (Expr::Argument { index: a, .. }, Expr::Argument { index: b, .. }) if a == b)
}

/// Appends the replies to a stubbing. Plain values in a row share one `thenReturn`.
fn then_reply(mut stubbing: Expr, replies: Vec<(&str, Option<Expr>)>) -> Expr {
    let is_plain = |(verb, value): &(&str, Option<Expr>)| {
        *verb == "Return"
            && value.as_ref().is_some_and(|value| {
                *value != Expr::NULL && value.ty().arguments.is_empty() && !value.ty().name.ends_with("[]")
            })
    };
    for run in replies.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
        stubbing = stubbing.then(
            &format!("then{}", run[0].0),
            run.iter().flat_map(|(_, value)| value.clone()).collect(),
            named(OBJECT),
        );
    }
    stubbing
}
