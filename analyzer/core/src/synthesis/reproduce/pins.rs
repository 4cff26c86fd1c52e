//! Pins what a call reads besides its inputs: static fields, enums' fields, thread-locals, the clock and random ids.

use evertest_proto::{CollaboratorCall, MethodInfo, StaticRead, Value, collaborator_call::Outcome, node, simple_name};
use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::{Fidelity, ReplayOptions, is_file_access, is_property, stub::Stub};
use crate::{
    java::{
        Classes, RunError,
        classes::{flag, id_of, name_of, return_type},
        expr::{Expr, FieldAccess, Statement, Variables, keeps_real_methods},
        types::{OBJECT, named},
    },
    rebuild::Planner,
    synthesis::context::Context,
    test::{HELPER_CLASS, MOCKITO, Pinned, Skip},
    values::compare::{View, heap_of, node_value, same},
};

const THREAD_LOCAL: &str = "java.lang.ThreadLocal";
/// A call that only stores a value of these types unchanged may run with the real clock. Any other time is calculated
/// with, and is pinned.
const TIMESTAMPS_AND_IDS: [&str; 5] = ["Instant", "LocalDateTime", "OffsetDateTime", "ZonedDateTime", "UUID"];

/// Writes the statements that pin what a call reads besides its inputs, and those that undo that.
pub struct Pinner<'a> {
    pub cx: &'a Context<'a>,
}

impl<'a> Pinner<'a> {
    pub fn has_optional_pins(&self) -> bool {
        let mut calls = self.cx.capture.collaborator_calls.iter();
        calls.any(|call| self.is_only_stored(call))
            || self.cx.capture.static_reads.iter().any(|read| self.is_optional(read))
    }

    /// Pins the context holders and the static fields. The static methods that Mockito mocks are left to
    /// `mock_statics`. A field that only reflection can reach is left as it is, unless the call would leave it changed.
    pub fn pins(&self, planner: &mut Planner<'a>, options: &ReplayOptions) -> Result<Result<Pinned, Skip>, RunError> {
        let mut pins = FieldPins {
            classes: self.cx.classes,
            reflects: options.fidelity == Fidelity::Reflective,
            pinned: Pinned::default(),
            variables: Variables::series(1),
        };
        let mut done = Vec::new();
        for call in self.cx.capture.collaborator_calls.iter().filter(|call| call.collaborator.is_none()) {
            if let (Some((getter, set, clear)), Some(Outcome::Answer(value))) = (self.holder(call), &call.outcome)
                && !done.contains(&id_of(&getter))
                && let Some(value) = planner.value(value, &return_type(&getter), "")?
            {
                done.push(id_of(&getter));
                pins.pinned.enter.extend(self.cx.classes.call(&set, None, vec![value]).map(Statement::Do));
                pins.pinned.restore.extend(self.cx.classes.call(&clear, None, Vec::new()));
            }
        }
        let mut assigned: Vec<_> =
            options.restored.iter().filter_map(|id| self.cx.classes.static_field(&id.class_name, &id.name)).collect();
        for read in &self.cx.capture.static_reads {
            if let (Some((constant, old)), Some(value)) = (field_of_constant(self.cx.classes, read), &read.value) {
                let content = if options.pins_all { planner.value(value, &old.ty(), "")? } else { None };
                content.into_iter().for_each(|content| pins.constant(read, &constant, &old, content));
                continue;
            }
            let (Some((field, info)), Some(value)) =
                (self.cx.classes.static_field(&read.class_name, &read.field), &read.value)
            else {
                continue;
            };
            let is_assigned = assigned.iter().any(|(other, _)| *other == field);
            let is_final = info.modifiers & flag::FINAL != 0;
            if (options.pins_all || is_assigned || !self.is_optional(read))
                && let Some(content) = self.content(planner, &field, is_final, value)?
            {
                // Filling an empty cache changes nothing for other tests.
                if pins.field(field.clone(), is_final, Some(content)) || value.kind.is_none() {
                    assigned.retain(|(other, _)| *other != field);
                }
            }
        }
        let is_restored = assigned.into_iter().all(|(field, _)| pins.field(field, false, None));
        Ok(if is_restored { Ok(pins.pinned) } else { Err(Skip::PrivateStaticField) })
    }

    pub fn is_mocked_statically(&self, call: &CollaboratorCall, options: &ReplayOptions) -> bool {
        self.needs_static_mock(call)
            && (options.pins_all || !self.is_only_stored(call))
            && self.cx.classes.offers(MOCKITO, "mockStatic", "(")
    }

    /// Whether a static method's answer can be given in no other way.
    pub fn needs_static_mock(&self, call: &CollaboratorCall) -> bool {
        self.holder(call).is_none() && !is_property(call) && !is_file_access(call)
    }

    pub fn mock_statics(&self, stubs: &[Stub], pinned: &mut Pinned) {
        let mut variables = Variables::series(2);
        for stub in stubs.iter().filter(|stub| stub.collaborator.is_none()) {
            let class = id_of(&stub.method).class_name;
            let name = if class.starts_with("java.time.") {
                "clock".into()
            } else if keeps_real_methods(&class) {
                simple_name(&class).to_lower_camel_case() + "s"
            } else {
                format!("static{}", simple_name(&class))
            };
            let mock = Expr::MockStatic(class);
            if pinned.resources.iter().all(|resource| *resource.expr() != mock) {
                pinned.resources.push(variables.declare(&name, mock.ty(), mock).0);
            }
        }
    }

    /// For a call such as `SecurityContextHolder.getContext()`, returns that getter, its setter, and the method that
    /// clears it.
    fn holder(&self, call: &CollaboratorCall) -> Option<(MethodInfo, MethodInfo, MethodInfo)> {
        let getter = self.cx.classes.resolve(call.method.as_ref().filter(|it| keeps_real_methods(&it.class_name))?)?;
        let property = ["get", "current"].iter().find_map(|verb| name_of(&getter).strip_prefix(verb))?;
        let methods = self.cx.classes.static_methods(&id_of(&getter).class_name);
        let held = Expr::NULL.cast(return_type(&getter));
        let set = methods.iter().find(|method| self.cx.classes.is_setter(method, property, &held))?;
        let clears = |method: &&MethodInfo| {
            method.parameters.is_empty()
                && ["clear", "reset", "remove"].iter().any(|verb| name_of(method).starts_with(verb))
        };
        Some((getter.clone(), set.clone(), methods.iter().find(clears)?.clone()))
    }

    fn is_only_stored(&self, call: &CollaboratorCall) -> bool {
        let (None, Some(Outcome::Answer(value))) = (call.collaborator, &call.outcome) else { return false };
        let answer = View::of(self.cx.before, Some(value));
        let outputs = self
            .cx
            .capture
            .after
            .iter()
            .chain(self.cx.capture.collaborator_calls.iter().flat_map(|call| &call.arguments));
        let is_kept = |state| {
            let nodes = heap_of(state).iter().zip(0..).filter(|(node, _)| node.kind() == node::Kind::JdkValue);
            nodes.into_iter().any(|(_, index)| same(answer, View::of(state, Some(&node_value(index)))))
        };
        call.method.as_ref().is_some_and(|method| keeps_real_methods(&method.class_name))
            && answer.node().is_some_and(|node| TIMESTAMPS_AND_IDS.contains(&simple_name(&node.r#type)))
            && outputs.into_iter().any(is_kept)
    }

    /// Whether a test may find a static field as production did without pinning it. It never finds the value of a
    /// thread-local.
    fn is_optional(&self, read: &StaticRead) -> bool {
        let field = self.cx.classes.static_field(&read.class_name, &read.field);
        let holds_something = read.value.as_ref().is_some_and(|value| value.kind.is_some());
        !(holds_something && field.is_some_and(|(field, _)| self.cx.classes.is_subtype(&field.ty.name, THREAD_LOCAL)))
    }

    /// Rebuilds what the field, or the container in it, is to hold. Returns `None` for a constant, or if it cannot be
    /// rebuilt.
    fn content(
        &self,
        planner: &mut Planner<'a>,
        field: &FieldAccess,
        is_final: bool,
        value: &'a Value,
    ) -> Result<Option<Expr>, RunError> {
        let view = View::of(self.cx.before, Some(value));
        let held = || field.ty.arguments.first().cloned().unwrap_or_else(|| named(OBJECT));
        match view.node().map(|node| (node.kind(), node.r#type.contains(".atomic."))) {
            _ if self.cx.classes.is_subtype(&field.ty.name, THREAD_LOCAL) => planner.value(value, &held(), ""),
            _ if !is_final => planner.value(value, &field.ty, ""),
            Some((node::Kind::List | node::Kind::Set | node::Kind::Map, _)) => planner.value(value, &field.ty, ""),
            Some((node::Kind::JdkValue, true)) => {
                view.items().next().map_or(Ok(None), |item| planner.value(item.value, &held(), ""))
            }
            _ => Ok(None),
        }
    }
}

/// Whether a test can read and set the field of an enum's constant without reflection.
pub fn is_settable(classes: Classes, read: &StaticRead) -> bool {
    let write = field_of_constant(classes, read)
        .and_then(|(constant, old)| classes.write(constant, &read.class_name, &read.field, old));
    write.is_some_and(|write| !matches!(write, Expr::Set(field, _) if field.reflective))
}

/// Returns the constant of an enum, and the expression that reads its field.
fn field_of_constant(classes: Classes, read: &StaticRead) -> Option<(Expr, Expr)> {
    classes.static_field(&read.class_name, &read.constant)?;
    let constant = Expr::constant(&read.class_name, &read.constant, named(&read.class_name));
    Some((constant.clone(), classes.read(constant, &read.class_name, &read.field)?))
}

/// Collects the statements that pin static fields.
struct FieldPins<'a> {
    classes: Classes<'a>,
    reflects: bool,
    pinned: Pinned,
    variables: Variables,
}

impl FieldPins<'_> {
    fn constant(&mut self, read: &StaticRead, constant: &Expr, old: &Expr, content: Expr) {
        let classes = self.classes;
        let write = |value| classes.write(constant.clone(), &read.class_name, &read.field, value);
        let name = format!("original{}", read.field.to_upper_camel_case());
        let (save, saved) = self.variables.declare(&name, old.ty(), old.clone());
        if let Some((set, restore)) = write(content).zip(write(saved)) {
            self.pinned.enter.extend([save, Statement::Do(set)]);
            self.pinned.restore.push(restore);
        }
    }

    /// Pins one static field, and returns whether that is possible. Without `content`, the field is only restored after the call.
    fn field(&mut self, field: FieldAccess, is_final: bool, content: Option<Expr>) -> bool {
        let classes = self.classes;
        let read = Expr::Get(Box::new(field.clone()));
        let methods = classes.static_methods(&field.owner);
        let name = field.name.to_upper_camel_case();
        let named_as = |wanted: &[&str]| {
            let method = methods.iter().find(|method| {
                method.parameters.is_empty() && wanted.iter().any(|wanted| name_of(method) == *wanted)
            })?;
            classes.call(method, None, Vec::new())
        };
        let set = |property: &str, value: Expr| {
            let setter = methods.iter().find(|method| classes.is_setter(method, property, &value))?;
            classes.call(setter, None, vec![value])
        };
        if let Some(content) = content.clone().filter(|_| classes.is_subtype(&field.ty.name, THREAD_LOCAL)) {
            let direct = |member: &str, arguments| {
                Expr::jdk(&format!("{THREAD_LOCAL}#{member}"), Some(read.clone()), arguments, named("void"))
            };
            let is_only_one = classes.get(&field.owner).is_some_and(|class| class.fields.len() == 1);
            let steps = match field.reflective {
                false => Some((direct("set(java.lang.Object)", vec![content]), direct("remove()", Vec::new()))),
                true if is_only_one => {
                    let properties = methods.iter().filter_map(|method| name_of(method).strip_prefix("set"));
                    properties
                        .into_iter()
                        .find_map(|property| set(property, content.clone()))
                        .zip(named_as(&["clear", "remove", "reset", "unset"]))
                }
                true => None,
            };
            if let Some((enter, restore)) = steps {
                self.pinned.enter.push(Statement::Do(enter));
                self.pinned.restore.push(restore);
                return true;
            }
        } else if !is_final {
            let write = |value: Expr| match field.reflective {
                false => Some(Expr::Set(Box::new(field.clone()), Box::new(value))),
                true => set(&name, value),
            };
            if let Some(old) = classes.read_static(&field.owner, &field.name) {
                let (save, saved) = self.variables.declare(&format!("original{name}"), old.ty(), old);
                if let Some(restore) = write(saved) {
                    self.pinned.enter.extend([save].into_iter().chain(content.and_then(write).map(Statement::Do)));
                    self.pinned.restore.push(restore);
                    return true;
                }
            }
        }
        if !self.reflects {
            return false;
        }
        let member = if content.is_some() {
            "pin(java.lang.Class,java.lang.String,java.lang.Object)"
        } else {
            "keep(java.lang.Class,java.lang.String)"
        };
        let arguments = [Expr::class(&field.owner), Expr::text(&field.name)].into_iter().chain(content).collect();
        let pin = Expr::jdk(&format!("{HELPER_CLASS}#{member}"), None, arguments, named("java.lang.Runnable"));
        let (enter, undo) = self.variables.declare(&format!("restore{name}"), pin.ty(), pin);
        self.pinned.enter.push(enter);
        self.pinned.restore.push(Expr::jdk("java.lang.Runnable#run()", Some(undo), Vec::new(), named("void")));
        true
    }
}
