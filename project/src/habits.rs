//! Learns from the project's own tests what form generated ones should have.

use anyhow::Result;
use evertest_proto::NameStyle;

use crate::{Module, Tree};

/// Counts how some modules' own tests are written.
#[derive(Default)]
pub struct Habits {
    assertj_files: usize,
    other_asserting_files: usize,
    testng_files: usize,
    junit_files: usize,
    camel_names: usize,
    snake_names: usize,
    segmented_names: usize,
    mock_field_files: usize,
    other_mocking_files: usize,
    given_stubs: usize,
    when_stubs: usize,
    var_locals: usize,
    typed_locals: usize,
}

impl Habits {
    /// Reads each test source of these modules that evertest did not write.
    pub fn of<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Result<Habits> {
        let mut habits = Habits::default();
        for root in modules.into_iter().flat_map(|module| &module.test_sources) {
            let mut tree = Tree::open(root)?;
            for file in tree.files(".java")? {
                if !file.ends_with("RecordedTest.java") && !file.ends_with("FindingTest.java") {
                    habits.count(&String::from_utf8_lossy(&tree.read(&file)?.unwrap_or_default()));
                }
            }
        }
        Ok(habits)
    }

    pub(crate) fn and(self, other: Habits) -> Habits {
        Habits {
            assertj_files: self.assertj_files + other.assertj_files,
            other_asserting_files: self.other_asserting_files + other.other_asserting_files,
            testng_files: self.testng_files + other.testng_files,
            junit_files: self.junit_files + other.junit_files,
            camel_names: self.camel_names + other.camel_names,
            snake_names: self.snake_names + other.snake_names,
            segmented_names: self.segmented_names + other.segmented_names,
            mock_field_files: self.mock_field_files + other.mock_field_files,
            other_mocking_files: self.other_mocking_files + other.other_mocking_files,
            given_stubs: self.given_stubs + other.given_stubs,
            when_stubs: self.when_stubs + other.when_stubs,
            var_locals: self.var_locals + other.var_locals,
            typed_locals: self.typed_locals + other.typed_locals,
        }
    }

    /// Whether at least half of the files that assert anything use AssertJ.
    pub fn prefers_assertj(&self) -> bool {
        self.assertj_files > 0 && self.assertj_files >= self.other_asserting_files
    }

    /// Whether more files use TestNG than JUnit. This is `None` if none uses either.
    pub fn runs_testng(&self) -> Option<bool> {
        (self.testng_files + self.junit_files > 0).then_some(self.testng_files > self.junit_files)
    }

    /// Whether at least half of the files that use Mockito have mocks in annotated fields.
    pub fn prefers_mock_fields(&self) -> bool {
        self.mock_field_files > 0 && self.mock_field_files >= self.other_mocking_files
    }

    /// Whether most stubs are written with `BDDMockito.given`.
    pub fn prefers_given(&self) -> bool {
        self.given_stubs > self.when_stubs
    }

    /// Whether most local variables are declared with `var`.
    pub fn prefers_var(&self) -> bool {
        self.var_locals > self.typed_locals
    }

    pub fn name_style(&self) -> NameStyle {
        if self.snake_names + self.segmented_names <= self.camel_names {
            NameStyle::CamelCase
        } else if self.snake_names > self.segmented_names {
            NameStyle::SnakeCase
        } else {
            NameStyle::Segments
        }
    }

    fn count(&mut self, source: &str) {
        let (has_assertj, has_testng) = (source.contains("org.assertj."), source.contains("org.testng."));
        self.assertj_files += usize::from(has_assertj);
        self.other_asserting_files += usize::from(!has_assertj && source.contains("assert"));
        self.testng_files += usize::from(has_testng);
        self.junit_files += usize::from(!has_testng && source.contains("org.junit."));
        if source.contains("org.mockito.") {
            let has_fields = source.contains("@Mock");
            self.mock_field_files += usize::from(has_fields);
            self.other_mocking_files += usize::from(!has_fields);
            self.given_stubs += source.matches(".willReturn(").count();
            self.when_stubs += source.matches(".thenReturn(").count();
        }
        for ty in source.lines().filter_map(declared_type) {
            *(if ty == "var" { &mut self.var_locals } else { &mut self.typed_locals }) += 1;
        }
        for name in test_names(source) {
            // A name in snake case may still quote a method, as in `when_findById_expect_user`.
            match name.matches('_').count() {
                0 => self.camel_names += 1,
                joints if joints >= name.matches(char::is_uppercase).count() => self.snake_names += 1,
                _ => self.segmented_names += 1,
            }
        }
    }
}

/// Finds the names by their text, since parsing a large suite for each digest would take seconds.
fn test_names(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices('@').filter_map(|(at, _)| {
        let (annotation, rest) = source[at + 1..].split_once(|it: char| !it.is_alphanumeric() && it != '.')?;
        annotation.rsplit('.').next().filter(|name| ["Test", "ParameterizedTest"].contains(name))?;
        Some(rest.split_once("void ")?.1.split_once('(')?.0)
    })
}

/// Returns the type in a line that declares a variable, if it has a value and no modifier that only a field can have.
fn declared_type(line: &str) -> Option<&str> {
    let (ty, _name) = line.trim_start().trim_start_matches("final ").split_once(" = ")?.0.rsplit_once(' ')?;
    (ty == "var" || (ty.starts_with(char::is_uppercase) && !ty.contains('('))).then_some(ty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_style_of_names_wins() {
        let style = |names: &[&str]| {
            let mut habits = Habits::default();
            let tests = String::from_iter(names.iter().map(|name| format!("@Test\n public void {name}() {{}}")));
            habits.count(&format!("class T {{ void set_up() {{}} {tests} }}"));
            habits.name_style()
        };
        assert_eq!(style(&[]), NameStyle::CamelCase);
        assert_eq!(style(&["addsTax", "testBug_12"]), NameStyle::CamelCase);
        assert_eq!(style(&["adds_tax", "when_findById_expect_user", "addsTax"]), NameStyle::SnakeCase);
        assert_eq!(style(&["getTotal_addsTax_whenAbroad"]), NameStyle::Segments);
    }

    #[test]
    fn mocks_stubs_and_variables_follow_the_majority() {
        let habits = |sources: &[&str]| {
            let mut habits = Habits::default();
            sources.iter().for_each(|source| habits.count(source));
            (habits.prefers_mock_fields(), habits.prefers_given(), habits.prefers_var())
        };
        let modern =
            "import org.mockito.Mock; @Mock A a;\n final var b = 1;\n var c = 2;\n given(a.f()).willReturn(1);";
        let classic =
            "import org.mockito.Mockito;\n Map<A, B> b = f();\n private A c = g();\n when(a.f()).thenReturn(1);";
        assert_eq!(habits(&[]), (false, false, false));
        assert_eq!(habits(&[modern]), (true, true, true));
        assert_eq!(habits(&[modern, classic]), (true, false, true));
        assert_eq!(habits(&[modern, classic, classic]), (false, false, false));
    }

    #[test]
    fn only_test_methods_give_names() {
        let source =
            "@Testcontainers class A { @BeforeEach void setUp() {} @org.testng.annotations.Test public void one() {}
            @ParameterizedTest @ValueSource(ints = 1) void two(int x) {} @Test(timeout = 5) void three() {} }";
        assert_eq!(Vec::from_iter(test_names(source)), ["one", "two", "three"]);
    }
}
