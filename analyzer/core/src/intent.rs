//! Whether an exception is meant, or is a bug.

use evertest_proto::{Caller, Failure, MethodId, simple_name};

/// Naming one of these excuses nothing.
const TOO_BROAD_TO_PROMISE: [&str; 2] = ["java.lang.Exception", "java.lang.Throwable"];

const PRECONDITION_CLASSES: [&str; 7] =
    ["Preconditions", "Validate", "Assert", "Verify", "Args", "Asserts", "Contracts"];

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// With the evidence.
    Intended(String),
    /// It is given the benefit of the doubt.
    Unclear(String),
    Bug(String),
}

/// All that is known of one exception.
pub struct Circumstances<'a> {
    pub failure: &'a Failure,
    /// As `Pricing.java:41`.
    pub place: &'a str,
    /// The exceptions that the focal method declares or documents.
    pub promised: &'a [String],
    /// The callers, nearest first, each with the exceptions that it declares or documents.
    pub callers: &'a [(&'a Caller, Vec<String>)],
    /// A test that passes although it meets this exception.
    pub expected_by: Option<&'a str>,
    /// The source has the call of `failure.callee`, or is not at hand. javac adds null checks of its own.
    pub callee_is_written: bool,
    /// It was made within the callee, by code that is the project's own but has no probes.
    pub callee_is_own: bool,
}

pub fn judge(known: &Circumstances) -> Intent {
    let Circumstances { failure, place, .. } = known;
    let name = simple_name(failure.types.first().map_or("", String::as_str));
    let intended = if failure.explicit {
        Some(format!("{place} throws {name} on purpose"))
    } else if known.callee_is_written && is_precondition(&failure.callee) {
        Some(format!("{place} checks its input with {}", short(&failure.callee)))
    } else if let Some(promise) = promise_for(failure, known.promised) {
        Some(format!("the method declares or documents {promise}"))
    } else if let Some(test) = known.expected_by {
        Some(format!("{} expects {name}", short(test)))
    } else {
        handled_by_caller(failure, known.callers)
    };
    match intended {
        Some(evidence) => Intent::Intended(evidence),
        None if known.callee_is_own => Intent::Unclear(format!(
            "{name} comes from {}, which is not watched and may throw it on purpose",
            short(&failure.callee)
        )),
        None => Intent::Bug(format!("{}, and nothing declares, documents or expects it", problem(failure, place))),
    }
}

/// What went wrong, in a few words.
pub fn problem(failure: &Failure, place: &str) -> String {
    let name = simple_name(failure.types.first().map_or("", String::as_str));
    match (failure.recursion.as_str(), failure.callee.as_str()) {
        _ if place.is_empty() && failure.recursion.is_empty() => name.into(),
        ("", "") => format!("{name} at {place}"),
        ("", callee) => format!("{name} from {} at {place}", short(callee)),
        (recursion, _) => format!("{name} in the recursion of {}", short(recursion)),
    }
}

/// Whether naming this type says something about what a method throws.
pub fn is_promise(exception: &str) -> bool {
    !TOO_BROAD_TO_PROMISE.contains(&exception)
}

fn promise_for<'a>(failure: &Failure, promised: &'a [String]) -> Option<&'a str> {
    promised
        .iter()
        .find(|&promise| is_promise(promise) && failure.types.contains(promise))
        .map(|promise| simple_name(promise))
}

/// Follows the exception up the stack, as far as the first `catch` that takes it.
fn handled_by_caller(failure: &Failure, callers: &[(&Caller, Vec<String>)]) -> Option<String> {
    for (index, (caller, promised)) in callers.iter().enumerate() {
        let method = short(&caller.method.as_ref().map(MethodId::to_string).unwrap_or_default());
        if let Some(caught) = caller.catches.iter().find(|&caught| failure.types.contains(caught)) {
            let is_narrow =
                is_promise(caught) && !["java.lang.RuntimeException", "java.lang.Error"].contains(&caught.as_str());
            // A helper's `catch` counts only as part of a focal method.
            let in_focal = callers[index..].iter().any(|(caller, _)| caller.focal);
            return (is_narrow && in_focal).then(|| format!("{method} catches {}", simple_name(caught)));
        }
        if let Some(promise) = promise_for(failure, promised).filter(|_| caller.focal) {
            return Some(format!("its caller {method} declares or documents {promise}"));
        }
    }
    None
}

fn is_precondition(callee: &str) -> bool {
    let (class, method) = callee.split_once('#').unwrap_or_default();
    PRECONDITION_CLASSES.contains(&simple_name(class))
        || method == "orElseThrow"
        || (class == "java.util.Objects" && (method.starts_with("require") || method.starts_with("check")))
}

/// `Pricing#total` for `com.acme.Pricing#total`.
pub fn short(method: &str) -> String {
    method.rsplit('.').next().unwrap_or(method).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NFE: [&str; 5] = [
        "java.lang.NumberFormatException",
        "java.lang.IllegalArgumentException",
        "java.lang.RuntimeException",
        "java.lang.Exception",
        "java.lang.Throwable",
    ];

    fn failure(callee: &str) -> Failure {
        Failure { types: NFE.map(String::from).into(), callee: callee.into(), ..Default::default() }
    }

    fn plain(failure: &Failure) -> Circumstances<'_> {
        Circumstances {
            failure,
            place: "A.java:1",
            promised: &[],
            callers: &[],
            expected_by: None,
            callee_is_written: true,
            callee_is_own: false,
        }
    }

    fn is_bug(known: Circumstances) -> bool {
        matches!(judge(&known), Intent::Bug(_))
    }

    fn caller(focal: bool, catches: &[&str]) -> Caller {
        Caller { focal, catches: catches.iter().map(|&name| name.into()).collect(), ..Default::default() }
    }

    #[test]
    fn a_library_rejecting_our_arguments_is_a_bug() {
        assert_eq!(
            judge(&plain(&failure("java.lang.Integer#parseInt"))),
            Intent::Bug("NumberFormatException from Integer#parseInt at A.java:1, and nothing declares, documents or expects it".into())
        );
    }

    #[test]
    fn a_throw_or_a_test_makes_it_intended() {
        assert!(!is_bug(plain(&Failure { explicit: true, ..failure("") })));
        assert!(!is_bug(Circumstances { expected_by: Some("ATest#rejects"), ..plain(&failure("")) }));
    }

    #[test]
    fn only_a_written_null_check_is_a_precondition() {
        let failure = failure("java.util.Objects#requireNonNull");
        assert!(!is_bug(plain(&failure)));
        assert!(is_bug(Circumstances { callee_is_written: false, ..plain(&failure) }));
    }

    #[test]
    fn a_bare_exception_excuses_nothing() {
        let with = |promise: &str| is_bug(Circumstances { promised: &[promise.into()], ..plain(&failure("")) });
        assert_eq!(NFE.map(with), [false, false, false, true, true]);
        assert!(with("java.io.IOException"));
    }

    #[test]
    fn only_a_narrow_catch_in_a_focal_method_excuses() {
        let with = |focal, caught| {
            is_bug(Circumstances { callers: &[(&caller(focal, &[caught]), vec![])], ..plain(&failure("")) })
        };
        assert_eq!(NFE.map(|caught| with(true, caught)), [false, false, true, true, true]);
        assert!(with(false, NFE[0]));
    }

    #[test]
    fn a_callers_promise_counts_only_if_the_exception_gets_there() {
        let (open, swallowing) = (caller(true, &[]), caller(true, &[NFE[3]]));
        let promising = (&open, vec![NFE[0].to_owned()]);
        assert!(!is_bug(Circumstances { callers: &[(&open, vec![]), promising.clone()], ..plain(&failure("")) }));
        assert!(is_bug(Circumstances { callers: &[(&swallowing, vec![]), promising], ..plain(&failure("")) }));
    }
}
