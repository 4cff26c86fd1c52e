//! Which code counts as written by people, and so gets tests.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_file_that_a_generator_signed_gets_no_test() {
    let source = "
        // Automatically generated from the schema. Do not edit.
        class Codes {
            static int next(int code) { return code + 1; }
        }
    ";
    assert_snapshot!(check(source, "Codes.next(1)"), @"No test (need-test): a generator wrote it, so it runs only within the tests of its callers. Nothing needs doing");
}

#[test]
fn a_method_with_a_generators_tag_gets_no_test_and_its_neighbour_does() {
    let source = "
        class Codes {
            /** @mbg.generated */
            static int next(int code) { return code + 1; }
            static int previous(int code) { return code - 1; }
        }
    ";
    assert_snapshot!(Case::new(source).call("Codes.next(1)").call("Codes.previous(1)").tests(), @"
    No test (need-test): a generator wrote it, so it runs only within the tests of its callers. Nothing needs doing

    @Test
    void previousReturnsZeroWhenCodeIs1() {
        assertEquals(0, Codes.previous(1));
    }
    ");
}

#[test]
fn a_class_with_a_method_for_each_column_and_operator_is_generated_without_saying_so() {
    let source = r#"
        class Criteria {
            final List<String> clauses = new ArrayList<>();
            Criteria idIs() { clauses.add("id ="); return this; }
            Criteria idIsNot() { clauses.add("id <>"); return this; }
            Criteria idAbove() { clauses.add("id >"); return this; }
            Criteria idBelow() { clauses.add("id <"); return this; }
            Criteria ageIs() { clauses.add("age ="); return this; }
            Criteria ageIsNot() { clauses.add("age <>"); return this; }
            Criteria ageAbove() { clauses.add("age >"); return this; }
            Criteria ageBelow() { clauses.add("age <"); return this; }
        }
    "#;
    assert_snapshot!(check(source, "new Criteria().ageAbove()"), @"No test (need-test): a generator wrote it, so it runs only within the tests of its callers. Nothing needs doing");
}
