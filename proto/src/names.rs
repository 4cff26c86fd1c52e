//! How methods and verdicts are written.

use std::{fmt, sync::LazyLock};

use crate::{Behaviour, MethodId, Verdict};

/// `com.acme.Pricing#total`.
impl fmt::Display for MethodId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.class_name, self.name)
    }
}

impl MethodId {
    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// `(com.acme.Order,int[])`.
    pub fn signature(&self) -> String {
        format!("({})", self.parameter_types().join(","))
    }

    pub fn parameter_types(&self) -> Vec<String> {
        let parameters = self.descriptor.split_once(')').map_or("", |(before, _)| before);
        type_names(parameters.trim_start_matches('('))
    }

    /// `void` for a constructor.
    pub fn return_type(&self) -> String {
        type_names(self.descriptor.rsplit(')').next().unwrap_or_default()).pop().unwrap_or_default()
    }
}

impl Behaviour {
    pub fn focal(&self) -> &MethodId {
        static NONE: LazyLock<MethodId> = LazyLock::new(MethodId::default);
        self.method.as_ref().unwrap_or(&NONE)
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

/// Whether a package, a class or a method holds `name`, which is one of these too. The agent has the same rule.
pub fn covers(scope: &str, name: &str) -> bool {
    let continues = |rest: &str| rest.starts_with(['.', '$', '#']) && !scope.contains('#');
    scope.is_empty() || name.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || continues(rest))
}

/// Empty for the default package.
pub fn package_of(class_name: &str) -> &str {
    class_name.rsplit_once('.').map_or("", |(package, _)| package)
}

/// `Line` for `com.acme.Order$Line`.
pub fn simple_name(class_name: &str) -> &str {
    class_name.rsplit(['.', '$']).next().unwrap_or(class_name)
}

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
