//! Guesses, from an object's state, the arguments that it was made with.

use std::{cmp::Reverse, rc::Rc};

use evertest_proto::{JavaType, MethodInfo, Value, node, value::Kind};

use super::{Planner, collections};
use crate::{
    java::{
        ClassScope, RunError,
        classes::{flag, id_of, is_jdk, parameter_types},
        expr::{Expr, default_value, literal_type},
        types::{self, COLLECTION, LIST, OBJECT, SET, STRING, generic, named},
    },
    values::{compare::View, stand_ins::text_of},
};

const DEEPEST: usize = 3;
const MOST_SOURCES: usize = 200;
const MOST_GUESSES: usize = 12;
const FEW_ITEMS: usize = 2;
const SHORT_TEXT: usize = 60;

/// A value somewhere in an object's state.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub view: View<'a>,
    depth: usize,
}

/// A guess at an argument. A recorded value is rebuilt only if its guess is tried.
#[derive(Clone)]
pub enum Guess<'a> {
    Recorded(Source<'a>),
    Invented(Value),
    /// An object for a parameter that must not be null, although the state keeps nothing of it.
    Made(Expr),
    /// An object that the constructor makes of a recorded value, for a method that keeps only that value of it.
    Wrapped(Source<'a>, Rc<MethodInfo>),
}

/// Lists the object's fields, and the fields and items within those. An item goes by the name of the field that holds
/// it.
pub fn sources(object: View<'_>) -> Vec<Source<'_>> {
    with_parts(object.fields().map(|(name, view)| Source { name, view, depth: 0 }).collect(), object)
}

/// Lists the fields and items within one field's value.
pub fn parts_of<'a>(name: &'a str, view: View<'a>) -> Vec<Source<'a>> {
    let items = view.items().take(FEW_ITEMS).map(|view| Source { name, view, depth: 0 });
    with_parts(view.fields().map(|(name, view)| Source { name, view, depth: 0 }).chain(items).collect(), view)
}

/// Lists one entry of a collection in `owner`, with the fields and items within it.
pub fn parts_of_entry<'a>(name: &'a str, entry: &[View<'a>], owner: View) -> Vec<Source<'a>> {
    with_parts(entry.iter().map(|&view| Source { name, view, depth: 0 }).collect(), owner)
}

/// Returns the texts among the sources, also those that are kept as bytes.
pub fn texts(sources: &[Source]) -> Vec<String> {
    sources.iter().filter_map(|source| text_of(source.view.value).or_else(|| text_in_bytes(source.view))).collect()
}

fn text_in_bytes(value: View) -> Option<String> {
    let bytes = value.node().filter(|node| node.r#type == "byte[]" && !node.cut && node.length.is_none())?;
    let text = str::from_utf8(&bytes.data).ok()?;
    (!text.is_empty() && !text.chars().any(|it| it.is_control() && !it.is_whitespace())).then(|| text.into())
}

fn with_parts<'a>(mut sources: Vec<Source<'a>>, object: View) -> Vec<Source<'a>> {
    let mut next = 0;
    while let Some(&Source { name, view, depth }) = sources.get(next).filter(|_| sources.len() < MOST_SOURCES) {
        next += 1;
        let depth = depth + 1;
        match view.node().map(|node| node.kind()).filter(|_| depth < DEEPEST && view.index() != object.index()) {
            Some(node::Kind::Object) => sources.extend(view.fields().map(|(name, view)| Source { name, view, depth })),
            Some(node::Kind::JdkValue | node::Kind::List | node::Kind::Set | node::Kind::Map | node::Kind::Array) => {
                sources.extend(view.items().take(2).map(|view| Source { name, view, depth }));
            }
            _ => {}
        }
    }
    sources.retain(|source| source.view.index().is_none() || source.view.index() != object.index());
    sources
}

/// Returns 2 if two names are the same, 1 if one contains the other, and otherwise 0. Case and field prefixes such as
/// `m` are ignored.
pub fn likeness(a: &str, b: &str) -> u8 {
    let plain = |name: &str| {
        let unprefixed = name.strip_prefix(['m', 'f']).filter(|rest| rest.starts_with(char::is_uppercase));
        let mut plain = unprefixed.unwrap_or(name).to_lowercase();
        plain.retain(|it| it != '_');
        plain
    };
    let (a, b) = (plain(a), plain(b));
    match a.len().min(b.len()) {
        0 => 0,
        _ if a == b => 2,
        // The last two letters may differ, as they do between a singular and its plural.
        shorter => u8::from(
            shorter >= 3
                && (a.contains(&b) || b.contains(&a) || (shorter > 5 && a.get(..shorter - 2) == b.get(..shorter - 2))),
        ),
    }
}

impl<'a> Planner<'a> {
    /// Returns the guesses for each parameter, the likeliest first. No list is empty.
    pub(super) fn guesses(&self, method: &MethodInfo, sources: &[Source<'a>]) -> Vec<Vec<Guess<'a>>> {
        let mut taken: Vec<*const Value> = Vec::new();
        let mut all = Vec::new();
        let pieces = pieces(method, sources);
        for (position, parameter) in method.parameters.iter().enumerate() {
            let ty = parameter.r#type.clone().unwrap_or_default();
            let is_named_elsewhere =
                |source: &Source| method.parameters.iter().any(|other| likeness(&other.name, source.name) == 2);
            let mut fitting: Vec<_> = sources.iter().filter(|source| self.fits(source.view, &ty)).collect();
            fitting.retain(|source| {
                source.view.value.kind.is_some()
                    || likeness(&parameter.name, source.name) > 0
                    || parameter.name.is_empty()
            });
            fitting.sort_by_cached_key(|source| {
                let is_taken = taken.contains(&(source.view.value as *const _)) || is_named_elsewhere(source);
                (Reverse(likeness(&parameter.name, source.name)), is_taken, source.depth)
            });
            taken.extend(fitting.first().map(|source| source.view.value as *const _));

            let mut guesses: Vec<Guess> = Vec::new();
            let invented = self.plausible_values(&ty, method, sources).into_iter().map(Guess::Invented);
            let piece = pieces.get(position).and_then(|piece| as_type(piece, &ty.name)).map(Guess::Invented);
            let recorded = fitting.into_iter().take(MOST_GUESSES / 2).map(|source| Guess::Recorded(*source));
            let decoded = sources.iter().filter(|_| ty.name == STRING).find_map(|it| text_in_bytes(it.view));
            let decoded = decoded.and_then(|text| as_type(&text, STRING)).map(Guess::Invented);
            let made = self.any_instance(&ty).map(Guess::Made);
            let namesakes = sources.iter().filter(|it| it.depth == 0 && likeness(&parameter.name, it.name) > 0);
            let wrapped =
                namesakes.filter_map(|it| Some(Guess::Wrapped(*it, self.wrapper(it.view, &ty)?.into()))).take(1);
            for guess in piece.into_iter().chain(wrapped).chain(recorded).chain(decoded).chain(invented).chain(made) {
                if guesses.len() < MOST_GUESSES
                    && guesses.iter().all(|known| guess.value().is_none_or(|value| known.value() != Some(value)))
                {
                    guesses.push(guess);
                }
            }
            all.push(guesses);
        }
        all
    }

    /// Turns a guess into an argument. A value that cannot be rebuilt is passed as null.
    pub(super) fn argument(&mut self, guess: &Guess<'a>, parameter: &JavaType) -> Result<Expr, RunError> {
        Ok(match guess {
            Guess::Invented(value)
                if value.kind.is_none() && parameter.name.ends_with("[]") && self.classes.can_name(&parameter.name) =>
            {
                Expr::Array(parameter.name[..parameter.name.len() - 2].into(), Vec::new())
            }
            Guess::Invented(value) => Expr::Literal(value.clone()),
            Guess::Made(expr) => expr.clone(),
            Guess::Wrapped(source, constructor) => {
                self.wrapped(source.view, constructor, source.name)?.unwrap_or(Expr::NULL)
            }
            Guess::Recorded(source) => match self.emptied(source, parameter) {
                Some(empty) => empty,
                None => self.passed(source.view, parameter, source.name)?.unwrap_or(Expr::NULL),
            },
        })
    }

    /// Returns an empty collection or a short text in place of a long one that the call never reads.
    fn emptied(&self, source: &Source, parameter: &JavaType) -> Option<Expr> {
        if let Some(Kind::Text(text)) = &source.view.value.kind {
            let is_noise = text.utf8.len() > SHORT_TEXT && !self.is_needed(source.name);
            return is_noise.then(|| Expr::text(if source.name == "detailMessage" { "failed" } else { source.name }));
        }
        let node = source.view.node().filter(|node| node.items.len() > FEW_ITEMS && !self.is_needed(source.name))?;
        let interface = collections::interface_of(node.kind())
            .filter(|interface| self.classes.is_subtype(interface, &parameter.name))?;
        let arguments =
            parameter.arguments.iter().map(|argument| types::bound(argument).unwrap_or_else(|| named(OBJECT)));
        collections::constant(
            node.kind(),
            Vec::new(),
            self.classes.nameable(&generic(interface, arguments.collect())),
            self.options.release,
        )
    }

    /// Rebuilds a value for a parameter: as it is, or as its items in the kind of container that the parameter takes.
    pub(super) fn passed(
        &mut self,
        view: View<'a>,
        parameter: &JavaType,
        name: &str,
    ) -> Result<Option<Expr>, RunError> {
        if self.is_instance(view, &parameter.name) {
            return self.value(view.value, parameter, name);
        }
        let element = element_type(parameter).unwrap_or_else(|| named(OBJECT));
        let Some(items) = self.items(view, std::slice::from_ref(&element))? else { return Ok(None) };
        if parameter.name.ends_with("[]") {
            return Ok(Some(Expr::Array(element.name, items)));
        }
        let (kind, interface) = if parameter.name == SET { (node::Kind::Set, SET) } else { (node::Kind::List, LIST) };
        let ty =
            self.classes.nameable(&generic(interface, vec![collections::argument_type(parameter, 1, 0, items.iter())]));
        Ok(collections::constant(kind, items, ty, self.options.release))
    }

    /// Finds the constructor that makes the project's type of a parameter from just this value, which is of another type.
    pub(super) fn wrapper(&self, view: View, parameter: &JavaType) -> Option<MethodInfo> {
        let is_wrappable = view.value.kind.is_some() && !self.fits(view, parameter) && !view.is(node::Kind::Opaque);
        let is_own = is_wrappable && self.classes.jvm.scope_of(&parameter.name) == ClassScope::Watched;
        let class =
            self.classes.get(&parameter.name).filter(|class| is_own && class.modifiers & flag::ABSTRACT == 0)?;
        let takes_it = |method: &&MethodInfo| {
            id_of(method).is_constructor()
                && self.classes.can_use(&class.name, method.modifiers)
                && matches!(&parameter_types(method)[..], [only] if only.name != OBJECT && self.fits(view, only))
        };
        class.methods.iter().find(takes_it).cloned()
    }

    pub(super) fn wrapped(
        &mut self,
        view: View<'a>,
        constructor: &MethodInfo,
        name: &str,
    ) -> Result<Option<Expr>, RunError> {
        let content = self.passed(view, &parameter_types(constructor)[0], name)?;
        Ok(content.and_then(|content| self.classes.call(constructor, None, vec![content])))
    }

    pub(super) fn fits(&self, view: View, parameter: &JavaType) -> bool {
        let holds_items = view.node().is_some_and(|node| {
            matches!(node.kind(), node::Kind::List | node::Kind::Set | node::Kind::Array) && node.data.is_empty()
        });
        let takes_its_items = || {
            element_type(parameter)
                .is_some_and(|element| view.items().all(|item| self.is_instance(item, &element.name)))
        };
        match holds_items && element_type(parameter).is_some() {
            true => takes_its_items(),
            false => self.is_instance(view, &parameter.name),
        }
    }

    pub(super) fn is_instance(&self, view: View, type_name: &str) -> bool {
        let recorded = view.node().map_or(literal_type(view.value), |node| &node.r#type);
        // A collaborator is recorded as the type that held it, which in a generic class is only a bound.
        let may_be_narrower = view.is(node::Kind::Collaborator) && recorded != OBJECT;
        self.classes.accepts(type_name, recorded) || (may_be_narrower && self.classes.is_subtype(type_name, recorded))
    }

    /// Returns a constant of this type, or a call that makes such an object without arguments.
    fn any_instance(&self, ty: &JavaType) -> Option<Expr> {
        let class = self.classes.get(&ty.name).filter(|class| !is_jdk(&class.name))?;
        self.trials.instance_of(&class.name, || {
            let starts = super::starts::find(&self.classes, &class, &class.name, &[]);
            let plain = starts.creators.iter().find(|creator| creator.parameters.is_empty());
            starts.constants.first().cloned().or_else(|| self.classes.call(plain?, None, Vec::new()))
        })
    }

    /// Guesses values for a parameter that the object does not store unchanged: the type's default, the numbers within
    /// its texts, and the code's constants.
    fn plausible_values(&self, ty: &JavaType, method: &MethodInfo, sources: &[Source]) -> Vec<Value> {
        let texts = sources.iter().filter_map(|source| {
            if let Some(Kind::Text(text)) = &source.view.value.kind { Some(&text.utf8) } else { None }
        });
        let numbers = texts
            .flat_map(|text| text.split(|c: char| !c.is_ascii_digit()))
            .filter_map(|digits| digits.parse::<i32>().ok());
        let kinds: Vec<_> = match types::unboxed(&ty.name) {
            "boolean" => vec![Kind::BooleanValue(true)],
            "int" => numbers.take(3).map(Kind::IntValue).collect(),
            "long" => numbers.take(3).map(|number| Kind::LongValue(number.into())).collect(),
            STRING => vec![Kind::Text("".into())],
            name => {
                let fields = self
                    .classes
                    .get(name)
                    .filter(|class| class.modifiers & flag::ENUM != 0)
                    .map(|class| class.fields.clone());
                let constants = fields.into_iter().flatten().filter(|field| field.modifiers & flag::ENUM != 0);
                constants
                    .map(|field| Kind::Constant(evertest_proto::EnumConstant { r#type: name.into(), name: field.name }))
                    .collect()
            }
        };
        let constants = method.constants.iter().filter(|constant| literal_type(constant) == ty.name).cloned();
        [default_value(&ty.name)]
            .into_iter()
            .chain(kinds.into_iter().map(|kind| Value { kind: Some(kind) }))
            .chain(constants)
            .collect()
    }
}

impl Guess<'_> {
    fn value(&self) -> Option<&Value> {
        match self {
            Guess::Recorded(source) => Some(source.view.value),
            Guess::Invented(value) => Some(value),
            Guess::Made(_) | Guess::Wrapped(..) => None,
        }
    }
}

/// Splits a text of the object that was put together from the method's arguments, as a message is, into one piece for
/// each argument.
fn pieces(method: &MethodInfo, sources: &[Source]) -> Vec<String> {
    let texts: Vec<_> = sources.iter().filter_map(|source| text_of(source.view.value)).collect();
    // javac marks each gap in a string concatenation with U+0001.
    let patterns = method
        .constants
        .iter()
        .filter_map(text_of)
        .map(|pattern| pattern.replace("%s", "\u{1}").replace("%d", "\u{1}"));
    let split = |pattern: &str, text: &str| -> Option<Vec<String>> {
        let fixed: Vec<_> = pattern.split('\u{1}').collect();
        let [first, between @ .., last] = &fixed[..] else { return None };
        let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
        let mut pieces = Vec::new();
        for separator in between {
            let piece;
            (piece, rest) = rest.split_once(separator)?;
            pieces.push(piece.into());
        }
        Some([pieces, vec![rest.into()]].concat())
    };
    let mut found = patterns.filter_map(|pattern| texts.iter().find_map(|text| split(&pattern, text)));
    found.find(|pieces| pieces.len() == method.parameters.len()).unwrap_or_default()
}

fn as_type(piece: &str, type_name: &str) -> Option<Value> {
    let kind = match types::unboxed(type_name) {
        "int" => Kind::IntValue(piece.parse().ok()?),
        "long" => Kind::LongValue(piece.parse().ok()?),
        STRING | OBJECT => Kind::Text(piece.into()),
        _ => return None,
    };
    Some(Value { kind: Some(kind) })
}

/// Returns the element type of an array, or of a collection type that a list or a set can be passed as.
fn element_type(container: &JavaType) -> Option<JavaType> {
    if let Some(element) = container.name.strip_suffix("[]") {
        return Some(named(element));
    }
    let element = container.arguments.first().map_or(named(OBJECT), |argument| named(&argument.name));
    [LIST, SET, COLLECTION, "java.lang.Iterable"].contains(&container.name.as_str()).then_some(element)
}
