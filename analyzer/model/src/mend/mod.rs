//! Turns a model's reply into one self-contained test method. As in A3Test, rules fix common mistakes first, since that
//! is cheaper than asking again.

mod assertions;
mod imports;
mod method;
mod quality;
mod safety;
mod text;

use std::ops::RangeInclusive;

use evertest_core::{java::Jvm, test::Framework};
use evertest_project::{
    indented,
    outline::Outline,
    syntax::{Syntax, descendants},
};
use evertest_proto::{GeneratedTest, MethodId, package_of, simple_name};
use heck::{ToLowerCamelCase, ToUpperCamelCase};

use crate::{Reply, conventions::Conventions};

const MAX_NAME_LENGTH: usize = 80;

/// What is needed to turn a reply into a test of one method.
pub struct Setting<'a> {
    pub focal: &'a MethodId,
    pub framework: Framework,
    pub jvm: &'a dyn Jvm,
    pub outline: &'a Outline,
    /// Whether to fix mistakes. If not, the first test of the first code block is taken as it stands.
    pub mends: bool,
}

/// A test that was extracted from a reply, and has not been compiled yet.
pub struct Written {
    pub test: GeneratedTest,
    /// The lines, counted from 1, of each assertion on something that the focal call has touched.
    pub checks: Vec<RangeInclusive<usize>>,
    /// Why a reviewer would not merge the test even if it passes.
    pub blemish: Option<String>,
    /// The contents of the test's string literals.
    pub strings: Vec<String>,
}

/// Why a reply yields no test. Each text says so in words for the model.
#[derive(Debug, PartialEq)]
pub enum Unfit {
    /// The reply holds no valid test method.
    Syntax(String),
    /// The test uses something that a model's test may not, so it must not even be compiled.
    Forbidden(String),
}

/// Extracts one test from a reply, fixes its mistakes, works out its imports and screens it for unsafe code.
pub fn mend(reply: &Reply, setting: &Setting) -> Result<Written, Unfit> {
    let source = text::source(reply, setting.mends).map_err(Unfit::Syntax)?;
    let found = method::find(&source, setting).map_err(Unfit::Syntax)?;
    let conventions = Conventions::of(setting.framework);
    let body = if setting.mends { assertions::fix(found.body, &conventions) } else { found.body };
    let name = if setting.mends { test_name(&found.name, setting.focal) } else { found.name };
    let visibility = if setting.framework.needs_public_tests() { "public " } else { "" };
    let throws = if found.throws { " throws Exception" } else { "" };
    let syntax = Syntax::parse(format!("@Test\n{visibility}void {name}(){throws} {{\n{}\n}}", indented(&body)));
    let imports = imports::needed(&syntax, &found.imports, setting);
    safety::check(&syntax, &imports, &setting.focal.name).map_err(Unfit::Forbidden)?;
    let strings = descendants(syntax.root()).filter(|node| node.kind() == "string_fragment");
    let class_name = &setting.focal.class_name;
    let test = GeneratedTest {
        package_name: package_of(class_name).into(),
        subject: simple_name(class_name.split('$').next().unwrap_or(class_name)).into(),
        name,
        uses_mocks: (imports.concat() + &syntax.text).contains("org.mockito."),
        imports,
        code: syntax.text.clone(),
        by_model: true,
        ..GeneratedTest::default()
    };
    let strings = strings.map(|node| syntax.text_of(node).into()).collect();
    Ok(Written {
        test,
        checks: quality::focal_assertions(&syntax, setting.focal),
        blemish: quality::review_problem(&syntax),
        strings,
    })
}

/// Extracts the repaired version of the existing test `name` from a reply. Returns its unindented code and the reply's
/// imports. Only the lines that `old` lacks are screened, since the user wrote the others.
pub fn repaired_test(reply: &Reply, name: &str, old: &str) -> Result<(String, Vec<String>), Unfit> {
    let text::Source { syntax, cut_at } = text::source(reply, true).map_err(Unfit::Syntax)?;
    let method = descendants(syntax.root()).find(|it| it.kind() == "method_declaration" && syntax.name_of(*it) == name);
    let method = method.ok_or_else(|| Unfit::Syntax(format!("it has no method named {name}")))?;
    if method.has_error() || method.end_byte() > cut_at {
        return Err(Unfit::Syntax("it is not valid Java".into()));
    }
    let (code, imports) =
        (syntax.unindented(method.byte_range()), Vec::from_iter(syntax.imports().into_iter().map(|it| it.name)));
    let is_new = |line: &&str| old.lines().all(|it| it.trim() != line.trim());
    let new = Syntax::parse(Vec::from_iter(code.lines().filter(is_new)).join("\n"));
    safety::check(&new, &imports, "").map_err(Unfit::Forbidden)?;
    Ok((code, imports))
}

impl Written {
    /// Adds `throws Exception`, for when the compiler reports a checked exception. Returns whether the test has
    /// changed.
    pub fn declare_exceptions(&mut self) -> bool {
        let (header, before) = (format!("void {}()", self.test.name), self.test.code.len());
        self.test.code = self.test.code.replacen(&format!("{header} {{"), &format!("{header} throws Exception {{"), 1);
        self.test.code.len() > before
    }
}

/// Makes the test's name start with the name of the method under test, as those of all generated tests do.
fn test_name(written: &str, focal: &MethodId) -> String {
    let written =
        String::from_iter(written.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(MAX_NAME_LENGTH));
    let start = if focal.is_constructor() { "constructor" } else { &focal.name };
    let rest = written.to_upper_camel_case();
    let rest = rest.trim_start_matches("Test").trim_end_matches("Test");
    let rest = rest.strip_prefix(&start.to_upper_camel_case()).unwrap_or(rest);
    // The name always gets a suffix, since a bare `toString` or `clone` would override Object's method.
    format!("{}{}", start.to_lower_camel_case(), if rest.is_empty() { "Works" } else { rest })
}

#[cfg(test)]
mod tests;
