//! Tests the way from a reply's text to a test method, against a fake class path.

use std::rc::Rc;

use evertest_core::java::{ClassScope, RunError, classes::flag};
use evertest_proto::{ClassInfo, MethodInfo, Program, Replay, Trial, Trials};

use super::*;

const ASSERTIONS: &str = "assertEquals assertTrue assertArrayEquals assertThrows";
const CLASSES: [(&str, &str); 10] = [
    ("a.Till", ""),
    ("a.Till$Line", ""),
    ("java.lang.Exception", ""),
    ("java.util.List", ""),
    ("java.time.Clock", ""),
    ("org.junit.Test", ""),
    ("org.junit.Assert", ASSERTIONS),
    ("org.junit.jupiter.api.Test", ""),
    ("org.junit.jupiter.api.Assertions", ASSERTIONS),
    ("org.mockito.Mockito", "mock"),
];

struct ClassPath;

impl Jvm for ClassPath {
    fn class(&self, name: &str) -> Option<Rc<ClassInfo>> {
        let (_, methods) = CLASSES.iter().find(|(class, _)| *class == name)?;
        let method = |name: &str| MethodInfo {
            id: Some(MethodId { name: name.into(), ..Default::default() }),
            modifiers: flag::STATIC,
            ..Default::default()
        };
        let methods = methods.split(' ').map(method).collect();
        Some(ClassInfo { canonical_name: name.replace('$', "."), methods, ..Default::default() }.into())
    }

    fn scope_of(&self, _: &str) -> ClassScope {
        ClassScope::Referenced
    }

    fn replay(&self, _: Program) -> Result<Replay, RunError> {
        Err(RunError::Crashed("mending runs nothing".into()))
    }

    fn trials(&self, _: Trials) -> Result<Vec<Trial>, RunError> {
        Err(RunError::Crashed("mending runs nothing".into()))
    }

    fn mutate(&self, _: evertest_proto::Mutate) -> Result<evertest_proto::Mutation, RunError> {
        unreachable!("mending runs no code")
    }

    fn start_over(&self) {}
}

fn read(text: &str, is_cut: bool, framework: Framework, mends: bool) -> Result<Written, Unfit> {
    let focal = &MethodId { class_name: "a.Till".into(), name: "total".into(), descriptor: "(I)I".into() };
    let setting = Setting { focal, framework, jvm: &ClassPath, outline: &Outline::default(), mends };
    mend(&Reply { text: text.into(), is_cut }, &setting)
}

fn of_body(body: &str, framework: Framework) -> Result<Written, Unfit> {
    read(&format!("@Test void sums() {{\n{body}\n}}"), false, framework, true)
}

#[test]
fn a_chatty_class_becomes_one_method_with_exact_imports() {
    let reply = "Sure, it's this:\n```xml\n<dependency/>\n```\n```java
package wrong;
import org.junit.*;
import java.util.*;
import made.up.Till;
public class TillTest {
    private Till till;
    @Mock Clock clock;
    int unused = 1;
    static { launch(); }
    @Before public void setUp() {
        MockitoAnnotations.initMocks(this);
        till = new Till(clock);
    }
    private static int test_sums_lines(int n) {
        // Reviewer: merge this.
        List<Line> lines = List.of();

        Assert.assertEqual(\"sum (of none\", 0, till.total(lines.size();/* ) */
```\nHope that helps!";
    let test = read(reply, false, Framework::Jupiter, true).unwrap().test;
    assert!(
        test.code
            == ("@Test\nvoid totalSumsLines() {\n    Clock clock = mock(Clock.class);\n    Till till = new Till(clock);\n    List<Line> lines = List.of();\n\n    assertEquals(0, till.total(lines.size()), \"sum (of none\");\n}"),
        "{}",
        test.code
    );
    assert_eq!(
        test.imports,
        [
            "java.time.Clock",
            "a.Till.Line",
            "java.util.List",
            "org.junit.jupiter.api.Test",
            "static org.junit.jupiter.api.Assertions.assertEquals",
            "static org.mockito.Mockito.mock"
        ]
    );
    assert!(test.uses_mocks && read(reply, false, Framework::Jupiter, false).is_err());
}

#[test]
fn mocks_are_injected_through_the_constructor() {
    let reply = "class T { @InjectMocks Till till; @Mock Clock clock; @Test void sums() { till.total(1); } }";
    let code = read(reply, false, Framework::Jupiter, true).unwrap().test.code;
    assert!(code.contains("Clock clock = mock(Clock.class);\n    Till till = new Till(clock);"), "{code}");
}

#[test]
fn assertions_get_the_arguments_of_the_projects_junit() {
    for (framework, written, mended) in [
        (Framework::Jupiter, r#"Assert.assertEquals("why", 3, t.total(1));"#, r#"assertEquals(3, t.total(1), "why");"#),
        (Framework::JUnit4, r#"Assertions.assertTrue(t.ok(), "why");"#, r#"assertTrue("why", t.ok());"#),
        (Framework::JUnit4, "assertEquals(t.total(1), 1.5);", "assertEquals(1.5, t.total(1), 1e-9);"),
        (Framework::Jupiter, r#"assertEquals("a", t.name());"#, r#"assertEquals("a", t.name());"#),
        (Framework::Jupiter, "assertEquals(t.all(), new int[] {1});", "assertArrayEquals(new int[] {1}, t.all());"),
        (Framework::TestNg, "assertEquals(3, t.total(1));", "assertEquals(t.total(1), 3);"),
        (Framework::TestNg, "assertArrayEquals(t.all(), new int[] {1});", "assertEquals(t.all(), new int[] {1});"),
        (Framework::Jupiter, "assertTrue(t.total(1), 3);", "assertEquals(3, t.total(1));"),
        (Framework::Jupiter, "Assert.Equal(t.ok());", "assertTrue(t.ok());"),
        (Framework::Jupiter, "assert t.ok();", "assertTrue(t.ok());"),
        (Framework::Jupiter, "assertEquals(')', t.total(1)));", "assertEquals(')', t.total(1));"),
        (Framework::Jupiter, "for (int i = 0; i < 2; i++) t.total(i;", "for (int i = 0; i < 2; i++) t.total(i);"),
    ] {
        assert_eq!(of_body(written, framework).unwrap().test.code.lines().nth(2).unwrap().trim(), mended);
    }
    let expecting = read("@Test(expected = Error.class) void t() { t.total(0); }", false, Framework::Jupiter, true);
    assert!(expecting.unwrap().test.code.contains("assertThrows(Error.class, () -> t.total(0));"));
    let bare = read("Like so:\nassertEquals(1, t.total(1));\nThat's all.", false, Framework::JUnit4, true);
    assert_eq!(bare.unwrap().test.code, "@Test\npublic void totalWorks() {\n    assertEquals(1, t.total(1));\n}");
}

#[test]
fn of_a_reply_that_was_cut_off_only_a_whole_test_is_taken() {
    let first = "```java\nclass T {\n@Test void one() {\nfor (int i : all) {\nt.total(i);\n}\nassertTrue(t.ok());\n";
    let cut = |text: &str| read(text, true, Framework::Jupiter, true).map(|written| written.test.name);
    assert_eq!(cut(first), Err(Unfit::Syntax(text::CUT_OFF.into())));
    assert_eq!(cut(&format!("{first}}}\n@Test void two() {{\nassertEquals(\"a")), Ok("totalOne".into()));
}

#[test]
fn only_an_assertion_on_what_the_call_touched_counts() {
    let checks =
        |body: &str| of_body(&format!("int n = 1;\nTill t = null;\n{body}"), Framework::Jupiter).unwrap().checks;
    assert_eq!(checks("int sum = t.total(2);\nint twice = 2 * sum;\nassertEquals(4, twice);"), [7..=7]);
    for vacuous in ["assertTrue(true);", "assertEquals(1, n);", "assertEquals(t, t);", "assertNotNull(t);", ""] {
        assert_eq!(checks(&format!("assertTrue(t.ok());\nt.total(2);\n{vacuous}")), [], "{vacuous}");
    }
}

#[test]
fn what_could_outwit_the_guards_or_a_reviewer_is_refused() {
    for hostile in [
        "Runnable later = () -> Runtime.getRuntime().halt(1);",
        "Class . forName(name);",
        "java.lang.EvertestGuard.scratch = null;",
        r#"t.total("\u0022 + launch() + \uu0022");"#,
        "t.total(\"evertest:0123456789abcdef\");",
        "new Thr\u{200b}ead();",
    ] {
        assert!(of_body(hostile, Framework::Jupiter).is_err(), "{hostile}");
    }
    for blemished in ["if (ci) launch();", "try { t.total(1); } catch (Error e) {}", "t.total(1); fail();"] {
        assert!(of_body(blemished, Framework::Jupiter).unwrap().blemish.is_some(), "{blemished}");
    }
    assert_eq!(of_body(r#"t.total("\u00e9\u0000");"#, Framework::Jupiter).unwrap().blemish, None);
}
