//! Puts expressions of the source into the words of a test's name.

use heck::ToSnakeCase;

use super::{facts::character_name, words};
use crate::java::Term;

/// A longer phrase would make a name that nobody reads to its end.
const LONGEST: usize = 48;
const MOST_DIGITS: usize = 4;
/// These names, and shorter ones, say nothing about a value.
const SHORT_NAME: usize = 2;
const VAGUE_NAMES: [&str; 8] = ["result", "res", "ret", "retval", "tmp", "temp", "buf", "this"];
const COPY_SUFFIXES: [&str; 3] = ["Str", "Val", "Var"];
/// In a variable's name these say only that it holds what a lookup has answered.
const LOOKUP_WORDS: [&str; 13] = [
    "current", "db", "existing", "found", "from", "list", "maybe", "opt", "optional", "page", "results", "stored",
    "value",
];

/// Each comparison with its opposite, and its words.
const COMPARISONS: [(&str, &str, &str); 6] = [
    ("==", "!=", "Is"),
    ("!=", "==", "IsNot"),
    ("<", ">=", "IsBelow"),
    (">=", "<", "IsAtLeast"),
    (">", "<=", "IsAbove"),
    ("<=", ">", "IsAtMost"),
];
const ARITHMETIC: [(&str, &str); 5] =
    [("+", "Plus"), ("-", "Minus"), ("*", "Times"), ("/", "DividedBy"), ("%", "Modulo")];
const PREPOSITIONS: [&str; 9] = ["After", "Before", "From", "In", "Instance", "Of", "Than", "To", "With"];
const ENDS: [(&str, &str); 2] = [("startsWith", "Prefix"), ("endsWith", "Suffix")];
/// A comparison of `compareTo` with 1 or -1, and the comparison with zero that it stands for.
const SIGN_TESTS: [(&str, &str, &str); 4] =
    [("==", "-1", "<"), ("!=", "-1", ">="), ("==", "1", ">"), ("!=", "1", "<=")];
const SIZES: [&str; 3] = ["size", "length", "count"];
/// These methods only unwrap or normalise their target, which then names the result too.
const TRANSPARENT: [&str; 9] =
    ["get", "getValue", "intValue", "longValue", "stream", "toLowerCase", "toString", "toUpperCase", "trim"];

/// Finds the words for terms.
pub struct Phrases<'a> {
    /// Whether a name may quote a string of the source, which could be a secret.
    pub may_quote: &'a dyn Fn(&str) -> bool,
}

pub fn opposite(comparison: &str) -> Option<&'static str> {
    COMPARISONS.iter().find(|(own, ..)| *own == comparison).map(|(_, opposite, _)| *opposite)
}

impl Phrases<'_> {
    /// States that a boolean term is true or false, as in `QuantityIsAbove10` or `ResultHasNoErrors`.
    pub fn statement(&self, term: &Term, holds: bool) -> Option<String> {
        let not = if holds { "" } else { "Not" };
        let text = match term {
            Term::Binary(left, operator, right) => {
                self.comparison(left, if holds { operator } else { opposite(operator)? }, right)?
            }
            Term::InstanceOf(value, class) => format!("{}Is{not}{}", self.subject(value), words(class)),
            Term::Call { target, name, arguments } => self.question(target.as_deref(), name, arguments, holds)?,
            Term::Name(name) | Term::Field(_, name) if is_participle(name) => {
                let owner = if let Term::Field(owner, _) = term { self.subject(owner) } else { "It".into() };
                format!("{owner}Is{not}{}", words(name))
            }
            Term::Name(name) | Term::Field(_, name) if name.len() > SHORT_NAME => {
                predicate(name, holds).map_or_else(|| format!("{}Is{}", words(name), words(&holds.to_string())), it)
            }
            _ => return None,
        };
        Some(text).filter(|text| text.len() <= LONGEST)
    }

    /// Whether a term with this value says that a lookup has found nothing.
    pub fn finds_nothing(&self, term: &Term, holds: bool) -> bool {
        let parts = match term {
            Term::Binary(left, _, right) => vec![&**left, right],
            other => vec![other],
        };
        let looked_up = parts.into_iter().flat_map(|part| match part {
            Term::Call { target, arguments, .. } => target.as_deref().into_iter().chain(arguments).collect(),
            Term::Field(target, _) => vec![&**target],
            other => vec![other],
        });
        let statement = self.statement(term, holds);
        looked_up.into_iter().any(|it| matches!(it, Term::Found(name) if statement == Some(found(name, false))))
    }

    /// Names a value, as in `PetName` for `pet.getName()`.
    pub fn noun(&self, term: &Term) -> Option<String> {
        let text = match term {
            Term::Name(name) if (name.len() <= SHORT_NAME && name != "id") || VAGUE_NAMES.contains(&name.as_str()) => {
                return None;
            }
            Term::Found(name) => self.noun(&Term::Name(name.clone()))?,
            // A local copy of a parameter is often named after it, as `idVal` is.
            Term::Name(name) => words(COPY_SUFFIXES.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)),
            Term::New(name) => words(name),
            Term::Field(target, name) => self.owner(Some(target)).unwrap_or_default() + &words(name),
            Term::Call { target: Some(target), name, arguments }
                if (arguments.is_empty() || name.ends_with("Case")) && TRANSPARENT.contains(&&**name) =>
            {
                self.noun(target)?
            }
            Term::Call { target: Some(constant), name, .. } if name == "name" && is_constant(constant) => {
                self.noun(constant)?
            }
            Term::Call { target: Some(time), name, .. } if name.starts_with("plus") || name.starts_with("minus") => {
                self.noun(time)? + &words(name)
            }
            Term::Call { target, name, arguments } => {
                let property = name.strip_prefix("get").unwrap_or(name);
                let property =
                    if property.is_empty() { "Entry" } else { property.strip_suffix("At").unwrap_or(property) };
                let owner = self.owner(target.as_deref()).filter(|_| arguments.is_empty() || property != name);
                (arguments.is_empty() || property != name).then_some(())?;
                let property = words(property);
                owner.filter(|owner| !property.starts_with(owner)).unwrap_or_default() + &property
            }
            Term::Binary(left, operator, right) => {
                let (_, name) = ARITHMETIC.iter().find(|(symbol, _)| symbol == operator)?;
                format!("{}{name}{}", self.noun(left)?, self.noun(right)?)
            }
            Term::Null => "Null".into(),
            Term::Number(digits) => match digits.as_str() {
                "0" => "Zero".into(),
                "-1" => "MinusOne".into(),
                _ => Some(digits.clone()).filter(|it| it.len() <= MOST_DIGITS && it.parse::<u32>().is_ok())?,
            },
            Term::Character(character) => character_name(*character)?,
            Term::Text(text) if text.is_empty() => "Empty".into(),
            Term::Text(text) => Some(words(text)).filter(|it| !it.is_empty() && (self.may_quote)(text))?,
            Term::Either(..) | Term::InstanceOf(..) | Term::Other => return None,
        };
        Some(text).filter(|text| text.len() <= LONGEST)
    }

    fn comparison(&self, left: &Term, operator: &str, right: &Term) -> Option<String> {
        let is_zero = *right == Term::Number("0".into());
        match left {
            Term::Found(name) if *right == Term::Null => return Some(found(name, operator == "!=")),
            Term::Null | Term::Number(_) if ["==", "!="].contains(&operator) && self.noun(right).is_some() => {
                return (!matches!(right, Term::Null | Term::Number(_)))
                    .then(|| self.comparison(right, operator, left))?;
            }
            Term::Call { target: Some(target), name, arguments } if is_zero && name == "compareTo" => {
                return self.comparison(target, operator, arguments.first()?);
            }
            Term::Call { name, .. }
                if name == "compareTo"
                    && let Term::Number(sign) = right
                    && let Some((.., operator)) = SIGN_TESTS.iter().find(|it| (it.0, it.1) == (operator, sign)) =>
            {
                return self.comparison(left, operator, &Term::Number("0".into()));
            }
            Term::Call { target: Some(target), name, .. } if is_zero && name == "signum" => {
                return self.comparison(target, operator, right);
            }
            Term::Call { target: Some(target), name, .. } | Term::Field(target, name)
                if is_zero && SIZES.contains(&&**name) && !["<", ">="].contains(&operator) =>
            {
                return self.question(Some(target), "isEmpty", &[], ["==", "<="].contains(&operator));
            }
            Term::Call { target, name, arguments } if *right == Term::Null && !arguments.is_empty() => {
                if let Some(noun) = name.strip_prefix("get").filter(|noun| !noun.is_empty()) {
                    let owner = target.as_ref().map_or("It".into(), |target| self.subject(target));
                    return Some(format!("{owner}Has{}{}", if operator == "==" { "No" } else { "" }, words(noun)));
                }
            }
            _ => {}
        }
        let (.., verb) = COMPARISONS.iter().find(|(symbol, ..)| *symbol == operator)?;
        let is_named = *right == Term::Null || matches!(left, Term::Call { .. });
        let subject = if is_named { self.named(left)? } else { self.noun(left)? };
        Some(match (is_zero, operator) {
            (_, "==" | "!=") if self.noun(right).as_ref() == Some(&subject) => matching(&subject, operator == "=="),
            _ if self.noun(right).as_ref() == Some(&subject) => format!("{subject}{verb}TheOther"),
            (true, "<") => format!("{subject}IsNegative"),
            (true, ">=") => format!("{subject}IsNotNegative"),
            (true, ">") => format!("{subject}IsPositive"),
            (true, "<=") => format!("{subject}IsNotPositive"),
            _ => format!("{subject}{verb}{}", self.noun(right)?),
        })
    }

    /// States the answer of a call that returns a boolean.
    fn question(&self, target: Option<&Term>, name: &str, arguments: &[Term], holds: bool) -> Option<String> {
        if let ("getBoolean", [key @ Term::Text(_), ..]) = (name, arguments) {
            return Some(format!("{}Is{}", self.noun(key)?, if holds { "On" } else { "Off" }));
        }
        if let Some(statement) = existence(name, holds) {
            return Some(statement);
        }
        if ["before", "after"].contains(&name) {
            let now = [Term::Name("now".into())];
            let other = if matches!(arguments, [Term::New(class)] if class == "Date") { &now } else { arguments };
            return self.question(target, &format!("is{}", words(name)), other, holds);
        }
        // A static or an own method asks about its first argument.
        let (subject, objects) = match (target.filter(|target| !is_class(target)), arguments) {
            (Some(constant), [subject])
                if is_constant(constant) && (name.starts_with("equals") || matches!(constant, Term::Text(_))) =>
            {
                (Some(subject), std::slice::from_ref(constant))
            }
            (Some(Term::Other), _) => return None,
            (None, [first, rest @ ..]) => (Some(first), rest),
            (target, _) => (target, arguments),
        };
        if let (Some(Term::Found(sought)), "isEmpty" | "isPresent") = (subject, name) {
            return Some(found(sought, holds == (name == "isPresent")));
        }
        if subject.is_none()
            && let Some(statement) = about_own_state(name, holds)
        {
            return Some(statement);
        }
        let name = match name {
            "containsKey" => "contains",
            _ if name.ends_with("As") && (name.starts_with("same") || name.starts_with("isSame")) => "equals",
            _ => name,
        };
        let subject = subject.map_or("It".into(), |subject| self.subject(subject));
        let object = objects.first().and_then(|object| self.noun(object));
        if name.starts_with("equals")
            && object.as_ref().is_some_and(|object| subject.ends_with(object) || object.ends_with(&subject))
        {
            return Some(matching(&subject, holds));
        } else if name.starts_with("equals")
            && matches!(objects, [other @ Term::Name(own)] if !is_class(other) && own.contains(char::is_lowercase))
        {
            return Some(format!("{subject}{}{}", if holds { "Matches" } else { "DiffersFrom" }, object?));
        } else if name.starts_with("equals") {
            return Some(format!("{subject}Is{}{}", if holds { "" } else { "Not" }, object?));
        }
        if is_participle(name) && arguments.is_empty() {
            return Some(format!("{subject}Is{}{}", if holds { "" } else { "Not" }, words(name)));
        }
        let Some(predicate) = predicate(name, holds) else {
            return Some(format!("{}Is{}", words(name), words(&holds.to_string())));
        };
        let wants_object = !name.starts_with("is") || PREPOSITIONS.iter().any(|word| name.ends_with(word));
        match object {
            Some(object) if wants_object && object == subject => Some(format!("{subject}{predicate}TheOther")),
            // `containsItemId(wantedItemId)` has its object in its name.
            Some(object)
                if name
                    .split_once(char::is_uppercase)
                    .is_some_and(|(_, noun)| !noun.is_empty() && object.ends_with(noun)) =>
            {
                Some(format!("{subject}{predicate}"))
            }
            Some(object) if wants_object => Some(format!("{subject}{predicate}{object}")),
            // `mail.isMuted(customer)` says something about the customer.
            Some(object) if objects.len() == 1 && target.is_some_and(|it| !is_class(it)) => {
                Some(format!("{object}{predicate}"))
            }
            None if let Some((_, part)) = ENDS.iter().find(|(own, _)| *own == name) => {
                Some(format!("{subject}Has{}{part}", if holds { "TheExpected" } else { "Another" }))
            }
            None if wants_object && matches!(objects, [Term::Text(_), ..]) => {
                Some(format!("{subject}{predicate}{}", if name == "matches" { "Pattern" } else { "Keyword" }))
            }
            None if !objects.is_empty() && PREPOSITIONS.iter().any(|word| name.ends_with(word)) => None,
            _ => Some(format!("{subject}{predicate}")),
        }
    }

    /// Like `noun`, but a call that has none is named after its method, and a vague name will do.
    fn named(&self, term: &Term) -> Option<String> {
        self.noun(term).or_else(|| match term {
            Term::Call { name, .. } => Some(words(name)),
            Term::Name(name) | Term::Found(name) if name.len() > SHORT_NAME && name != "this" => Some(words(name)),
            Term::Name(name) if name != "this" => Some("Value".into()),
            _ => None,
        })
    }

    fn subject(&self, term: &Term) -> String {
        self.named(term).unwrap_or("It".into())
    }

    /// Names the object that has a property, if it is a plain variable.
    fn owner(&self, target: Option<&Term>) -> Option<String> {
        match target? {
            Term::Found(name) => sought(name),
            variable @ Term::Name(_) if !is_class(variable) => self.noun(variable),
            _ => None,
        }
    }
}

/// Says whether a lookup has found what a variable is to hold, as in `OwnerIsFound` or `NoPetsAreFound`.
pub fn found(variable: &str, is_found: bool) -> String {
    let noun = sought(variable);
    let is_plural = noun.as_ref().is_some_and(|it| it.ends_with('s') && !it.ends_with("ss") && !it.ends_with("us"));
    let subject = match noun {
        Some(noun) => format!("{}{noun}", if is_found { "" } else { "No" }),
        None => if is_found { "Something" } else { "Nothing" }.into(),
    };
    format!("{subject}{}Found", if is_plural { "Are" } else { "Is" })
}

/// States the answer of a repository's method such as `existsByEmail`, as in `EmailExists`.
pub fn existence(method: &str, holds: bool) -> Option<String> {
    let (_, key) = method.strip_prefix("exists")?.split_once("By")?;
    Some(format!("{key}{}", if holds { "Exists" } else { "DoesNotExist" }))
}

/// Names what a lookup was for, going by its variable.
fn sought(variable: &str) -> Option<String> {
    let snake = words(variable).to_snake_case();
    let parts = snake.split('_').filter(|word| !LOOKUP_WORDS.contains(word) && !VAGUE_NAMES.contains(word));
    Some(words(&Vec::from_iter(parts).join("_"))).filter(|noun| !noun.is_empty())
}

/// States a question such as `isRetryEnabled`, which has its subject in its name.
fn about_own_state(name: &str, holds: bool) -> Option<String> {
    let name = name.to_snake_case();
    let (subject, state) = name.strip_prefix("is_")?.rsplit_once('_').filter(|(_, state)| is_participle(state))?;
    let is_adverb = subject.ends_with("ly") || ["already", "not"].contains(&subject);
    (!is_adverb).then(|| format!("{}Is{}{}", words(subject), if holds { "" } else { "Not" }, words(state)))
}

fn matching(subject: &str, holds: bool) -> String {
    format!("{subject}{}", if holds { "Matches" } else { "Differs" })
}

fn it(predicate: String) -> String {
    format!("It{predicate}")
}

/// Whether a flag's name is one word such as `closed`.
fn is_participle(name: &str) -> bool {
    name.ends_with("ed") && name.len() > "need".len() && !name.contains(char::is_uppercase)
}

fn is_constant(term: &Term) -> bool {
    match term {
        Term::Name(name) | Term::Field(_, name) => !name.contains(char::is_lowercase),
        other => matches!(other, Term::Text(_)),
    }
}

fn is_class(term: &Term) -> bool {
    matches!(term, Term::Name(name) if name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
}

/// Turns a name that starts with a verb into a predicate: `hasErrors` gives `HasErrors` or `HasNoErrors`.
pub fn predicate(name: &str, holds: bool) -> Option<String> {
    let (verb, rest) = name.split_at(name.find(char::is_uppercase).unwrap_or(name.len()));
    let rest = words(rest);
    Some(match verb {
        "is" if let Some(rest) = rest.strip_prefix("Not").filter(|it| !holds && it.starts_with(char::is_uppercase)) => {
            format!("Is{rest}")
        }
        "is" | "was" | "should" | "must" => format!("{}{}{rest}", words(verb), if holds { "" } else { "Not" }),
        "has" => format!("Has{}{rest}", if holds { "" } else { "No" }),
        "can" => format!("Can{}{rest}", if holds { "" } else { "not" }),
        _ if !verb.ends_with('s') || verb.ends_with("ss") => return None,
        _ if holds => words(name),
        _ => format!("DoesNot{}{rest}", words(verb.strip_suffix(if verb.ends_with("ches") { "es" } else { "s" })?)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_that_is_found_is_not_missing() {
        let phrases = Phrases { may_quote: &|_| true };
        let is_null = Term::Binary(Term::Found("note".into()).into(), "==".into(), Term::Null.into());
        assert_eq!(phrases.statement(&is_null, false).as_deref(), Some("NoteIsFound"));
        assert_eq!([false, true].map(|holds| phrases.finds_nothing(&is_null, holds)), [false, true]);
    }
}
