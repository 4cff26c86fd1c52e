//! The names that matter in each Java library, as one constant for each key in `catalog/README.md`.
//!
//! The build script generates the constants from `catalog/libraries/`, so this crate does no I/O. The Java package
//! `dev.evertest.catalog` has the same constants and matches names in the same way.

#[cfg(test)]
mod parse;

include!(concat!(env!("OUT_DIR"), "/keys.rs"));

/// Whether a static method reads the clock, a source of randomness or the context of the current thread.
///
/// `CallSite.java` applies this rule to bytecode.
pub fn reads_environment(class_name: &str, method_name: &str, descriptor: &str) -> bool {
    (NONDETERMINISTIC_METHODS.matches(class_name, method_name) && !descriptor.contains("Clock"))
        || (CONTEXT_HOLDER_SUFFIXES.matches(class_name) && descriptor.starts_with("()L"))
}

/// The entries of all libraries for a key that lists classes or other names.
#[derive(Clone, Copy, Debug)]
pub struct NameList {
    form: Form,
    entries: &'static [&'static str],
}

/// The entries of all libraries for a key that lists methods.
#[derive(Clone, Copy, Debug)]
pub struct MethodList {
    entries: &'static [&'static str],
}

/// The entries of all libraries for a key that gives some classes a chain of calls each.
#[derive(Clone, Copy, Debug)]
pub struct ChainList {
    entries: &'static [&'static str],
}

/// How a key's entries match a name. `catalog/README.md` has an example of each form.
#[derive(Clone, Copy, Debug)]
enum Form {
    Type,
    Class,
    Name,
    Prefix,
    Suffix,
    Substring,
}

impl NameList {
    /// Whether any entry matches the name. A class is given by its binary name.
    pub fn matches(&self, name: &str) -> bool {
        self.entries().any(|entry| match self.form {
            Form::Type => is_within(name, entry),
            Form::Class => name == entry,
            Form::Name => simple_name(name) == entry,
            Form::Prefix => name.starts_with(entry),
            Form::Suffix => name.ends_with(entry),
            Form::Substring => name.contains(entry),
        })
    }

    /// Whether any entry has this simple name, for source code whose imports have not been resolved.
    pub fn has_simple_name(&self, name: &str) -> bool {
        self.entries().any(|entry| simple_name(entry) == name)
    }

    /// The entries in alphabetical order.
    pub fn entries(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.entries.iter().copied()
    }
}

impl MethodList {
    /// Whether any entry matches the method, in any of its overloads.
    pub fn matches(&self, class_name: &str, method_name: &str) -> bool {
        self.entries.iter().filter_map(|entry| entry.split_once('#')).any(|(owner, method)| {
            (owner == "*" || is_within(class_name, owner))
                && method.strip_suffix('*').map_or(method == method_name, |start| method_name.starts_with(start))
        })
    }
}

impl ChainList {
    /// Returns the names of the methods in a class's chain, if it has one.
    pub fn of(&self, class_name: &str) -> Option<Vec<&'static str>> {
        let calls = self.entries.iter().find_map(|entry| entry.strip_prefix(class_name)?.strip_prefix('#'))?;
        Some(calls.split('.').collect())
    }
}

/// Whether a class is `outer`, is nested in it, or is in the package `outer` or one below it.
fn is_within(class_name: &str, outer: &str) -> bool {
    class_name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

fn simple_name(name: &str) -> &str {
    name.rsplit(['.', '$']).next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_matches_as_the_readme_says() {
        for (list, matching, other) in [
            (RESOURCE_TYPES, "java.net.http.HttpClient$Builder", "java.net.SocketAddress"),
            (TEST_FRAMEWORK_PACKAGES, "org.junit.jupiter.api.Test", "org.junitpioneer.Issue"),
            (TEST_ANNOTATIONS, "org.junit.Test", "org.junit.Test$None"),
            (PRECONDITION_CLASSES, "com.acme.Checks$Preconditions", "com.acme.MyPreconditions"),
            (JDK_COLLABORATOR_PREFIXES, "java.util.concurrent.ExecutorService", "java.util.List"),
            (COLLABORATOR_SUFFIXES, "com.acme.OrderRepository", "com.acme.RepositoryUrl"),
            (GENERATED_CLASS_MARKERS, "com.acme.Order$HibernateProxy$x1", "com.acme.HibernateProxy"),
        ] {
            assert!(list.matches(matching), "{matching}");
            assert!(!list.matches(other), "{other}");
        }
    }

    #[test]
    fn a_method_entry_may_have_wildcards() {
        assert!(PRECONDITION_METHODS.matches("java.util.Objects", "requireNonNull"));
        assert!(PRECONDITION_METHODS.matches("io.vavr.control.Option", "orElseThrow"));
        assert!(!PRECONDITION_METHODS.matches("java.util.Optional", "orElseThrowLater"));
        assert!(!PRECONDITION_METHODS.matches("com.acme.Objects", "requireNonNull"));
    }

    #[test]
    fn each_publisher_can_be_followed_made_and_awaited() {
        assert_eq!(BLOCKING_METHODS.of("reactor.core.publisher.Flux"), Some(vec!["collectList", "block"]));
        for class in SINGLE_PUBLISHERS.entries().chain(MULTI_PUBLISHERS.entries()) {
            let has = |list: ChainList| list.of(class).is_some();
            assert!(has(FAILURE_OPERATORS) && has(FAILURE_FACTORIES) && has(BLOCKING_METHODS), "{class}");
            assert_eq!(has(ITEM_OPERATORS), has(ITEM_FACTORIES), "{class}");
            assert!(has(COMPLETION_OPERATORS) || (has(ITEM_OPERATORS) && SINGLE_PUBLISHERS.matches(class)), "{class}");
        }
    }

    #[test]
    fn source_code_names_an_annotation_by_its_simple_name() {
        assert!(TEST_ANNOTATIONS.has_simple_name("ParameterizedTest"));
        assert!(!TEST_ANNOTATIONS.has_simple_name("SpringBootTest"));
    }

    #[test]
    fn the_environment_is_the_system_clock_randomness_and_context_holders() {
        assert!(reads_environment("java.time.LocalDate", "now", "(Ljava/time/ZoneId;)Ljava/time/LocalDate;"));
        assert!(reads_environment("java.util.UUID", "randomUUID", "()Ljava/util/UUID;"));
        assert!(reads_environment("com.acme.TenantContextHolder", "get", "()Lcom/acme/Tenant;"));
        assert!(!reads_environment("java.time.Instant", "now", "(Ljava/time/Clock;)Ljava/time/Instant;"));
        assert!(!reads_environment("com.acme.Times", "now", "()Ljava/time/Instant;"));
        assert!(!reads_environment("com.acme.TenantContextHolder", "clear", "()V"));
    }
}
