//! How the JDK's less common values, and the state that hides in them, are rebuilt.

use insta::assert_snapshot;

use crate::harness::{Case, check};

/// Each value, with an expression that uses it as `it`.
const VALUES: [(&str, &str, &str); 16] = [
    ("Runtime.Version", r#"Runtime.Version.parse("17.0.2")"#, "it.update()"),
    ("StackTraceElement", r#"new StackTraceElement("A", "b", "A.java", 7)"#, "it.getLineNumber()"),
    ("java.lang.ref.WeakReference<Integer>", "new java.lang.ref.WeakReference<>(3)", "it.get()"),
    ("java.net.HttpCookie", r#"new java.net.HttpCookie("theme", "dark")"#, "it.getValue().length()"),
    ("java.net.InetAddress", "java.net.InetAddress.getLoopbackAddress()", "it.getAddress().length"),
    ("java.net.InetSocketAddress", r#"java.net.InetSocketAddress.createUnresolved("localhost", 81)"#, "it.getPort()"),
    ("java.net.URL", r#"new java.net.URL("http://localhost:81/")"#, "it.getPort()"),
    ("java.nio.CharBuffer", "java.nio.CharBuffer.wrap(new char[] {'a'})", "it.length()"),
    ("java.nio.file.attribute.FileTime", "java.nio.file.attribute.FileTime.fromMillis(86_400_000)", "it.toMillis()"),
    ("java.time.temporal.ValueRange", "java.time.temporal.ValueRange.of(1, 5)", "it.getMaximum()"),
    (
        "java.time.temporal.WeekFields",
        "java.time.temporal.WeekFields.of(DayOfWeek.FRIDAY, 2)",
        "it.getMinimalDaysInFirstWeek()",
    ),
    ("IntSummaryStatistics", "IntStream.of(1, 2).summaryStatistics()", "it.getSum()"),
    ("CountDownLatch", "new CountDownLatch(2)", "it.getCount()"),
    ("Semaphore", "new Semaphore(2)", "it.availablePermits()"),
    ("Hashtable<Integer, Integer>", "new Hashtable<>(Map.of(1, 2))", "it.get(1)"),
    ("BlockingQueue<Integer>", "new LinkedBlockingQueue<>(List.of(4, 5))", "it.peek()"),
];

#[test]
fn each_of_the_less_common_values_is_rebuilt() {
    let method = |(number, (ty, _, usage))| format!("static long use{number}({ty} it) {{ return {usage} * 2; }}");
    let source = format!("class Values {{ {} }}", String::from_iter(VALUES.into_iter().enumerate().map(method)));
    let calls =
        Vec::from_iter(VALUES.iter().zip(0..).map(|((_, value, _), number)| format!("Values.use{number}({value})")));
    let tests = calls.iter().fold(Case::new(&source), |case, call| case.call(call)).tests();
    let bodies =
        tests.lines().filter(|line| !line.starts_with(['@', '}']) && !line.starts_with("void") && !line.is_empty());
    assert_snapshot!(Vec::from_iter(bodies.map(str::trim)).join("\n"), @r#"
    assertEquals(4L, Values.use0(Runtime.Version.parse("17.0.2")));
    StackTraceElement element = new StackTraceElement("A", "b", "A.java", 7);
    assertEquals(14L, Values.use1(element));
    assertEquals(6L, Values.use2(new WeakReference<>(3)));
    assertEquals(8L, Values.use3(new HttpCookie("theme", "dark")));
    assertEquals(8L, Values.use4(InetAddress.getByName("127.0.0.1")));
    InetSocketAddress address = InetSocketAddress.createUnresolved("localhost", 81);
    assertEquals(162L, Values.use5(address));
    assertEquals(162L, Values.use6(URI.create("http://localhost:81/").toURL()));
    assertEquals(2L, Values.use7(CharBuffer.wrap("a")));
    FileTime fileTime = FileTime.from(Instant.parse("1970-06-01T00:00:00Z"));
    assertEquals(26_092_800_000L, Values.use8(fileTime));
    assertEquals(10L, Values.use9(ValueRange.of(1L, 1L, 5L, 5L)));
    assertEquals(4L, Values.use10(WeekFields.of(DayOfWeek.FRIDAY, 2)));
    IntSummaryStatistics statistics = new IntSummaryStatistics(2L, 1, 2, 3L);
    assertEquals(6L, Values.use11(statistics));
    assertEquals(4L, Values.use12(new CountDownLatch(2)));
    assertEquals(4L, Values.use13(new Semaphore(2)));
    Hashtable<Integer, Integer> hashtable = new Hashtable<>();
    hashtable.put(1, 2);
    assertEquals(4L, Values.use14(hashtable));
    LinkedBlockingQueue<Integer> queue = new LinkedBlockingQueue<>(List.of(4, 5));
    assertEquals(8L, Values.use15(queue));
    "#);
}

#[test]
fn a_field_of_an_enum_constant_is_set_and_restored() {
    let source = "
        enum Plan {
            BASIC;
            int cents = 100;
        }
        class Billing {
            static int yearly(Plan plan) { return plan.cents * 12; }
        }
    ";
    assert_snapshot!(check(source, "Plan.BASIC.cents = 150; Billing.yearly(Plan.BASIC)"), @"
    @Test
    void yearlyReturnsPlanCentsTimes12() {
        int originalCents = Plan.BASIC.cents;
        Plan.BASIC.cents = 150;

        try {
            assertEquals(1800, Billing.yearly(Plan.BASIC));
        } finally {
            Plan.BASIC.cents = originalCents;
        }
    }
    ");
}

#[test]
fn a_subclass_of_a_collection_has_its_elements() {
    let source = "
        class Basket extends ArrayList<Integer> {
            int total() { return stream().mapToInt(it -> it).sum() + 1; }
        }
    ";
    assert_snapshot!(check(source, "Basket basket = new Basket(); basket.add(3); basket.add(4); basket.total()"), @"
    @Test
    void totalReturns8() {
        Basket basket = new Basket();
        basket.add(3);
        basket.add(4);

        assertEquals(8, basket.total());
    }
    ");
}

#[test]
fn a_collection_in_double_braces_is_a_plain_one() {
    let source = r#"
        class Limits {
            static int daily(Map<String, Integer> limits) { return limits.get("weekly") / 7; }
        }
    "#;
    assert_snapshot!(check(source, r#"Limits.daily(new HashMap<String, Integer>() {{ put("weekly", 70); }})"#), @r#"
    @Test
    void dailyReturns10() {
        assertEquals(10, Limits.daily(Map.of("weekly", 70)));
    }
    "#);
}

#[test]
fn an_inner_object_is_made_by_its_outer_one() {
    let source = "
        class Shop {
            final int percent;
            Shop(int percent) { this.percent = percent; }
            class Till {
                int tax(int cents) { return cents * percent / 100; }
            }
        }
    ";
    assert_snapshot!(check(source, "new Shop(20).new Till().tax(50)"), @"
    @Test
    void taxReturns10WhenCentsIs50() {
        Shop shop = new Shop(20);
        Shop.Till till = shop.new Till();

        assertEquals(10, till.tax(50));
    }
    ");
}

#[test]
fn a_map_keeps_its_order_of_access() {
    let source = "
        class Cache {
            static String eldestAfterUsing(LinkedHashMap<String, Integer> entries, String key) {
                entries.get(key);
                return entries.keySet().iterator().next();
            }
        }
    ";
    assert_snapshot!(check(source, r#"LinkedHashMap<String, Integer> map = new LinkedHashMap<>(4, 1, true); map.put("a", 1); map.put("b", 2); Cache.eldestAfterUsing(map, "a")"#), @r#"
    @Test
    void eldestAfterUsingReturnsB() {
        LinkedHashMap<String, Integer> entries = new LinkedHashMap<>(16, 0.75f, true);
        entries.put("a", 1);
        entries.put("b", 2);

        assertEquals("b", Cache.eldestAfterUsing(entries, "a"));
    }
    "#);
}

#[test]
fn a_buffer_is_direct_read_only_or_sliced_as_it_was() {
    let source = "
        class Frames {
            static int next(java.nio.ByteBuffer frame) { return frame.isDirect() ? frame.get() + 1 : frame.isReadOnly() ? frame.get() + 2 : frame.get() + 3; }
        }
    ";
    assert_snapshot!(Case::new(source).call("Frames.next(java.nio.ByteBuffer.allocateDirect(2).put(new byte[] {1, 2}).position(1))").call("Frames.next(java.nio.ByteBuffer.wrap(new byte[] {1, 2}).asReadOnlyBuffer())").call("Frames.next(java.nio.ByteBuffer.wrap(new byte[] {1, 2}, 1, 1).slice())").tests(), @"
    @Test
    void nextReturns3WhenFrameIsDirect() {
        byte[] bytes = new byte[] {0, 2};
        ByteBuffer frame = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip().position(1);

        assertEquals(3, Frames.next(frame));
    }

    @Test
    void nextReturns3WhenFrameIsReadOnly() {
        ByteBuffer frame = ByteBuffer.wrap(new byte[] {1, 2}).asReadOnlyBuffer();

        assertEquals(3, Frames.next(frame));
    }

    @Test
    void nextReturns5WhenFrameIsNotReadOnly() {
        ByteBuffer frame = ByteBuffer.wrap(new byte[] {2});

        assertEquals(5, Frames.next(frame));
    }
    ");
}

#[test]
fn a_duration_is_written_in_its_unit() {
    let source = "
        class Waits {
            static long millis(Duration a, Duration b, Duration c, Duration d) { return a.plus(b).plus(c).plus(d).toMillis(); }
        }
    ";
    let call = "Waits.millis(Duration.ofMillis(20), Duration.ofMinutes(5), Duration.ofDays(2), Duration.ofSeconds(90))";
    assert_snapshot!(check(source, call), @r#"
    @Test
    void millisReturnsLong() {
        long result = Waits.millis(
                Duration.ofMillis(20), Duration.ofMinutes(5), Duration.ofDays(2), Duration.parse("PT1M30S"));

        assertEquals(173_190_020L, result);
    }
    "#);
}
