//! Joins the words of a test's name as the project's own tests do.

use evertest_proto::NameStyle;
use heck::ToSnakeCase;

/// Respells a name that is in camel case, and starts with the name of the tested `method`.
pub fn spelled(name: &str, method: &str, style: NameStyle) -> String {
    let subject = if method == "<init>" { "constructor" } else { method };
    match (style, name.strip_prefix(subject).filter(|rest| !rest.is_empty())) {
        (NameStyle::SnakeCase, Some(rest)) => format!("{subject}_{}", with_numbers_apart(rest).to_snake_case()),
        (NameStyle::Segments, Some(rest)) => {
            let (outcome, condition) = rest.rsplit_once("When").map_or((rest, None), |(one, other)| (one, Some(other)));
            let (first, others) = outcome.split_at(outcome.chars().next().map_or(0, char::len_utf8));
            let condition = condition.map(|it| format!("_when{it}")).unwrap_or_default();
            format!("{subject}_{}{others}{condition}", first.to_lowercase())
        }
        _ => name.into(),
    }
}

fn with_numbers_apart(words: &str) -> String {
    let characters = Vec::from_iter(words.chars());
    let runs = characters.chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    Vec::from_iter(runs.map(String::from_iter)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_method_keeps_its_spelling_in_each_style() {
        let styles = [NameStyle::CamelCase, NameStyle::SnakeCase, NameStyle::Segments];
        assert_eq!(
            styles.map(|style| spelled("getTotalReturns49WhenTierIsGold", "getTotal", style)),
            [
                "getTotalReturns49WhenTierIsGold",
                "getTotal_returns_49_when_tier_is_gold",
                "getTotal_returns49_whenTierIsGold"
            ]
        );
        assert_eq!(spelled("constructorSetsName", "<init>", NameStyle::Segments), "constructor_setsName");
    }
}
