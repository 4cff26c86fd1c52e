//! Finds the constants, constructors, factories and builders that can give an object of a class.

use std::{cmp::Reverse, rc::Rc};

use evertest_proto::{ClassInfo, MethodInfo, java_type::Kind};

use super::likeness;
use crate::java::{
    Classes,
    classes::{flag, id_of, is_jdk, name_of, return_type},
    expr::Expr,
    types::{self, Bindings, OBJECT},
};

const MOST_OF_A_KIND: usize = 24;
const MOST_BUILDERS: usize = 4;

pub struct Starts {
    pub constants: Vec<Expr>,
    /// Constructors and static factories, the likeliest to read well first.
    pub creators: Vec<MethodInfo>,
    /// For each builder, the method that makes it, and its own method that makes the object.
    pub builders: Vec<(MethodInfo, MethodInfo)>,
}

/// `texts` are those within the object. A constant that is named for one of them is tried first.
pub fn find(classes: &Classes, class: &ClassInfo, focal_class: &str, texts: &[String]) -> Starts {
    let gives = |ty: &evertest_proto::JavaType| {
        ty.kind() == Kind::Class && ty.name != OBJECT && classes.is_subtype(&class.name, &ty.name)
    };
    let (mut constants, mut creators, mut builders) = (Vec::new(), Vec::new(), Vec::new());
    for owner in classes_to_search(classes, class, focal_class) {
        let is_usable = |modifiers: u32| classes.can_use(&owner.name, modifiers);
        for field in owner
            .fields
            .iter()
            .filter(|field| is_usable(field.modifiers) && has(field.modifiers, flag::STATIC | flag::FINAL))
        {
            let ty = field.r#type.clone().unwrap_or_default();
            if gives(&ty) {
                constants.push(Expr::constant(
                    &owner.name,
                    &field.name,
                    classes.nameable(&types::substitute(&ty, &Bindings::new())),
                ));
            }
        }
        for method in owner.methods.iter().filter(|method| is_usable(method.modifiers)) {
            let is_constructor = name_of(method) == "<init>" && owner.modifiers & (flag::ABSTRACT | flag::ENUM) == 0;
            let made = return_type(method);
            if is_constructor && owner.name == class.name || has(method.modifiers, flag::STATIC) && gives(&made) {
                creators.push(method.clone());
            } else if (is_constructor || has(method.modifiers, flag::STATIC)) && is_builder_of(&made.name, class) {
                let finishers = classes
                    .methods_where(&made.name, |finish| finish.parameters.is_empty() && gives(&return_type(finish)))
                    .into_iter();
                builders
                    .extend(finishers.min_by_key(|finish| finish.is_deprecated).map(|finish| (method.clone(), finish)));
            }
        }
    }
    // Public methods come before the rest, since a test that uses the API survives refactoring.
    let rank = |method: &MethodInfo| {
        let is_foreign = return_type(method).name != class.name;
        (
            is_foreign,
            method.is_deprecated,
            !has(method.modifiers, flag::PUBLIC),
            method.parameters.len(),
            id_of(method).parameter_types().iter().any(|it| it == "byte[]"),
            !id_of(method).is_constructor(),
        )
    };
    creators.sort_by_key(rank);
    builders.sort_by_key(|(start, _)| (start.parameters.len(), id_of(start).is_constructor()));
    builders.dedup_by_key(|(start, finish)| (id_of(start).parameter_types(), id_of(finish)));
    constants.sort_by_cached_key(|constant| Reverse(texts.iter().map(|text| likeness_to(constant, text)).max()));
    constants.truncate(MOST_OF_A_KIND);
    creators.truncate(MOST_OF_A_KIND);
    builders.truncate(MOST_BUILDERS);
    Starts { constants, creators, builders }
}

/// Tells how like a text a constant's name is, as `MEDIA_BOX` is like `MediaBox`. See [`likeness`].
pub fn likeness_to(constant: &Expr, text: &str) -> u8 {
    let Expr::Get(field) = constant else { return 0 };
    likeness(&field.name, &text.replace(['-', '/', ' ', '.'], "_"))
}

/// Returns the classes to search: the class, its supertypes, its enclosing classes, its builders, classes with related
/// names such as `WidgetFactory`, and the class under test.
fn classes_to_search(classes: &Classes, class: &ClassInfo, focal_class: &str) -> Vec<Rc<ClassInfo>> {
    let own: Vec<_> =
        std::iter::once(&class.name).chain(&class.supertypes).filter(|name| !is_jdk(name)).cloned().collect();
    let around = class.name.rmatch_indices('$').map(|(end, _)| class.name[..end].to_owned());
    let builders = class.nested.iter().filter(|nested| is_builder_of(nested, class)).cloned();
    let companions = own.iter().flat_map(|name| ["s", "Factory", "Builder"].map(|suffix| format!("{name}{suffix}")));
    let mut classes_to_search: Vec<Rc<ClassInfo>> = Vec::new();
    for name in own.iter().cloned().chain(around).chain(builders).chain(companions).chain([focal_class.to_owned()]) {
        if classes_to_search.iter().all(|owner| owner.name != name) && classes.can_name(&name) {
            classes_to_search.extend(classes.get(&name));
        }
    }
    classes_to_search
}

fn is_builder_of(name: &str, class: &ClassInfo) -> bool {
    name.ends_with("Builder") && name != class.name && !is_jdk(name)
}

fn has(modifiers: u32, flags: u32) -> bool {
    modifiers & flags == flags
}
