//! Finds expressions that show the parts of a value which `equals` cannot compare as a whole.

use std::cmp::Reverse;

use evertest_catalog::HEADER_MAP_CLASSES;
use evertest_proto::{MethodInfo, Node, node};

use super::CheckChooser;
use crate::{
    java::{
        ClassScope,
        classes::{flag, id_of, is_inspector, is_jdk, is_lazy_getter, name_of, return_type},
        expr::{Expr, Invoke, RESULT, default_value, literal_type},
        types::{self, COLLECTION, LIST, MAP, OBJECT, STRING, generic, named},
    },
    rebuild::likeness,
    values::compare::{View, is_cached_hash, reachable, same},
};

const ITERATOR: &str = "java.util.Iterator";
const THROWABLE: &str = "java.lang.Throwable";
const MOST_READERS: usize = 3;
const MOST_PROPERTIES: usize = 6;
const FIRST_ELEMENTS: usize = 3;

impl CheckChooser<'_> {
    /// Returns expressions that show an object's fields, each with whether it says little, as a default or a copied
    /// value does. `old` is the object as it is without the call, if it exists then.
    pub(super) fn accessors(&self, actual: &Expr, value: View, node: &Node, old: Option<View>) -> Vec<(Expr, bool)> {
        if let Some(class) = HEADER_MAP_CLASSES.entries().find(|class| self.classes.is_subtype(&node.r#type, class)) {
            return self.headers(class, actual, value);
        }
        let mut inspectors = self.classes.methods(&node.r#type);
        inspectors.retain(|method| method.parameters.is_empty() && (is_inspector(method) || is_lazy_getter(method)));
        inspectors.sort_by_key(|method| {
            let is_getter = ["get", "is", "has"].iter().any(|verb| name_of(method).starts_with(verb));
            (method.is_deprecated, name_of(method) == "toString", !method.plain_getter, method.reads.len(), !is_getter)
        });
        let call = |method: &MethodInfo| self.classes.call(method, Some(actual.clone()), Vec::new());
        let message = self
            .classes
            .is_subtype(&node.r#type, THROWABLE)
            .then(|| self.as_type(actual.clone(), THROWABLE, 0).message());
        let origin =
            self.receiver.filter(|receiver| receiver.node().is_some_and(|receiver| receiver.r#type == node.r#type));

        let mut shown: Vec<_> = message.into_iter().map(|message| (message, false)).collect();
        shown.extend(self.defining_questions(actual).into_iter().map(|question| (question, false)));
        let mut fields: Vec<_> = value.fields().filter(|(name, _)| !is_cached_hash(&[name])).collect();
        fields.sort_by_key(|(name, _)| !name.starts_with("status"));
        let declared = self.classes.fields(&node.r#type);
        for (name, field) in fields {
            let mut readers = Vec::from_iter(inspectors.iter().filter(|it| it.reads.iter().any(|read| read == name)));
            readers.sort_by_key(|method| Reverse(likeness(name_of(method).trim_start_matches("get"), name)));
            let readers = readers.into_iter();
            let getter = readers.clone().find(|method| method.plain_getter).and_then(call);
            // The unchanged fields of a wide object would use up the candidates of a round.
            let is_unchanged = old.and_then(|old| old.field(name)).is_some_and(|old| same(old, field));
            if is_unchanged && getter.is_some() && (field.node().is_none() || field.is(node::Kind::JdkValue)) {
                continue;
            }
            let owner = if self.classes.can_name(&node.r#type) {
                self.as_type(actual.clone(), &node.r#type, 0)
            } else {
                actual.clone()
            };
            let access = self.classes.field(owner, &node.r#type, name);
            // A test in the same package could read a protected field, but that is meant for subclasses.
            let is_protected = declared.iter().any(|(_, it)| it.name == name && it.modifiers & flag::PROTECTED != 0);
            let direct =
                access.filter(|access| !access.reflective && !is_protected).map(|access| Expr::Get(Box::new(access)));
            let text = readers.clone().find(|method| name_of(method) == "toString").and_then(call);
            let mut views: Vec<_> = match getter.or(direct) {
                // A buffer's capacity is an implementation detail, so its owner's `toString` is asserted instead.
                _ if field.node().is_some_and(|array| array.length.is_some()) && text.is_some() => Vec::from_iter(text),
                // A part that is itself an object is often only the store behind the getters that callers use.
                Some(plain) if field.is(node::Kind::Object) || field.is(node::Kind::Array) => {
                    let derived = readers.filter(|it| is_derived_property(it)).filter_map(call).take(MOST_PROPERTIES);
                    [plain].into_iter().chain(derived).collect()
                }
                Some(plain) => vec![plain],
                // Several methods may read the field, and each may show only a part of it.
                None => readers.filter_map(call).take(MOST_READERS).collect(),
            };
            let is_default = *field.value == default_value(literal_type(field.value));
            let is_copied = origin.and_then(|origin| origin.field(name)).map(|original| same(original, field));
            views.retain(|view| shown.iter().all(|(other, _)| !reads_the_same(other, view)));
            shown.extend(views.into_iter().map(|view| (view, is_copied.unwrap_or(is_default))));
        }
        if node.r#type.ends_with("Builder") && shown.len() < value.fields().count() {
            let builds =
                |method: &&MethodInfo| ["build", "get"].contains(&name_of(method)) && method.parameters.is_empty();
            let built = self.classes.methods(&node.r#type).iter().find(builds).and_then(call);
            shown.extend(
                built.filter(|built| shown.iter().all(|(other, _)| other != built)).map(|built| (built, false)),
            );
        }
        if shown.is_empty() && matches!(actual, Expr::Variable(RESULT, _)) {
            shown.extend(self.read_by_outer_class(actual, node).map(|reading| (reading, false)));
        }
        if shown.iter().all(|(_, says_little)| *says_little)
            && old.is_none()
            && actual.ty().name != node.r#type
            && self.classes.can_name(&node.r#type)
        {
            shown.push((
                Expr::jdk("java.lang.Object#getClass()", Some(actual.clone()), Vec::new(), named("java.lang.Class")),
                false,
            ));
        }
        shown
    }

    /// Returns the calls that tell what a result is, whichever fields hold it: whether it is present, and the getters that
    /// its declared type or a supertype leaves to each implementation. The answers of true or false come first.
    fn defining_questions(&self, actual: &Expr) -> Vec<Expr> {
        let Expr::Variable(RESULT, declared) = actual else { return Vec::new() };
        let is_own = self.classes.jvm.scope_of(&declared.name) == ClassScope::Watched;
        let lineage = self.classes.lineage(&declared.name);
        let inherited = lineage.iter().filter(|class| !is_jdk(&class.name)).flat_map(|class| &class.methods);
        let left_open = Vec::from_iter(inherited.filter(|method| method.modifiers & flag::ABSTRACT != 0));
        let asks = |method: &MethodInfo| {
            let is_abstract_getter = left_open.iter().any(|it| name_of(it) == name_of(method))
                && (is_derived_property(method) || (name_of(method).starts_with("is") && is_question(method)));
            (is_own && is_abstract_getter) || (name_of(method) == "isPresent" && is_question(method))
        };
        let mut methods = self.classes.methods(&declared.name);
        methods.retain(|method| method.parameters.is_empty() && asks(method));
        methods.sort_by_key(|method| !is_question(method));
        methods
            .iter()
            .filter_map(|it| self.classes.call(it, Some(actual.clone()), Vec::new()))
            .take(MOST_READERS)
            .collect()
    }

    /// A nested class without accessors may be read by a static method of the class around it, such as `describe(schedule)`.
    fn read_by_outer_class(&self, actual: &Expr, node: &Node) -> Option<Expr> {
        let (outer, _) = node.r#type.rsplit_once('$')?;
        let reader = self.classes.static_methods(outer).into_iter().find(|method| {
            let changes_nothing = method.writes.is_empty() && !method.mutates && method.throws_types.is_empty();
            changes_nothing
                && return_type(method).name != "void"
                && id_of(method).parameter_types() == [node.r#type.clone()]
        })?;
        let ty = self.classes.nameable(&return_type(&reader));
        Some(Expr::Invoke(Box::new(Invoke {
            member: id_of(&reader),
            arguments: vec![actual.clone()],
            ty,
            ..Invoke::default()
        })))
    }

    /// Reads each header of a header map, whose names are the keys of its first inner map.
    fn headers(&self, class: &str, actual: &Expr, value: View) -> Vec<(Expr, bool)> {
        let index = reachable(std::iter::once(value), &|_| true).into_iter().find(|part| part.is(node::Kind::Map));
        let names = index.into_iter().flat_map(|index| index.items().step_by(2)).filter(|name| name.node().is_none());
        let names = names.filter_map(|name| self.expected(name, 1));
        let first =
            |name| Expr::jdk(&format!("{class}#getFirst({STRING})"), Some(actual.clone()), vec![name], named(STRING));
        names.map(|name| (first(name), false)).collect()
    }

    /// Returns expressions that show the content of an array or of one of the JDK's objects.
    pub(super) fn parts(&self, actual: Expr, value: View, node: &Node) -> Vec<Expr> {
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
            (node::Kind::List | node::Kind::Set, _) => {
                let element = ask(COLLECTION, "iterator()", Vec::new(), OBJECT);
                let iterator = element.clone().with(|it| it.ty = generic(ITERATOR, vec![it.ty.clone()]));
                let only = Expr::jdk(&format!("{ITERATOR}#next()"), Some(iterator), Vec::new(), element.ty());
                [ask(COLLECTION, "size()", Vec::new(), "int")]
                    .into_iter()
                    .chain((node.items.len() == 1).then_some(only))
                    .collect()
            }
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
            (node::Kind::JdkValue, "CompletableFuture") => vec![ask(class, "join()", Vec::new(), OBJECT)],
            (node::Kind::JdkValue, "SimpleDateFormat" | "DecimalFormat") => {
                vec![ask(class, "toPattern()", Vec::new(), STRING)]
            }
            (node::Kind::JdkValue, "ByteArrayOutputStream") => vec![ask(class, "toByteArray()", Vec::new(), "byte[]")],
            (node::Kind::JdkValue, "ParsePosition") => vec![ask(class, "getIndex()", Vec::new(), "int")],
            (node::Kind::JdkValue, "GregorianCalendar") => {
                vec![ask("java.util.Calendar", "getTimeInMillis()", Vec::new(), "long")]
            }
            (node::Kind::JdkValue, _) if self.classes.is_subtype(class, THROWABLE) => {
                vec![self.as_type(actual.clone(), THROWABLE, 0).message()]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn as_type(&self, actual: Expr, type_name: &str, variables: usize) -> Expr {
        if self.classes.is_subtype(&actual.ty().name, type_name) {
            return actual;
        }
        actual.cast(self.classes.nameable(&generic(type_name, vec![types::wildcard(); variables])))
    }
}

/// Whether a method is a getter that works out a number, a truth value or a string.
fn is_derived_property(method: &MethodInfo) -> bool {
    let returned = return_type(method).name;
    !method.plain_getter && name_of(method).starts_with("get") && (returned == STRING || types::is_primitive(&returned))
}

fn is_question(method: &MethodInfo) -> bool {
    return_type(method).name == "boolean"
}

/// Whether two accessors of one object are the same, though they may be called through different types.
fn reads_the_same(one: &Expr, other: &Expr) -> bool {
    one == other
        || matches!((one, other), (Expr::Invoke(one), Expr::Invoke(other)) if one.member.name == other.member.name)
}
