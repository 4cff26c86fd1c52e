//! The helper classes that generated tests may call, and that a bundle then includes.

/// The bundle's helper for private state and for big values.
pub const HELPER_CLASS: &str = "testsupport.Recorded";
/// The bundle's helper for findings.
pub const CRASHES_CLASS: &str = "testsupport.Crashes";
/// The bundle's helper that runs tasks on the test's thread.
pub const EXECUTOR_CLASS: &str = "testsupport.DirectExecutor";
/// The bundle's helper that collects an iterator's elements.
pub const ELEMENTS_CLASS: &str = "testsupport.Elements";
/// The bundle's helper for Kotlin's suspend functions. It compiles only in a project that has Kotlin.
pub const CONTINUATIONS_CLASS: &str = "testsupport.Continuations";
/// Each helper class, with its source.
pub const HELPERS: [(&str, &str); 5] = [
    (HELPER_CLASS, include_str!("../../java/testsupport/Recorded.java")),
    (CRASHES_CLASS, include_str!("../../java/testsupport/Crashes.java")),
    (EXECUTOR_CLASS, include_str!("../../java/testsupport/DirectExecutor.java")),
    (ELEMENTS_CLASS, include_str!("../../java/testsupport/Elements.java")),
    (CONTINUATIONS_CLASS, include_str!("../../java/testsupport/Continuations.java")),
];

/// Returns the helper classes that a test uses, each with its source.
pub fn helpers_of<'a>(imports: &'a [String], code: &'a str) -> impl Iterator<Item = (&'static str, &'static str)> + 'a {
    HELPERS.into_iter().filter(|(class, _)| code.contains(class) || imports.iter().any(|import| import.contains(class)))
}
