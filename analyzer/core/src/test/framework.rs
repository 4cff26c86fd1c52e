//! The test frameworks and libraries that generated tests are written for.

use evertest_proto::NameStyle;

pub const ASSERTJ: &str = "org.assertj.core.api.Assertions";
pub const MOCKITO: &str = "org.mockito.Mockito";

/// The classes that give a test class its mocks and its folder under JUnit 4.
pub(crate) mod junit4 {
    pub const RULE: &str = "org.junit.Rule";
    pub const MOCKITO_RULE: &str = "org.mockito.junit.MockitoRule";
    pub const MOCKITO_RULE_FACTORY: &str = "org.mockito.junit.MockitoJUnit";
    pub const TEMPORARY_FOLDER: &str = "org.junit.rules.TemporaryFolder";
}

/// The classes that give a test class its mocks, its folder and its parameters under JUnit 5 and 6.
pub(crate) mod jupiter {
    pub const BEFORE_EACH: &str = "org.junit.jupiter.api.BeforeEach";
    pub const CSV_SOURCE: &str = "org.junit.jupiter.params.provider.CsvSource";
    pub const EXTEND_WITH: &str = "org.junit.jupiter.api.extension.ExtendWith";
    pub const MOCKITO_EXTENSION: &str = "org.mockito.junit.jupiter.MockitoExtension";
    pub const PARAMETERIZED_TEST: &str = "org.junit.jupiter.params.ParameterizedTest";
    pub const TEMP_DIR: &str = "org.junit.jupiter.api.io.TempDir";
}

pub(crate) mod testng {
    pub const BEFORE_METHOD: &str = "org.testng.annotations.BeforeMethod";
}

/// How the project writes its tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub framework: Framework,
    pub assertj: bool,
    pub names: NameStyle,
    /// A bean's mocks are `@Mock` fields, even if its constructor takes them.
    pub mock_fields: bool,
    /// Stubs are written with `BDDMockito.given`.
    pub given: bool,
    /// Local variables are declared with `var`.
    pub var: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framework {
    JUnit4,
    /// JUnit 5 and 6.
    Jupiter,
    TestNg,
}

impl Framework {
    /// Returns the framework that a test with these imports is written for.
    pub fn of(imports: &[String]) -> Framework {
        let is_imported = |framework: &Framework| imports.iter().any(|import| import == framework.test_annotation());
        [Framework::JUnit4, Framework::TestNg].into_iter().find(is_imported).unwrap_or(Framework::Jupiter)
    }

    /// Whether test classes and their methods must be public.
    pub fn needs_public_tests(self) -> bool {
        self != Framework::Jupiter
    }

    /// Returns the `@Test` annotation, whose presence on a class path shows that the project has this framework.
    pub fn test_annotation(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Test",
            Framework::Jupiter => "org.junit.jupiter.api.Test",
            Framework::TestNg => "org.testng.annotations.Test",
        }
    }

    pub fn disabling_annotation(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Ignore",
            Framework::Jupiter => "org.junit.jupiter.api.Disabled",
            Framework::TestNg => "org.testng.annotations.Ignore",
        }
    }

    pub fn assertions(self) -> &'static str {
        match self {
            Framework::JUnit4 => "org.junit.Assert",
            Framework::Jupiter => "org.junit.jupiter.api.Assertions",
            Framework::TestNg => "org.testng.Assert",
        }
    }
}
