//! Checks that a scenario could have come from an agent. Its names end up in Java source and in file names, so they
//! must really be names.

use crate::{
    Behaviour, Capture, ExceptionCount, MethodId, Origin, Redaction, Scenario, State, Thrown, Value, WhyNoValues,
    redaction::Mode, value::Kind,
};

/// An agent captures 32 levels at most, but starts counting again at each lazy load and each collaborator's answer.
const MAX_DEPTH: usize = 128;
const MAX_OBJECTS: usize = 100_000;
const MAX_NAME_BYTES: usize = 4_096;

/// What is wrong with a scenario that no agent would send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    NoJavaName,
    BrokenReference,
    TooDeep,
    TooManyObjects,
    NotRecorded,
}

impl Flaw {
    /// Describes the flaw. The text is also a metric's label value, so it must not be reworded.
    pub fn reason(self) -> &'static str {
        match self {
            Flaw::NoJavaName => "a name is no Java name",
            Flaw::BrokenReference => "a reference leads nowhere",
            Flaw::TooDeep => "nested more than 128 deep",
            Flaw::TooManyObjects => "more than 100,000 objects",
            Flaw::NotRecorded => "it is marked as invented",
        }
    }
}

impl Scenario {
    /// Checks a scenario that comes from outside. It must not be an invented one, since those carry code that would be
    /// run.
    pub fn check_recorded(&self) -> Result<(), Flaw> {
        let is_invented = self
            .capture
            .as_ref()
            .is_some_and(|capture| capture.origin != 0 || capture.written.is_some() || !capture.program.is_empty());
        if is_invented { Err(Flaw::NotRecorded) } else { self.check() }
    }

    pub fn origin(&self) -> Origin {
        self.capture.as_ref().map_or(Origin::Recorded, Capture::origin)
    }

    /// Returns `HasValues`, unless the scenario only reports a crash.
    pub fn why_no_values(&self) -> WhyNoValues {
        self.capture.as_ref().map_or(WhyNoValues::HasValues, Capture::why_no_values)
    }

    pub fn has_values(&self) -> bool {
        self.why_no_values() == WhyNoValues::HasValues
    }

    pub fn redaction_mode(&self) -> Mode {
        self.capture.as_ref().and_then(|capture| capture.redaction.as_ref()).map_or(Mode::Unknown, Redaction::mode)
    }

    /// Checks the scenario's names, its references, and the size and depth of its heaps.
    pub fn check(&self) -> Result<(), Flaw> {
        self.behaviour.as_ref().ok_or(Flaw::NoJavaName)?.check()?;
        let Some(capture) = &self.capture else { return Ok(()) };
        for read in &capture.static_reads {
            check_type_name(&read.class_name)
                .and(check_member_name(&read.field))
                .and(check_member_name(&read.constant))?;
        }
        for call in &capture.collaborator_calls {
            check_method(&call.method).and(check_type_name(&call.caller))?;
            call.arguments.iter().try_for_each(|arguments| check_state(arguments, Vec::new()))?;
            call.changes.iter().try_for_each(|change| check_member_name(&change.field))?;
            call.callbacks.iter().try_for_each(|callback| check_method(&callback.method))?;
        }
        capture
            .failure
            .iter()
            .chain(&capture.cause)
            .flat_map(|failure| &failure.types)
            .try_for_each(|name| check_type_name(name))?;
        capture.callers.iter().try_for_each(|caller| check_method(&caller.method))?;
        capture.after.iter().try_for_each(|after| check_state(after, Vec::new()))?;
        check_state(capture.before.as_ref().unwrap_or(&State::default()), capture.later_values())
    }
}

impl Behaviour {
    pub fn check(&self) -> Result<(), Flaw> {
        check_method(&self.method)?;
        self.paths.iter().try_for_each(|path| check_method(&path.method))?;
        self.thrown.iter().try_for_each(Thrown::check)
    }
}

impl Thrown {
    fn check(&self) -> Result<(), Flaw> {
        check_type_name(&self.r#type).and(self.cause.iter().try_for_each(|cause| check_type_name(&cause.r#type)))?;
        self.sites().try_for_each(|site| check_method(&site.method))
    }
}

impl ExceptionCount {
    pub fn check(&self) -> Result<(), Flaw> {
        self.thrown.as_ref().filter(|thrown| thrown.site.is_some()).ok_or(Flaw::NoJavaName)?.check()?;
        self.handler.iter().try_for_each(|handler| check_method(&handler.method))?;
        let handled = self.handler.iter().flat_map(|handler| &handler.types);
        self.types.iter().chain(handled).try_for_each(|name| check_type_name(name))
    }
}

/// Checks a state and its heap. `roots` are the values outside the state that refer into that heap.
fn check_state<'a>(state: &'a State, mut roots: Vec<&'a Value>) -> Result<(), Flaw> {
    let nodes = state.heap.as_ref().map_or(&[][..], |heap| &heap.nodes);
    if nodes.len() > MAX_OBJECTS {
        return Err(Flaw::TooManyObjects);
    }
    let held_by =
        |index: usize| nodes[index].items.iter().chain(nodes[index].fields.iter().flat_map(|field| &field.value));
    roots.extend(state.receiver.iter().chain(&state.arguments).chain(&state.result));
    for node in nodes {
        check_type_name(&node.r#type)?;
        node.fields.iter().try_for_each(|field| check_member_name(&field.name))?;
    }
    for value in roots.iter().copied().chain((0..nodes.len()).flat_map(held_by)) {
        match &value.kind {
            Some(Kind::Constant(constant)) => {
                check_type_name(&constant.r#type).and(check_member_name(&constant.name))?
            }
            Some(Kind::ClassName(name)) => check_type_name(name)?,
            Some(Kind::Node(index)) if *index as usize >= nodes.len() => return Err(Flaw::BrokenReference),
            _ => {}
        }
    }
    let mut seen = vec![false; nodes.len()];
    for _ in 0..=MAX_DEPTH {
        let new = |value: &Value| match value.kind {
            Some(Kind::Node(index)) if !std::mem::replace(&mut seen[index as usize], true) => Some(index as usize),
            _ => None,
        };
        roots = roots.into_iter().filter_map(new).flat_map(held_by).collect();
        if roots.is_empty() {
            return Ok(());
        }
    }
    Err(Flaw::TooDeep)
}

fn check_method(id: &Option<MethodId>) -> Result<(), Flaw> {
    let id = id.as_ref().filter(|id| !id.class_name.is_empty() && !id.name.is_empty()).ok_or(Flaw::NoJavaName)?;
    check_name(&id.class_name, "._$-").and(check_name(&id.name, "_$-<>")).and(check_name(&id.descriptor, "_$-()[;/"))
}

/// Allows a slash too, because the name of a hidden class has one.
fn check_type_name(text: &str) -> Result<(), Flaw> {
    check_name(text, "._$-[]/+")
}

fn check_member_name(text: &str) -> Result<(), Flaw> {
    check_name(text, "_$-")
}

fn check_name(text: &str, punctuation: &str) -> Result<(), Flaw> {
    let fits = |c: char| {
        c.is_alphanumeric() || punctuation.contains(c) || !(c.is_ascii() || c.is_control() || c.is_whitespace())
    };
    if text.len() <= MAX_NAME_BYTES && text.chars().all(fits) { Ok(()) } else { Err(Flaw::NoJavaName) }
}
