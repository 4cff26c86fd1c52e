//! The code, message and advice of each [`Skip`]. `docs/troubleshooting.md` lists each by its code.

use std::fmt;

use evertest_proto::Reason;

use super::{Divergence, DivergenceCause, Input, MissingFramework, Obstacle, Skip};
use crate::java::RunError;

const BY_HAND: &str = "Test it by hand";
const NOTHING_TO_DO: &str = "Nothing needs doing";
const UNSTABLE: &str = "It depends on the order of tests, the time zone, the locale or the clock";
const ADD_MOCKITO: &str = "Add the test dependency org.mockito:mockito-core, in version 2.7 or newer";
const TEST_THE_CALLER: &str = "The tests of its callers may cover it. If not, test it by hand";
const MOCK_IT: &str = "List its type in `collaborators.add` to have it mocked";

impl Skip {
    /// The name of this kind of reason, which stays the same from release to release.
    pub fn code(&self) -> &'static str {
        self.texts().0
    }

    /// What the user can do about it.
    pub fn advice(&self) -> &'static str {
        self.texts().2
    }

    pub fn to_reason(&self) -> Reason {
        let (code, message, advice) = self.texts();
        Reason { code: code.into(), message, advice: advice.into() }
    }

    fn texts(&self) -> Texts {
        match self {
            Skip::Malformed { flaw } => {
                ("malformed", format!("no agent records such a scenario: {flaw}"), "Erase the method's scenarios")
            }
            Skip::NoValues => ("no_values", "the scenario has no values".into(), "Record it again"),
            Skip::NoFocalMethod => (
                "no_focal_method",
                "no test can call the code that it is in".into(),
                "Move that into a method which is not private",
            ),
            Skip::Swallowed => (
                "swallowed",
                "a catch-all hides that, so no test can show it".into(),
                "Fix it, or catch it by its own type",
            ),
            Skip::OutOfMemory => ("out_of_memory", "nothing is captured while memory is short".into(), BY_HAND),
            Skip::CollaboratorThrew => (
                "collaborator_threw",
                "a collaborator threw that, so a test could only repeat it".into(),
                "Handle the exception, or fix the collaborator",
            ),
            Skip::Unfinished => (
                "unfinished",
                "its future or publisher had not ended after 10 s or 1,000 items, or was cancelled".into(),
                BY_HAND,
            ),
            Skip::OwnThread => (
                "own_thread",
                "it leaves work to a thread that a test can neither replace nor wait for".into(),
                "Have its class given an `Executor`, or return the work's future",
            ),
            Skip::NoFramework(missing) => missing.texts(),
            Skip::NotIncluded => (
                "not_included",
                "its class is outside the project's `include`".into(),
                "Give the agent the same packages",
            ),
            Skip::ClassNotLoadable { class } => (
                "class_not_loadable",
                format!("{class} cannot be loaded"),
                "If it still exists, check `classes` and `classpath` under [project]",
            ),
            Skip::MethodRemoved => {
                ("method_removed", "the method has been removed or made private".into(), NOTHING_TO_DO)
            }
            Skip::OnlyForKotlin => (
                "only_for_kotlin",
                "it is internal or takes a value class, so Java knows it only by a name that the compiler made up"
                    .into(),
                "Give it a `@JvmName`, or test it in Kotlin by hand",
            ),
            Skip::AbstractConstructor => (
                "abstract_constructor",
                "it constructs an abstract class, which the tests of its subclasses cover".into(),
                NOTHING_TO_DO,
            ),
            Skip::Generated => (
                "generated",
                "a generator wrote it, so it runs only within the tests of its callers".into(),
                NOTHING_TO_DO,
            ),
            Skip::Wiring => ("wiring", "it only configures the application, and decides nothing".into(), NOTHING_TO_DO),
            Skip::PrivateStaticField => (
                "private_static_field",
                "it changes a static field that a test could restore only by reflection".into(),
                "A getter and a setter for that field would help",
            ),
            Skip::OnlyStores => (
                "only_stores",
                "with the recorded values this setter only stores its argument, so a test would not check the rest of it".into(),
                "Test it by hand if its effect matters",
            ),
            Skip::OnlyForwards => (
                "only_forwards",
                "it only returns a collaborator's answer, so a test would assert nothing but its own stub".into(),
                NOTHING_TO_DO,
            ),
            Skip::CatchesNothing => (
                "catches_nothing",
                "its test would still pass with any of the faults that were tried in the method".into(),
                "Test it by hand if its effect matters",
            ),
            Skip::MutantsFailed => (
                "mutants_failed",
                "it does not run as it should once its classes hold mutants, so no test of it can be proved".into(),
                "Please report it, with the method's source",
            ),
            Skip::Unbuildable(input, obstacle) => obstacle.texts(input),
            Skip::UnnameableType => (
                "unnameable_type",
                "a test cannot name a type that the call needs".into(),
                "Make that type package-private",
            ),
            Skip::NeedsStaticMock { method } => (
                "needs_static_mock",
                format!("it depends on {method}, and this project's Mockito cannot mock a static method"),
                "Raise Mockito to version 5, or from 3.4 on add the test dependency org.mockito:mockito-inline",
            ),
            Skip::SetupFailed { error } => {
                ("setup_failed", format!("rebuilding its inputs failed with {error}"), BY_HAND)
            }
            Skip::TooMuchState => ("too_much_state", "it reads more state than a test can set up".into(), BY_HAND),
            Skip::Run(error) => run_texts(error),
            Skip::Diverges(divergence, cause) => {
                let (code, cause, advice) = cause.texts();
                (code, format!("{divergence}. {cause}"), advice)
            }
            Skip::InputsOutdated => (
                "inputs_outdated",
                "the code has changed, and its recorded inputs can no longer be rebuilt in full".into(),
                "Record it again",
            ),
            Skip::ProgramOutdated => (
                "program_outdated",
                "the calls that made its inputs can no longer be written".into(),
                "Run `evertest explore` again",
            ),
            Skip::ChangesConstant => (
                "changes_constant",
                "it changes an object that is a constant, so its test would affect others".into(),
                BY_HAND,
            ),
            Skip::ChangesStaticField => {
                ("changes_static_field", "it changes a static field, so its test would affect others".into(), BY_HAND)
            }
            Skip::HidesCrash { exception, method } => (
                "hides_crash",
                format!("its test would pin what follows a {exception} in {method}, which a catch-all hides"),
                "Fix that, or catch it by its own type",
            ),
            Skip::UnstubbableMethod { method } => (
                "unstubbable_method",
                format!("a test cannot call {method} on its mock"),
                "Make that method's types visible",
            ),
            Skip::ResultShowsNothing => (
                "result_shows_nothing",
                "its result varies between runs or shows nothing, so there is nothing to assert".into(),
                BY_HAND,
            ),
            Skip::NoVisibleEffect => (
                "no_visible_effect",
                "it returns nothing and changes nothing that a test can see, so there is nothing to assert".into(),
                "Test it by hand if its effect matters",
            ),
            Skip::ContractKept => ("contract_kept", "its replay does what is documented".into(), NOTHING_TO_DO),
            Skip::OnlyModelSuspects => (
                "only_model_suspects",
                "the model takes its result for wrong, and nothing else tells the right one".into(),
                "Check the result yourself",
            ),
            Skip::TooLong { lines } => (
                "too_long",
                format!("its test would have {lines} lines, too many to review"),
                "A call with a smaller input would do",
            ),
            Skip::DoesNotCompile { error } => {
                ("does_not_compile", format!("its test does not compile ({error})"), BY_HAND)
            }
            Skip::UnstableFinding => {
                ("unstable_finding", format!("its finding does not fail in every run. {UNSTABLE}"), BY_HAND)
            }
            Skip::UnstableTest { failure } => {
                ("unstable_test", format!("its test does not pass in every run ({failure}). {UNSTABLE}"), BY_HAND)
            }
            Skip::ThrowsElsewhere => {
                ("throws_elsewhere", "its test meets the exception at another place".into(), BY_HAND)
            }
            Skip::OtherBranchesAlone => (
                "other_branches_alone",
                "its test, run by itself, takes other branches than production did. It may depend on static state"
                    .into(),
                BY_HAND,
            ),
            Skip::NotIsolated => (
                "not_isolated",
                "its test ends differently after other tests or on another machine, so it depends on static or \
                 thread-local state, a folder or the user"
                    .into(),
                BY_HAND,
            ),
            Skip::ModelTestOutdated { complaint } => (
                "model_test_outdated",
                format!("a model wrote its test for other code, and now {complaint}"),
                "Erase the method's scenarios, and run `evertest generate`",
            ),
            Skip::Internal => (
                "internal_error",
                "evertest cannot handle this scenario".into(),
                "Please report it, with the analyzer's log",
            ),
        }
    }
}

/// A reason's code, message and advice.
type Texts = (&'static str, String, &'static str);

impl MissingFramework {
    fn texts(self) -> Texts {
        match self {
            MissingFramework::OldTestNg => {
                ("testng", "this TestNG is too old".into(), "Raise org.testng:testng to 6.14.3 or newer")
            }
            MissingFramework::JUnit3 => (
                "junit3",
                "JUnit 3 is too old".into(),
                "Raise junit:junit to 4.13.2, which runs your tests as they are",
            ),
            MissingFramework::None => (
                "no_junit",
                "neither JUnit nor TestNG is on the class path".into(),
                "Add the test dependency org.junit.jupiter:junit-jupiter, or list its jars in `project.classpath`",
            ),
        }
    }
}

impl Obstacle {
    fn texts(&self, input: &Input) -> Texts {
        match self {
            Obstacle::NeedsMockito { class } => {
                ("needs_mockito", format!("{input} cannot be made. It needs a mock of {class}"), ADD_MOCKITO)
            }
            Obstacle::MockRefused { class, error } => (
                "mock_refused",
                format!("{input} cannot be made. It needs a mock of {class}, which fails with {error}"),
                "Raise Mockito's version, which mends this for a final class and for a new JDK",
            ),
            Obstacle::Cut => (
                "input_cut",
                format!("{input} was cut at a limit"),
                "Raise `depth`, `elements` or `scenario_kib` under [sampling]",
            ),
            Obstacle::Foreign { class } => (
                "foreign_class",
                format!("{input} needs a {class}, which the project's code never refers to, so it is not built"),
                BY_HAND,
            ),
            // No setting makes a mock of the receiver, since its own code is what is tested.
            Obstacle::Unrecordable { class } if *input == Input::Receiver => {
                ("unrecordable_receiver", format!("its receiver is a {class}, which cannot be recorded"), BY_HAND)
            }
            Obstacle::Unrecordable { class } => {
                ("unrecordable_input", format!("{input} needs a {class}, which cannot be recorded"), mock_advice(class))
            }
            Obstacle::NoConstructor { class } => (
                "no_constructor",
                format!("no constructor, factory or builder was found that makes {input}, a {class}"),
                TEST_THE_CALLER,
            ),
            Obstacle::Unnameable => (
                "unnameable_value",
                format!("a test cannot name the value of {input}"),
                "Make its type package-private",
            ),
        }
    }
}

impl DivergenceCause {
    fn texts(&self) -> Texts {
        match self {
            DivergenceCause::NeedsMockito { class } => {
                ("needs_mockito", format!("It needs a mock of {class}"), ADD_MOCKITO)
            }
            DivergenceCause::MissingFile => (
                "missing_file",
                "It needs a file or a folder that production had".into(),
                "Test it by hand, with a file of your own",
            ),
            DivergenceCause::LateCapture => (
                "late_capture",
                "It was captured at its exit, when the call may have changed its inputs".into(),
                "Recording it once more should do",
            ),
            DivergenceCause::InputCut => (
                "input_cut",
                "Its input was cut at a limit".into(),
                "Raise `depth`, `elements` or `scenario_kib` under [sampling]",
            ),
            DivergenceCause::Unrecordable { class } => (
                "unrecordable_input",
                format!("Its input holds a {class}, which cannot be recorded"),
                mock_advice(class),
            ),
            DivergenceCause::NoConstructor { class } => (
                "no_constructor",
                format!("No constructor, factory or builder was found that makes the {class} which it uses"),
                TEST_THE_CALLER,
            ),
            DivergenceCause::TooManyCalls => {
                ("too_many_calls", "It calls its collaborators more often than a scenario holds".into(), BY_HAND)
            }
            DivergenceCause::FieldNotRebuilt { field } => (
                "field_not_rebuilt",
                format!("No public constructor or method was found that sets the input's `{field}`"),
                TEST_THE_CALLER,
            ),
            DivergenceCause::Redacted => (
                "redacted_input",
                "It may depend on a value that was redacted".into(),
                "List that in `redact.keep` if it is harmless, or test it by hand",
            ),
            DivergenceCause::UnrecordedCall => (
                "unrecorded_call",
                "A library may call one of its collaborators, which is not recorded".into(),
                BY_HAND,
            ),
            DivergenceCause::HiddenInput => (
                "hidden_input",
                "It depends on more than its inputs, such as static state, the clock, or code that has changed since"
                    .into(),
                "Pass that in as a parameter or a collaborator, or test it by hand",
            ),
        }
    }
}

/// A mock can take the place of a service or a stream, but not of a collection or a date.
fn mock_advice(class: &str) -> &'static str {
    let values = ["java.util.", "java.time.", "java.net.URL", "org.hibernate.collection."];
    if values.iter().any(|it| class.starts_with(it)) { BY_HAND } else { MOCK_IT }
}

fn run_texts(error: &RunError) -> Texts {
    match error {
        RunError::Refused(action) => (
            "forbidden_action",
            format!("the replay tried to {action}, which a test may not do"),
            "Put that behind an interface, or test it by hand",
        ),
        RunError::Hung { seconds } => (
            "replay_hung",
            format!("the replay did not end within {seconds} s. It may wait for another thread or an outside event"),
            BY_HAND,
        ),
        RunError::Endless => ("replay_hung", "the replay did not end within millions of calls".into(), BY_HAND),
        RunError::TooSlow { seconds } => {
            ("replay_too_slow", format!("rebuilding and replaying it took over {seconds} s"), BY_HAND)
        }
        RunError::Crashed(cause) => {
            ("verifier_crashed", format!("the replay brought the verifier down ({cause})"), BY_HAND)
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (_, message, advice) = self.texts();
        write!(f, "{message}. {advice}")
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Input::Receiver => write!(f, "its receiver"),
            Input::Argument { name } => write!(f, "its argument `{name}`"),
        }
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ending = |thrown: &Option<String>| thrown.as_ref().map_or("returned".into(), |it| format!("threw {it}"));
        let within = |field: &str| if field.is_empty() { String::new() } else { format!(" (in `{field}`)") };
        match self {
            Divergence::Ending { recorded, replayed } => {
                write!(f, "in production it {}, but the replay {}", ending(recorded), ending(replayed))
            }
            Divergence::ThrowSite { replayed } => {
                write!(f, "the replay {} from another place than production did", ending(replayed))
            }
            Divergence::Branches => write!(f, "the replay takes other branches than production did"),
            Divergence::DoubtfulNull => {
                write!(f, "the replay's NullPointerException may come from an object that could not be rebuilt")
            }
            Divergence::UnusedStub { method } => write!(f, "the replay does not call {method} as production did"),
            Divergence::StaticState => write!(f, "the replay finds other static state than production did"),
            Divergence::BranchesAYearLater => write!(f, "the replay takes other branches a year later"),
            Divergence::Result { field } => {
                write!(f, "the replay gives another result than production did{}", within(field))
            }
            Divergence::State { field } => {
                write!(f, "the replay leaves another state than production did{}", within(field))
            }
            Divergence::CollaboratorArgument { field } => {
                write!(f, "the replay tells a collaborator something other than production did{}", within(field))
            }
        }
    }
}
