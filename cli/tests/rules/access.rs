//! What a test may name and call, and how it makes javac choose the recorded method.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_private_class_is_made_by_its_factory() {
    let source = "
        interface Shape { int area(); }
        class Shapes {
            private record Square(int side) implements Shape {
                public int area() { return side * side; }
            }
            static Shape square(int side) { return new Square(side); }
            static boolean isLarge(Shape shape) { return shape.area() > 5; }
        }
    ";
    assert_snapshot!(check(source, "Shapes.isLarge(Shapes.square(3))"), @"
    @Test
    void isLargeReturnsTrueWhenShapeAreaIsAbove5() {
        assertTrue(Shapes.isLarge(Shapes.square(3)));
    }
    ");
}

#[test]
fn a_constructor_in_another_package_must_be_public() {
    let source = "
        class Till {
            static int doubled(Price price) { return 2 * price.cents(); }
        }
    ";
    let other = "
        public class Price {
            private final int cents;
            Price(int cents) { this.cents = cents; }
            public static Price of(int cents) { return new Price(cents); }
            public int cents() { return cents; }
        }
    ";
    let case = Case::new(source).call("Till.doubled(Price.of(40))").with_class_in_other_package("Price", other);
    assert_snapshot!(case.tests_with_imports(), @"
    import app.other.Price;
    import org.junit.jupiter.api.Test;
    import static org.junit.jupiter.api.Assertions.assertEquals;
    @Test
    void doubledReturns80() {
        assertEquals(80, Till.doubled(Price.of(40)));
    }
    ");
}

#[test]
fn a_null_is_cast_to_choose_among_overloads() {
    let source = r#"
        class Show {
            static String of(String text) { return "text " + text; }
            static String of(Integer number) { return "number " + number; }
        }
    "#;
    assert_snapshot!(check(source, "Show.of((Integer) null)"), @r#"
    @Test
    void ofReturnsTextWhenNumberIsNull() {
        assertEquals("number null", Show.of((Integer) null));
    }
    "#);
}

#[test]
fn an_argument_is_cast_when_a_narrower_overload_would_take_it() {
    let source = r#"
        class Show {
            static String of(Object any) { return "any " + any; }
            static String of(long number) { return "number " + number; }
        }
    "#;
    assert_snapshot!(check(source, "Show.of((Object) (-1))"), @r#"
    @Test
    void ofReturnsTextWhenAnyIsMinusOne() {
        assertEquals("any -1", Show.of((Object) (-1)));
    }
    "#);
}

#[test]
fn varargs_are_spread_unless_that_is_ambiguous() {
    let source = "
        class Words {
            static int count(String... words) { return words.length; }
            static int blanks(String... words) { return words[0] == null ? 1 : 0; }
        }
    ";
    let case = Case::new(source).call(r#"Words.count("a", "b")"#).call("Words.blanks(new String[] {null})");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void countReturnsWordsLength() {
        assertEquals(2, Words.count("a", "b"));
    }

    @Test
    void blanksReturns1WhenWordsElementIsNull() {
        assertEquals(1, Words.blanks(new String[] {null}));
    }
    "#);
}

#[test]
fn a_private_class_literal_is_looked_up_by_name() {
    let source = "
        class Registry {
            private static class Hidden {}
            static Class<?> hidden() { return Hidden.class; }
            static String nameOf(Class<?> type) { return type.getSimpleName(); }
        }
    ";
    assert_snapshot!(check(source, "Registry.nameOf(Registry.hidden())"), @r#"
    @Test
    void nameOfReturnsTypeSimpleName() throws Exception {
        assertEquals("Hidden", Registry.nameOf(Class.forName("app.Registry$Hidden")));
    }
    "#);
}

#[test]
fn a_class_that_a_neighbour_hides_is_written_in_full() {
    let source = "
        class Optional {}
        class Finder {
            static boolean has(java.util.Optional<String> found) { return found.isPresent(); }
        }
    ";
    assert_snapshot!(check(source, r#"Finder.has(java.util.Optional.of("key"))"#), @r#"
    @Test
    void hasReturnsTrueWhenFoundIsPresent() {
        assertTrue(Finder.has(java.util.Optional.of("key")));
    }
    "#);
}
