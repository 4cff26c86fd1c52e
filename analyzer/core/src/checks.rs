//! Chooses a test's assertions: on the result, and on the state that the call changed.

use evertest_proto::{MethodInfo, Node, State, node, value::Kind};

use crate::{
    Classes, Halt,
    classes::{id_of, name_of, return_type},
    compare::{View, same},
    expr::{Expr, default_value, literal_type},
    plan::{
        self,
        collections::{self, COLLECTION, LIST, MAP},
        jdk,
    },
    types::{self, OBJECT, STRING, generic, named},
};

const THROWABLE: &str = "java.lang.Throwable";

const DEEPEST: usize = 4;
const MOST_PROBES_A_ROUND: usize = 48;
const MOST_CHECKS: usize = 12;

/// Up to this many, even the assertions that say little are kept.
const FEW_CHECKS: usize = 5;

/// An expected value with more parts is checked by its size and its first elements.
const LARGEST_EXPECTED: usize = 80;
const FIRST_ELEMENTS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Equals { expected: Expr, actual: Expr },
    Same { expected: Expr, actual: Expr },
}

/// When an expression is evaluated.
#[derive(Clone, Copy)]
pub enum Moment {
    WithoutTheCall,
    AfterTheCall,
    /// In another time zone, locale and year.
    AfterTheCallElsewhere,
}

pub struct Chooser<'a> {
    pub classes: Classes<'a>,
    pub release: u32,
    /// The call's inputs that are objects, by their node in the replay's state before it.
    pub inputs: Vec<(u32, Expr)>,
    /// The receiver before the call. What a result only copies from it says little.
    pub receiver: Option<View<'a>>,
    /// A constructor's result is not compared with another made the same way.
    pub is_constructor: bool,
    /// Private fields may be read.
    pub reflection: bool,
    pub observe: Observe<'a>,
}

/// Replays the test so far, and gives each expression's value.
type Observe<'a> = &'a dyn Fn(Moment, &[Expr]) -> Result<Vec<State>, Halt>;

/// An expression that may be worth an assertion.
#[derive(Clone)]
struct Probe {
    actual: Expr,
    /// It is part of an input, so it matters only if the call changes it.
    is_state: bool,
    /// Orders the assertions as the fields are ordered.
    position: Vec<usize>,
    says_little: bool,
}

enum Look {
    Check(Check),
    Into(Vec<(Expr, bool)>),
}

impl Chooser<'_> {
    pub fn choose(&self, result: Option<Expr>) -> Result<Vec<Check>, Halt> {
        let roots = result
            .map(|result| (result, false))
            .into_iter()
            .chain(self.inputs.iter().map(|(_, input)| (input.clone(), true)));
        let root = |(index, (actual, is_state))| Probe { actual, is_state, position: vec![index], says_little: false };
        let mut probes: Vec<_> = roots.enumerate().map(root).collect();
        let mut found = Vec::new();
        while !probes.is_empty() {
            probes.truncate(MOST_PROBES_A_ROUND);
            probes = self.round(&probes, &mut found)?;
        }
        found.sort_by(|(a, _), (b, _)| a.position.cmp(&b.position));
        if found.len() > FEW_CHECKS && found.iter().any(|(probe, _)| !probe.says_little) {
            found.retain(|(probe, _)| !probe.says_little);
        }
        Ok(found.into_iter().map(|(_, check)| check).take(MOST_CHECKS).collect())
    }

    /// Evaluates the probes, and returns those for the next round.
    fn round(&self, probes: &[Probe], found: &mut Vec<(Probe, Check)>) -> Result<Vec<Probe>, Halt> {
        let actuals: Vec<_> = probes.iter().map(|probe| probe.actual.clone()).collect();
        let after = (self.observe)(Moment::AfterTheCall, &actuals)?;
        // Twice, and the second counts, since what looks like a getter may consume what it gives.
        let elsewhere = (self.observe)(Moment::AfterTheCallElsewhere, &[&actuals[..], &actuals].concat())?;
        let without = if probes.iter().any(|probe| probe.is_state) {
            (self.observe)(Moment::WithoutTheCall, &actuals)?
        } else {
            Vec::new()
        };
        let mut next = Vec::new();
        for (index, probe) in probes.iter().enumerate() {
            let Some(value) = value_at(&after, index) else { continue };
            let is_like = |other: Option<View>| other.is_some_and(|other| same(value, other) && same(other, value));
            if probe.is_state && is_like(value_at(&without, index)) {
                continue;
            }
            match self.look_at(probe, value, is_like(value_at(&elsewhere, probes.len() + index))) {
                Look::Check(check) => found.push((probe.clone(), check)),
                Look::Into(parts) if probe.position.len() <= DEEPEST => {
                    next.extend(parts.into_iter().enumerate().map(|(index, (actual, says_little))| Probe {
                        actual,
                        is_state: probe.is_state,
                        position: [&probe.position[..], &[index]].concat(),
                        says_little: !probe.is_state && (says_little || probe.says_little),
                    }));
                }
                Look::Into(_) => {}
            }
        }
        Ok(next)
    }

    fn look_at(&self, probe: &Probe, value: View, is_stable: bool) -> Look {
        let actual = probe.actual.clone();
        let is_root = probe.position.len() == 1;
        if let Some(input) = self.input(value).filter(|_| !(is_root && probe.is_state)) {
            let is_its_own_part = probe.is_state && actual.all().contains(&input);
            return if is_its_own_part {
                Look::Into(Vec::new())
            } else {
                Look::Check(Check::Same { expected: input.clone(), actual })
            };
        }
        let whole = (is_stable && !(is_root && self.is_constructor && !probe.is_state))
            .then(|| self.expected(value, 0))
            .flatten();
        match (whole.filter(|expected| expected.all().len() <= LARGEST_EXPECTED), value.node()) {
            (Some(expected), _) => Look::Check(self.equality(expected, actual, value.node())),
            (None, Some(node)) if node.kind() == node::Kind::Object => Look::Into(self.accessors(probe, value, node)),
            (None, Some(node)) => {
                Look::Into(self.parts(actual, value, node).into_iter().map(|part| (part, false)).collect())
            }
            (None, None) => Look::Into(Vec::new()),
        }
    }

    fn input(&self, value: View) -> Option<&Expr> {
        let earlier = value.node()?.earlier?;
        self.inputs.iter().find(|(node, _)| *node == earlier).map(|(_, input)| input)
    }

    /// The value as an expression, if `equals` will compare all of it.
    fn expected(&self, value: View, depth: usize) -> Option<Expr> {
        let Some(node) = value.node() else {
            let is_cut = matches!(&value.value.kind, Some(Kind::Text(text)) if text.cut);
            return plan::literal(&self.classes, value.value).filter(|_| !is_cut);
        };
        if let Some(input) = self.input(value).filter(|_| depth > 0) {
            return Some(input.clone());
        }
        if node.cut || depth > DEEPEST || node.items.len() > LARGEST_EXPECTED {
            return None;
        }
        let nested = |part: View| {
            let is_array = |view: View| view.node().is_some_and(|node| node.kind() == node::Kind::Array);
            // `assertArrayEquals` looks into arrays within arrays, but `equals` looks into none.
            self.expected(part, depth + 1)
                .filter(|_| !is_array(part) || is_array(value) || node.kind() == node::Kind::JdkValue)
        };
        let items = || value.items().map(nested).collect::<Option<Vec<_>>>();
        match node.kind() {
            node::Kind::Array if self.classes.can_name(&node.r#type) => Some(collections::array(node, items()?)),
            node::Kind::JdkValue if jdk::has_equals(&node.r#type) => {
                jdk::value(&self.classes, &node.r#type, items()?, &named(OBJECT))
            }
            node::Kind::Set if node.r#type == "java.util.EnumSet" => {
                Some(collections::enum_set(items()?, vec![nested(value.field("elementType")?)?], named(&node.r#type)))
            }
            node::Kind::List if depth > 0 && !self.classes.is_subtype(&node.r#type, LIST) => None,
            node::Kind::List | node::Kind::Set | node::Kind::Map if node.r#type != "java.util.IdentityHashMap" => {
                let interface = collections::interface_of(node.kind())?;
                collections::constant(node.kind(), items()?, named(interface), self.release)
            }
            node::Kind::Object => {
                let class = self.classes.get(&node.r#type).filter(|class| class.is_record)?;
                let components: Vec<_> = self
                    .classes
                    .fields(&class.name)
                    .into_iter()
                    .map(|(_, field)| field.r#type.unwrap_or_default().name)
                    .collect();
                let is_canonical = |method: &&MethodInfo| {
                    id_of(method).is_constructor() && id_of(method).parameter_types() == components
                };
                let canonical = class
                    .methods
                    .iter()
                    .find(is_canonical)
                    .filter(|method| self.classes.can_use(&class.name, method.modifiers))?;
                self.classes.call(
                    canonical,
                    None,
                    value.fields().map(|(_, field)| nested(field)).collect::<Option<_>>()?,
                )
            }
            _ => None,
        }
    }

    fn equality(&self, expected: Expr, actual: Expr, node: Option<&Node>) -> Check {
        let actual = match node {
            Some(node) if node.kind() == node::Kind::Array && !actual.ty().name.ends_with("[]") => {
                actual.cast(named(&node.r#type))
            }
            // A queue, or a map's values: it is equal to nothing but itself.
            Some(node) if node.kind() == node::Kind::List && !self.is_list(&actual, node) => {
                let copy = Expr::jdk(
                    "java.util.ArrayList#<init>(java.util.Collection)",
                    None,
                    vec![self.as_type(actual, COLLECTION, 1)],
                    named(LIST),
                );
                copy.with(|invoke| invoke.diamond = true)
            }
            _ => actual,
        };
        Check::Equals { expected, actual }
    }

    fn is_list(&self, actual: &Expr, node: &Node) -> bool {
        let declared = actual.ty().name;
        self.classes.is_subtype(&declared, LIST)
            || (self.classes.is_subtype(&node.r#type, LIST) && (node.r#type != LIST || declared == OBJECT))
    }

    /// What shows an object's fields, each with whether it says little.
    fn accessors(&self, probe: &Probe, value: View, node: &Node) -> Vec<(Expr, bool)> {
        let actual = &probe.actual;
        let mut inspectors = self.classes.methods(&node.r#type);
        inspectors.retain(is_inspector);
        inspectors.sort_by_key(|method| {
            (method.is_deprecated, name_of(method) == "toString", !method.plain_getter, method.reads.len())
        });
        let call = |method: &MethodInfo| self.classes.call(method, Some(actual.clone()), Vec::new());
        let message = self.classes.is_subtype(&node.r#type, THROWABLE).then(|| {
            Expr::jdk(
                "java.lang.Throwable#getMessage()",
                Some(self.as_type(actual.clone(), THROWABLE, 0)),
                Vec::new(),
                named(STRING),
            )
        });
        let origin =
            self.receiver.filter(|receiver| receiver.node().is_some_and(|receiver| receiver.r#type == node.r#type));

        let mut shown: Vec<_> = message.into_iter().map(|message| (message, false)).collect();
        for (name, field) in value.fields() {
            let mut readers = inspectors.iter().filter(|method| method.reads.iter().any(|read| read == name));
            let getter = readers.clone().find(|method| method.plain_getter).and_then(call);
            let owner = if self.classes.can_name(&node.r#type) {
                self.as_type(actual.clone(), &node.r#type, 0)
            } else {
                actual.clone()
            };
            let access = self.classes.field(owner, &node.r#type, name);
            let direct = |reflective| {
                access
                    .clone()
                    .filter(|access| access.reflective == reflective)
                    .map(|access| Expr::Get(Box::new(access)))
            };
            let view = getter
                .or_else(|| direct(false))
                .or_else(|| readers.find_map(call))
                .or_else(|| direct(true).filter(|_| self.reflection));
            let is_default = *field.value == default_value(literal_type(field.value));
            let is_copied = origin.and_then(|origin| origin.field(name)).map(|original| same(original, field));
            if let Some(view) = view.filter(|view| shown.iter().all(|(other, _)| other != view)) {
                shown.push((view, is_copied.unwrap_or(is_default)));
            }
        }
        if node.r#type.ends_with("Builder") && shown.len() < value.fields().count() {
            let builds =
                |method: &&MethodInfo| ["build", "get"].contains(&name_of(method)) && method.parameters.is_empty();
            let built = self.classes.methods(&node.r#type).iter().find(builds).and_then(call);
            shown.extend(
                built.filter(|built| shown.iter().all(|(other, _)| other != built)).map(|built| (built, false)),
            );
        }
        if shown.is_empty() && !probe.is_state && actual.ty().name != node.r#type && self.classes.can_name(&node.r#type)
        {
            shown.push((
                Expr::jdk("java.lang.Object#getClass()", Some(actual.clone()), Vec::new(), named("java.lang.Class")),
                false,
            ));
        }
        shown
    }

    /// What shows the content of an array or of one of the JDK's objects.
    fn parts(&self, actual: Expr, value: View, node: &Node) -> Vec<Expr> {
        let ask = |owner: &str, member: &str, arguments: Vec<Expr>, returns: &str| {
            let variables = self.classes.get(owner).map_or(0, |class| class.type_variables.len());
            let target = self.as_type(actual.clone(), owner, variables);
            let held = target
                .ty()
                .arguments
                .last()
                .filter(|held| held.kind() != evertest_proto::java_type::Kind::WildcardSuper)
                .and_then(types::bound);
            let is_jdk_container = target.ty().name.starts_with("java.");
            let ty = held.filter(|_| returns == OBJECT && is_jdk_container).unwrap_or_else(|| named(returns));
            Expr::jdk(&format!("{owner}#{member}"), Some(target), arguments, ty)
        };
        let first = (0..node.items.len().min(FIRST_ELEMENTS)).map(|index| Expr::int(index as i32));
        let class = node.r#type.as_str();
        match (node.kind(), class.rsplit('.').next().unwrap_or_default()) {
            (node::Kind::Array, _) if actual.ty().name.ends_with("[]") => {
                let element = named(actual.ty().name.strip_suffix("[]").unwrap_or(OBJECT));
                let elements =
                    first.map(|index| Expr::Index(Box::new(actual.clone()), Box::new(index), element.clone()));
                [Expr::Length(Box::new(actual.clone()))].into_iter().chain(elements).collect()
            }
            (node::Kind::List, _) if self.is_list(&actual, node) => [ask(LIST, "size()", Vec::new(), "int")]
                .into_iter()
                .chain(first.map(|index| ask(LIST, "get(int)", vec![index], OBJECT)))
                .collect(),
            (node::Kind::List | node::Kind::Set, _) => vec![ask(COLLECTION, "size()", Vec::new(), "int")],
            (node::Kind::Map, _) => {
                let keys = value.items().step_by(2).take(2 * FIRST_ELEMENTS).filter_map(|key| self.expected(key, 1));
                [ask(MAP, "size()", Vec::new(), "int")]
                    .into_iter()
                    .chain(keys.map(|key| ask(MAP, "get(java.lang.Object)", vec![key], OBJECT)))
                    .collect()
            }
            (
                node::Kind::JdkValue,
                "StringBuilder" | "StringBuffer" | "StringWriter" | "CharArrayWriter" | "Pattern",
            ) => {
                vec![ask(OBJECT, "toString()", Vec::new(), STRING)]
            }
            (node::Kind::JdkValue, "Optional" | "AtomicReference") => vec![ask(class, "get()", Vec::new(), OBJECT)],
            (node::Kind::JdkValue, "AtomicInteger" | "AtomicLong" | "AtomicBoolean") => {
                vec![ask(class, "get()", Vec::new(), node.items.first().map_or(OBJECT, literal_type))]
            }
            (node::Kind::JdkValue, "ByteArrayOutputStream") => vec![ask(class, "toByteArray()", Vec::new(), "byte[]")],
            (node::Kind::JdkValue, "ParsePosition") => vec![ask(class, "getIndex()", Vec::new(), "int")],
            (node::Kind::JdkValue, "GregorianCalendar") => {
                vec![ask("java.util.Calendar", "getTimeInMillis()", Vec::new(), "long")]
            }
            (node::Kind::JdkValue, _) if self.classes.is_subtype(class, THROWABLE) => {
                vec![ask(THROWABLE, "getMessage()", Vec::new(), STRING)]
            }
            _ => Vec::new(),
        }
    }

    fn as_type(&self, actual: Expr, type_name: &str, variables: usize) -> Expr {
        if self.classes.is_subtype(&actual.ty().name, type_name) {
            return actual;
        }
        actual.cast(self.classes.nameable(&generic(type_name, vec![types::wildcard(); variables])))
    }
}

/// Nothing if the expression threw.
fn value_at(observed: &[State], index: usize) -> Option<View<'_>> {
    observed.get(index).filter(|state| state.result.is_some()).map(View::result)
}

/// It tells something about its object, and changes nothing.
fn is_inspector(method: &MethodInfo) -> bool {
    method.parameters.is_empty()
        && method.writes.is_empty()
        && !method.mutates
        && return_type(method).name != "void"
        && !["hashCode", "clone", "iterator", "stream", "spliterator"].contains(&name_of(method))
}
