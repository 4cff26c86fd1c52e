//! Generates a random gene that is valid for a type.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use evertest_proto::{EnumConstant, JavaType, MethodId, Value, value::Kind};
use fastrand::Rng;

use super::{
    constants::ConstantPool,
    gene::{Gene, GeneKind},
    members::{Member, MemberIndex},
};
use crate::java::{
    classes::{flag, is_jdk},
    types::{self, OBJECT, STRING, named},
};

/// From this depth of nesting on, only producers that need no further objects are used.
const MAX_DEPTH: usize = 4;
/// How many objects of one type are kept for reuse, and the most genes that each may have.
const MAX_REUSABLE_PER_TYPE: usize = 24;
const MAX_REUSABLE_SIZE: usize = 30;
/// A method that has been blamed this often is no longer called.
const STRIKES_TO_BAN: u32 = 3;
/// The concrete types that are used for `Object` and other broad types. A repeated entry is drawn more often.
const COMMON_TYPES: [&str; 14] = [
    STRING,
    STRING,
    STRING,
    "java.lang.Integer",
    "java.lang.Integer",
    "java.lang.Double",
    "java.lang.Long",
    "java.lang.Boolean",
    "java.lang.Character",
    "java.util.ArrayList",
    "java.util.concurrent.TimeUnit",
    "java.lang.StringBuilder",
    "java.lang.Class",
    "java.util.Date",
];
const RARE_TYPES: [&str; 14] = [
    "int[]",
    "long[]",
    "short[]",
    "byte[]",
    "char[]",
    "float[]",
    "double[]",
    "boolean[]",
    "java.lang.String[]",
    "java.util.LinkedHashMap",
    "java.lang.Float",
    "java.lang.Short",
    "java.lang.Byte",
    "java.math.BigDecimal",
];
/// Further types to draw a `Class` argument from.
const CLASS_LITERALS: [&str; 7] =
    [OBJECT, "int", "double", "java.lang.Number", "java.util.List", "java.util.Map", "java.lang.Exception"];

/// Generates and mutates genes. It holds the search's only source of randomness, so the order of its draws decides what
/// a seed finds.
pub struct Generator<'a> {
    pub members: MemberIndex<'a>,
    pub pool: ConstantPool,
    pub rng: Rng,
    /// The fields that the current focal method reads. Steps that change them are preferred.
    pub focal_reads: Vec<String>,
    /// Genes that have built an object without an exception, by their type.
    reusable: BTreeMap<String, Vec<Gene>>,
    /// How often each method has been blamed for a trial that was stopped or stuck.
    strikes: HashMap<MethodId, u32>,
}

impl<'a> Generator<'a> {
    pub fn new(members: MemberIndex<'a>, seed: u64) -> Self {
        let (pool, focal_reads, reusable, strikes) = Default::default();
        Generator { members, pool, rng: Rng::with_seed(seed), focal_reads, reusable, strikes }
    }

    /// Returns true with the given probability.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// Generates a value that is occasionally null.
    pub fn argument(&mut self, ty: &Rc<JavaType>, depth: usize) -> Gene {
        let is_null = !types::is_primitive(&ty.name) && self.chance(if depth == 0 { 8 } else { 2 });
        if is_null { Gene::null(ty) } else { self.value(ty, depth) }
    }

    /// Generates a value, which is null only if no way to build one was found.
    pub fn value(&mut self, ty: &Rc<JavaType>, depth: usize) -> Gene {
        let built = self
            .concrete_type(ty)
            .and_then(|other| self.value_of_exact_type(&other, depth))
            .or_else(|| self.value_of_exact_type(ty, depth));
        built.map_or_else(|| Gene::null(ty), |gene| Gene { ty: ty.clone(), ..gene })
    }

    /// Generates a call that changes the object, or a stub if it is a mock. Returns `None` if it has no such method.
    pub fn step(&mut self, object: &Gene, depth: usize) -> Option<Gene> {
        if let GeneKind::Mock = object.kind {
            let stubbed = self.rng.choice(self.members.stubbable_methods(&object.ty.name))?;
            let answer = self.argument(&resolve_for_owner(&stubbed.result_type, &stubbed, &object.ty), depth + 1);
            return Some(Gene::new(&named("void").into(), GeneKind::Call(stubbed), vec![answer]));
        }
        let class = object.member().filter(|producer| !producer.is_field).map(|producer| &producer.result_type.name);
        let class = class.or(matches!(object.kind, GeneKind::Recorded(_)).then_some(&object.ty.name))?;
        let all = self.members.mutators(class);
        let is_relevant = |it: &&Rc<Member>| {
            it.info
                .writes
                .iter()
                .chain(it.info.reads.iter().filter(|_| it.info.mutates))
                .any(|field| self.focal_reads.contains(field))
        };
        let relevant = Vec::from_iter(all.iter().filter(is_relevant));
        let chosen = if self.chance(60) { self.rng.choice(relevant) } else { None };
        let member = chosen.or_else(|| self.rng.choice(all.iter())).filter(|it| !self.is_banned(&it.id))?;
        let parts = member.inputs[1..]
            .iter()
            .map(|input| self.argument(&resolve_for_owner(input, member, &object.ty), depth + 1))
            .collect();
        Some(Gene::new(&named("void").into(), GeneKind::Call(member.clone()), parts))
    }

    /// Keeps a gene that has built an object, so that other individuals can reuse it.
    pub fn keep_for_reuse(&mut self, gene: &Gene) {
        if gene.member().is_some() && gene.ty.name != "void" && gene.size() <= MAX_REUSABLE_SIZE && gene.is_portable() {
            let genes = self.reusable.entry(gene.ty.name.clone()).or_default();
            genes.push(gene.clone());
            if genes.len() > MAX_REUSABLE_PER_TYPE {
                genes.swap_remove(self.rng.usize(..MAX_REUSABLE_PER_TYPE));
            }
        }
    }

    /// Counts a stopped or stuck trial against the method that it was calling. A stuck one counts double.
    pub fn blame(&mut self, culprit: MethodId, is_stuck: bool) {
        *self.strikes.entry(culprit).or_default() += if is_stuck { STRIKES_TO_BAN - 1 } else { 1 };
    }

    pub fn is_banned(&self, member: &MethodId) -> bool {
        !self.strikes.is_empty() && self.strikes.get(member).is_some_and(|&strikes| strikes >= STRIKES_TO_BAN)
    }

    /// Picks a concrete type for a broad one, such as `Object` or `Comparable`. Returns `None` for other types.
    fn concrete_type(&mut self, ty: &JavaType) -> Option<Rc<JavaType>> {
        let is_broad = ty.name.starts_with("java.lang.") || ty.name == "java.io.Serializable";
        let is_free = !ty.variable.is_empty() && ty.name == OBJECT;
        // Most type variables become `String`, so that a `T` and a `List<T>` usually agree.
        if is_free && self.chance(75) {
            return Some(named(STRING).into());
        }
        let all = if self.chance(80) { COMMON_TYPES } else { RARE_TYPES };
        let fits = |name: &&str| is_broad && *name != ty.name && self.members.classes.is_subtype(name, &ty.name);
        self.rng.choice(Vec::from_iter(all.into_iter().filter(fits))).map(|name| named(name).into())
    }

    /// Generates a value without first narrowing its type.
    fn value_of_exact_type(&mut self, ty: &Rc<JavaType>, depth: usize) -> Option<Gene> {
        let literal = |value: Value| Some(Gene::new(ty, GeneKind::Literal(value), Vec::new()));
        if let Some(value) = self.pool.generate(types::unboxed(&ty.name), &mut self.rng) {
            return literal(value);
        }
        if let Some(element) = ty.name.strip_suffix("[]") {
            let element = Rc::new(JavaType { name: element.into(), ..JavaType::clone(ty) });
            let length = if depth < MAX_DEPTH { [0, 1, 1, 2, 2, 3, 3, 5][self.rng.usize(..8)] } else { 0 };
            let parts = (0..length).map(|_| self.argument(&element, depth + 1)).collect();
            return self
                .members
                .classes
                .can_name(&element.name)
                .then(|| Gene::new(ty, GeneKind::Array(element.name.as_str().into()), parts));
        }
        if ty.name == "java.lang.Class" {
            return literal(Value { kind: Some(Kind::ClassName(self.class_within(ty.arguments.first())?)) });
        }
        let class = self.members.classes.get(&ty.name)?;
        if class.modifiers & flag::ENUM != 0 {
            // The class of an enum constant's body has no constants, so they come from its superclass.
            let class =
                if class.canonical_name.is_empty() { self.members.classes.get(&class.supertypes[0])? } else { class };
            let constant = self
                .rng
                .choice(Vec::from_iter(class.fields.iter().filter(|field| field.modifiers & flag::ENUM != 0)))?;
            return literal(Value {
                kind: Some(Kind::Constant(EnumConstant { r#type: class.name.clone(), name: constant.name.clone() })),
            });
        }
        let is_reused =
            (ty.arguments.is_empty() || !is_jdk(&ty.name)) && self.chance(if depth < MAX_DEPTH { 50 } else { 100 });
        if let Some(gene) = self.reusable.get(&ty.name).filter(|_| is_reused).and_then(|genes| self.rng.choice(genes)) {
            return Some(gene.clone());
        }
        let mut object = match self.producer(ty, depth) {
            Some(producer) => {
                let input = |(position, input): (usize, &Rc<JavaType>)| match resolve_for_owner(input, &producer, ty) {
                    receiver if position == 0 && producer.has_receiver => self.value(&receiver, depth + 1),
                    parameter => self.argument(&parameter, depth + 1),
                };
                let parts = producer.inputs.iter().enumerate().map(input).collect();
                Gene::new(ty, GeneKind::Call(producer), parts)
            }
            None if class.modifiers & flag::ABSTRACT != 0 && depth < MAX_DEPTH && self.can_mock(&ty.name) => {
                Gene::new(ty, GeneKind::Mock, Vec::new())
            }
            None => return None,
        };
        let step_percent = if is_jdk(&ty.name) || matches!(object.kind, GeneKind::Mock) { 65 } else { 45 };
        while depth < MAX_DEPTH - 1 && object.steps.len() < 4 && self.chance(step_percent) {
            let Some(step) = self.step(&object, depth) else { break };
            object.steps.push(step);
        }
        Some(object)
    }

    fn producer(&mut self, ty: &JavaType, depth: usize) -> Option<Rc<Member>> {
        let all = self.members.producers(ty);
        let objects = |it: &Rc<Member>| {
            it.inputs.iter().filter(|input| input.name.contains('.') && !input.name.starts_with("java.lang.")).count()
        };
        // The simplest of several draws is used, and more are drawn at a greater depth, so that nesting ends.
        let drawn = (0..=depth * 2).filter_map(|_| self.rng.choice(all.iter()));
        let producer =
            Vec::from_iter(drawn).into_iter().filter(|it| !self.is_banned(&it.id)).min_by_key(|it| objects(it))?;
        (depth < MAX_DEPTH || objects(producer) == 0).then(|| producer.clone())
    }

    fn can_mock(&self, type_name: &str) -> bool {
        let classes = &self.members.classes;
        classes.has_mockito() && classes.can_name(type_name) && !self.members.stubbable_methods(type_name).is_empty()
    }

    /// Picks the class for a `Class<? extends bound>` argument.
    fn class_within(&mut self, bound: Option<&JavaType>) -> Option<String> {
        let bound = bound.map_or(OBJECT, |bound| &bound.name);
        let own =
            if bound == OBJECT { Vec::from_iter(self.reusable.keys().cloned()) } else { self.members.subtypes(bound) };
        let all = [&COMMON_TYPES[..], &RARE_TYPES, &CLASS_LITERALS].concat().into_iter().map(String::from).chain(own);
        let classes = &self.members.classes;
        self.rng.choice(Vec::from_iter(all.filter(|name| classes.accepts(bound, name) && classes.can_name(name))))
    }
}

/// Resolves the type variables in `ty`, a type in a member's signature, for an object of the type `owner`. Type
/// arguments are matched by their positions.
fn resolve_for_owner(ty: &Rc<JavaType>, member: &Member, owner: &JavaType) -> Rc<JavaType> {
    if owner.arguments.is_empty() || !types::has_variables(ty) {
        return ty.clone();
    }
    let names = if member.has_receiver || member.id.is_constructor() {
        member.type_variables.clone()
    } else {
        Vec::from_iter(member.result_type.arguments.iter().map(|it| it.variable.clone()))
    };
    let known = names.into_iter().zip(owner.arguments.iter().cloned()).filter(|(_, argument)| argument.name != OBJECT);
    let bindings = types::Bindings::from_iter(known);
    if bindings.is_empty() { ty.clone() } else { types::substitute(ty, &bindings).into() }
}
