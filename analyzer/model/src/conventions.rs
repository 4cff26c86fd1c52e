//! What differs between the test frameworks when a model's test is asked for and fixed.

use evertest_core::test::Framework;

pub struct Conventions {
    /// The framework's name in a prompt. Changing it changes the questions, and so misses the cached replies.
    pub prompt_name: &'static str,
    /// Whether `assertEquals` takes the actual value first. It then compares arrays too.
    pub has_actual_first: bool,
    /// Whether an assertion takes its message as the first argument, and not as the last.
    pub has_message_first: bool,
    /// Whether `assertEquals` fails for all doubles unless it is given a tolerance.
    pub needs_tolerance: bool,
}

impl Conventions {
    pub fn of(framework: Framework) -> Conventions {
        match framework {
            Framework::JUnit4 => Conventions {
                prompt_name: "JUnit 4",
                has_actual_first: false,
                has_message_first: true,
                needs_tolerance: true,
            },
            Framework::TestNg => Conventions {
                prompt_name: "TestNG",
                has_actual_first: true,
                has_message_first: false,
                needs_tolerance: false,
            },
            Framework::Jupiter => Conventions {
                prompt_name: "JUnit 5",
                has_actual_first: false,
                has_message_first: false,
                needs_tolerance: false,
            },
        }
    }
}
