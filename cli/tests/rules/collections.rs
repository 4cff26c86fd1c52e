//! How arrays, lists, sets and maps are written as inputs.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_list_that_the_call_only_reads_is_a_constant() {
    let source = "
        class Sums {
            static int total(List<Integer> prices) { return prices.stream().mapToInt(it -> it).sum(); }
        }
    ";
    assert_snapshot!(check(source, "Sums.total(new ArrayList<>(List.of(3, 4)))"), @"
    @Test
    void totalReturnsSum() {
        assertEquals(7, Sums.total(List.of(3, 4)));
    }
    ");
}

#[test]
fn a_list_that_the_call_changes_is_mutable() {
    let source = "
        class Lines {
            static void dropFirst(List<String> lines) { lines.remove(0); }
        }
    ";
    assert_snapshot!(check(source, r#"Lines.dropFirst(new ArrayList<>(List.of("head", "body")))"#), @r#"
    @Test
    void dropFirstUpdatesLines() {
        List<String> lines = new ArrayList<>(List.of("head", "body"));

        Lines.dropFirst(lines);

        assertEquals(List.of("body"), lines);
    }
    "#);
}

#[test]
fn a_list_with_a_null_avoids_list_of() {
    let source = "
        class Lines {
            static int gaps(List<String> lines) { return Collections.frequency(lines, null); }
        }
    ";
    assert_snapshot!(check(source, r#"Lines.gaps(Arrays.asList("head", null))"#), @r#"
    @Test
    void gapsReturns1() {
        assertEquals(1, Lines.gaps(Arrays.asList("head", null)));
    }
    "#);
}

#[test]
fn sets_and_maps_of_several_entries_keep_their_order() {
    let source = r#"
        class Menu {
            static String show(Set<String> dishes, Map<String, Integer> prices) { return dishes + " " + prices; }
        }
    "#;
    let call = r#"Menu.show(new TreeSet<>(Set.of("pie", "soup")), new TreeMap<>(Map.of("pie", 4, "soup", 6)))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void showReturnsTextWithDish() {
        Map<String, Integer> prices = new TreeMap<>();
        prices.put("pie", 4);
        prices.put("soup", 6);

        assertEquals("[pie, soup] {pie=4, soup=6}", Menu.show(new TreeSet<>(List.of("pie", "soup")), prices));
    }
    "#);
}

#[test]
fn a_set_or_a_map_of_one_entry_is_a_constant() {
    let source = "
        class Menu {
            static int count(Set<String> dishes, Map<String, Integer> prices) { return dishes.size() + prices.size(); }
        }
    ";
    let call = r#"Menu.count(new HashSet<>(Set.of("pie")), new HashMap<>(Map.of("pie", 4)))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void countReturns2() {
        assertEquals(2, Menu.count(Set.of("pie"), Map.of("pie", 4)));
    }
    "#);
}

#[test]
fn a_sorted_collection_keeps_its_comparator() {
    let source = "
        class Ranks {
            static String best(TreeSet<String> names) { return names.first(); }
        }
    ";
    let call = r#"
        TreeSet<String> s = new TreeSet<>(Collections.reverseOrder()); s.add("a"); s.add("b");
        Ranks.best(s)
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void bestReturnsB() {
        TreeSet<String> names = new TreeSet<>(Collections.reverseOrder());
        names.add("b");

        assertEquals("b", Ranks.best(names));
    }
    "#);
}

#[test]
fn enum_collections_name_their_enum() {
    let source = "
        enum Day { MON, TUE, WED }
        class Rota {
            static int load(EnumSet<Day> on, EnumSet<Day> off, EnumMap<Day, Integer> hours) {
                return on.size() + off.size() + hours.get(Day.MON);
            }
        }
    ";
    let call = "Rota.load(EnumSet.of(Day.MON, Day.WED), EnumSet.noneOf(Day.class), new EnumMap<>(Map.of(Day.MON, 8)))";
    assert_snapshot!(check(source, call), @"
    @Test
    void loadReturns10WhenOffIsEmpty() {
        EnumMap<Day, Integer> hours = new EnumMap<>(Day.class);
        hours.put(Day.MON, 8);

        assertEquals(10, Rota.load(EnumSet.of(Day.MON, Day.WED), EnumSet.noneOf(Day.class), hours));
    }
    ");
}

#[test]
fn a_queue_a_stack_and_properties_keep_their_classes() {
    let source = r#"
        class Jobs {
            static String next(Deque<String> queue, Stack<String> undo, Properties settings) {
                return queue.peek() + undo.peek() + settings.getProperty("mode");
            }
        }
    "#;
    let call = r#"
        Stack<String> undo = new Stack<>(); undo.push("cut");
        Properties settings = new Properties(); settings.put("mode", "fast");
        Jobs.next(new ArrayDeque<>(List.of("print")), undo, settings)
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void nextReturnsPrintcutfast() {
        Stack<String> undo = new Stack<>();
        undo.add("cut");
        Properties settings = new Properties();
        settings.put("mode", "fast");

        assertEquals("printcutfast", Jobs.next(new ArrayDeque<>(List.of("print")), undo, settings));
    }
    "#);
}

#[test]
fn arrays_are_written_by_their_element_type() {
    let source = "
        class Grid {
            static int size(int[][] cells, char[] letters, short[] codes, String[] blanks) {
                return cells.length + letters.length + codes.length + blanks.length;
            }
        }
    ";
    let call = "Grid.size(new int[][] {{1, 2}, {3}}, new char[] {'o', 'k'}, new short[] {7, 8}, new String[3])";
    assert_snapshot!(check(source, call), @r#"
    @Test
    void sizeReturns9() {
        assertEquals(
                9,
                Grid.size(
                        new int[][] {new int[] {1, 2}, new int[] {3}},
                        "ok".toCharArray(),
                        new short[] {7, 8},
                        new String[3]));
    }
    "#);
}

#[test]
fn the_unused_end_of_a_buffer_is_not_spelled_out() {
    let source = "
        class Buffers {
            static int first(int[] used, int[] unused) { return used[0] + unused.length; }
        }
    ";
    let call = "int[] used = new int[500]; used[0] = 9; Buffers.first(used, new int[400])";
    assert_snapshot!(check(source, call), @"
    @Test
    void firstReturnsUsedElementPlusUnusedLength() {
        assertEquals(409, Buffers.first(Arrays.copyOf(new int[] {9}, 500), new int[400]));
    }
    ");
}

#[test]
fn a_row_is_a_plain_map_with_the_keys_that_the_code_asks_for() {
    let row = "
        public class LinkedCaseInsensitiveMap<V> extends java.util.AbstractMap<String, V> {
            private final java.util.LinkedHashMap<String, V> targetMap = new java.util.LinkedHashMap<>() {};
            public V put(String key, V value) { return targetMap.put(key, value); }
            public V get(Object key) { return targetMap.get(key.toString().toUpperCase(java.util.Locale.ROOT)); }
            public java.util.Set<Entry<String, V>> entrySet() { return targetMap.entrySet(); }
        }
    ";
    let source = r#"
        class Lines {
            static int total(Map<String, Object> row) { return (int) row.get("unitPrice") * (int) row.get("count"); }
        }
    "#;
    let call = r#"Map<String, Object> row = new LinkedCaseInsensitiveMap<>(); row.put("UNITPRICE", 3); row.put("COUNT", 4); Lines.total(row)"#;
    let case = Case::new(source).with_class_in_other_package("org.springframework.util.LinkedCaseInsensitiveMap", row);
    assert_snapshot!(case.call(call).tests(), @r#"
    @Test
    void totalReturns12() {
        assertEquals(12, Lines.total(Map.of("unitPrice", 3, "count", 4)));
    }
    "#);
}
