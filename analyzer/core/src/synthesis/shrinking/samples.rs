//! Makes up the values that a colleague would write in place of a stand-in or a recorded time.

use std::collections::BTreeMap;

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use jiff::{SignedDuration, civil::DateTime};

/// Capitals up to this length are a code, such as that of a country.
const LONGEST_CODE: usize = 3;

/// Returns a text that says what it is for, and has the separator and the case of `old`. A `number` above 1 tells it from
/// others of its role. Returns `None` if `old` has a structure of its own, as a path or a code has.
pub fn text_like(old: &str, role: Option<&str>, number: usize) -> Option<String> {
    let number = if number > 1 { number.to_string() } else { String::new() };
    if is_email(old) {
        return Some(format!("user{number}@example.com"));
    }
    let has_words =
        old.contains(char::is_lowercase) || old.chars().filter(char::is_ascii_uppercase).count() > LONGEST_CODE;
    let signs = if old.contains(' ') && !old.contains("://") { " -_,!?.:'" } else { " -_,!?" };
    if !has_words || !old.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it)) {
        return None;
    }
    let (role, is_capitalized) = (role.or(old.contains(' ').then_some("text"))?, old.starts_with(char::is_uppercase));
    let mut text = match [" ", "-", "_"].into_iter().find(|separator| old.contains(separator)) {
        Some(separator) => {
            let first = if is_capitalized { "Some" } else { "some" };
            let words = [first].into_iter().chain(role.split('_')).chain([&*number]);
            Vec::from_iter(words.filter(|word| !word.is_empty())).join(separator)
        }
        None if is_capitalized => role.to_upper_camel_case() + &number,
        None => role.to_lower_camel_case() + &number,
    };
    if !old.contains(char::is_lowercase) {
        text.make_ascii_uppercase();
    }
    Some(text)
}

/// Whether [`text_like`] keeps all that code is likely to look for in a text, but for its length and its letters.
pub fn is_only_words(text: &str) -> bool {
    let is_word = |word: &str| {
        let rest = word.get(1..).unwrap_or_default();
        word.starts_with(|it: char| it.is_ascii_alphabetic()) && rest.chars().all(|it| it.is_ascii_lowercase())
    };
    is_email(text) || [' ', '-', '_'].iter().any(|separator| text.split(*separator).all(is_word))
}

/// Maps texts that `java.time` parses to rounder ones. The earliest of a day moves back to its whole hour, and the others keep
/// their order and, to the second, their distance from it.
pub fn round_times(texts: &[String]) -> BTreeMap<String, String> {
    let split = |text: &String| {
        let start = text.find('T')?;
        let end = text[start..].find(['Z', '+', '-']).map_or(text.len(), |length| start + length);
        Some((text[..end].parse::<DateTime>().ok()?, text[end..].to_owned(), text.clone()))
    };
    let mut times = Vec::from_iter(texts.iter().filter_map(split));
    times.sort();
    let mut rounded = BTreeMap::new();
    for day in times.chunk_by(|(one, ..), (other, ..)| one.date() == other.date()) {
        let (first, is_round) = (day[0].0, day.iter().all(|(time, ..)| time.subsec_nanosecond() == 0));
        let (hour, mut previous, mut seconds) = (first.date().at(first.hour(), 0, 0, 0), first, 0);
        for (time, zone, old) in day.iter().filter(|_| !is_round) {
            if std::mem::replace(&mut previous, *time) != *time {
                seconds = time.duration_since(first).as_secs().max(seconds + 1);
            }
            rounded.insert(old.clone(), format!("{}{zone}", hour.saturating_add(SignedDuration::from_secs(seconds))));
        }
    }
    rounded
}

fn is_email(text: &str) -> bool {
    let is_plain =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    text.strip_suffix(".test")
        .and_then(|it| it.split_once('@'))
        .is_some_and(|(user, host)| is_plain(user) && is_plain(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_its_separator_and_its_case() {
        let like = |old| text_like(old, Some("pet_name"), 1);
        assert_eq!(like("Qux").unwrap(), "PetName");
        assert_eq!(like("a1bb").unwrap(), "petName");
        assert_eq!(like("Kilo madeup qux?").unwrap(), "Some pet name");
        assert_eq!(like("xyz-to-inven").unwrap(), "some-pet-name");
        assert_eq!(like("KILO_FOOBAR").unwrap(), "SOME_PET_NAME");
        assert_eq!(text_like("Foo bar", Some("title"), 2).unwrap(), "Some title 2");
        assert_eq!(text_like("y1@bar.test", None, 2).unwrap(), "user2@example.com");
    }

    #[test]
    fn a_code_a_path_and_a_text_without_a_role_stay() {
        for old in ["FOO-1", "CA", "12345", "/foo/bar", "Foo@bar.test", "naïve", ""] {
            assert_eq!(text_like(old, Some("name"), 1), None, "{old}");
        }
        assert_eq!(text_like("foo", None, 1), None);
    }

    #[test]
    fn digits_odd_case_and_stray_separators_are_more_than_words() {
        assert!(["Foo", "Foo bar Baz", "foo-bar"].into_iter().all(is_only_words));
        assert!(!["a1bb", "fOO", " foo", "foo  bar", "foo-bar baz", "foo!", ""].into_iter().any(is_only_words));
    }

    #[test]
    fn times_keep_their_order_and_their_distance() {
        let rounded = |texts: &[&str]| {
            Vec::from_iter(round_times(&Vec::from_iter(texts.iter().map(|it| it.to_string()))).into_values())
        };
        assert_eq!(
            rounded(&["2026-03-04T05:39:40.25Z", "2026-03-04T05:39:40.26Z", "2026-03-04T06:09:40.3Z"]),
            ["2026-03-04T05:00:00Z", "2026-03-04T05:00:01Z", "2026-03-04T05:30:00Z"]
        );
        assert_eq!(rounded(&["2026-03-04T05:39:40.25-03:00[Etc/GMT+3]"]), ["2026-03-04T05:00:00-03:00[Etc/GMT+3]"]);
        assert!(rounded(&["2026-03-04T05:39:40Z", "PT0.25S"]).is_empty());
    }
}
