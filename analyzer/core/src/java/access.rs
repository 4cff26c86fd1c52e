//! How a test gets at one field of an object or a class: through an accessor, directly, or by reflection.

use evertest_proto::{FieldInfo, MethodInfo};

use crate::java::{
    Classes,
    classes::{flag, name_of},
    expr::{Expr, FieldAccess},
    types::{self, Bindings},
};

impl Classes<'_> {
    /// Reads a field of `target`, whose class is `class_name`, by its getter or directly. Returns `None` if that takes
    /// reflection.
    pub fn read(&self, target: Expr, class_name: &str, field: &str) -> Option<Expr> {
        let getter = self.methods_where(class_name, |it| it.plain_getter && it.reads == [field]).into_iter().next();
        getter.and_then(|getter| self.call(&getter, Some(target.clone()), Vec::new())).or_else(|| {
            let visible = self.field(target, class_name, field).filter(|access| !access.reflective)?;
            Some(Expr::Get(Box::new(visible)))
        })
    }

    pub fn write(&self, target: Expr, class_name: &str, field: &str, value: Expr) -> Option<Expr> {
        let is_setter = |method: &MethodInfo| method.writes == [field] && self.is_setter(method, field, &value);
        match self.methods_where(class_name, is_setter).into_iter().next() {
            Some(setter) => self.call(&setter, Some(target), vec![value]),
            None => Some(Expr::Set(Box::new(self.assignable(target, class_name, field)?), Box::new(value))),
        }
    }

    /// Returns the access for assigning a field. It is reflective if the field is final or not visible.
    pub fn assignable(&self, target: Expr, class_name: &str, field: &str) -> Option<FieldAccess> {
        let is_final =
            !self.fields_where(class_name, |it| it.name == field && it.modifiers & flag::FINAL != 0).is_empty();
        let access = self.field(target, class_name, field)?;
        Some(FieldAccess { reflective: access.reflective || is_final, ..access })
    }

    /// Finds a static field that a class declares or inherits.
    pub fn static_field(&self, class_name: &str, name: &str) -> Option<(FieldAccess, FieldInfo)> {
        self.lineage(class_name).iter().filter(|class| self.can_name(&class.name)).find_map(|class| {
            let field = class.fields.iter().find(|field| field.name == name && field.modifiers & flag::STATIC != 0)?;
            let ty = self.nameable(&types::substitute(field.r#type.as_ref()?, &Bindings::new()));
            let reflective = !self.can_use(&class.name, field.modifiers);
            Some((
                FieldAccess { target: None, owner: class.name.clone(), name: name.into(), ty, reflective },
                field.clone(),
            ))
        })
    }

    /// Reads a static field by its getter or directly. Returns `None` if that takes reflection.
    pub fn read_static(&self, class_name: &str, name: &str) -> Option<Expr> {
        let (field, _) = self.static_field(class_name, name)?;
        let is_getter = |method: &MethodInfo| {
            let property = ["get", "is"].iter().find_map(|verb| name_of(method).strip_prefix(verb));
            method.parameters.is_empty() && property.is_some_and(|property| property.eq_ignore_ascii_case(name))
        };
        let getter = self.static_methods(&field.owner).into_iter().find(is_getter);
        getter
            .and_then(|getter| self.call(&getter, None, Vec::new()))
            .or((!field.reflective).then(|| Expr::Get(Box::new(field))))
    }

    /// The static methods of a class that a test can call.
    pub fn static_methods(&self, class_name: &str) -> Vec<MethodInfo> {
        let all = self.get(class_name).map(|class| class.methods.clone()).unwrap_or_default();
        let is_usable = |modifiers: u32| modifiers & flag::STATIC != 0 && self.can_use(class_name, modifiers);
        all.into_iter().filter(|method| is_usable(method.modifiers)).collect()
    }

    pub fn is_setter(&self, method: &MethodInfo, property: &str, value: &Expr) -> bool {
        let takes_it = |parameter: &evertest_proto::ParameterInfo| {
            parameter.r#type.as_ref().is_some_and(|ty| self.accepts(&ty.name, &value.ty().name))
        };
        name_of(method).strip_prefix("set").is_some_and(|name| name.eq_ignore_ascii_case(property))
            && matches!(&method.parameters[..], [only] if takes_it(only))
    }
}
