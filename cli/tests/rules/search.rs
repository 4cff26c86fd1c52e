//! The search for inputs that take the branches which neither production nor the suite takes.

use insta::assert_snapshot;

use crate::harness::Case;

#[test]
fn a_number_is_steered_to_the_value_that_a_branch_needs() {
    let source = r#"
        class Codes {
            static String meaning(int code) { return code * 2 == 8_642 ? "magic" : "plain"; }
        }
    "#;
    let case = Case::new(source).search("Codes");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void meaningReturnsMagicWhenCodeTimes2Is8642() {
        assertEquals("magic", Codes.meaning(4321));
    }

    @Test
    void meaningReturnsPlainWhenCodeTimes2IsNot8642() {
        assertEquals("plain", Codes.meaning(3));
    }
    "#);
}

#[test]
fn text_is_built_from_the_constants_that_the_code_compares_with() {
    let source = r#"
        class Links {
            static int kind(String link) { return link.startsWith("mailto:") && link.length() > 12 ? 1 : 0; }
        }
    "#;
    let case = Case::new(source).call(r#"Links.kind("ftp")"#).call(r#"Links.kind("mailto:")"#).search("Links");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void kindReturns1WhenLinkLengthIsAbove12() {
        assertEquals(1, Links.kind("mailto:ailto:"));
    }
    "#);
}

#[test]
fn an_object_is_brought_into_the_state_that_a_branch_needs() {
    let source = r#"
        class Tank {
            private int litres;
            void fill(int more) { litres += more; }
            String level() { return litres > 50 ? "full" : "low"; }
        }
    "#;
    let case = Case::new(source).search("Tank");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void levelReturnsFullWhenLitresIsAbove50() {
        Tank tank = new Tank();
        tank.fill(2);
        tank.fill(50);

        assertEquals("full", tank.level());
    }

    @Test
    void levelReturnsLowWhenLitresIsAtMost50() {
        Tank tank = new Tank();

        assertEquals("low", tank.level());
    }
    "#);
}

#[test]
fn an_interface_gets_an_implementation_of_the_project() {
    let source = "
        enum Unit { METRE, FOOT }
        interface Shape { int width(); }
        record Square(int width) implements Shape {}
        class Doors {
            static int fit(Shape shape, Unit unit) { return unit == Unit.FOOT && shape.width() > 3 ? 1 : 0; }
        }
    ";
    let case = Case::new(source).search("Doors");
    assert_snapshot!(case.tests(), @"
    @Test
    void fitReturns1WhenShapeWidthIsAbove3() {
        assertEquals(1, Doors.fit(new Square(10), Unit.FOOT));
    }

    @Test
    void fitReturnsZeroWhenShapeWidthIsAtMost3() {
        assertEquals(0, Doors.fit(new Square(2), Unit.FOOT));
    }

    @Test
    void fitReturnsZeroWhenUnitIsNotFoot() {
        assertEquals(0, Doors.fit(new Square(6), Unit.METRE));
    }
    ");
}

#[test]
fn collections_and_arrays_are_filled() {
    let source = "
        class Stats {
            static int compare(List<String> names, int[] scores) { return names.size() > 1 && scores.length == 2 ? 1 : 0; }
        }
    ";
    let case = Case::new(source).search("Stats");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void compareReturns1WhenScoresLengthIs2() {
        assertEquals(1, Stats.compare(List.of("abc", "abc"), new int[] {1, 9}));
    }

    @Test
    void compareReturnsZeroWhenScoresLengthIsNot2() {
        assertEquals(0, Stats.compare(List.of("abc", "abc"), new int[] {3}));
    }

    @Test
    void compareReturnsZeroWhenNamesIsEmpty() {
        assertEquals(0, Stats.compare(List.of(), new int[] {1}));
    }
    "#);
}

#[test]
fn an_interface_without_an_implementation_is_mocked() {
    let source = r#"
        interface StockService { int count(String item); }
        class Shop {
            static String offer(StockService stock) { return stock.count("tea") > 10 ? "sale" : "none"; }
        }
    "#;
    let case = Case::new(source).search("Shop");
    assert_snapshot!(case.tests(), @r#"
    @Test
    void offerReturnsSaleWhenCountIsAbove10() {
        StockService stock = mock(StockService.class);
        when(stock.count("tea")).thenReturn(12);

        assertEquals("sale", Shop.offer(stock));
    }

    @Test
    void offerReturnsNoneWhenCountIsAtMost10() {
        StockService stock = mock(StockService.class);
        when(stock.count("tea")).thenReturn(0);

        assertEquals("none", Shop.offer(stock));
    }
    "#);
}

#[test]
fn a_recorded_object_is_the_start_for_its_neighbouring_branch() {
    let source = "
        class Parcel {
            int grams;
            String zone;
        }
        class Postage {
            static int of(Parcel parcel) { return parcel.grams > 2000 ? 9 : 4; }
        }
    ";
    let call = r#"Parcel parcel = new Parcel(); parcel.grams = 1500; parcel.zone = "north"; Postage.of(parcel)"#;
    let case = Case::new(source).call(call).search("Postage");
    assert_snapshot!(case.tests(), @"
    @Test
    void ofReturns9WhenParcelGramsIsAbove2000() {
        Parcel parcel = new Parcel();
        parcel.grams = 2001;

        assertEquals(9, Postage.of(parcel));
    }
    ");
}

#[test]
fn a_crash_on_a_fair_input_is_a_finding() {
    let source = "
        class Labels {
            static char initial(String name) { return name.charAt(0); }
        }
    ";
    let case = Case::new(source).call(r#"Labels.initial("Ada")"#).search("Labels");
    assert_snapshot!(case.tests(), @r#"
    // Finding: StringIndexOutOfBoundsException from String#charAt at Source.java:2
    @Test
    void initialDoesNotCrashWhenNameIsEmpty() {
        assertDoesNotCrash(StringIndexOutOfBoundsException.class, () -> Labels.initial(""));
    }
    "#);
}

#[test]
fn the_examples_of_the_javadoc_are_tried() {
    let source = r#"
        class Texts {
            /** <pre>Texts.pad("ab", 4) = "ab.."</pre> */
            static String pad(String text, int width) { return text + "."; }
        }
    "#;
    let case = Case::new(source).call(r#"Texts.pad("abc", 4)"#).search("Texts");
    assert_snapshot!(case.tests(), @r#"
    // Finding: "ab." where its Javadoc expects "ab..": Texts.pad("ab", 4) = "ab.."
    @Test
    void padDoesAsIntendedWhenTextIsAb() {
        assertEquals("ab..", Texts.pad("ab", 4));
    }
    "#);
}
