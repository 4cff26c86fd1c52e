//! Finds the code that makes a recorded object again: constructors, factories, builders and setters first, and
//! reflection last. Each guess is run in the JVM and compared with the recorded state.

mod arguments;
pub mod collections;
pub mod jdk;
mod mocks;
mod modifiers;
mod object;
mod script;
mod sequences;
mod starts;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use evertest_proto::{JavaType, Node, Value, node, simple_name, value::Kind};

pub use arguments::likeness;
pub use script::Script;
pub use trials::{FEWEST_ELEMENTS_READ, Trials};

use crate::{
    java::{
        Classes, RunError,
        expr::Expr,
        types::{CONTINUATION, OBJECT, generic, named},
    },
    test::CONTINUATIONS_CLASS,
    values::compare::View,
};

/// A test that builds more objects than this would be unreadable.
const MOST_OBJECTS: usize = 150;

/// The agent records the elements of an object that extends one of the JDK's collections as a field of this name.
pub const ELEMENTS: &str = "$elements";

const CLASS_LOADER: &str = "java.lang.ClassLoader";

/// How to make one node.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub init: Expr,
    /// The statements that complete the object. They may refer to nodes that refer back to it.
    pub steps: Vec<Expr>,
    /// The type and the name of the object's variable.
    pub ty: JavaType,
    pub name: String,
    /// The object is one of the project's constants, which a test must not change.
    pub is_constant: bool,
}

#[derive(Clone, Default)]
pub struct Options {
    /// Whether any private field may be set by reflection, or only those that a framework sets.
    pub reflection: bool,
    pub injects: bool,
    /// The project's Java release.
    pub release: u32,
    /// The collections that the call left unchanged, so that `List.of` and the like will do for them.
    pub unchanged: BTreeSet<u32>,
    /// The fields that the call reads, if the others may be left out.
    pub needed: Option<BTreeSet<String>>,
    /// The class under test, whose static members are searched for factories and constants too.
    pub focal_class: String,
    /// The receiver's node. Its collaborators may be put straight into its fields, as dependency injection does.
    pub receiver: Option<u32>,
    /// The executors that a test replaces by one that runs each task at once, and whether that throws a task's exception.
    pub direct_executors: BTreeSet<u32>,
    pub rethrows_from_tasks: bool,
    /// For each collaborator, the types through which it was called.
    pub called_as: BTreeMap<u32, BTreeSet<String>>,
}

pub struct Planner<'a> {
    classes: Classes<'a>,
    heap: &'a [Node],
    options: Options,
    /// The recipe of each planned node, or `None` if it cannot be rebuilt. A node in `open` has the best guess so far,
    /// if any.
    recipes: BTreeMap<u32, Option<Recipe>>,
    /// The nodes being planned, outermost first.
    open: Vec<u32>,
    trials: &'a Trials,
    pub gaps: Gaps,
}

/// What could not be rebuilt as it was recorded.
#[derive(Clone, Default)]
pub struct Gaps {
    /// The objects that no constructor, factory or builder gives.
    pub objects: BTreeSet<u32>,
    /// The fields that no call was found to set, in any of the other objects.
    pub fields: BTreeSet<String>,
}

impl<'a> Planner<'a> {
    pub fn new(classes: Classes<'a>, heap: &'a [Node], options: Options, trials: &'a Trials) -> Self {
        Planner { classes, heap, options, recipes: BTreeMap::new(), open: Vec::new(), trials, gaps: Gaps::default() }
    }

    /// Plans a value that is held in a field or parameter of type `declared`, called `name`. Returns `None` if it
    /// cannot be rebuilt.
    pub fn value(&mut self, value: &'a Value, declared: &JavaType, name: &str) -> Result<Option<Expr>, RunError> {
        if declared.name == CONTINUATION {
            let helper = format!("{CONTINUATIONS_CLASS}#neverResumed()");
            return Ok(Some(Expr::jdk(&helper, None, Vec::new(), declared.clone())));
        }
        let view = View { heap: self.heap, value };
        let (Some(index), Some(node)) = (view.index(), view.node()) else {
            return Ok(literal(&self.classes, value));
        };
        // The JDK has one empty list for all element types, so one variable would not do for all its uses.
        let is_shared = collections::interface_of(node.kind()) == Some(&node.r#type) && node.items.is_empty();
        if is_shared && !node.cut {
            return Ok(self.collection(index, view, declared)?.map(|recipe| recipe.init));
        }
        if self.open.contains(&index) {
            let guess = self.recipes.get(&index).and_then(Option::as_ref).map(|recipe| recipe.ty.clone());
            return Ok(Some(Expr::Node(index, guess.unwrap_or_else(|| self.classes.nameable(&named(&node.r#type))))));
        }
        if !self.recipes.contains_key(&index) && self.recipes.len() < MOST_OBJECTS {
            self.open.push(index);
            let recipe = self.node(index, view, declared);
            self.open.pop();
            self.recipes.insert(index, recipe?.map(|recipe| Recipe { name: name.into(), ..recipe }));
        }
        Ok(self.recipes.get(&index).and_then(Option::as_ref).map(|recipe| Expr::Node(index, recipe.ty.clone())))
    }

    pub fn script(&self) -> Script<'_> {
        Script::new(&self.recipes)
    }

    /// Returns the nodes that these expressions depend on, each with the type of its variable.
    pub fn needed_for(&self, exprs: &[Expr]) -> BTreeMap<u32, JavaType> {
        let mut needed = BTreeMap::new();
        let mut waiting: Vec<_> = exprs.iter().flat_map(Expr::nodes).collect();
        while let Some(node) = waiting.pop() {
            if let Some(Some(recipe)) = self.recipes.get(&node)
                && needed.insert(node, recipe.ty.clone()).is_none()
            {
                waiting.extend(recipe.steps.iter().chain([&recipe.init]).flat_map(Expr::nodes));
            }
        }
        needed
    }

    pub fn is_constant(&self, node: u32) -> bool {
        self.recipes.get(&node).and_then(Option::as_ref).is_some_and(|recipe| recipe.is_constant)
    }

    /// Whether a field must be rebuilt.
    fn is_needed(&self, field: &str) -> bool {
        self.options
            .needed
            .as_ref()
            .is_none_or(|needed| needed.contains(field) || field == ELEMENTS || self.is_injected(field))
    }

    /// Whether a field of the receiver holds a collaborator. A bean gets all of those, so that each of its tests sets
    /// it up alike.
    fn is_injected(&self, field: &str) -> bool {
        let receiver = self.options.receiver.map(crate::values::compare::node_value);
        let held = receiver.as_ref().and_then(|value| View { heap: self.heap, value }.field(field)?.node());
        held.is_some_and(|node| node.kind() == node::Kind::Collaborator && node.origin.is_empty())
    }

    fn node(&mut self, index: u32, view: View<'a>, declared: &JavaType) -> Result<Option<Recipe>, RunError> {
        let node = &self.heap[index as usize];
        match node.kind() {
            node::Kind::Opaque if self.classes.is_subtype(&node.r#type, CLASS_LOADER) => {
                let own = Some(Expr::class(&self.options.focal_class))
                    .filter(|_| self.classes.is_subtype(CLASS_LOADER, &declared.name));
                Ok(own.map(|own| {
                    Recipe::of(Expr::jdk(
                        "java.lang.Class#getClassLoader()",
                        Some(own),
                        Vec::new(),
                        named(CLASS_LOADER),
                    ))
                }))
            }
            // The agent reads no logger, and a method that is given one needs some.
            node::Kind::Opaque if self.open.len() == 1 && is_logger(&declared.name) => Ok(self.mock(index, declared)),
            node::Kind::Opaque => Ok(jdk::sink(&self.classes, &node.r#type, declared).map(Recipe::of)),
            node::Kind::Collaborator => Ok(self.mock(index, declared)),
            node::Kind::Object => self.object(index, view, declared),
            node::Kind::Sequence => self.sequence(view, declared),
            node::Kind::Array => self.array(view),
            node::Kind::List | node::Kind::Set | node::Kind::Map => self.collection(index, view, declared),
            node::Kind::JdkValue => {
                let inner = declared
                    .arguments
                    .first()
                    .filter(|_| declared.arguments.len() == 1)
                    .cloned()
                    .unwrap_or_else(|| named(OBJECT));
                let mut parts = Vec::new();
                for part in view.items() {
                    let Some(part) = self.value(part.value, &inner, "")? else { return Ok(None) };
                    parts.push(part);
                }
                Ok(jdk::value(&self.classes, &node.r#type, parts, declared).map(Recipe::of))
            }
        }
    }
}

impl Recipe {
    fn of(init: Expr) -> Recipe {
        Recipe { ty: init.ty(), init, steps: Vec::new(), name: String::new(), is_constant: false }
    }
}

fn is_logger(type_name: &str) -> bool {
    ["Log", "Logger"].contains(&simple_name(type_name))
}

/// Writes a value that is no object of the heap. Returns `None` if a test cannot name it.
pub fn literal(classes: &Classes, value: &Value) -> Option<Expr> {
    match &value.kind {
        Some(Kind::Constant(constant)) if constant.r#type == "java.util.Comparators$NaturalOrderComparator" => {
            Some(Expr::jdk(
                "java.util.Comparator#naturalOrder()",
                None,
                Vec::new(),
                generic("java.util.Comparator", Vec::new()),
            ))
        }
        Some(Kind::Constant(constant)) if !classes.can_name(&constant.r#type) => None,
        Some(Kind::ClassName(name)) if !classes.can_name(name) => {
            let ty = generic("java.lang.Class", vec![crate::java::types::wildcard()]);
            let found = Expr::jdk("java.lang.Class#forName(java.lang.String)", None, vec![Expr::text(name)], ty);
            // An anonymous class is not looked up by name, since its number changes when its source file does.
            classes.get(name).filter(|class| !class.canonical_name.is_empty() && !name.ends_with("[]"))?;
            Some(found.with(|invoke| invoke.throws.push("java.lang.ClassNotFoundException".into())))
        }
        _ => Some(Expr::Literal(value.clone())),
    }
}
