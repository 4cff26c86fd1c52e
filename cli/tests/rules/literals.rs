//! How primitives, text and the JDK's value types are written.

use insta::assert_snapshot;

use crate::harness::check;

#[test]
fn primitives_have_their_suffixes_and_casts() {
    let source = r#"
        class Show {
            static String all(byte b, short s, char c, long l, float f, double d) { return "" + b + s + c + l + f + d; }
        }
    "#;
    let call = r"Show.all((byte) -1, (short) 2, '\'', 86400000L, 0.5f, Double.NEGATIVE_INFINITY)";
    assert_snapshot!(check(source, call), @r#"
    @Test
    void allReturnsText() {
        assertEquals(
                "-12'864000000.5-Infinity",
                Show.all((byte) -1, (short) 2, '\'', 86_400_000L, 0.5f, Double.NEGATIVE_INFINITY));
    }
    "#);
}

#[test]
fn text_is_escaped_to_ascii() {
    let source = "
        class Show {
            static int length(String text) { return text.length(); }
        }
    ";
    assert_snapshot!(check(source, r#"Show.length("tab\t \"quote\" \\ caf\u00e9\n")"#), @r#"
    @Test
    void lengthReturnsTextLength() {
        assertEquals(20, Show.length("tab\t \"quote\" \\ caf\u00e9\n"));
    }
    "#);
}

#[test]
fn bytes_are_written_as_text_if_they_are_text() {
    let source = "
        class Frames {
            static int size(byte[] text, byte[] zeros) { return text.length + zeros.length; }
        }
    ";
    assert_snapshot!(check(source, r#"Frames.size("hello".getBytes(StandardCharsets.UTF_8), new byte[4])"#), @r#"
    @Test
    void sizeReturnsTextLengthPlusZerosLength() {
        assertEquals(9, Frames.size("hello".getBytes(StandardCharsets.UTF_8), new byte[4]));
    }
    "#);
}

#[test]
fn long_text_goes_into_a_resource() {
    let source = "
        class Show {
            static int length(String text) { return text.length(); }
        }
    ";
    assert_snapshot!(check(source, r#"Show.length("lorem ipsum ".repeat(100))"#), @r#"
    // Resource: testsupport/fc8c07aa8f8ff1a4.txt, 1200 bytes
    @Test
    void lengthReturnsTextLength() {
        int result = Show.length(Recorded.text("fc8c07aa8f8ff1a4.txt"));

        assertEquals(1200, result);
    }
    "#);
}

#[test]
fn big_numbers_are_made_from_their_digits() {
    let source = "
        class Tax {
            static BigDecimal add(BigDecimal net, BigInteger fee) { return net.add(new BigDecimal(fee)); }
        }
    ";
    assert_snapshot!(check(source, r#"Tax.add(new BigDecimal("19.90"), BigInteger.ZERO)"#), @r#"
    @Test
    void addReturns19Point90WhenFeeIsZero() {
        assertEquals(new BigDecimal("19.90"), Tax.add(new BigDecimal("19.90"), BigInteger.ZERO));
    }
    "#);
}

#[test]
fn dates_and_times_use_their_factories() {
    let source = r#"
        class Diary {
            static String entry(LocalDate day, LocalTime at, Duration length, ZoneId zone, ZoneOffset offset) {
                return day.getYear() + " " + at.plus(length) + " " + zone + offset;
            }
        }
    "#;
    let call = r#"
        Diary.entry(
            LocalDate.of(2094, 3, 15), LocalTime.of(9, 30), Duration.ofMinutes(45), ZoneId.of("Europe/Paris"), ZoneOffset.UTC)
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void entryReturnsTextWithZone() {
        String result = Diary.entry(
                LocalDate.of(2094, 3, 15),
                LocalTime.of(9, 30),
                Duration.ofMinutes(45),
                ZoneId.of("Europe/Paris"),
                ZoneOffset.UTC);

        assertEquals("2094 10:15 Europe/ParisZ", result);
    }
    "#);
}

#[test]
fn a_clock_becomes_a_fixed_one() {
    let source = "
        class Diary {
            static int year(Clock clock) { return LocalDate.now(clock).getYear(); }
        }
    ";
    let call = r#"Diary.year(Clock.fixed(Instant.parse("2094-03-15T00:00:00Z"), ZoneOffset.UTC))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void yearReturns2094() {
        Clock clock = Clock.fixed(Instant.parse("2094-03-15T00:00:00Z"), ZoneOffset.UTC);

        assertEquals(2094, Diary.year(clock));
    }
    "#);
}

#[test]
fn locales_and_charsets_use_constants_where_the_jdk_has_them() {
    let source = r#"
        class Show {
            static String all(Locale known, Locale other, Charset common, Charset rare, Currency money) {
                return known + " " + other + " " + common + " " + rare + " " + money;
            }
        }
    "#;
    let call = r#"
        Show.all(Locale.GERMANY, Locale.forLanguageTag("nb-NO"), StandardCharsets.UTF_8, Charset.forName("windows-1252"),
            Currency.getInstance("EUR"))
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void allReturnsTextWithRareAndMoney() {
        String result = Show.all(
                Locale.GERMANY,
                Locale.forLanguageTag("nb-NO"),
                StandardCharsets.UTF_8,
                Charset.forName("windows-1252"),
                Currency.getInstance("EUR"));

        assertEquals("de_DE nb_NO UTF-8 windows-1252 EUR", result);
    }
    "#);
}

#[test]
fn locations_and_patterns_are_made_from_their_text() {
    let source = r#"
        class Show {
            static String all(Path path, File file, java.net.URI link, Pattern plain, Pattern flagged) {
                return path + " " + file + " " + link + " " + plain + " " + flagged.flags();
            }
        }
    "#;
    let call = r#"Show.all(Path.of("a/b"), new File("c"), java.net.URI.create("urn:d"), Pattern.compile("e+"), Pattern.compile("f", 2))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void allReturnsTextWithPathAndLink() {
        String result = Show.all(
                Paths.get("a/b"), new File("c"), URI.create("urn:d"), Pattern.compile("e+"), Pattern.compile("f", 2));

        assertEquals("a/b c urn:d e+ 2", result);
    }
    "#);
}

#[test]
fn holders_are_made_around_their_content() {
    let source = "
        class Show {
            static String all(Optional<String> some, OptionalInt none, OptionalLong many, AtomicInteger count,
                    AtomicReference<String> last, CompletableFuture<String> done) {
                return some.get() + none.isPresent() + many.getAsLong() + count + last + done.join();
            }
        }
    ";
    let call = r#"
        Show.all(Optional.of("a"), OptionalInt.empty(), OptionalLong.of(2), new AtomicInteger(3), new AtomicReference<>("b"),
            CompletableFuture.completedFuture("c"))
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void allReturnsAfalse23bc() {
        String result = Show.all(
                Optional.of("a"),
                OptionalInt.empty(),
                OptionalLong.of(2L),
                new AtomicInteger(3),
                new AtomicReference<>("b"),
                CompletableFuture.completedFuture("c"));

        assertEquals("afalse23bc", result);
    }
    "#);
}

#[test]
fn a_reader_holds_what_was_still_unread() {
    let source = "
        class Lines {
            static String first(BufferedReader reader) throws IOException { return reader.readLine(); }
        }
    ";
    assert_snapshot!(check(source, r#"Lines.first(new BufferedReader(new StringReader("one\ntwo")))"#), @r#"
    @Test
    void firstReturnsOne() throws Exception {
        BufferedReader reader = new BufferedReader(new StringReader("one\ntwo"));

        assertEquals("one", Lines.first(reader));
    }
    "#);
}

#[test]
fn a_stream_that_is_only_written_to_becomes_a_buffer() {
    let source = r#"
        class Report {
            static void print(Writer out, int total) throws IOException { out.write("total " + total); }
        }
    "#;
    let call = "Report.print(new OutputStreamWriter(OutputStream.nullOutputStream(), StandardCharsets.UTF_8), 12)";
    assert_snapshot!(check(source, call), @r#"
    @Test
    void printUpdatesOut() throws Exception {
        StringWriter out = new StringWriter();

        Report.print(out, 12);

        assertEquals("total 12", out.toString());
    }
    "#);
}

#[test]
fn an_exception_keeps_its_message_and_its_cause() {
    let source = r#"
        class Errors {
            static String explain(Exception error) { return error.getMessage() + ": " + error.getCause().getMessage(); }
        }
    "#;
    let call = r#"Errors.explain(new IllegalStateException("closed", new IOException("disk")))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void explainReturnsTextWithError() {
        IllegalStateException error = new IllegalStateException("closed", new IOException("disk"));

        assertEquals("closed: disk", Errors.explain(error));
    }
    "#);
}

#[test]
fn a_calendar_is_made_by_its_builder() {
    let source = "
        class Diary {
            static int year(Calendar day) { return day.get(Calendar.YEAR); }
        }
    ";
    let call = r#"
        Calendar day = new GregorianCalendar(TimeZone.getTimeZone("UTC")); day.setTimeInMillis(0);
        Diary.year(day)
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void yearReturns1970() {
        Calendar day = new Calendar.Builder().setInstant(0L).setTimeZone(TimeZone.getTimeZone("UTC")).build();

        assertEquals(1970, Diary.year(day));
    }
    "#);
}

#[test]
fn a_value_of_the_jdk_is_made_by_the_constructor_that_takes_its_parts() {
    let source = "
        class Canvas {
            static int area(java.awt.Dimension size, java.awt.Point corner) { return size.width * size.height + corner.x; }
        }
    ";
    assert_snapshot!(check(source, "Canvas.area(new java.awt.Dimension(4, 3), new java.awt.Point(1, 2))"), @"
    @Test
    void areaReturns13() {
        assertEquals(13, Canvas.area(new Dimension(4, 3), new Point(1, 2)));
    }
    ");
}

#[test]
fn reflective_objects_are_looked_up_again() {
    let source = "
        class Members {
            int count;
            static String names(java.lang.reflect.Field field, java.lang.reflect.Method method, Class<?> type) {
                return field.getName() + method.getName() + type.getSimpleName();
            }
        }
    ";
    let call = r#"Members.names(Members.class.getDeclaredField("count"), String.class.getMethod("charAt", int.class), int[].class)"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void namesReturnsTextWithFieldAndMethod() throws Exception {
        String result = Members.names(
                Members.class.getDeclaredField("count"),
                String.class.getDeclaredMethod("charAt", int.class),
                int[].class);

        assertEquals("countcharAtint[]", result);
    }
    "#);
}
