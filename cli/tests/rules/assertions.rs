//! What a test asserts of the result, and of the state that the call changed.

use insta::assert_snapshot;

use crate::harness::check;

#[test]
fn a_record_is_compared_as_a_whole() {
    let source = "
        record Range(int from, int to) {
            Range shifted(int by) { return new Range(from + by, to + by); }
        }
    ";
    assert_snapshot!(check(source, "new Range(1, 4).shifted(10)"), @"
    @Test
    void shiftedReturnsNewRange() {
        Range range = new Range(1, 4);

        assertEquals(new Range(11, 14), range.shifted(10));
    }
    ");
}

#[test]
fn an_object_without_equals_is_checked_through_its_getters_and_fields() {
    let source = r#"
        class Receipt {
            private int total;
            String note;
            int getTotal() { return total; }
            static Receipt createReceipt(int net) { Receipt r = new Receipt(); r.total = net + 5; r.note = "paid"; return r; }
        }
    "#;
    assert_snapshot!(check(source, "Receipt.createReceipt(20)"), @r#"
    @Test
    void createReceiptReturnsReceiptWithTotalAndNote() {
        Receipt receipt = Receipt.createReceipt(20);

        assertEquals(25, receipt.getTotal());
        assertEquals("paid", receipt.note);
    }
    "#);
}

#[test]
fn a_constructor_is_checked_by_the_state_that_it_sets() {
    let source = "
        class Timer {
            private final int seconds;
            Timer(int minutes) { seconds = 60 * minutes; }
            int getSeconds() { return seconds; }
        }
    ";
    assert_snapshot!(check(source, "new Timer(2)"), @"
    @Test
    void constructorSetsSeconds() {
        Timer timer = new Timer(2);

        assertEquals(120, timer.getSeconds());
    }
    ");
}

#[test]
fn only_the_state_that_changed_is_asserted() {
    let source = "
        class Account {
            int balance = 100, limit = 50;
            void withdraw(int amount) { balance -= amount; }
        }
    ";
    assert_snapshot!(check(source, "new Account().withdraw(30)"), @"
    @Test
    void withdrawUpdatesBalance() {
        Account account = new Account();

        account.withdraw(30);

        assertEquals(70, account.balance);
    }
    ");
}

#[test]
fn a_change_is_read_through_the_method_that_takes_the_same_key() {
    let source = "
        class Prices {
            private final Map<String, Integer> prices = new HashMap<>();
            void setPrice(String item, int cents) { prices.put(item, cents); }
            int getPrice(String item) { return prices.getOrDefault(item, 0); }
        }
    ";
    assert_snapshot!(check(source, r#"new Prices().setPrice("tea", 320)"#), @r#"
    @Test
    void setPriceUpdatesPrice() {
        Prices prices = new Prices();

        prices.setPrice("tea", 320);

        assertEquals(320, prices.getPrice("tea"));
    }
    "#);
}

#[test]
fn private_state_is_never_read() {
    let source = "
        class Odometer {
            private int metres;
            void drive(int distance) { metres += distance; }
        }
    ";
    assert_snapshot!(check(source, "new Odometer().drive(70)"), @"No test (need-test): it returns nothing and changes nothing that a test can see, so there is nothing to assert. Test it by hand if its effect matters");
}

#[test]
fn a_call_that_only_sets_what_is_there_gets_no_test() {
    let source = "
        class Lamp {
            private int level = 3;
            void setLevel(int level) { this.level = Math.min(level, 9); }
            int getLevel() { return level; }
        }
    ";
    assert_snapshot!(check(source, "new Lamp().setLevel(3)"), @"No test (need-test): it returns nothing and changes nothing that a test can see, so there is nothing to assert. Test it by hand if its effect matters");
}

#[test]
fn a_fluent_setter_is_checked_for_more_than_its_result() {
    let source = "
        class Query {
            private int limit;
            Query limit(int limit) { this.limit = Math.max(limit, 1); return this; }
            int getLimit() { return limit; }
        }
    ";
    assert_snapshot!(check(source, "new Query().limit(10)"), @"
    @Test
    void limitUpdatesLimit() {
        Query query = new Query();

        Query result = query.limit(10);

        assertSame(query, result);
        assertEquals(10, query.getLimit());
    }
    ");
}

#[test]
fn a_result_that_is_an_input_is_asserted_to_be_the_same() {
    let source = "
        record Bid(int cents) {
            static Bid higher(Bid a, Bid b) { return a.cents > b.cents ? a : b; }
        }
    ";
    assert_snapshot!(check(source, "Bid.higher(new Bid(5), new Bid(8))"), @"
    @Test
    void higherReturnsBidWhenCentsIsAtMostTheOther() {
        Bid bid = new Bid(8);

        assertSame(bid, Bid.higher(new Bid(5), bid));
    }
    ");
}

#[test]
fn collections_and_arrays_are_compared_as_a_whole() {
    let source = r#"
        enum Tag { NEW, SALE }
        class Results {
            int[] sizes = {1, 2};
            Set<String> names = Set.of("a");
            Map<String, Integer> counts = Map.of("b", 2);
            Deque<String> queue = new ArrayDeque<>(List.of("c"));
            EnumSet<Tag> tags = EnumSet.of(Tag.SALE);
        }
    "#;
    assert_snapshot!(check(source, "new Results()"), @r#"
    @Test
    void constructorSetsSizesAndNames() {
        Results results = new Results();

        assertArrayEquals(new int[] {1, 2}, results.sizes);
        assertEquals(Set.of("a"), results.names);
        assertEquals(Map.of("b", 2), results.counts);
        assertEquals(List.of("c"), new ArrayList<>(results.queue));
        assertEquals(EnumSet.of(Tag.SALE), results.tags);
    }
    "#);
}

#[test]
fn collections_of_objects_without_equals_are_checked_by_size_and_element() {
    let source = r#"
        class Item { int id = 7; }
        class Results {
            Item[] array = {new Item()};
            List<Item> list = List.of(new Item());
            Set<Item> set = Set.of(new Item());
            Map<String, Item> map = Map.of("key", new Item());
        }
    "#;
    assert_snapshot!(check(source, "new Results()"), @r#"
    @Test
    void constructorSetsArrayAndList() {
        Results results = new Results();

        assertEquals(1, results.array.length);
        assertEquals(1, results.list.size());
        assertEquals(1, results.set.size());
        assertEquals(7, results.map.get("key").id);
    }
    "#);
}

#[test]
fn jdk_objects_without_equals_are_asked_for_their_content() {
    let source = r#"
        class Results {
            StringBuilder text = new StringBuilder("draft");
            AtomicLong count = new AtomicLong(4);
            AtomicReference<String> last = new AtomicReference<>("x");
            CompletableFuture<String> future = CompletableFuture.completedFuture("done");
            ParsePosition position = new ParsePosition(2);
            Exception error = new IOException("disk");
        }
    "#;
    assert_snapshot!(check(source, "new Results()"), @r#"
    @Test
    void constructorSetsTextAndCount() {
        Results results = new Results();

        assertEquals("draft", results.text.toString());
        assertEquals(4L, results.count.get());
        assertEquals("x", results.last.get());
        assertEquals("done", results.future.join());
        assertEquals(2, results.position.getIndex());
        assertEquals("disk", results.error.getMessage());
    }
    "#);
}

#[test]
fn a_result_with_no_state_is_checked_by_its_class() {
    let source = "
        interface Policy {}
        class Lenient implements Policy {}
        class Policies {
            static Policy choose(int strikes) { return strikes < 3 ? new Lenient() : null; }
        }
    ";
    assert_snapshot!(check(source, "Policies.choose(1)"), @"
    @Test
    void chooseReturnsNewLenientWhenStrikesIsBelow3() {
        Policy result = Policies.choose(1);

        assertInstanceOf(Lenient.class, result);
    }
    ");
}

#[test]
fn what_varies_between_runs_is_not_asserted() {
    let source = "
        class Session {
            final long startedAt = System.nanoTime();
            final int minutes;
            Session(int hours) { minutes = 60 * hours; }
        }
    ";
    assert_snapshot!(check(source, "new Session(2)"), @"
    @Test
    void constructorSetsMinutes() {
        Session session = new Session(2);

        assertEquals(120, session.minutes);
    }
    ");
}

#[test]
fn a_hash_code_is_compared_with_that_of_an_equal_object() {
    let source = "
        class Code {
            private final String text;
            Code(String text) { this.text = text; }
            public int hashCode() { return 31 * text.hashCode(); }
        }
    ";
    assert_snapshot!(check(source, r#"new Code("x1").hashCode()"#), @r#"
    @Test
    void hashCodeIsTheSameForEqualObjects() {
        Code code = new Code("x1");
        Code equal = new Code("x1");

        assertEquals(equal.hashCode(), code.hashCode());
    }
    "#);
}

#[test]
fn a_guard_that_accepts_its_input_is_asserted_not_to_throw() {
    let source = "
        class Limits {
            static void checkAge(int age) { if (age < 0) throw new IllegalArgumentException(); }
        }
    ";
    assert_snapshot!(check(source, "Limits.checkAge(30)"), @"
    @Test
    void checkAgeDoesNotThrowWhenAgeIsNotNegative() {
        assertDoesNotThrow(() -> Limits.checkAge(30));
    }
    ");
}

#[test]
fn a_collection_that_the_call_leaves_alone_is_asserted_unchanged() {
    let source = "
        class Lines {
            static void truncate(List<String> lines, int most) { while (lines.size() > most) lines.remove(most); }
        }
    ";
    assert_snapshot!(check(source, r#"Lines.truncate(new ArrayList<>(List.of("one")), 5)"#), @r#"
    @Test
    void truncateLeavesLinesUnchangedWhenLinesSizeIsAtMostMost() {
        List<String> lines = List.of("one");

        Lines.truncate(lines, 5);

        assertEquals(List.of("one"), lines);
    }
    "#);
}

#[test]
fn a_result_without_accessors_is_read_by_the_class_around_it() {
    let source = "
        class Boxes {
            private static class Size { private int litres; }
            static Size of(int side) { Size size = new Size(); size.litres = side * side; return size; }
            static int litresOf(Size size) { return size.litres; }
        }
    ";
    assert_snapshot!(check(source, "Boxes.of(3)"), @"
    @Test
    void ofReturnsSizeWithLitresOf() {
        assertEquals(9, Boxes.litresOf(Boxes.of(3)));
    }
    ");
}

#[test]
fn a_protected_field_is_read_through_a_method() {
    let source = "
        class Timer {
            protected int seconds;
            Timer(int minutes) { seconds = minutes * 60; }
            int getMillis() { return seconds * 1000; }
        }
    ";
    assert_snapshot!(check(source, "new Timer(2)"), @"
    @Test
    void constructorSetsMillis() {
        Timer timer = new Timer(2);

        assertEquals(120_000, timer.getMillis());
    }
    ");
}

#[test]
fn a_result_is_asked_what_its_type_leaves_to_each_implementation() {
    let source = "
        abstract class Verdict {
            final List<String> notes = new ArrayList<>();
            abstract boolean isAccepted();
        }
        class Judge {
            static Verdict judge(int score) {
                return new Verdict() {
                    boolean isAccepted() { return score > 5; }
                };
            }
        }
    ";
    assert_snapshot!(check(source, "Judge.judge(9)"), @"
    @Test
    void judgeReturnsVerdictThatIsAccepted() {
        Verdict result = Judge.judge(9);

        assertTrue(result.isAccepted());
    }
    ");
}

#[test]
fn a_result_that_the_call_also_stores_is_asserted_where_it_is_stored() {
    let source = "
        class Ticket { String note; }
        class Counter {
            final List<Ticket> waiting = new ArrayList<>();
            Ticket draw() {
                Ticket ticket = new Ticket();
                waiting.add(ticket);
                return ticket;
            }
        }
    ";
    assert_snapshot!(check(source, "new Counter().draw()"), @"
    @Test
    void drawUpdatesWaiting() {
        Counter counter = new Counter();

        Ticket result = counter.draw();

        assertNull(result.note);
        assertEquals(List.of(result), counter.waiting);
    }
    ");
}

#[test]
fn a_new_object_with_nothing_to_read_is_asserted_by_its_class() {
    let source = "
        interface Rule {}
        class Strict implements Rule {}
        class Form {
            Rule rule;
            void tighten() { rule = new Strict(); }
        }
    ";
    assert_snapshot!(check(source, "new Form().tighten()"), @"
    @Test
    void tightenUpdatesRule() {
        Form form = new Form();

        form.tighten();

        assertInstanceOf(Strict.class, form.rule);
    }
    ");
}

#[test]
fn getters_that_read_an_inner_object_are_asserted_in_its_place() {
    let source = "
        class Cells {
            private final int[] values;
            Cells(int... values) { this.values = values; }
            int at(int index) { return values[index]; }
        }
        class Box {
            private final Cells cells;
            Box(int left, int right) { cells = new Cells(left, right + 1); }
            Cells getCells() { return cells; }
            int getWidth() { return cells.at(1) - cells.at(0); }
        }
    ";
    assert_snapshot!(check(source, "new Box(2, 7)"), @"
    @Test
    void constructorSetsWidth() {
        Box box = new Box(2, 7);

        assertEquals(6, box.getWidth());
    }
    ");
}

#[test]
fn a_status_is_asserted_though_no_mutant_changes_it() {
    let source = "
        enum Status { OK, CREATED }
        class Reply {
            final int size;
            final Status status;
            Reply(int size, Status status) { this.size = size; this.status = status; }
        }
        class Api {
            static Reply add(int size) { return new Reply(size + 1, Status.CREATED); }
        }
    ";
    assert_snapshot!(check(source, "Api.add(4)"), @"
    @Test
    void addReturnsCreated() {
        Reply result = Api.add(4);

        assertEquals(Status.CREATED, result.status);
        assertEquals(5, result.size);
    }
    ");
}

#[test]
fn a_change_is_found_behind_many_fields_that_stay() {
    let field = |n| format!("private int f{n}; int getF{n}() {{ return f{n}; }}");
    let source = format!(
        "class Form {{ {} private int total; int getTotal() {{ return total; }} void add(int n) {{ total += n; }} }}",
        String::from_iter((0..50).map(field))
    );
    assert_snapshot!(check(&source, "new Form().add(3)"), @"
    @Test
    void addUpdatesTotal() {
        Form form = new Form();

        form.add(3);

        assertEquals(3, form.getTotal());
    }
    ");
}
