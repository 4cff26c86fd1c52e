//! The reasons why a call gets no test.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries, check};

#[test]
fn a_call_with_no_visible_effect_has_nothing_to_assert() {
    let source = "
        class Idle {
            static void pause(int ticks) { Thread.yield(); }
        }
    ";
    assert_snapshot!(check(source, "Idle.pause(3)"), @"No test (need-test): it returns nothing and changes nothing that a test can see, so there is nothing to assert. Test it by hand if its effect matters");
}

#[test]
fn a_result_that_varies_has_nothing_to_assert() {
    let source = "
        class Stopwatch {
            static long elapsed(long start) { return System.nanoTime() - start; }
        }
    ";
    assert_snapshot!(check(source, "Stopwatch.elapsed(5)"), @"No test (need-test): its result varies between runs or shows nothing, so there is nothing to assert. Test it by hand");
}

#[test]
fn a_result_that_depends_on_the_jvm_cannot_be_reproduced() {
    let source = "
        class Flags {
            static boolean isSet(String name) { return System.getProperty(name) != null; }
        }
    ";
    assert_snapshot!(check(source, r#"System.setProperty("rules.flag", "on"); Flags.isSet("rules.flag")"#), @"No test (need-test): the replay takes other branches than production did. It depends on more than its inputs, such as static state, the clock, or code that has changed since. Pass that in as a parameter or a collaborator, or test it by hand");
}

#[test]
fn an_input_that_cannot_be_recorded_is_named() {
    let source = "
        class Streams {
            static long count(Stream<String> words) { return words.count(); }
        }
    ";
    assert_snapshot!(check(source, r#"Streams.count(Stream.of("a"))"#), @"No test (need-test): its argument `words` needs a java.util.stream.ReferencePipeline$Head, which cannot be recorded. Test it by hand");
}

#[test]
fn an_input_that_was_cut_at_a_limit_is_reported() {
    let source = "
        class Sums {
            static boolean isLong(List<Integer> values) { return values.size() > 1200; }
        }
    ";
    assert_snapshot!(check(source, "Sums.isLong(new ArrayList<>(Collections.nCopies(1500, 1)))"), @"No test (need-test): the replay takes other branches than production did. Its input was cut at a limit. Raise `depth`, `elements` or `scenario_kib` under [sampling]");
}

#[test]
fn a_value_of_a_private_type_cannot_be_named() {
    let source = "
        class Lights {
            private enum Colour { RED }
            static Object red() { return Colour.RED; }
            static String show(Object colour) { return colour.toString(); }
        }
    ";
    assert_snapshot!(check(source, "Lights.show(Lights.red())"), @"No test (need-test): a test cannot name the value of its argument `colour`. Make its type package-private");
}

#[test]
fn a_collaborator_needs_mockito() {
    let source = r#"
        interface PriceRepository { int find(String item); }
        class Till {
            static int total(PriceRepository prices) { return 2 * prices.find("tea"); }
        }
    "#;
    let case = Case::new(source).call("Till.total(item -> 40)").libraries(Libraries::AssertJ);
    assert_snapshot!(case.tests(), @"No test (need-test): its argument `prices` cannot be made. It needs a mock of app.PriceRepository. Add the test dependency org.mockito:mockito-core, in version 2.7 or newer");
}

#[test]
fn a_failure_of_a_collaborator_that_passes_through_is_not_repeated() {
    let source = r#"
        interface PriceRepository { int find(String item); }
        class Till {
            static int total(PriceRepository prices) { return 2 * prices.find("tea"); }
        }
    "#;
    assert_snapshot!(check(source, r#"Till.total(item -> { throw new IllegalStateException("offline"); })"#), @"No test (need-test): a collaborator threw that, so a test could only repeat it. Handle the exception, or fix the collaborator");
}

#[test]
fn a_call_that_changes_a_constant_would_affect_other_tests() {
    let source = "
        class Counter {
            static final Counter SHARED = new Counter();
            int count;
            private Counter() {}
            void increment() { count++; }
        }
    ";
    assert_snapshot!(check(source, "Counter.SHARED.increment()"), @"No test (need-test): it changes an object that is a constant, so its test would affect others. Test it by hand");
}

#[test]
fn a_test_that_is_too_long_to_review_is_dropped() {
    let source = "
        class Tables {
            static boolean isFull(TreeMap<Integer, Integer> table) { return table.size() >= 90 ? true : table.isEmpty(); }
        }
    ";
    let call = "
        TreeMap<Integer, Integer> table = new TreeMap<>(); for (int i = 0; i < 90; i++) table.put(i, i);
        Tables.isFull(table)
    ";
    assert_snapshot!(check(source, call), @"No test (need-test): its test would have 96 lines, too many to review. A call with a smaller input would do");
}

#[test]
fn a_replay_may_not_write_to_the_working_folder() {
    let source = "
        class Receipts {
            static boolean file(String name) throws IOException { return new File(name).createNewFile(); }
        }
    ";
    assert_snapshot!(check(source, r#"Receipts.file("receipt.txt")"#), @"No test (need-test): the replay tried to write to receipt.txt, which a test may not do. Put that behind an interface, or test it by hand");
}

#[test]
fn a_method_that_was_removed_needs_nothing() {
    let source = "
        class Fees {
            static int withFee(int cents) { return cents + 10; }
        }
    ";
    let case = Case::new(source).call("Fees.withFee(100)").then_edit("withFee", "plusFee");
    assert_snapshot!(case.tests(), @"No test (need-test): the method has been removed or made private. Nothing needs doing");
}

#[test]
fn a_missing_file_is_named_as_the_reason() {
    let source = "
        class Notes {
            static int size(Path file) throws IOException { return (int) Files.size(file) + 1; }
        }
    ";
    assert_snapshot!(Case::new(source).call(r#"Path file = Files.createTempFile("note", ".txt"); try { Notes.size(file); } finally { file.toFile().delete(); }"#).of_method("size").tests(), @"No test (need-test): in production it returned, but the replay threw NoSuchFileException. It needs a file or a folder that production had. Test it by hand, with a file of your own");
}

#[test]
fn a_call_that_is_given_nothing_and_only_finds_defaults_gets_no_test() {
    let source = "
        class Shelf {
            private final Map<String, String> books = new HashMap<>();
            List<String> titles() { return new ArrayList<>(books.keySet()); }
        }
    ";
    assert_snapshot!(check(source, "new Shelf().titles()"), @"No test (need-test): its result varies between runs or shows nothing, so there is nothing to assert. Test it by hand");
}

#[test]
fn a_list_of_private_fields_from_to_string_is_not_asserted() {
    let source = r#"
        class Key {
            private final String zone;
            private Key(String zone) { this.zone = zone; }
            static Key of(String zone) { return new Key(zone.trim()); }
            public String toString() { return "Key{zone=" + zone + "}"; }
        }
    "#;
    assert_snapshot!(check(source, r#"Key.of("east")"#), @"No test (need-test): its result varies between runs or shows nothing, so there is nothing to assert. Test it by hand");
}

#[test]
fn a_setter_is_tested_only_with_a_value_that_it_does_something_to() {
    let source = "
        class Label {
            private String code;
            String getCode() { return code; }
            void setCode(String code) { this.code = code.trim(); }
        }
    ";
    assert_snapshot!(check(source, r#"new Label().setCode("tea")"#), @"No test (need-test): with the recorded values this setter only stores its argument, so a test would not check the rest of it. Test it by hand if its effect matters");
    assert_snapshot!(check(source, r#"new Label().setCode(" tea")"#), @r#"
    @Test
    void setCodeUpdatesCode() {
        Label label = new Label();

        label.setCode(" tea");

        assertEquals("tea", label.getCode());
    }
    "#);
}

#[test]
fn a_field_of_an_answer_that_cannot_be_set_is_named() {
    let source = r#"
        interface MeterRepository { Meter find(); }
        class Meter {
            private long total;
            void read(long first, long second) { total += first * second + 3; }
            static String tariff(MeterRepository meters) { return meters.find().total > 40 ? "high" : "low"; }
        }
    "#;
    let calls = "var meter = new Meter(); meter.read(7, 9); Meter.tariff(() -> meter)";
    assert_snapshot!(Case::new(source).call(calls).of_method("tariff").tests(), @"No test (need-test): the replay takes other branches than production did. No public constructor or method was found that sets the input's `total`. The tests of its callers may cover it. If not, test it by hand");
}

#[test]
fn an_empty_answer_that_is_only_handed_on_gets_no_test() {
    let source = "
        interface NoteRepository { Optional<String> findFirst(int id); }
        record Notes(NoteRepository notes) {
            Optional<String> note(int id) { return notes.findFirst(id); }
        }
    ";
    assert_snapshot!(check(source, "new Notes(id -> Optional.empty()).note(7)"), @"No test (need-test): it only returns a collaborator's answer, so a test would assert nothing but its own stub. Nothing needs doing");
}

#[test]
fn a_fluent_call_whose_change_nobody_can_see_gets_no_test() {
    let source = "
        class Member {
            private final Set<String> followed = new HashSet<>();
            Member follow(String other) { followed.add(other); return this; }
        }
    ";
    assert_snapshot!(check(source, r#"new Member().follow("a")"#), @"No test (need-test): it returns nothing and changes nothing that a test can see, so there is nothing to assert. Test it by hand if its effect matters");
}

#[test]
fn a_result_that_only_shows_its_class_is_no_test() {
    let source = r#"
        interface Query {}
        class TableQuery implements Query { private final String table; TableQuery(String table) { this.table = table.trim(); } }
        class Queries { static Query all(String table) { return new TableQuery(table + "s"); } }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Queries.all("order")"#).of_method("all").tests(), @"No test (need-test): its result varies between runs or shows nothing, so there is nothing to assert. Test it by hand");
}
