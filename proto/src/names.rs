//! Formats the names of methods, types and verdicts, and matches names against scopes.

use std::{fmt, sync::LazyLock};

use crate::{Behaviour, GeneratedTest, MethodId, Verdict};

/// Writes the method as in `com.acme.Pricing#total`.
impl fmt::Display for MethodId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.class_name, self.name)
    }
}

impl MethodId {
    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// Returns the parameter list, as in `(com.acme.Order,int[])`.
    pub fn signature(&self) -> String {
        format!("({})", self.parameter_types().join(","))
    }

    pub fn parameter_types(&self) -> Vec<String> {
        let parameters = self.descriptor.split_once(')').map_or("", |(before, _)| before);
        type_names(parameters.trim_start_matches('('))
    }

    /// Returns the name of the return type, which is `void` for a constructor.
    pub fn return_type(&self) -> String {
        type_names(self.descriptor.rsplit(')').next().unwrap_or_default()).pop().unwrap_or_default()
    }
}

impl Behaviour {
    /// Returns the method under test, or an empty id if the behaviour has none.
    pub fn focal(&self) -> &MethodId {
        static NONE: LazyLock<MethodId> = LazyLock::new(MethodId::default);
        self.method.as_ref().unwrap_or(&NONE)
    }
}

impl GeneratedTest {
    /// Counts the mutants that make the test fail.
    pub fn mutants_caught(&self) -> usize {
        self.own_catches.len() + self.other_catches.len()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Verdict::Unknown => "not-analyzed",
            Verdict::AlreadyTested => "already-tested",
            Verdict::NeedTest => "need-test",
            Verdict::ErrorProne => "error-prone",
        })
    }
}

/// Returns whether `scope` contains `name`. Each is a package, a class or a method, and the empty scope contains
/// everything. The agent has the same rule.
pub fn covers(scope: &str, name: &str) -> bool {
    let continues = |rest: &str| rest.starts_with(['.', '$', '#']) && !scope.contains('#');
    scope.is_empty() || name.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || continues(rest))
}

/// Returns a class's package, which is empty for the default package.
pub fn package_of(class_name: &str) -> &str {
    class_name.rsplit_once('.').map_or("", |(package, _)| package)
}

/// Returns a class's innermost name, such as `Line` for `com.acme.Order$Line`.
pub fn simple_name(class_name: &str) -> &str {
    class_name.rsplit(['.', '$']).next().unwrap_or(class_name)
}

/// Turns a run of JVM type descriptors into Java's names for those types.
fn type_names(descriptors: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut dimensions = 0;
    let mut rest = descriptors.chars();
    while let Some(code) = rest.next() {
        let element = match code {
            '[' => {
                dimensions += 1;
                continue;
            }
            'L' => rest.by_ref().take_while(|&c| c != ';').collect::<String>().replace('/', "."),
            'Z' => "boolean".into(),
            'B' => "byte".into(),
            'S' => "short".into(),
            'C' => "char".into(),
            'I' => "int".into(),
            'J' => "long".into(),
            'F' => "float".into(),
            'D' => "double".into(),
            _ => "void".into(),
        };
        names.push(element + &"[]".repeat(std::mem::take(&mut dimensions)));
    }
    names
}

#[cfg(test)]
mod tests {
    use crate::MethodId;

    #[test]
    fn reads_descriptors() {
        let method =
            MethodId { descriptor: "(Lcom/acme/Order$Line;[[IZ)[Ljava/lang/String;".into(), ..Default::default() };
        assert_eq!(method.signature(), "(com.acme.Order$Line,int[][],boolean)");
        assert_eq!(method.return_type(), "java.lang.String[]");
    }
}
