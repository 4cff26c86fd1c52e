//! The tests of calls that throw on purpose, and the findings for calls that crash.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_deliberate_exception_is_asserted_with_its_message() {
    let source = r#"
        class Stock {
            static void take(int count) { if (count < 0) throw new IllegalArgumentException("The count is negative"); }
        }
    "#;
    assert_snapshot!(check(source, "Stock.take(-2)"), @r#"
    @Test
    void takeThrowsIllegalArgumentWhenCountIsNegative() {
        IllegalArgumentException thrown = assertThrows(IllegalArgumentException.class, () -> Stock.take(-2));

        assertEquals("The count is negative", thrown.getMessage());
    }
    "#);
}

#[test]
fn the_message_of_a_library_is_not_asserted() {
    let source = "
        class Numbers {
            /** @throws NumberFormatException if the text is no number */
            static int parse(String text) { return Integer.parseInt(text); }
        }
    ";
    assert_snapshot!(check(source, r#"Numbers.parse("ten")"#), @r#"
    @Test
    void parseThrowsNumberFormatWhenTextIsTen() {
        assertThrows(NumberFormatException.class, () -> Numbers.parse("ten"));
    }
    "#);
}

#[test]
fn a_message_that_varies_is_not_asserted() {
    let source = r#"
        class Locks {
            static void acquire(int tries) { throw new IllegalStateException("busy at " + System.nanoTime()); }
        }
    "#;
    assert_snapshot!(check(source, "Locks.acquire(1)"), @"
    @Test
    void acquireThrowsIllegalStateWhenTriesIs1() {
        assertThrows(IllegalStateException.class, () -> Locks.acquire(1));
    }
    ");
}

#[test]
fn a_crash_becomes_a_finding() {
    let source = "
        class Labels {
            static char initial(String name) { return name.charAt(0); }
        }
    ";
    assert_snapshot!(check(source, r#"Labels.initial("")"#), @r#"
    // Finding: StringIndexOutOfBoundsException from String#charAt at Source.java:2
    @Test
    void initialDoesNotCrashWhenNameIsEmpty() {
        assertDoesNotCrash(StringIndexOutOfBoundsException.class, () -> Labels.initial(""));
    }
    "#);
}

#[test]
fn a_finding_names_the_cause_and_its_wrapper() {
    let source = "
        class Shares {
            static int each(int total, int people) {
                try { return total / people; } catch (RuntimeException e) { throw new IllegalStateException(e); }
            }
        }
    ";
    assert_snapshot!(check(source, "Shares.each(10, 0)"), @"
    // Finding: ArithmeticException at Source.java:3
    @Test
    void eachDoesNotCrashWhenPeopleIsZero() {
        assertDoesNotCrash(ArithmeticException.class, IllegalStateException.class, () -> Shares.each(10, 0));
    }
    ");
}

#[test]
fn an_endless_recursion_is_a_finding() {
    let source = "
        class Steps {
            static int count(int left) { return left == 0 ? 0 : 1 + count(left - 2); }
        }
    ";
    assert_snapshot!(check(source, "Steps.count(3)"), @"
    // Finding: StackOverflowError in the recursion of Steps#count
    @Test
    void countDoesNotCrashWhenLeftIs3() {
        assertDoesNotCrash(StackOverflowError.class, () -> Steps.count(3));
    }
    ");
}

#[test]
fn a_finding_for_a_null_check_of_javac_accepts_only_documented_exceptions() {
    let source = "
        class Labels {
            /** @throws IllegalArgumentException for a bad name */
            static Supplier<String> lazily(String name) { return name::trim; }
        }
    ";
    assert_snapshot!(check(source, "Labels.lazily(null)"), @"
    // Finding: NullPointerException from Objects#requireNonNull at Source.java:3
    @Test
    void lazilyDoesNotCrashWhenNameIsNull() {
        assertDoesNotThrow(() -> {
            try {
                Labels.lazily(null);
            } catch (IllegalArgumentException documented) {
                // Refusing the input in the documented way is a fix too.
            }
        });
    }
    ");
}

#[test]
fn a_crash_that_was_fixed_gets_a_regression_test() {
    let source = "
        class Shares {
            static int each(int total, int people) { return total / people; }
        }
    ";
    let case =
        Case::new(source).call("Shares.each(10, 0)").then_edit("total / people", "people == 0 ? 0 : total / people");
    assert_snapshot!(case.tests(), @"
    @Test
    void eachReturnsZeroWhenPeopleIsZero() {
        assertEquals(0, Shares.each(10, 0));
    }
    ");
}

#[test]
fn a_call_of_changed_code_is_tested_as_it_behaves_today() {
    let source = "
        class Fees {
            static int withFee(int cents) { return cents + 10; }
        }
    ";
    let case = Case::new(source).call("Fees.withFee(100)").then_edit("+ 10", "+ 15");
    assert_snapshot!(case.tests(), @"
    @Test
    void withFeeReturnsCentsPlus15() {
        assertEquals(115, Fees.withFee(100));
    }
    ");
}
