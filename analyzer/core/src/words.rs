//! Writes counts and names for messages.

/// Writes a count with its noun: `1 test`, `1,200 tests`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or_default();
    let plural = if number == 1 {
        ""
    } else if noun.ends_with(['s', 'h']) {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{plural}", thousands(number))
}

/// Rounds an estimate to two digits: `once`, `7 times`, `about 1,200 times`.
pub fn times(estimate: u64) -> String {
    match estimate {
        0 | 1 => "once".into(),
        2..10 => format!("{estimate} times"),
        _ => {
            let unit = 10u64.pow(estimate.ilog10() - 1);
            format!("about {} times", thousands(estimate.saturating_add(unit / 2) / unit * unit))
        }
    }
}

/// Says how often production made a call, as in `seen once`. An invented input has zero calls.
pub fn seen(calls: u64) -> String {
    if calls > 0 { format!("seen {}", times(calls)) } else { "not seen in production".into() }
}

/// Like `seen`, for a number that may be an exact count: `seen 1,249 times`.
pub fn seen_counted(calls: u64, is_exact: bool) -> String {
    if is_exact && calls > 1 { format!("seen {} times", thousands(calls)) } else { seen(calls) }
}

/// Conjugates a verb: `saves`, `publishes`, `notifies`.
pub fn third_person(verb: &str) -> String {
    match verb.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if verb.ends_with(['s', 'h', 'x']) || verb.ends_with("do") || verb.ends_with("go") => format!("{verb}es"),
        _ => format!("{verb}s"),
    }
}

pub fn thousands(number: u64) -> String {
    if number < 1_000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1_000), number % 1_000) }
}

/// Lists the first few items, and says how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T], shown: usize) -> String {
    let listed = items.iter().take(shown).map(T::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > shown { format!("{listed} and {} more", items.len() - shown) } else { listed }
}

/// Shortens `com.acme.Pricing#total` to `Pricing#total`.
pub fn without_package(method: &str) -> String {
    method.rsplit('.').next().unwrap_or(method).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_claims_two_digits() {
        assert_eq!(
            [1, 7, 49, 1_249, 996_000].map(times),
            ["once", "7 times", "about 49 times", "about 1,200 times", "about 1,000,000 times"]
        );
    }
}
