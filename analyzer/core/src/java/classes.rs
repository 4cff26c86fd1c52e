//! What a test in one package can see and call.

use std::rc::Rc;

use evertest_proto::{ClassInfo, FieldInfo, JavaType, MethodId, MethodInfo, package_of};
use rustc_hash::FxHashSet;

use crate::java::{
    Jvm,
    expr::{Expr, FieldAccess, Invoke},
    types::{self, Bindings, OBJECT, named},
};

/// Access flags (JVM specification, 4.1 to 4.6).
pub mod flag {
    pub const PUBLIC: u32 = 0x1;
    pub const PRIVATE: u32 = 0x2;
    pub const PROTECTED: u32 = 0x4;
    pub const STATIC: u32 = 0x8;
    pub const FINAL: u32 = 0x10;
    /// A method has this flag as `VARARGS`, and a field as `TRANSIENT`.
    pub const VARARGS: u32 = 0x80;
    pub const TRANSIENT: u32 = 0x80;
    pub const INTERFACE: u32 = 0x200;
    pub const ABSTRACT: u32 = 0x400;
    pub const SYNTHETIC: u32 = 0x1000;
    pub const ENUM: u32 = 0x4000;
}

#[derive(Clone, Copy)]
pub struct Classes<'a> {
    pub jvm: &'a dyn Jvm,
    /// The test's package.
    pub package: &'a str,
    /// Whether types are written with their arguments. Raw types are uglier, but compile more often.
    pub generics: bool,
}

pub fn id_of(method: &MethodInfo) -> MethodId {
    method.id.clone().unwrap_or_default()
}

pub fn name_of(method: &MethodInfo) -> &str {
    method.id.as_ref().map_or("", |id| &id.name)
}

pub fn return_type(method: &MethodInfo) -> JavaType {
    method.returns.clone().unwrap_or_default()
}

pub fn parameter_types(method: &MethodInfo) -> Vec<JavaType> {
    method.parameters.iter().map(|parameter| parameter.r#type.clone().unwrap_or_default()).collect()
}

/// Whether a method returns something about its object and changes nothing, as a getter does.
pub fn is_inspector(method: &MethodInfo) -> bool {
    method.writes.is_empty()
        && !method.mutates
        && return_type(method).name != "void"
        && !["hashCode", "clone", "iterator", "stream", "spliterator"].contains(&name_of(method))
}

/// Whether a getter changes nothing but to fill the one field that it returns.
pub fn is_lazy_getter(method: &MethodInfo) -> bool {
    let fills_its_field = matches!(&method.writes[..], [field] if method.reads.contains(field));
    name_of(method).starts_with("get") && method.parameters.is_empty() && fills_its_field && !method.mutates
}

pub fn is_jdk(class_name: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun.", "com.sun."].iter().any(|prefix| class_name.starts_with(prefix))
}

impl Classes<'_> {
    pub fn get(&self, name: &str) -> Option<Rc<ClassInfo>> {
        self.jvm.class(name)
    }

    pub fn method(&self, id: &MethodId) -> Option<MethodInfo> {
        self.get(&id.class_name)?.methods.iter().find(|method| method.id.as_ref() == Some(id)).cloned()
    }

    /// Finds the method that a call names, which its class may have inherited.
    pub fn resolve(&self, id: &MethodId) -> Option<MethodInfo> {
        let lineage = self.lineage(&id.class_name);
        lineage.iter().find_map(|class| self.method(&MethodId { class_name: class.name.clone(), ..id.clone() }))
    }

    /// Whether a class can be loaded and declares such a method.
    pub fn offers(&self, class_name: &str, name: &str, descriptor_start: &str) -> bool {
        let is_it = |id: &MethodId| id.name == name && id.descriptor.starts_with(descriptor_start);
        self.get(class_name).is_some_and(|class| class.methods.iter().flat_map(|method| &method.id).any(is_it))
    }

    /// Returns the `newer` name of a library's method if the project's version has it, and otherwise the `older` one.
    pub fn newer_or<'n>(&self, class_name: &str, newer: &'n str, older: &'n str) -> &'n str {
        if self.offers(class_name, newer, "(") { newer } else { older }
    }

    /// Whether the project has a Mockito that tests can be written for. Its sessions came with version 2.7.
    pub fn has_mockito(&self) -> bool {
        self.get("org.mockito.MockitoSession").is_some()
    }

    /// Returns the class, its superclasses, and then its interfaces.
    pub fn lineage(&self, name: &str) -> Vec<Rc<ClassInfo>> {
        let Some(class) = self.get(name) else { return Vec::new() };
        let supertypes = class.supertypes.iter().filter_map(|name| self.get(name));
        std::iter::once(class.clone()).chain(supertypes).collect()
    }

    pub fn is_subtype(&self, name: &str, of: &str) -> bool {
        match (name.strip_suffix("[]"), of.strip_suffix("[]")) {
            _ if name == of => true,
            _ if types::is_primitive(name) || types::is_primitive(of) => false,
            _ if of == OBJECT => true,
            (Some(element), Some(of)) => self.is_subtype(element, of),
            _ => self.get(name).is_some_and(|class| class.supertypes.iter().any(|supertype| supertype == of)),
        }
    }

    /// Whether an argument of one type can be passed for a parameter of another. An empty name is the type of null.
    pub fn accepts(&self, parameter: &str, argument: &str) -> bool {
        if argument.is_empty() {
            return !types::is_primitive(parameter);
        }
        self.is_subtype(types::boxed(argument), types::boxed(parameter))
    }

    pub fn can_name(&self, type_name: &str) -> bool {
        let name = type_name.trim_end_matches("[]");
        if types::is_primitive(name) || name == "void" {
            return true;
        }
        let is_internal = is_jdk(name) && !name.starts_with("java");
        !is_internal
            && self.get(name).is_some_and(|class| {
                !class.canonical_name.is_empty()
                    && self.can_use(name, class.modifiers)
                    && (class.enclosing.is_empty() || self.can_name(&class.enclosing))
            })
    }

    /// Whether a member of this class, with these flags, is visible.
    pub fn can_use(&self, owner: &str, modifiers: u32) -> bool {
        modifiers & (flag::PRIVATE | flag::SYNTHETIC) == 0
            && (modifiers & flag::PUBLIC != 0 || package_of(owner) == self.package)
    }

    /// The type itself, or else its nearest supertype that a test can write.
    pub fn nameable(&self, ty: &JavaType) -> JavaType {
        if !self.can_name(&ty.name) {
            let lineage = self.lineage(&ty.name);
            let mut nameable =
                lineage.iter().map(|class| &class.name).filter(|name| *name != OBJECT && self.can_name(name));
            return named(nameable.next().map_or(OBJECT, String::as_str));
        }
        let keeps_arguments = self.generics && ty.arguments.iter().all(|argument| self.nameable(argument) == *argument);
        if keeps_arguments { ty.clone() } else { JavaType { arguments: Vec::new(), ..ty.clone() } }
    }

    /// The instance fields of a class and its superclasses outside the JDK, each with its owner.
    pub fn fields(&self, class_name: &str) -> Vec<(String, FieldInfo)> {
        self.fields_where(class_name, |_| true)
    }

    /// Those of [`Classes::fields`] that meet a condition. The others are not copied.
    pub fn fields_where(&self, class_name: &str, is_wanted: impl Fn(&FieldInfo) -> bool) -> Vec<(String, FieldInfo)> {
        let mut fields = Vec::new();
        for class in self.lineage(class_name).iter().filter(|class| !is_jdk(&class.name)) {
            let own = class.fields.iter().filter(|field| field.modifiers & flag::STATIC == 0 && is_wanted(field));
            fields.extend(own.map(|field| (class.name.clone(), field.clone())));
        }
        fields
    }

    /// The instance methods that a test can call on an object of this class, each as the class implements it.
    pub fn methods(&self, class_name: &str) -> Vec<MethodInfo> {
        self.methods_where(class_name, |_| true)
    }

    /// Those of [`Classes::methods`] that meet a condition. The others are not copied.
    pub fn methods_where(&self, class_name: &str, is_wanted: impl Fn(&MethodInfo) -> bool) -> Vec<MethodInfo> {
        let (lineage, mut signatures) = (self.lineage(class_name), FxHashSet::default());
        let mut methods = Vec::new();
        for class in lineage.iter().filter(|class| !is_jdk(&class.name)) {
            for method in &class.methods {
                let callable = method.modifiers & flag::STATIC == 0
                    && name_of(method) != "<init>"
                    && self.can_use(&class.name, method.modifiers);
                if callable && signatures.insert(signature(method)) && is_wanted(method) {
                    methods.push(method.clone());
                }
            }
        }
        methods
    }

    /// Returns the access to a field of `target`, whose class is `class_name`.
    pub fn field(&self, target: Expr, class_name: &str, name: &str) -> Option<FieldAccess> {
        let (owner, field) = self.fields_where(class_name, |field| field.name == name).into_iter().next()?;
        let reflective = !self.can_use(&owner, field.modifiers) || !self.is_subtype(&target.ty().name, &owner);
        let ty = self
            .nameable(&types::substitute(&field.r#type.unwrap_or_default(), &self.bindings_of(&target.ty(), &owner)));
        Some(FieldAccess { target: Some(target), owner, name: name.into(), ty, reflective })
    }

    /// Writes a call, with the casts that make javac choose this overload. Returns `None` if a test cannot write it.
    pub fn call(&self, method: &MethodInfo, target: Option<Expr>, mut arguments: Vec<Expr>) -> Option<Expr> {
        let member = id_of(method);
        let class = self.get(&member.class_name)?;
        let mut parameters = parameter_types(method);
        let mut target = match target {
            Some(target) => Some(self.as_target_of(method, target)?),
            None => self.can_name(&member.class_name).then_some(None)?,
        };
        if member.is_constructor()
            && !class.enclosing.is_empty()
            && class.modifiers & flag::STATIC == 0
            && !arguments.is_empty()
        {
            parameters.remove(0);
            target = Some(arguments.remove(0));
        }

        let mut bindings = Bindings::new();
        parameters
            .iter()
            .zip(&arguments)
            .for_each(|(parameter, argument)| types::unify(parameter, &argument.ty(), &mut bindings));
        if let Some(target) = &target {
            // Only the target's type binds the class's type variables, even where it leaves them open.
            bindings.retain(|variable, _| !class.type_variables.contains(variable));
            bindings.extend(self.bindings_of(&target.ty(), &member.class_name));
        }
        let ty = if member.is_constructor() {
            self.instantiate(&class, &bindings)
        } else {
            types::substitute(&return_type(method), &bindings)
        };
        let ty = if self.generics { self.nameable(&ty) } else { self.nameable(&named(&return_type(method).name)) };

        let searched = target
            .as_ref()
            .filter(|_| !member.is_constructor())
            .map_or(member.class_name.clone(), |target| target.ty().name);
        let overloads = self.overloads(&searched, method);
        let is_varargs = method.modifiers & flag::VARARGS != 0;
        let rivals = Vec::from_iter(overloads.iter().filter(|it| is_varargs && self.may_take_spread(it, &arguments)));
        let spreads = is_varargs && rivals.iter().all(|overload| overload.modifiers & flag::VARARGS == 0);
        let fewest_spread = rivals.iter().map(|overload| overload.parameters.len() + 1).max().unwrap_or_default();
        let last = arguments.len().saturating_sub(1);
        // Once javac has to box one argument it may box any, and then cannot choose between `double` and `Number`.
        let boxing_is_ambiguous =
            overloads.iter().filter(|overload| overload.parameters.len() == parameters.len()).any(|overload| {
                let differs = |(other, own): (JavaType, &JavaType)| {
                    types::is_primitive(&own.name)
                        && !types::is_primitive(&other.name)
                        && self.accepts(&other.name, &own.name)
                };
                parameter_types(overload).into_iter().zip(&parameters).any(differs)
            });
        for (index, (argument, parameter)) in arguments.iter_mut().zip(&parameters).enumerate() {
            let given = argument.ty().name;
            let overload_types = overloads
                .iter()
                .filter(|overload| overload.parameters.len() == parameters.len())
                .map(|overload| parameter_types(overload).remove(index).name);
            let is_boxed = types::is_primitive(&given) && !types::is_primitive(&parameter.name);
            let misleads = (boxing_is_ambiguous && is_boxed)
                || overload_types.into_iter().any(|overload| self.would_prefer(&overload, &parameter.name, &given));
            if misleads || !self.accepts(&parameter.name, &given) || (is_varargs && index == last && given.is_empty()) {
                self.can_name(&parameter.name).then_some(())?;
                let exact =
                    if types::has_variables(parameter) { named(&parameter.name) } else { self.nameable(parameter) };
                *argument = argument.clone().cast(exact);
            }
        }
        let throws = method.throws_types.iter().filter(|thrown| self.is_checked(thrown)).cloned().collect();
        let diamond = member.is_constructor() && !ty.arguments.is_empty();
        Some(Expr::Invoke(Box::new(Invoke {
            member,
            target,
            arguments,
            ty,
            spreads,
            fewest_spread,
            diamond,
            throws,
            ..Invoke::default()
        })))
    }

    /// Writes the calls of one of the catalog's chains. It starts with a static method unless there is a `target`, and
    /// only its last method is given `argument`, as a value or as variable arguments.
    pub fn chain(
        &self,
        class_name: &str,
        names: &[&str],
        mut target: Option<Expr>,
        argument: Option<Expr>,
    ) -> Option<Expr> {
        for (position, name) in names.iter().enumerate() {
            let given = Vec::from_iter(argument.clone().filter(|_| position + 1 == names.len()));
            let fits = |method: &&MethodInfo| {
                let taken = id_of(method).parameter_types();
                name_of(method) == *name
                    && self.can_use("", method.modifiers)
                    && taken.len() == given.len()
                    && taken.iter().zip(&given).all(|(parameter, given)| {
                        self.accepts(parameter, &given.ty().name)
                            && (method.modifiers & flag::VARARGS != 0) == matches!(given, Expr::Array(..))
                    })
            };
            let lineage = self.lineage(&target.as_ref().map_or(class_name.into(), |target| target.ty().name));
            let method = lineage.iter().flat_map(|class| &class.methods).find(fits)?;
            // One variable argument means the same to the overload that takes a single value.
            target = Some(self.call(method, target, given)?.with(|it| it.fewest_spread = 0));
        }
        target
    }

    /// Whether a class has another method of the same name.
    pub fn is_overloaded(&self, class_name: &str, method: &MethodInfo) -> bool {
        !self.overloads(class_name, method).is_empty()
    }

    pub fn is_checked(&self, exception: &str) -> bool {
        !self.is_subtype(exception, "java.lang.RuntimeException") && !self.is_subtype(exception, "java.lang.Error")
    }

    /// Returns the class with its type variables filled in. An unbound variable becomes `Object`.
    pub fn instantiate(&self, class: &ClassInfo, bindings: &Bindings) -> JavaType {
        let arguments = class
            .type_variables
            .iter()
            .map(|variable| bindings.get(variable).cloned().unwrap_or_else(|| named(OBJECT)));
        self.nameable(&types::generic(&class.name, arguments.collect()))
    }

    /// Returns the target, with a cast if its static type does not have the method.
    fn as_target_of(&self, method: &MethodInfo, target: Expr) -> Option<Expr> {
        let declares = |class: &ClassInfo| {
            class.methods.iter().any(|other| {
                name_of(other) == name_of(method)
                    && signature(method) == signature(other)
                    && self.can_use(&class.name, other.modifiers)
            })
        };
        let has_method = |name: &str| self.lineage(name).iter().any(|class| declares(class));
        if has_method(&target.ty().name) {
            return Some(target);
        }
        let lineage = self.lineage(&id_of(method).class_name);
        let through = lineage.iter().find(|class| self.can_name(&class.name) && has_method(&class.name))?;
        let arguments = if method.parameters.is_empty() {
            vec![types::wildcard(); through.type_variables.len()]
        } else {
            Vec::new()
        };
        Some(target.cast(self.nameable(&types::generic(&through.name, arguments))))
    }

    /// What the type variables of `owner`, a supertype of `ty`, stand for.
    pub fn bindings_of(&self, ty: &JavaType, owner: &str) -> Bindings {
        let Some(class) = self.get(&ty.name).filter(|class| class.type_variables.len() == ty.arguments.len()) else {
            return Bindings::new();
        };
        let pairs = class.type_variables.iter().cloned().zip(&ty.arguments);
        let own = pairs.filter_map(|(variable, argument)| Some((variable, types::bound(argument)?))).collect();
        match class.parents.iter().find(|parent| self.is_subtype(&parent.name, owner)) {
            _ if ty.name == owner => own,
            Some(parent) => self.bindings_of(&types::substitute(parent, &own), owner),
            None => Bindings::new(),
        }
    }

    fn overloads(&self, class_name: &str, method: &MethodInfo) -> Vec<MethodInfo> {
        let inherited = if name_of(method) == "<init>" { 1 } else { usize::MAX };
        let mut overloads = Vec::new();
        for class in self.lineage(class_name).iter().take(inherited) {
            let same_name = class
                .methods
                .iter()
                .filter(|other| name_of(other) == name_of(method) && signature(method) != signature(other));
            overloads.extend(same_name.filter(|other| self.can_use(&class.name, other.modifiers)).cloned());
        }
        overloads
    }

    /// Whether an overload might accept these arguments once the last one, an array, is written as its elements.
    fn may_take_spread(&self, overload: &MethodInfo, arguments: &[Expr]) -> bool {
        let Some((last, leading)) = arguments.split_last() else { return true };
        let elements = if let Expr::Array(_, elements) = last { &elements[..] } else { &[] };
        let fixed = overload.parameters.len() - usize::from(overload.modifiers & flag::VARARGS != 0);
        let mut pairs = parameter_types(overload).into_iter().take(fixed).zip(leading.iter().chain(elements));
        pairs.all(|(parameter, argument)| {
            let given = argument.ty().name;
            let may_widen = types::is_primitive(&parameter.name) && types::is_primitive(types::unboxed(&given));
            may_widen || self.accepts(&parameter.name, &given)
        })
    }

    /// Whether javac might take an overload with the parameter `overload` for an argument that is meant for `parameter`.
    fn would_prefer(&self, overload: &str, parameter: &str, argument: &str) -> bool {
        if argument == parameter || self.is_subtype(parameter, overload) {
            return false;
        }
        let widens = types::is_primitive(argument)
            && types::is_primitive(overload)
            && (argument == "boolean") == (overload == "boolean");
        widens || self.accepts(overload, argument)
    }
}

/// Returns a method's name and parameters, which it shares with the methods that it overrides.
fn signature(method: &MethodInfo) -> (&str, Option<&str>) {
    (name_of(method), method.id.as_ref().and_then(|id| id.descriptor.split(')').next()))
}
