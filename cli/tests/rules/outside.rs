//! How a test stands in for what a call reaches without an object: the system clock, properties, files and static helpers.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries, check};

const MEMBER_DAO: &str = "public class MemberDao {
    public static int points(int member) { return 30; }
    public static void savePoints(int member, int points) {}
}";
const RATE_CLIENT: &str = "public class RateClient {
    public static RateClient getInstance() { return new RateClient(); }
    public int rate() { return 9; }
}";

#[test]
fn a_time_that_is_compared_with_the_system_clock_is_relative_to_now() {
    let source = "
        class Sessions {
            static boolean isStale(long seenAt) { return System.currentTimeMillis() - seenAt > 3_600_000; }
        }
    ";
    assert_snapshot!(Case::new(source).call("Sessions.isStale(System.currentTimeMillis() - 120_000)").call("Sessions.isStale(System.currentTimeMillis() - 7_200_000)").tests(), @"
    @Test
    void isStaleReturnsFalse() {
        Instant now = Instant.now();

        assertFalse(Sessions.isStale(now.minus(Duration.ofMinutes(2)).toEpochMilli()));
    }

    @Test
    void isStaleReturnsTrue() {
        Instant now = Instant.now();

        assertTrue(Sessions.isStale(now.minus(Duration.ofHours(2)).toEpochMilli()));
    }
    ");
}

#[test]
fn a_date_that_is_compared_with_a_new_one_is_relative_to_now() {
    let source = r#"
        class Vouchers {
            static String state(Date expiry) { return expiry.before(new Date()) ? "expired" : "valid"; }
        }
    "#;
    assert_snapshot!(check(source, "Vouchers.state(new Date(System.currentTimeMillis() + 3 * 86_400_000L))"), @r#"
    @Test
    void stateReturnsValidWhenExpiryIsNotBeforeNow() {
        Instant now = Instant.now();

        assertEquals("valid", Vouchers.state(Date.from(now.plus(Duration.ofDays(3)))));
    }
    "#);
}

#[test]
fn the_steady_part_of_a_random_text_is_asserted() {
    let source = r#"
        class Exports {
            static String name(int year) { return "report-" + (year - 1) + "-" + new Random().nextInt(1_000_000) + ".csv"; }
        }
    "#;
    assert_snapshot!(check(source, "Exports.name(2020)"), @r#"
    @Test
    void nameReturnsText() {
        String result = Exports.name(2020);

        assertTrue(result.startsWith("report-2019-"));
        assertTrue(result.endsWith(".csv"));
    }
    "#);
}

#[test]
fn a_system_property_is_set_and_restored() {
    let source = r#"
        class Fees {
            static int fee(int cents) { return Boolean.getBoolean("fees.waived") ? 0 : cents / 10; }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"System.setProperty("fees.waived", "true"); Fees.fee(200); System.clearProperty("fees.waived")"#).of_method("fee").tests(), @r#"
    @Test
    void feeReturnsZeroWhenFeesWaivedIsOn() {
        Properties originalProperties = (Properties) System.getProperties().clone();
        System.setProperty("fees.waived", "true");

        try {
            assertEquals(0, Fees.fee(200));
        } finally {
            System.setProperties(originalProperties);
        }
    }
    "#);
}

#[test]
fn a_file_that_is_read_is_written_to_a_temporary_folder() {
    let source = "
        class Totals {
            static int total(Path file) throws IOException {
                return Files.readAllLines(file).stream().mapToInt(Integer::parseInt).sum();
            }
        }
    ";
    assert_snapshot!(check(source, r#"Totals.total(Files.writeString(Paths.get("amounts.txt").toAbsolutePath(), "3\n4\n"))"#), @r#"
    @TempDir
    Path folder;
    @Test
    void totalReturnsSum() throws Exception {
        Path file = Files.writeString(folder.resolve("amounts.txt"), "3\n4\n");

        assertEquals(7, Totals.total(file));
    }
    "#);
}

#[test]
fn a_file_that_is_written_is_asserted() {
    let source = r#"
        class Receipts {
            static void print(File folder, int cents) throws IOException {
                try (Writer out = new FileWriter(new File(folder, "receipt.txt"))) { out.write("Total: " + cents / 100); }
            }
        }
    "#;
    assert_snapshot!(check(source, r#"Receipts.print(new File("").getAbsoluteFile(), 700)"#), @r#"
    @TempDir
    Path folder;
    @Test
    void printWritesFile() throws Exception {
        Receipts.print(folder.toFile(), 700);

        assertEquals(List.of("Total: 7"), Files.readAllLines(folder.resolve("receipt.txt")));
    }
    "#);
}

#[test]
fn junit_4_has_its_folder_from_a_rule() {
    let source = "
        class Sizes {
            static int lines(String file) throws IOException { return Files.readAllLines(Paths.get(file)).size() - 1; }
        }
    ";
    assert_snapshot!(Case::new(source).call(r#"Sizes.lines(Files.writeString(Paths.get("table.txt").toAbsolutePath(), "a\nb\n").toString())"#).libraries(Libraries::JUnit4).tests(), @r#"
    @Rule
    public final TemporaryFolder temporaryFolder = new TemporaryFolder();
    @Test
    public void linesReturns1() throws Exception {
        Path folder = temporaryFolder.getRoot().toPath();
        Files.write(folder.resolve("table.txt"), "a\nb\n".getBytes(StandardCharsets.UTF_8));

        assertEquals(1, Sizes.lines(folder.resolve("table.txt").toString()));
    }
    "#);
}

#[test]
fn a_static_data_access_helper_is_mocked() {
    let source = "
        class Bonus {
            static int grant(int member) {
                int points = MemberDao.points(member) + 5;
                MemberDao.savePoints(member, points);
                return points;
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Bonus.grant(4)").with_class_in_other_package("app.data.MemberDao", MEMBER_DAO).tests(), @"
    @Test
    void grantSavesPoints() {
        try (MockedStatic<MemberDao> staticMemberDao = mockStatic(MemberDao.class)) {
            staticMemberDao.when(() -> MemberDao.points(4)).thenReturn(30);

            int result = Bonus.grant(4);

            assertEquals(35, result);
            staticMemberDao.verify(() -> MemberDao.savePoints(4, 35));
        }
    }
    ");
}

#[test]
fn a_client_that_comes_from_get_instance_is_mocked() {
    let source = "
        class Quotes {
            static int quote(int weight) { return weight * RateClient.getInstance().rate(); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Quotes.quote(4)").with_class_in_other_package("app.data.RateClient", RATE_CLIENT).tests(), @"
    @Test
    void quoteReturns36() {
        RateClient rateClient = mock(RateClient.class);
        when(rateClient.rate()).thenReturn(9);

        try (MockedStatic<RateClient> staticRateClient = mockStatic(RateClient.class)) {
            staticRateClient.when(() -> RateClient.getInstance()).thenReturn(rateClient);

            assertEquals(36, Quotes.quote(4));
        }
    }
    ");
}

#[test]
fn an_instant_that_is_compared_with_the_system_clock_is_relative_to_now() {
    let source = r#"
        class Tokens {
            static boolean isValid(Instant expiry) { return expiry.toEpochMilli() > System.currentTimeMillis(); }
        }
    "#;
    assert_snapshot!(check(source, "Tokens.isValid(Instant.now().plusSeconds(600))"), @"
    @Test
    void isValidReturnsTrueWhenExpiryToEpochMilliIsAboveCurrentTimeMillis() {
        Instant now = Instant.now();

        assertTrue(Tokens.isValid(now.plus(Duration.ofMinutes(10))));
    }
    ");
}
