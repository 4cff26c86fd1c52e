//! The tests of a project whose own tests use AssertJ.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries};

#[test]
fn plain_values_have_assertions_of_their_own() {
    let source = r#"
        class Results {
            boolean done = true;
            double ratio = Double.NaN;
            String text = "ok", note;
            int count = text.length();
        }
    "#;
    let case = Case::new(source).call("new Results()").libraries(Libraries::AssertJ);
    assert_snapshot!(case.tests_with_imports(), @"
    import org.junit.jupiter.api.Test;
    import static org.assertj.core.api.Assertions.assertThat;
    @Test
    void constructorSetsDoneAndRatio() {
        Results results = new Results();

        assertThat(results.done).isTrue();
        assertThat(results.ratio).isNaN();
        assertThat(results.count).isEqualTo(2);
    }
    ");
}

#[test]
fn collections_are_asserted_by_their_content() {
    let source = r#"
        class Results {
            List<String> list = List.of("a", "b"), empty = List.of();
            Set<Integer> set = Set.of(1);
            Optional<String> found = Optional.of("c");
            List<Object> locks = List.of(new Object());
        }
    "#;
    let case = Case::new(source).call("new Results()").libraries(Libraries::AssertJ);
    assert_snapshot!(case.tests(), @r#"
    @Test
    void constructorSetsListAndSet() {
        Results results = new Results();

        assertThat(results.list).containsExactly("a", "b");
        assertThat(results.empty).isEmpty();
        assertThat(results.set).containsExactly(1);
        assertThat(results.found).contains("c");
        assertThat(results.locks).hasSize(1);
    }
    "#);
}

#[test]
fn an_exception_is_asserted_in_one_chain() {
    let source = r#"
        class Stock {
            static void take(int count) { if (count < 0) throw new IllegalArgumentException("negative"); }
        }
    "#;
    let case = Case::new(source).call("Stock.take(-2)").libraries(Libraries::AssertJ);
    assert_snapshot!(case.tests(), @r#"
    @Test
    void takeThrowsIllegalArgumentWhenCountIsNegative() {
        assertThatThrownBy(() -> Stock.take(-2)).isInstanceOf(IllegalArgumentException.class).hasMessage("negative");
    }
    "#);
}

#[test]
fn a_guard_is_asserted_not_to_throw() {
    let source = "
        class Limits {
            static void checkAge(int age) { if (age < 0) throw new IllegalArgumentException(); }
        }
    ";
    let case = Case::new(source).call("Limits.checkAge(30)").libraries(Libraries::AssertJ);
    assert_snapshot!(case.tests(), @"
    @Test
    void checkAgeDoesNotThrowWhenAgeIsNotNegative() {
        assertThatCode(() -> Limits.checkAge(30)).doesNotThrowAnyException();
    }
    ");
}
