//! Where a test has variables, what they are called, and how long lines are broken.

use insta::assert_snapshot;

use crate::harness::check;

#[test]
fn a_long_argument_gets_a_variable_named_for_its_parameter() {
    let source = "
        record Book(String title, String series) {}
        class Labels {
            static int width(Book front, Book back) { return front.title().length() + back.series().length(); }
        }
    ";
    let call = r#"Labels.width(new Book("The Long and Winding Road", "Songs of the Sixties"), new Book("A", "B"))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void widthReturns26() {
        Book front = new Book("The Long and Winding Road", "Songs of the Sixties");

        assertEquals(26, Labels.width(front, new Book("A", "B")));
    }
    "#);
}

#[test]
fn a_variable_with_no_telling_name_is_named_for_its_type() {
    let source = "
        class InternationalShippingPackage { int grams; }
        class Scales {
            static void tare(InternationalShippingPackage a, InternationalShippingPackage b) { a.grams = 1; b.grams = 2; }
        }
    ";
    let call = "Scales.tare(new InternationalShippingPackage(), new InternationalShippingPackage())";
    assert_snapshot!(check(source, call), @"
    @Test
    void tareUpdatesGrams() {
        InternationalShippingPackage firstPackage = new InternationalShippingPackage();
        InternationalShippingPackage secondPackage = new InternationalShippingPackage();

        Scales.tare(firstPackage, secondPackage);

        assertEquals(1, firstPackage.grams);
        assertEquals(2, secondPackage.grams);
    }
    ");
}

#[test]
fn long_text_is_broken_between_words() {
    let source = "
        class Texts {
            static int length(String text) { return text.length(); }
        }
    ";
    assert_snapshot!(check(source, r#"Texts.length("the quick brown fox ".repeat(9))"#), @r#"
    @Test
    void lengthReturnsTextLength() {
        int result = Texts.length(
                "the quick brown fox the quick brown fox the quick brown fox the quick brown fox the quick brown fox "
                        + "the quick brown fox the quick brown fox the quick brown fox the quick brown fox ");

        assertEquals(180, result);
    }
    "#);
}

#[test]
fn short_elements_share_lines() {
    let source = "
        class Sums {
            static int total(int[] values) { return IntStream.of(values).sum(); }
        }
    ";
    assert_snapshot!(check(source, "Sums.total(IntStream.range(100, 140).toArray())"), @"
    @Test
    void totalReturnsSum() {
        int[] values = new int[] {
                100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120,
                121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139};

        assertEquals(4780, Sums.total(values));
    }
    ");
}

#[test]
fn a_long_chain_has_one_call_on_each_line() {
    let source = "
        class Letter {
            private String salutation, body;
            Letter withSalutation(String salutation) { this.salutation = salutation; return this; }
            Letter withBody(String body) { this.body = body; return this; }
            int length() { return salutation.length() + body.length(); }
        }
    ";
    let call = r#"new Letter().withSalutation("To whom it may concern, far and wide").withBody("We write to you about the weather").length()"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void lengthReturns69() {
        Letter letter = new Letter()
                .withSalutation("To whom it may concern, far and wide")
                .withBody("We write to you about the weather");

        assertEquals(69, letter.length());
    }
    "#);
}
