//! Reads the program that comes with a scenario which the search has invented. Its inputs then need no planning.

use std::collections::BTreeMap;

use evertest_proto::{Capture, Expression, JavaType, Program, expression::Kind, node};
use prost::Message;

use super::Fixture;
use crate::{
    java::{
        classes::parameter_types,
        expr::{Expr, Statement, VariableId},
        types,
    },
    rebuild,
    synthesis::context::Context,
    test::{Pinned, Skip},
    values::compare::heap_of,
};

/// The variables that hold no recorded object are numbered from here.
pub const FIRST_EXTRA_VARIABLE: u32 = 1 << 22;

/// Whether the inputs are only values and collections, which the planner writes more readably than the search does.
pub fn has_only_values(capture: &Capture) -> bool {
    capture.before.iter().flat_map(heap_of).all(|node| ![node::Kind::Object, node::Kind::Opaque].contains(&node.kind()))
}

/// Reads the program of an invented scenario as a fixture.
pub struct ProgramReader<'a> {
    pub cx: &'a Context<'a>,
}

impl ProgramReader<'_> {
    pub fn read(&self) -> Result<Fixture, Skip> {
        let program = Program::decode(&*self.cx.capture.program).ok();
        program.and_then(|program| self.fixture_of(&program)).ok_or(Skip::ProgramOutdated)
    }

    fn fixture_of(&self, program: &Program) -> Option<Fixture> {
        let (mut setup, mut variables) = (Vec::new(), BTreeMap::new());
        for statement in &program.setup {
            let mut value = self.typed(statement.expression.as_ref()?, &variables)?;
            let Some(variable) = statement.variable else {
                setup.push(Statement::Do(value));
                continue;
            };
            let (declared, name) = self.first_use(program, variable).unwrap_or_default();
            // `new ArrayList<>()` takes its element type from the parameter that it is passed as.
            let arguments = declared.arguments.iter().map(|it| types::bound(it).unwrap_or(types::named(&it.name)));
            let arguments = Vec::from_iter(arguments);
            if arguments.len() == value.ty().arguments.len() && !types::has_variables(&declared) {
                value = value.with(|made| {
                    if made.target.is_none() {
                        made.ty = self.cx.classes.nameable(&types::generic(&made.ty.name, arguments))
                    }
                });
            }
            let statement = Statement::Let { variable: VariableId(variable), ty: value.ty(), name, value };
            variables.extend(statement.variable().map(|it| (variable, it)));
            setup.push(statement);
        }
        let call = program.call.as_ref()?;
        let is_constant = |input: &Expr| {
            setup.iter().any(|it| it.variable().as_ref() == Some(input) && matches!(it.expr(), Expr::Get(_)))
        };
        let inputs =
            call.operands.iter().map(|it| self.typed(it, &variables).map(|input| (input.clone(), is_constant(&input))));
        let (inputs, call) = (inputs.collect::<Option<_>>()?, self.typed(call, &variables)?);
        let variables = variables
            .into_iter()
            .filter(|(variable, _)| *variable < FIRST_EXTRA_VARIABLE)
            .map(|(variable, expr)| (variable - 1, expr))
            .collect();
        Some(Fixture {
            setup,
            pinned: Pinned::default(),
            stubs: Vec::new(),
            gaps: Default::default(),
            call,
            awaiting: None,
            written_files: Vec::new(),
            inputs,
            variables,
            made_up_texts: Vec::new(),
            max_elements: None,
        })
    }

    fn typed(&self, expression: &Expression, variables: &BTreeMap<u32, Expr>) -> Option<Expr> {
        let mut operands: Vec<_> =
            expression.operands.iter().map(|it| self.typed(it, variables)).collect::<Option<_>>()?;
        let member = expression.member.as_ref();
        match expression.kind() {
            Kind::Literal => rebuild::literal(&self.cx.classes, expression.literal.as_ref()?),
            Kind::Variable => variables.get(&expression.variable).cloned(),
            Kind::Array => Some(Expr::Array(member?.class_name.clone(), operands)),
            Kind::Get => Some(Expr::Get(self.cx.classes.static_field(&member?.class_name, &member?.name)?.0.into())),
            Kind::Invoke => {
                let method = self.cx.classes.method(member?)?;
                let target = (operands.len() > method.parameters.len()).then(|| operands.remove(0));
                self.cx.classes.call(&method, target, operands)
            }
            _ => None,
        }
    }

    /// Returns the type and the name of the first parameter that a variable is passed as.
    fn first_use(&self, program: &Program, variable: u32) -> Option<(JavaType, String)> {
        let calls = program.setup.iter().flat_map(|statement| &statement.expression).chain(&program.call);
        calls.filter(|call| call.kind() == Kind::Invoke).find_map(|call| {
            let from_end =
                call.operands.iter().rev().position(|it| it.kind() == Kind::Variable && it.variable == variable)?;
            let method = self.cx.classes.method(call.member.as_ref()?)?;
            let position = method.parameters.len().checked_sub(from_end + 1)?;
            Some((parameter_types(&method).remove(position), method.parameters[position].name.clone()))
        })
    }
}
