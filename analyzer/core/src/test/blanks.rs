//! Hides a draft's expected values from a language model, and puts the model's own values in their place.

use evertest_proto::{Value, value::Kind};

use super::{Draft, Name};
use crate::{
    java::expr::{Check, Expr, Statement},
    values::parsed::ParsedValue,
};

/// An expected value that is held back from a model.
pub struct Blank {
    pub type_name: String,
    pub actual: ParsedValue,
    /// The test does not assert this value unless the model gives one for it.
    pub is_spare: bool,
}

impl Draft {
    /// Returns the draft's expected values that are literals, and then those of its spare assertions.
    pub fn blanks(&self) -> Vec<Blank> {
        let blank = |(statement, is_spare)| {
            let (value, actual) = plain_check(statement)?;
            let type_name =
                if value.kind.is_some() { crate::java::expr::literal_type(value).into() } else { actual.ty().name };
            Some(Blank { type_name, actual: ParsedValue::Plain(value.clone()), is_spare })
        };
        self.checks
            .iter()
            .map(|it| (it, false))
            .chain(self.spares.iter().map(|it| (it, true)))
            .filter_map(blank)
            .collect()
    }

    /// Returns a copy with `"?1"`, `"?2"` and so on for its blanks, and with nothing else that reveals how the call
    /// ends.
    pub fn masked(&self) -> Draft {
        let actuals = self.checks.iter().chain(&self.spares).filter_map(plain_check).map(|(_, actual)| actual.clone());
        let checks = actuals
            .zip(1..)
            .map(|(actual, number)| Check::Equals { expected: Expr::text(&format!("?{number}")), actual }.statement());
        let name = Name { text: "check".into(), ..Name::default() };
        Draft { name, checks: checks.collect(), verifications: Vec::new(), ..self.clone() }
    }

    /// Gives each blank its value, if there is one. A spare assertion is added only then.
    pub fn revise(&mut self, values: &[Option<ParsedValue>]) {
        let (mut values, spares) = (values.iter(), std::mem::take(&mut self.spares));
        for (statement, is_spare) in std::mem::take(&mut self.checks)
            .into_iter()
            .map(|it| (it, false))
            .chain(spares.into_iter().map(|it| (it, true)))
        {
            let revised = plain_check(&statement).and_then(|(_, actual)| {
                Some(Check::Equals { expected: values.next()?.as_ref()?.expr(), actual: actual.clone() })
            });
            self.checks.extend(revised.map(Check::statement).or((!is_spare).then_some(statement)));
        }
    }
}

fn plain_check(statement: &Statement) -> Option<(&Value, &Expr)> {
    let Expr::Assert(check) = statement.expr() else { return None };
    match &**check {
        Check::Equals { expected: Expr::Literal(value), actual }
            if !matches!(value.kind, Some(Kind::Constant(_) | Kind::ClassName(_))) =>
        {
            Some((value, actual))
        }
        _ => None,
    }
}
