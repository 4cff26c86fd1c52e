//! Searches for one object's recipe, trying the most readable ways first and reflection last.

use std::{collections::BTreeSet, rc::Rc};

use evertest_catalog::INJECTED_FIELD_ANNOTATIONS;
use evertest_proto::{FieldInfo, JavaType, MethodInfo, node};

use super::{
    ELEMENTS, Planner, Recipe,
    arguments::{self, Guess},
    collections, jdk, starts,
};
use crate::{
    java::{
        RunError,
        classes::{flag, is_jdk, parameter_types},
        expr::{Expr, Statement},
        types::{self, named},
    },
    values::compare::{FieldPath, View, field_differences, is_cached_hash},
};

/// Only this many of the nearest constructors and factories are improved by setters, and tried with other arguments.
const MOST_IMPROVED: usize = 3;
const MOST_NULLS: usize = 4;

/// A way to make the object, and how close its result is to the recorded state.
#[derive(Clone)]
pub struct Attempt {
    /// The expression that makes the object or, if there is a `finish` method, its builder.
    pub chain: Expr,
    pub finish: Option<Rc<MethodInfo>>,
    pub steps: Vec<Expr>,
    pub is_constant: bool,
    /// Where the result differs from the recorded state.
    pub wrong: Rc<[FieldPath]>,
}

/// The object being planned.
#[derive(Clone, Copy)]
pub struct Goal<'a, 'c> {
    pub index: u32,
    pub view: View<'a>,
    /// The object's class, or a visible superclass that is built in its place.
    pub class_name: &'c str,
}

impl Attempt {
    fn starting(chain: Expr) -> Attempt {
        Attempt { chain, finish: None, steps: Vec::new(), is_constant: false, wrong: Rc::default() }
    }

    pub fn wrong_fields(&self) -> BTreeSet<&str> {
        self.wrong.iter().filter_map(|field_path| field_path.first()).map(String::as_str).collect()
    }

    /// Whether it passes so many nulls that setters or a builder would read better.
    fn is_mostly_null(&self) -> bool {
        self.chain.all().into_iter().filter(|part| **part == Expr::NULL).count() > MOST_NULLS
    }

    /// A difference counts for less the deeper it is, so a list with a few flawed elements is nearer than an empty one.
    pub fn distance(&self) -> (usize, u64) {
        let weight = |field_path: &FieldPath| 1 << (4 * 10usize.saturating_sub(field_path.len()));
        (self.wrong_fields().len(), self.wrong.iter().map(weight).sum())
    }
}

impl<'a> Planner<'a> {
    pub(super) fn object(
        &mut self,
        index: u32,
        view: View<'a>,
        declared: &JavaType,
    ) -> Result<Option<Recipe>, RunError> {
        let goal = Goal { index, view, class_name: &self.heap[index as usize].r#type };
        let mut best = self.search(goal)?;
        // A private subclass often adds nothing that the call uses, so its visible superclass is tried.
        let visible = self.classes.nameable(&named(goal.class_name)).name;
        if best.is_none() && !self.options.reflection && visible != goal.class_name && !is_jdk(&visible) {
            let stand_in = self.classes.get(&visible).filter(|class| class.modifiers & flag::ABSTRACT == 0);
            if let Some(class) = stand_in {
                best = self.search(Goal { class_name: &class.name, ..goal })?;
            }
        }
        if best
            .as_ref()
            .map_or(self.options.reflection, |best| best.wrong_fields().iter().any(|it| self.may_set(goal, it)))
        {
            let blank = Expr::Blank(goal.class_name.into(), self.classes.nameable(&named(goal.class_name)));
            let start = match best.clone() {
                Some(best) => Some(best),
                None => self.trial(goal, Attempt::starting(blank))?,
            };
            if let Some(start) = start {
                best = self.set_by_reflection(goal, start)?.or(best);
            }
        }
        let Some(mut attempt) = best else {
            self.gaps.objects.insert(index);
            let is_argument = self.open.len() == 1 && self.options.receiver != Some(index);
            return Ok(jdk::sink(&self.classes, goal.class_name, declared).filter(|_| is_argument).map(Recipe::of));
        };
        self.close_cycles(goal, &mut attempt)?;
        let attempt = self.with_elements(goal, attempt)?;
        self.gaps.fields.extend(attempt.wrong.iter().filter(|path| path.len() == 1).map(|path| path[0].clone()));
        let mut recipe = self.recipe_of(&attempt);
        // The declared type arguments win over inferred ones, since `new Box<>(1)` may have been a `Box<Number>`.
        if let Some(recipe) = recipe.as_mut().filter(|it| !it.is_constant && !it.ty.arguments.is_empty())
            && let Some(ty) = self.with_arguments_of(declared, &recipe.ty)
        {
            recipe.ty = ty;
        }
        Ok(recipe)
    }

    /// Fills an object that extends one of the JDK's collections, unless it already has its elements.
    fn with_elements(&mut self, goal: Goal<'a, '_>, mut attempt: Attempt) -> Result<Attempt, RunError> {
        let lacks_them = attempt.wrong_fields().contains(ELEMENTS) && !attempt.is_constant;
        let (Some(elements), Some(recipe)) =
            (goal.view.field(ELEMENTS).filter(|_| lacks_them), self.recipe_of(&attempt))
        else {
            return Ok(attempt);
        };
        let width = if elements.is(node::Kind::Map) { 2 } else { 1 };
        let items = self.items(elements, &vec![named(types::OBJECT); width])?.unwrap_or_default();
        let unfilled = attempt.clone();
        attempt.steps.extend(collections::insertions(&Expr::Node(goal.index, recipe.ty), &items, width));
        Ok(self.trial(goal, attempt)?.filter(|it| it.distance() < unfilled.distance()).unwrap_or(unfilled))
    }

    /// Gives a type the arguments of the declared one, if it is that type or hands its own on to it, as `PageImpl` does.
    fn with_arguments_of(&self, declared: &JavaType, ty: &JavaType) -> Option<JavaType> {
        let arguments: Vec<_> = declared.arguments.iter().map(types::bound).collect::<Option<_>>()?;
        let typed = types::generic(&ty.name, arguments.clone());
        let bindings =
            (arguments.len() == ty.arguments.len()).then(|| self.classes.bindings_of(&typed, &declared.name))?;
        let class = self.classes.get(&declared.name)?;
        let handed_on = class.type_variables.iter().map(|variable| bindings.get(variable));
        (ty.name == declared.name || handed_on.eq(arguments.iter().map(Some))).then(|| self.classes.nameable(&typed))
    }

    /// Whether a private field may be set by reflection. The receiver's collaborators always may, since no test of a bean
    /// can do without them, and so may a pool that it creates for itself.
    pub(super) fn may_set(&self, goal: Goal, name: &str) -> bool {
        let is_collaborator = self.options.receiver == Some(goal.index)
            && goal.view.field(name).is_some_and(|field| field.is(node::Kind::Collaborator));
        let is_injected = |field: &FieldInfo| {
            let is_marked = name == "id" || field.annotations.iter().any(|it| INJECTED_FIELD_ANNOTATIONS.matches(it));
            field.modifiers & flag::FINAL == 0 && (is_collaborator || (self.options.injects && is_marked))
        };
        let held = goal.view.field(name).and_then(|field| field.index());
        let is_own_pool = is_collaborator && held.is_some_and(|node| self.options.direct_executors.contains(&node));
        self.options.reflection
            || (is_own_pool && self.options.injects)
            || self
                .classes
                .fields_where(goal.class_name, |it| it.name == name)
                .iter()
                .any(|(_, field)| is_injected(field))
    }

    /// Returns the first attempt that is exact and reads well, or else the nearest.
    fn search(&mut self, goal: Goal<'a, '_>) -> Result<Option<Attempt>, RunError> {
        let Some(class) = self.classes.get(goal.class_name) else { return Ok(None) };
        let sources = arguments::sources(goal.view);
        let texts = arguments::texts(&sources);
        let starts = starts::find(&self.classes, &class, &self.options.focal_class, &texts);
        let is_immutable = self.classes.fields_where(goal.class_name, |it| it.modifiers & flag::FINAL == 0).is_empty()
            || self.classes.methods_where(goal.class_name, |it| !it.writes.is_empty() || it.mutates).is_empty();
        let mut tried: Vec<Attempt> = Vec::new();
        macro_rules! consider {
            ($attempt:expr) => {
                match $attempt {
                    Some(attempt) if attempt.wrong.is_empty() && !attempt.is_mostly_null() => return Ok(Some(attempt)),
                    attempt => tried.extend(attempt),
                }
            };
        }
        let constant = |expr: &Expr| Attempt { is_constant: true, ..Attempt::starting(expr.clone()) };

        // A constant that is named for the object's text is what a person would write, even if its class can change.
        let is_namesake = |expr: &Expr| texts.iter().any(|text| starts::likeness_to(expr, text) == 2);
        let (early, late): (Vec<_>, Vec<_>) = starts.constants.iter().partition(|it| is_immutable || is_namesake(it));
        for expr in early {
            consider!(self.trial(goal, constant(expr))?);
        }
        let mut creators = Vec::new();
        for creator in &starts.creators {
            let guesses = self.guesses(creator, &sources);
            let attempt =
                self.create(goal, creator, None, &guesses.iter().map(|guesses| &guesses[0]).collect::<Vec<_>>())?;
            creators.push((attempt.as_ref().map(Attempt::distance), creator, guesses));
            consider!(attempt);
        }
        tried.sort_by_key(Attempt::distance);
        let nearest = Vec::from_iter(tried.iter().filter(|it| !it.wrong.is_empty()).take(MOST_IMPROVED).cloned());
        for start in nearest {
            consider!(Some(self.improve(goal, start)?));
        }
        for (start, finish) in &starts.builders {
            let guesses = self.guesses(start, &sources);
            if let Some(start) =
                self.create(goal, start, Some(finish), &guesses.iter().map(|guesses| &guesses[0]).collect::<Vec<_>>())?
            {
                consider!(Some(self.improve(goal, start)?));
            }
        }
        // A mutable constant is shared with other tests, so it is tried late, and only if it needs no change.
        for expr in late {
            consider!(self.trial(goal, constant(expr))?.filter(|attempt| attempt.wrong.is_empty()));
        }
        if let Some(exact) = tried.iter().find(|attempt| attempt.wrong.is_empty()) {
            return Ok(Some(exact.clone()));
        }
        creators.retain(|(_, creator, _)| !creator.parameters.is_empty());
        creators.sort_by_key(|(distance, creator, _)| {
            (distance.is_none(), *distance, std::cmp::Reverse(creator.parameters.len()))
        });
        for (_, creator, guesses) in creators.iter().take(MOST_IMPROVED) {
            if let Some(start) = self.vary_arguments(goal, creator, guesses)? {
                consider!(Some(self.improve(goal, start)?));
            }
        }
        // A constant that is not exact would mislead the reader, however close it is.
        tried.retain(|attempt| !matches!(attempt.chain, Expr::Get(_)));
        // Reflection would change the constant itself.
        tried.retain(|attempt| !(self.options.reflection && attempt.is_constant));
        Ok(tried.into_iter().min_by_key(Attempt::distance))
    }

    /// Changes one argument at a time, and keeps each change that comes nearer.
    fn vary_arguments(
        &mut self,
        goal: Goal<'a, '_>,
        creator: &MethodInfo,
        guesses: &[Vec<Guess<'a>>],
    ) -> Result<Option<Attempt>, RunError> {
        let mut chosen: Vec<_> = guesses.iter().map(|guesses| &guesses[0]).collect();
        let mut best = self.create(goal, creator, None, &chosen)?;
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for (position, guess) in
                guesses.iter().enumerate().flat_map(|(position, all)| all.iter().map(move |guess| (position, guess)))
            {
                if best.as_ref().is_some_and(|best| best.wrong.is_empty()) {
                    return Ok(best);
                }
                let mut varied = chosen.clone();
                varied[position] = guess;
                let attempt = if std::ptr::eq(chosen[position], guess) {
                    None
                } else {
                    self.create(goal, creator, None, &varied)?
                };
                if let Some(attempt) =
                    attempt.filter(|attempt| best.as_ref().is_none_or(|best| attempt.distance() < best.distance()))
                {
                    (best, chosen, improved) = (Some(attempt), varied, true);
                }
            }
        }
        Ok(best)
    }

    fn create(
        &mut self,
        goal: Goal<'a, '_>,
        creator: &MethodInfo,
        finish: Option<&MethodInfo>,
        guesses: &[&Guess<'a>],
    ) -> Result<Option<Attempt>, RunError> {
        let mut arguments = Vec::new();
        for (guess, parameter) in guesses.iter().zip(parameter_types(creator)) {
            arguments.push(self.argument(guess, &parameter)?);
        }
        match self.classes.call(creator, None, arguments) {
            Some(chain) => {
                self.trial(goal, Attempt { finish: finish.cloned().map(Rc::new), ..Attempt::starting(chain) })
            }
            None => Ok(None),
        }
    }

    /// Runs an attempt and notes where its result is wrong. Returns `None` if it throws, or makes an object of another
    /// class.
    pub(super) fn trial(&mut self, goal: Goal<'a, '_>, mut attempt: Attempt) -> Result<Option<Attempt>, RunError> {
        let Some(recipe) = self.recipe_of(&attempt) else { return Ok(None) };
        let object = Expr::Node(goal.index, recipe.ty.clone());
        let earlier = self.recipes.insert(goal.index, Some(recipe));
        let mut script = self.script();
        let object = script.resolve(&object).to_proto();
        let setup = script.statements.iter().map(Statement::to_proto).collect();
        match earlier {
            Some(earlier) => self.recipes.insert(goal.index, earlier),
            None => self.recipes.remove(&goal.index),
        };
        let Some(made) = self.trials.make(self.classes.jvm, setup, object)? else { return Ok(None) };
        let made = View::result(&made);
        if made.node().is_none_or(|node| node.r#type != goal.class_name) {
            return Ok(None);
        }
        // Code tells constants apart by their identity, without reading any field, so a constant must match in every
        // field.
        let is_bare_constant = attempt.is_constant && matches!(attempt.chain, Expr::Get(_));
        let followed = |field: &str| !is_cached_hash(&[field]) && (is_bare_constant || self.is_needed(field));
        attempt.wrong = field_differences(goal.view, made, &|node| self.leads_back(node, goal), &followed).into();
        Ok(Some(attempt))
    }

    /// Whether a node is an outer object that is still being planned, or a collection that holds one.
    pub(super) fn leads_back(&self, node: u32, goal: Goal) -> bool {
        let is_further_out = |node: u32| node != goal.index && self.open.contains(&node);
        let holder = &self.heap[node as usize];
        let holds_one = || holder.items.iter().any(|value| goal.view.at(value).index().is_some_and(is_further_out));
        is_further_out(node) || (holder.kind() != node::Kind::Object && holds_one())
    }

    pub(super) fn recipe_of(&self, attempt: &Attempt) -> Option<Recipe> {
        let init = match &attempt.finish {
            Some(finish) => self.classes.call(finish, Some(attempt.chain.clone()), Vec::new())?,
            None => attempt.chain.clone(),
        };
        let is_constant = attempt.is_constant && matches!(init, Expr::Get(_));
        Some(Recipe { steps: attempt.steps.clone(), is_constant, ..Recipe::of(init) })
    }
}
