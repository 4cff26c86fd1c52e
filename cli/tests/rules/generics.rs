//! Which type arguments a test's variables and calls get.

use insta::assert_snapshot;

use crate::harness::check;

#[test]
fn a_generic_object_gets_its_type_argument_from_its_content() {
    let source = "
        class Box<T> {
            private final T content;
            Box(T content) { this.content = content; }
            T orElse(T other) { return content == null ? other : content; }
        }
    ";
    assert_snapshot!(check(source, r#"new Box<>("gift").orElse("nothing")"#), @r#"
    @Test
    void orElseReturnsGiftWhenContentIsNotNull() {
        Box<String> box = new Box<>("gift");

        String result = box.orElse("nothing");

        assertEquals("gift", result);
    }
    "#);
}

#[test]
fn the_declared_type_argument_wins_over_the_content() {
    let source = "
        class Box<T> {
            T content;
        }
        class Scales {
            static int weigh(Box<Number> box) { return box.content.intValue(); }
        }
    ";
    assert_snapshot!(check(source, "Box<Number> box = new Box<>(); box.content = 5; Scales.weigh(box)"), @"
    @Test
    void weighReturns5() {
        Box<Number> box = new Box<>();
        box.content = 5;

        assertEquals(5, Scales.weigh(box));
    }
    ");
}

#[test]
fn a_wildcard_is_replaced_by_its_bound() {
    let source = "
        class Sums {
            static void copy(List<? extends Number> from, List<? super Number> to) { to.addAll(from); }
        }
    ";
    assert_snapshot!(check(source, "Sums.copy(List.of(1, 2.5), new ArrayList<>())"), @"
    @Test
    void copyUpdatesListWhenToIsEmpty() {
        List<Number> list = new ArrayList<>();

        Sums.copy(List.of(1, 2.5), list);

        assertEquals(List.of(1, 2.5), list);
    }
    ");
}

#[test]
fn a_type_variable_is_followed_through_a_superclass() {
    let source = "
        class Holder<T> {
            private final List<T> all = new ArrayList<>();
            void add(T one) { all.add(one); }
            T newest() { return all.get(all.size() - 1); }
        }
        class Names extends Holder<String> {}
    ";
    assert_snapshot!(check(source, r#"Names names = new Names(); names.add("Ada"); names.newest()"#), @r#"
    @Test
    void newestReturnsAda() {
        Names names = new Names();
        names.add("Ada");

        String result = names.newest();

        assertEquals("Ada", result);
    }
    "#);
}

#[test]
fn nested_type_arguments_are_kept() {
    let source = "
        class Index {
            static void file(Map<String, List<Integer>> pages, String word, int page) { pages.get(word).add(page); }
        }
    ";
    let call = r#"Index.file(new HashMap<>(Map.of("oak", new ArrayList<>(List.of(3)))), "oak", 8)"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void fileUpdatesPages() {
        Map<String, List<Integer>> pages = new HashMap<>();
        pages.put("oak", new ArrayList<>(List.of(3)));

        Index.file(pages, "oak", 8);

        assertEquals(Map.of("oak", List.of(3, 8)), pages);
    }
    "#);
}

#[test]
fn raw_types_are_the_last_resort_when_generics_do_not_compile() {
    let source = "
        class Shelf {
            static <T extends Comparable<T>> void addAll(List<T> items, List<T> more) { items.addAll(more); }
        }
    ";
    assert_snapshot!(check(source, r#"Shelf.addAll((List) new ArrayList<>(List.of("a")), (List) List.of(1))"#), @r#"
    @Test
    @SuppressWarnings({"rawtypes", "unchecked"})
    void addAllAddsToItems() {
        List items = new ArrayList(List.of("a"));

        Shelf.addAll(items, List.of(1));

        assertEquals(List.of("a", 1), items);
    }
    "#);
}

#[test]
fn an_empty_container_takes_the_type_arguments_of_its_declared_supertype() {
    let source = "
        interface Page<T> {}
        class ListPage<T> implements Page<T> {
            final List<T> content;
            ListPage(List<T> content) { this.content = content; }
        }
        class Pages {
            static Page<String> or(Page<String> page, Page<String> fallback) { return page == null ? fallback : page; }
        }
    ";
    assert_snapshot!(check(source, "Pages.or(new ListPage<>(List.of()), null)"), @"
    @Test
    void orReturnsPageWhenPageIsNotNull() {
        ListPage<String> page = new ListPage<>(List.of());

        assertSame(page, Pages.or(page, null));
    }
    ");
}
