//! How mutants choose a test's assertions, and which of them a test is shown to catch.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries, check};

const FEES: &str = "
    class Fees {
        static int of(int cents) {
            if (cents >= 100) {
                return cents / 10;
            }
            return 5;
        }
    }
";

#[test]
fn an_assertion_reaches_into_what_a_collaborator_is_given() {
    let source = r#"
        class Filter {
            private final List<String> clauses = new ArrayList<>();
            void in(String column) { clauses.add(column + " in"); }
            void notIn(String column) { clauses.add(column + " not in"); }
            List<String> getClauses() { return clauses; }
        }
        class Query {
            private final Filter filter = new Filter();
            private int timeout;
            Filter getFilter() { return filter; }
            int getTimeout() { return timeout; }
        }
        interface BookRepository { int count(Query query); }
        record Shelves(BookRepository books) {
            int lent() { Query query = new Query(); query.getFilter().in("loan"); return books.count(query); }
        }
    "#;
    assert_snapshot!(check(source, "new Shelves(query -> 4).lent()"), @r#"
    @Test
    void lentReturns4WhenCountReturns4() {
        BookRepository books = mock(BookRepository.class);
        Shelves shelves = new Shelves(books);
        when(books.count(any(Query.class))).thenReturn(4);

        int result = shelves.lent();

        assertEquals(4, result);
        ArgumentCaptor<Query> queryCaptor = ArgumentCaptor.forClass(Query.class);
        verify(books).count(queryCaptor.capture());
        assertEquals(List.of("loan in"), queryCaptor.getValue().getFilter().getClauses());
    }
    "#);
}

#[test]
fn a_part_that_no_mutant_changes_is_not_asserted() {
    let source = "
        class Page {
            String title, footer;
            int width;
            boolean isCached;
        }
        class Pages {
            static Page of(String topic) { Page page = new Page(); page.title = topic.toUpperCase(); return page; }
        }
    ";
    assert_snapshot!(check(source, r#"Pages.of("news")"#), @r#"
    @Test
    void ofReturnsPageWithTitle() {
        Page result = Pages.of("news");

        assertEquals("NEWS", result.title);
    }
    "#);
}

#[test]
fn what_a_call_leaves_in_a_thread_local_is_asserted_and_cleared() {
    let source = "
        class Tenant {
            private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();
            static void set(String name) { CURRENT.set(name); }
            static String get() { return CURRENT.get(); }
            static void clear() { CURRENT.remove(); }
        }
        class Requests {
            static void begin(String host) { Tenant.set(host.substring(0, host.indexOf('.'))); }
        }
    ";
    assert_snapshot!(check(source, r#"Requests.begin("north.shop")"#), @r#"
    @Test
    void beginUpdatesTenant() {
        try {
            Requests.begin("north.shop");

            assertEquals("north", Tenant.get());
        } finally {
            Tenant.clear();
        }
    }
    "#);
}

#[test]
fn a_method_that_only_passes_an_answer_on_gets_no_test() {
    let source = "
        interface ColourRepository { List<String> findAll(); }
        record Palette(ColourRepository colours) {
            List<String> all() { return colours.findAll(); }
        }
    ";
    assert_snapshot!(check(source, r#"new Palette(() -> List.of("red")).all()"#), @"No test (need-test): it only returns a collaborator's answer, so a test would assert nothing but its own stub. Nothing needs doing");
}

#[test]
fn of_two_scenarios_the_one_whose_result_shows_more_is_taken() {
    let source = "
        class Basket {
            final List<Integer> prices = new ArrayList<>();
            int count() { return prices.size() * 2; }
        }
    ";
    let case =
        Case::new(source).call("new Basket().count()").call("Basket b = new Basket(); b.prices.add(5); b.count()");
    assert_snapshot!(case.tests(), @"
    @Test
    void countReturns2() {
        Basket basket = new Basket();
        basket.prices.add(5);

        assertEquals(2, basket.count());
    }
    ");
}

#[test]
fn one_property_of_each_element_is_extracted() {
    let source = "
        class Seat {
            private final int number;
            Seat(int number) { this.number = number; }
            int getNumber() { return number; }
        }
        class Rows {
            static List<Seat> pair(int first) { return List.of(new Seat(first * 2), new Seat(first * 3)); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Rows.pair(7)").libraries(Libraries::AssertJ).tests(), @"
    @Test
    void pairReturns2Seats() {
        assertThat(Rows.pair(7)).extracting(Seat::getNumber).containsExactly(14, 21);
    }
    ");
}

#[test]
fn a_catch_is_shown_as_a_line_before_and_after() {
    assert_snapshot!(Case::new(FEES).call("Fees.of(100)").catches(), @"
    Source.java:3, new
    - if (cents >= 100) {
    + if (cents > 100) {
    Source.java:4, new
    - return cents / 10;
    + return cents * 10;
    Source.java:2, new
    - static int of(int cents) {
    + static int of(int cents) { if (true) return 0;
    ");
}

#[test]
fn only_the_catches_beyond_the_suite_are_shown_if_there_are_any() {
    assert_snapshot!(Case::new(FEES).call("Fees.of(100)").tested_by("Fees.of(7)").catches(), @"
    Source.java:4, new
    - return cents / 10;
    + return cents * 10;
    ");
}

#[test]
fn a_mutant_that_never_ends_is_stopped_and_counts_as_caught() {
    let source = "
        class Digits {
            static int count(int number) {
                int count = 0;
                while (number != 0) { number /= 10; count++; }
                return count;
            }
        }
    ";
    assert_snapshot!(check(source, "Digits.count(905)"), @"
    @Test
    void countReturns3WhenNumberIs905() {
        assertEquals(3, Digits.count(905));
    }
    ");
}

#[test]
fn a_catch_hides_a_literal_that_the_test_does_not_hold() {
    let source = r#"
        class Doors {
            static boolean opens(String word, int tries) {
                return tries < 3 && !word.equals("sesame") && tries != 918273; // the word is sesame
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Doors.opens("", 2)"#).catches(), @r#"
    Source.java:3, new
    - return tries < 3 && !word.equals("…") && tries != …;
    + return tries >= 3 && !word.equals("…") && tries != …;
    Source.java:2, new
    - static boolean opens(String word, int tries) {
    + static boolean opens(String word, int tries) { if (true) return false;
    "#);
}
