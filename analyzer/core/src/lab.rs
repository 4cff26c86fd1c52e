//! What the planner may ask of a JVM.

use std::{fmt, rc::Rc};

use evertest_proto::{ClassInfo, Environment, Program, Replay, Trial, Trials};

/// The line between deciding and doing. The analyzer's verifier stands on the other side.
pub trait Lab {
    /// Nothing if the class cannot be loaded.
    fn class(&self, name: &str) -> Option<Rc<ClassInfo>>;

    fn standing(&self, class_name: &str) -> Standing;

    fn replay(&self, program: Program) -> Result<Replay, Halt>;

    /// Runs programs with their branch distances measured. It gives fewer trials if one of them never came back.
    fn trials(&self, trials: Trials) -> Result<Vec<Trial>, Halt>;

    /// Gives the next replay fresh static state.
    fn start_over(&self);
}

/// What a class is to the project.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Watched,
    /// It is the project's own, or the project's code refers to it.
    Named,
    Foreign,
}

/// Why code did not run to its end.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// A guard stopped it from doing this.
    Refused(String),
    Hung {
        seconds: u64,
    },
    /// All the replays for one behaviour, together.
    TooSlow {
        seconds: u64,
    },
    Crashed(String),
}

/// Why a scenario yields no test, in words that a person can act on.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip(pub String);

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Halt::Refused(action) => write!(
                f,
                "the replay tried to {action}, which a test may not do. Put that behind an interface, or test it by hand"
            ),
            Halt::Hung { seconds } => write!(
                f,
                "the replay did not end within {seconds} s. It may wait for another thread or an outside event; test it by hand"
            ),
            Halt::TooSlow { seconds } => {
                write!(f, "rebuilding and replaying it took over {seconds} s. Test it by hand")
            }
            Halt::Crashed(cause) => write!(f, "the replay brought the verifier down ({cause}). Test it by hand"),
        }
    }
}

impl From<Halt> for Skip {
    fn from(halt: Halt) -> Skip {
        Skip(halt.to_string())
    }
}

/// A test must give the same result in each. The zones are a day apart, and German writes a decimal comma.
pub fn environments() -> [Environment; 3] {
    [("UTC", "en-US", 0, false), ("Pacific/Kiritimati", "de-DE", 367, true), ("America/Los_Angeles", "ja-JP", 0, false)]
        .map(|(zone, locale, days_ahead, reversed_sets)| Environment {
            time_zone: zone.into(),
            locale: locale.into(),
            days_ahead,
            reversed_sets,
            machine: if days_ahead > 0 { "2".into() } else { String::new() },
        })
}
