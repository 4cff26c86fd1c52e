//! Finds what each text in a fixture is for, going by the parameter, property or getter that has it.

use evertest_proto::{Value, simple_name, value::Kind};
use heck::{ToLowerCamelCase, ToSnakeCase};

use super::{
    context::Context,
    reproduce::{Fixture, Reply},
};
use crate::{
    java::{
        classes::{is_jdk, name_of},
        expr::{Expr, Invoke, Statement},
        types::{LIST, MAP, SET},
    },
    values::stand_ins::{StandIns, text_of},
};

/// These names would fit any text.
const VAGUE_NAMES: &str = "arg data element input item key obj object search seq sequence source str string target \
    text val value";
/// What follows one of these in a name tells how a value is found or used, and not what it is.
const PREPOSITIONS: [&str; 5] = ["_by_", "_for_", "_from_", "_of_", "_to_"];
/// In the name of a method, these verbs come before what it gives.
const GIVING_VERBS: [&str; 7] = ["build", "create", "find", "generate", "get", "load", "read"];
/// At the end of a class's name, these tell only how its data travels.
const CARRIERS: [&str; 5] = ["Dto", "DTO", "Entity", "Form", "Request"];
/// A method of such a name gives a text that is called by its participle.
const CHANGING_VERBS: [&str; 6] = ["decode", "encode", "encrypt", "hash", "render", "serialize"];

/// A string or an array of bytes in a fixture.
pub struct Text {
    pub content: Vec<u8>,
    /// What it is for, in snake case, such as `first_name`.
    pub role: Option<String>,
}

/// Lists the distinct texts, in the order in which a test has them.
pub fn texts(cx: &Context, fixture: &Fixture) -> Vec<Text> {
    let mut finder = RoleFinder { cx, texts: Vec::new() };
    for statement in fixture.setup.iter().chain(&fixture.pinned.enter) {
        let name = if let Statement::Let { name, .. } = statement { role(name) } else { None };
        finder.visit(statement.expr(), name);
    }
    for stub in &fixture.stubs {
        stub.effects.iter().for_each(|effect| finder.visit(effect, None));
        if let Reply::Returns(answer) | Reply::Throws(answer) = &stub.reply {
            let callee = name_of(&stub.method);
            let variable = || cx.request.source.variables_for(cx.behaviour.focal(), callee).pop();
            let by_getter = role_of_answer(callee).filter(|_| stub.method.parameters.is_empty());
            finder.visit(answer, by_getter.or_else(|| role(&variable()?)).or_else(|| role_of_answer(callee)));
        }
    }
    finder.visit(&fixture.call, None);
    finder.texts
}

struct RoleFinder<'a> {
    cx: &'a Context<'a>,
    texts: Vec<Text>,
}

impl RoleFinder<'_> {
    fn visit(&mut self, expr: &Expr, own: Option<String>) {
        match expr {
            Expr::Literal(Value { kind: Some(Kind::Text(text)) }) => self.note(text.utf8.as_bytes(), own),
            Expr::Bytes(bytes) => self.note(bytes, own),
            Expr::Invoke(call) if !is_jdk(&call.member.class_name) => {
                call.target.iter().for_each(|target| self.visit(target, None));
                for (position, argument) in call.arguments.iter().enumerate() {
                    self.visit(argument, self.role_of_argument(call, position));
                }
            }
            Expr::Invoke(call) if call.member.class_name == MAP && ["of", "put"].contains(&&*call.member.name) => {
                for entry in call.arguments.chunks(2) {
                    let key = if let Expr::Literal(key) = &entry[0] { text_of(key) } else { None };
                    let key = key.filter(|key| StandIns::of(self.cx.capture).is_absent_from(key));
                    self.visit(&entry[0], own.clone());
                    entry[1..]
                        .iter()
                        .for_each(|value| self.visit(value, key.as_deref().and_then(role).or(own.clone())));
                }
            }
            Expr::Set(field, value) => self.visit(value, role(&field.name)),
            _ if [LIST, SET].contains(&expr.ty().name.as_str()) => {
                expr.parts().into_iter().for_each(|part| self.visit(part, own.as_deref().map(singular)));
            }
            // What goes into another of the JDK's containers has the role of that container.
            _ => expr.parts().into_iter().for_each(|part| self.visit(part, own.clone())),
        }
    }

    fn note(&mut self, content: &[u8], role: Option<String>) {
        match self.texts.iter_mut().find(|known| known.content == content) {
            Some(known) => known.role = known.role.take().or(role),
            None => self.texts.push(Text { content: content.into(), role }),
        }
    }

    fn role_of_argument(&self, call: &Invoke, position: usize) -> Option<String> {
        let method = self.cx.classes.method(&call.member)?;
        let from_end = call.arguments.len() - 1 - position;
        let parameter = &method.parameters.iter().rev().nth(from_end)?.name;
        let class = call.target.as_ref().map_or(call.ty.name.clone(), |target| target.ty().name);
        let (is_alone, class) = (call.arguments.len() == 1, simple_name(&class).to_lower_camel_case());
        let property = call.member.name.strip_prefix("set").filter(|_| is_alone);
        // An object that is made of one text, as an `Email` is, tells best what that text is.
        let wraps_it = is_alone && call.target.is_none() && call.ty.name == call.member.class_name;
        match role(property.unwrap_or(parameter)) {
            Some(own) if wraps_it && class.to_snake_case().ends_with(&own) => role(&class),
            Some(own) if own == "name" && (property.is_some() || call.member.is_constructor()) => {
                role(&format!("{}Name", CARRIERS.iter().find_map(|it| class.strip_suffix(it)).unwrap_or(&class)))
            }
            own => own.or_else(|| role(&class).filter(|_| wraps_it)),
        }
    }
}

fn role_of_answer(callee: &str) -> Option<String> {
    match GIVING_VERBS.iter().find_map(|verb| callee.strip_prefix(verb)) {
        None if CHANGING_VERBS.contains(&callee) => Some(format!("{}ed", callee.trim_end_matches('e'))),
        None if !callee.contains("From") => None,
        noun => role(noun.unwrap_or(callee)),
    }
}

fn singular(name: &str) -> String {
    match name.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None if ["sses", "shes", "ches", "xes"].iter().any(|end| name.ends_with(end)) => name[..name.len() - 2].into(),
        None => name.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u', 'i'])).unwrap_or(name).into(),
    }
}

fn role(name: &str) -> Option<String> {
    let name = if name == "msg" { "message".into() } else { name.to_snake_case() };
    // An address is of a party, as in `billToName`.
    let is_of_a_party = name.starts_with("bill_to_") || name.starts_with("ship_to_");
    let end = PREPOSITIONS.iter().filter_map(|preposition| name.find(preposition)).min().filter(|_| !is_of_a_party);
    let name = &name[..end.unwrap_or(name.len())];
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    (stem.len() > 2 && name.is_ascii() && !VAGUE_NAMES.split(' ').any(|vague| vague == stem)).then(|| name.into())
}
