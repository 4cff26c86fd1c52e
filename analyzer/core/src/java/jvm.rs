//! What the core may ask of a JVM.

use std::{fmt, rc::Rc};

use evertest_proto::{ClassInfo, Environment, MethodId, Mutate, Mutation, Program, Replay, State, Trial, Trials};

/// A JVM that has the project's classes. The analyzer implements it with the verifier, which keeps I/O out of this
/// crate.
pub trait Jvm {
    /// Describes a class, or returns `None` if it cannot be loaded.
    fn class(&self, name: &str) -> Option<Rc<ClassInfo>>;

    fn scope_of(&self, class_name: &str) -> ClassScope;

    fn replay(&self, program: Program) -> Result<Replay, RunError>;

    /// Runs a program that has no call, and returns the value that it observes. The answer may be an earlier run's.
    fn make(&self, program: Program) -> Result<Option<State>, RunError> {
        Ok(self.replay(program)?.observed.pop())
    }

    /// Runs programs and measures their branch distances. It returns fewer trials than programs if one of them hung.
    fn trials(&self, trials: Trials) -> Result<Vec<Trial>, RunError>;

    fn mutate(&self, request: Mutate) -> Result<Mutation, RunError>;

    /// Gives the next replay fresh static state.
    fn start_over(&self);
}

/// How a class relates to the project.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClassScope {
    Watched,
    /// The class is not watched, but it is the project's own or the project's code refers to it.
    Referenced,
    Foreign,
}

/// Why code did not run to its end.
#[derive(Clone, Debug, PartialEq)]
pub enum RunError {
    /// A guard stopped the code from doing this.
    Refused(String),
    Hung {
        seconds: u64,
    },
    /// It made millions of calls, and was stopped.
    Endless,
    /// All the replays for one behaviour together took too long.
    TooSlow {
        seconds: u64,
    },
    Crashed(String),
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RunError::Refused(action) => write!(f, "it tried to {action}, which a guard stopped"),
            RunError::Hung { seconds } | RunError::TooSlow { seconds } => {
                write!(f, "it did not end within {seconds} s")
            }
            RunError::Endless => write!(f, "it did not end within millions of calls"),
            RunError::Crashed(cause) => write!(f, "it brought the verifier down ({cause})"),
        }
    }
}

/// The environments in each of which a test must give the same result. Their time zones are up to a day apart, and
/// German writes a decimal comma.
pub fn environments() -> [Environment; 3] {
    [("UTC", "en-US", 0, false), ("Pacific/Kiritimati", "de-DE", 367, true), ("America/Los_Angeles", "ja-JP", 0, false)]
        .map(|(zone, locale, days_ahead, reversed_sets)| Environment {
            time_zone: zone.into(),
            locale: locale.into(),
            days_ahead,
            hours_ahead: 0,
            reversed_sets,
            machine: if days_ahead > 0 { "2".into() } else { String::new() },
        })
}

/// Identifies a branch across methods, in the way that the verifier does for `Trials`.
pub fn branch_id(method: &MethodId, branch: u32) -> u64 {
    let units = [&method.class_name, &method.name, &method.descriptor].into_iter().flat_map(|part| part.encode_utf16());
    u64::from(units.fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))) << 32 | u64::from(branch)
}
