//! Findings for a result that contradicts the method's Javadoc, its annotations or the contracts of `Object`.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn an_example_in_the_javadoc_must_hold() {
    let source = r#"
        class Texts {
            /** <pre>Texts.repeat("ab", 2) = "abab"</pre> */
            static String repeat(String text, int times) { return text.repeat(times + 1); }
        }
    "#;
    assert_snapshot!(check(source, r#"Texts.repeat("ab", 2)"#), @r#"
    // Finding: "ababab" where its Javadoc expects "abab": Texts.repeat("ab", 2) = "abab"
    @Test
    void repeatDoesAsIntendedWhenTextIsAb() {
        assertEquals("abab", Texts.repeat("ab", 2));
    }
    "#);
}

#[test]
fn a_call_that_keeps_its_example_gets_a_plain_test() {
    let source = r#"
        class Texts {
            /** <pre>Texts.repeat("ab", 2) = "abab"</pre> */
            static String repeat(String text, int times) { return text.repeat(times); }
        }
    "#;
    assert_snapshot!(check(source, r#"Texts.repeat("ab", 2)"#), @r#"
    @Test
    void repeatReturnsAbab() {
        assertEquals("abab", Texts.repeat("ab", 2));
    }
    "#);
}

#[test]
fn an_example_of_a_void_method_describes_its_first_argument() {
    let source = "
        class Rows {
            /** <pre>reverse(new int[] {1, 2, 3}) = [3, 2, 1]</pre> */
            static void reverse(int[] row) { row[0] = row[row.length - 1]; }
        }
    ";
    assert_snapshot!(check(source, "Rows.reverse(new int[] {1, 2, 3})"), @"
    // Finding: [3, 2, 3] where its Javadoc expects [3, 2, 1]: reverse(new int[] {1, 2, 3}) = [3, 2, 1]
    @Test
    void reverseDoesAsIntended() {
        int[] row = new int[] {1, 2, 3};

        Rows.reverse(row);

        assertArrayEquals(new int[] {3, 2, 1}, row);
    }
    ");
}

#[test]
fn a_documented_exception_must_be_thrown() {
    let source = "
        class Stock {
            /** @throws IllegalArgumentException if count is greater than limit */
            static int left(int limit, int count) { return limit - count; }
        }
    ";
    assert_snapshot!(check(source, "Stock.left(5, 8)"), @"
    // Finding: -3 where its Javadoc expects IllegalArgumentException: @throws IllegalArgumentException if count is greater than limit
    @Test
    void leftDoesAsIntendedWhenLimitIs5() {
        assertThrows(IllegalArgumentException.class, () -> Stock.left(5, 8));
    }
    ");
}

#[test]
fn a_result_that_is_annotated_as_non_null_must_not_be_null() {
    let source = r#"
        @interface NonNull {}
        class Names {
            @NonNull static String of(int id) { return id == 1 ? "root" : null; }
        }
    "#;
    assert_snapshot!(check(source, "Names.of(2)"), @"
    // Finding: null where its annotation expects an object: @NonNull
    @Test
    void ofDoesAsIntendedWhenIdIsNot1() {
        assertNotNull(Names.of(2));
    }
    ");
}

#[test]
fn a_parameter_that_may_be_null_must_not_crash_on_it() {
    let source = "
        class Names {
            /** @param name the name, may be null */
            static int width(String name) { return name.length(); }
            static int safely(String name) { try { return width(name); } catch (NullPointerException e) { return 0; } }
        }
    ";
    let case = Case::new(source).call("Names.safely(null)").of_method("width");
    assert_snapshot!(case.tests(), @"
    // Finding: NullPointerException where its Javadoc expects no exception: @param name the name, may be null
    @Test
    void widthDoesAsIntendedWhenNameIsNull() {
        assertDoesNotThrow(() -> Names.width(null));
    }
    ");
}

#[test]
fn a_method_inherits_the_javadoc_that_it_overrides() {
    let source = "
        interface Finder {
            /** @return the position, or -1 if items is empty */
            int last(List<String> items);
        }
        class Backwards implements Finder {
            public int last(List<String> items) { return Math.max(items.size() - 1, 0); }
        }
    ";
    assert_snapshot!(check(source, "new Backwards().last(List.of())"), @"
    // Finding: 0 where its Javadoc expects -1: @return the position, or -1 if items is empty
    @Test
    void lastDoesAsIntendedWhenItemsIsEmpty() {
        Backwards backwards = new Backwards();

        assertEquals(-1, backwards.last(List.of()));
    }
    ");
}

#[test]
fn equal_objects_must_have_the_same_hash_code() {
    let source = "
        class Tag {
            final String name;
            Tag(String name) { this.name = name; }
            public boolean equals(Object other) { return other instanceof Tag tag && name.equalsIgnoreCase(tag.name); }
            public int hashCode() { return name.hashCode(); }
        }
    ";
    assert_snapshot!(check(source, r#"new Tag("sale").equals(new Tag("SALE"))"#), @r#"
    // Finding: 3_522_631 and 2_537_543 where the contract of equals expects the same twice: equal objects have the same hash code
    @Test
    void equalsKeepsItsContractWhenNameMatches() {
        Tag tag = new Tag("sale");
        Tag other = new Tag("SALE");

        boolean result = tag.equals(other);

        assertTrue(result);
        assertEquals(tag.hashCode(), other.hashCode());
    }
    "#);
}

#[test]
fn equals_must_be_symmetric() {
    let source = "
        record Prefix(String text) {
            public boolean equals(Object other) { return other instanceof Prefix it && it.text.startsWith(text); }
        }
    ";
    assert_snapshot!(check(source, r#"new Prefix("ab").equals(new Prefix("abc"))"#), @r#"
    // Finding: true and false where the contract of equals expects the same twice: a equals b just when b equals a
    @Test
    void equalsKeepsItsContractWhenTextStartsWithTheOther() {
        Prefix prefix = new Prefix("ab");
        Prefix other = new Prefix("abc");

        boolean result = prefix.equals(other);

        assertEquals(result, other.equals(prefix));
    }
    "#);
}

#[test]
fn compare_to_must_change_its_sign_with_the_order() {
    let source = "
        record Rank(int level) implements Comparable<Rank> {
            public int compareTo(Rank other) { return level < other.level ? -1 : 1; }
        }
    ";
    assert_snapshot!(check(source, "new Rank(2).compareTo(new Rank(2))"), @"
    // Finding: 1 and 1 where the contract of compareTo expects opposite signs: a comes before b just when b comes after a
    @Test
    void compareToKeepsItsContractWhenLevelIsAtLeastOtherLevel() {
        Rank rank = new Rank(2);
        Rank other = new Rank(2);

        int result = rank.compareTo(other);

        assertEquals(0, Integer.sum(Integer.signum(result), Integer.signum(other.compareTo(rank))));
    }
    ");
}
