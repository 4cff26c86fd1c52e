//! The reasons why a scenario gets no test.

mod texts;

use crate::java::RunError;

/// Why a scenario gets no test. It is displayed as its message followed by its advice.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    // The scenario is of no use as it was recorded.
    Malformed {
        flaw: String,
    },
    NoValues,
    NoFocalMethod,
    Swallowed,
    OutOfMemory,
    CollaboratorThrew,
    Unfinished,

    // The project has no place for the test.
    NoFramework(MissingFramework),
    NotIncluded,
    ClassNotLoadable {
        class: String,
    },
    MethodRemoved,
    OnlyForKotlin,
    AbstractConstructor,
    Generated,
    Wiring,

    // The call cannot be made again as production made it.
    Unbuildable(Input, Obstacle),
    UnnameableType,
    SetupFailed {
        error: String,
    },
    NeedsStaticMock {
        method: String,
    },
    TooMuchState,
    PrivateStaticField,
    OwnThread,
    Run(RunError),
    Diverges(Divergence, DivergenceCause),
    InputsOutdated,
    ProgramOutdated,

    // The call can be made, but its test would be useless or harmful.
    ChangesConstant,
    ChangesStaticField,
    HidesCrash {
        exception: String,
        method: String,
    },
    UnstubbableMethod {
        method: String,
    },
    ResultShowsNothing,
    NoVisibleEffect,
    OnlyForwards,
    OnlyStores,
    ContractKept,
    OnlyModelSuspects,
    TooLong {
        lines: usize,
    },

    // The test was written, and failed its proof.
    DoesNotCompile {
        error: String,
    },
    UnstableFinding,
    UnstableTest {
        failure: String,
    },
    ThrowsElsewhere,
    OtherBranchesAlone,
    NotIsolated,
    CatchesNothing,
    MutantsFailed,
    ModelTestOutdated {
        complaint: String,
    },

    /// The analyzer panicked on the scenario.
    Internal,
}

/// Why a module has no test framework that evertest writes for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissingFramework {
    OldTestNg,
    JUnit3,
    None,
}

/// One of the inputs of a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Receiver,
    Argument { name: String },
}

/// What keeps an input from being rebuilt.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    NeedsMockito {
        class: String,
    },
    MockRefused {
        class: String,
        error: String,
    },
    Cut,
    /// The project's code never refers to the class, so building it is refused.
    Foreign {
        class: String,
    },
    Unrecordable {
        class: String,
    },
    NoConstructor {
        class: String,
    },
    Unnameable,
}

/// How a replay differs from the recorded call. A `field` is a path such as `items.0.price`, or empty for the whole value.
#[derive(Clone, Debug, PartialEq)]
pub enum Divergence {
    /// Each side is the simple name of the exception that it threw, if it threw one.
    Ending {
        recorded: Option<String>,
        replayed: Option<String>,
    },
    ThrowSite {
        replayed: Option<String>,
    },
    Branches,
    /// Both threw a `NullPointerException`, but the replay's may be for a part that is missing from its input.
    DoubtfulNull,
    UnusedStub {
        method: String,
    },
    StaticState,
    BranchesAYearLater,
    Result {
        field: String,
    },
    State {
        field: String,
    },
    CollaboratorArgument {
        field: String,
    },
}

/// The likeliest reason for a [`Divergence`].
#[derive(Clone, Debug, PartialEq)]
pub enum DivergenceCause {
    NeedsMockito { class: String },
    MissingFile,
    LateCapture,
    InputCut,
    Unrecordable { class: String },
    NoConstructor { class: String },
    TooManyCalls,
    FieldNotRebuilt { field: String },
    Redacted,
    UnrecordedCall,
    HiddenInput,
}

impl From<RunError> for Skip {
    fn from(error: RunError) -> Skip {
        Skip::Run(error)
    }
}
