//! Finds the part of a setup that `@Mock` and `@InjectMocks` would do just as it is written.

use super::variables::plain_name;
use crate::{
    java::{
        Classes,
        classes::{flag, id_of, is_jdk, parameter_types},
        expr::{Expr, Statement, Variables},
    },
    test::{Draft, Framework, Style, injectable_bean},
};

/// The receiver of a call, and what Mockito is to give it.
pub struct Injection {
    /// The receiver's declaration.
    pub bean: Statement,
    /// The declaration of each mock or spy, with the name of its field in the test class.
    pub mocks: Vec<(Statement, String)>,
    /// The statements that put those into the bean's fields.
    pub steps: Vec<Statement>,
}

/// Finds a bean that has no constructor with parameters, and gets at least one mock into a field.
pub fn by_fields(draft: &Draft, classes: &Classes, style: Style) -> Option<Injection> {
    let bean = injectable_bean(&draft.setup, &draft.call, classes)?.clone();
    let (mut mocks, mut steps) = (Vec::new(), Vec::new());
    for step in &draft.setup {
        if let Expr::Set(field, value) = step.expr()
            && field.target == bean.variable()
            && let Some(mock) = declaration_of(value, draft).filter(|it| is_injectable(it, draft, style))
        {
            mocks.push((mock.clone(), field.name.clone()));
            steps.push(step.clone());
        }
    }
    mocks.iter().any(|(mock, _)| matches!(mock.expr(), Expr::Mock(..))).then_some(Injection { bean, mocks, steps })
}

/// Finds a bean whose largest constructor gets nothing but mocks. Mockito chooses those by their types alone.
///
/// All tests of a class share the fields, so only the class under test counts, and only with the parameters' own types.
pub fn by_constructor(draft: &Draft, classes: &Classes) -> Option<Injection> {
    let Expr::Invoke(call) = &draft.call else { return None };
    let bean = declaration_of(call.target.as_ref()?, draft)?;
    let Expr::Invoke(new) = bean.expr() else { return None };
    let (class, constructor) = (classes.get(&draft.behaviour.focal().class_name)?, classes.method(&new.member)?);
    let mut rivals = class.methods.iter().filter(|it| id_of(it).is_constructor() && it.id != constructor.id);
    let is_bean = new.member.is_constructor()
        && new.member.class_name == class.name
        && class.enclosing.is_empty()
        && class.type_variables.is_empty()
        && rivals.all(|rival| rival.parameters.len() < constructor.parameters.len())
        && classes.fields(&class.name).iter().all(|(_, field)| field.modifiers & flag::FINAL != 0);
    let (types, mut variables) = (parameter_types(&constructor), Variables::series(11));
    let mock = |(position, argument): (usize, &Expr)| {
        let (ty, name) = (&types[position], &constructor.parameters[position].name);
        let declaration = match declaration_of(argument, draft) {
            Some(declaration) => declaration.clone(),
            None => variables.declare("", argument.ty(), argument.clone()).0,
        };
        let is_unmistakable = types.iter().filter(|other| classes.is_subtype(&other.name, &ty.name)).count() == 1;
        let is_its_mock = matches!(declaration.expr(), Expr::Mock(_, mocked) if mocked == ty);
        (is_unmistakable && is_its_mock).then(|| (declaration, plain_name(name, ty)))
    };
    let arguments = Some(&new.arguments).filter(|all| is_bean && !all.is_empty())?;
    let mocks = arguments.iter().enumerate().map(mock).collect::<Option<_>>()?;
    Some(Injection { bean: bean.clone(), mocks, steps: Vec::new() })
}

fn declaration_of<'d>(variable: &Expr, draft: &'d Draft) -> Option<&'d Statement> {
    draft.setup.iter().find(|statement| statement.variable().as_ref() == Some(variable))
}

/// Whether Mockito can inject this object: it is a mock, or a bean that can be a spy because its constructor takes no
/// arguments and the setup does nothing else with it. Under TestNG a spy would keep its state from one test to the next.
fn is_injectable(declaration: &Statement, draft: &Draft, style: Style) -> bool {
    let uses = || {
        draft
            .setup
            .iter()
            .flat_map(|statement| statement.expr().all())
            .filter(|part| declaration.variable().as_ref() == Some(part))
            .count()
    };
    match declaration.expr() {
        Expr::Invoke(new) if style.framework != Framework::TestNg => {
            new.member.is_constructor() && new.arguments.is_empty() && !is_jdk(&new.ty.name) && uses() == 1
        }
        other => matches!(other, Expr::Mock(..)),
    }
}
