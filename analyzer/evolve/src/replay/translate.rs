//! Rewrites a scenario that was recorded on the old revision, so that it uses the new revision's names.

use evertest_proto::{Capture, MethodId, Scenario, State, Value, value::Kind};

use super::NotReplayed;
use crate::{
    diff::{ArgumentSource, Diff},
    index::MemberKind,
};

impl Diff<'_> {
    /// Returns the scenario in the new revision's names, or the reason why its call can no longer be made.
    pub(super) fn translate_scenario(&self, scenario: &Scenario) -> Result<Scenario, NotReplayed> {
        let (mut behaviour, mut capture) =
            (scenario.behaviour.clone().unwrap_or_default(), scenario.capture.clone().unwrap_or_default());
        let focal = behaviour.focal().clone();
        if self.is_gone(&focal) {
            return Err(NotReplayed::MethodRemoved);
        }
        self.translate_capture(&focal, &mut capture)?;
        if let Some(argument_order) = self.argument_order(&focal)? {
            reorder(&mut behaviour.shape, &argument_order);
        }
        let methods = behaviour.paths.iter_mut().flat_map(|path| &mut path.method).chain(&mut behaviour.method);
        methods.for_each(|method| *method = self.method(method));
        behaviour.thrown.iter_mut().for_each(|thrown| thrown.r#type = self.renames.class(&thrown.r#type));
        Ok(Scenario { behaviour: Some(behaviour), capture: Some(capture) })
    }

    /// Renames the classes, fields and methods in a capture of `focal`, and puts its arguments in the new order.
    pub(super) fn translate_capture(&self, focal: &MethodId, capture: &mut Capture) -> Result<(), NotReplayed> {
        let argument_order = self.argument_order(focal)?;
        for state in capture.before.iter_mut().chain(&mut capture.after) {
            self.translate_state(state);
            argument_order.iter().for_each(|argument_order| reorder(&mut state.arguments, argument_order));
        }
        argument_order.iter().for_each(|argument_order| reorder(&mut capture.parameter_names, argument_order));
        for call in &mut capture.collaborator_calls {
            call.method = call.method.as_ref().map(|method| self.method(method));
            call.arguments.iter_mut().for_each(|state| self.translate_state(state));
        }
        capture.later_values_mut().into_iter().for_each(|value| self.translate_value(value));
        for read in &mut capture.static_reads {
            (read.field, read.class_name) =
                (self.field(&read.class_name, &read.field), self.renames.class(&read.class_name));
        }
        capture.failure.iter_mut().flat_map(|it| &mut it.types).for_each(|name| *name = self.renames.class(name));
        Ok(())
    }

    /// Returns the old position of each new argument, or `None` if the method is declared as before.
    fn argument_order(&self, focal: &MethodId) -> Result<Option<Vec<usize>>, NotReplayed> {
        let Some((old, successor)) = self.old.get(focal).and_then(|it| Some((it, self.successors.get(&it.index)?)))
        else {
            return Ok(None);
        };
        let position = |(given, ty): (&ArgumentSource, String)| match given {
            ArgumentSource::Argument(position, old) if *old == ty => Some(*position),
            _ => None,
        };
        let new = successor.member;
        let is_similar = old.is_static == new.is_static
            && old.id.is_constructor() == new.id.is_constructor()
            && successor.arguments.len() == new.parameter_names.len()
            && successor.receiver.as_ref().is_none_or(|it| *it == ArgumentSource::Receiver);
        let argument_order =
            successor.arguments.iter().zip(new.id.parameter_types()).map(position).collect::<Option<_>>();
        argument_order.filter(|_| is_similar).map(Some).ok_or(NotReplayed::NeedsNewInputs)
    }

    fn method(&self, id: &MethodId) -> MethodId {
        let successor = self.old.get(id).and_then(|old| self.successors.get(&old.index));
        successor.map_or_else(|| self.renames.id(id), |it| it.member.id.clone())
    }

    fn field(&self, class: &str, name: &str) -> String {
        let mut members = self.old.hierarchy(class).into_iter().flat_map(|it| self.old.of_class(it));
        let field = members.find(|it| it.id.name == name && it.kind() == MemberKind::Field);
        field.and_then(|it| self.new_version(it)).map_or(name, |it| &it.id.name).into()
    }

    fn translate_state(&self, state: &mut State) {
        for node in state.heap.iter_mut().flat_map(|heap| &mut heap.nodes) {
            node.fields.iter_mut().for_each(|field| field.name = self.field(&node.r#type, &field.name));
            node.r#type = self.renames.class(&node.r#type);
            let values = node.fields.iter_mut().flat_map(|field| &mut field.value).chain(&mut node.items);
            values.for_each(|value| self.translate_value(value));
        }
        let values = state.receiver.iter_mut().chain(&mut state.arguments).chain(&mut state.result);
        values.for_each(|value| self.translate_value(value));
    }

    fn translate_value(&self, value: &mut Value) {
        match &mut value.kind {
            Some(Kind::Constant(it)) => {
                (it.name, it.r#type) = (self.field(&it.r#type, &it.name), self.renames.class(&it.r#type))
            }
            Some(Kind::ClassName(name)) => *name = self.renames.class(name),
            _ => {}
        }
    }
}

fn reorder<T: Clone>(items: &mut Vec<T>, argument_order: &[usize]) {
    *items = argument_order.iter().filter_map(|&position| items.get(position).cloned()).collect();
}
