//! How a test holds still what a call reads besides its inputs: static fields, thread-locals and the clock.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_static_field_is_set_and_restored() {
    let source = "
        class Fees {
            static int fee = 10;
            static int withFee(int cents) { return cents + fee; }
        }
    ";
    assert_snapshot!(check(source, "Fees.fee = 25; Fees.withFee(100)"), @"
    @Test
    void withFeeReturnsCentsPlusFee() {
        int originalFee = Fees.fee;
        Fees.fee = 25;

        try {
            assertEquals(125, Fees.withFee(100));
        } finally {
            Fees.fee = originalFee;
        }
    }
    ");
}

#[test]
fn a_static_field_with_its_initial_value_is_left_alone() {
    let source = "
        class Fees {
            static int fee = 10;
            static int withFee(int cents) { return cents + fee; }
        }
    ";
    assert_snapshot!(check(source, "Fees.withFee(100)"), @"
    @Test
    void withFeeReturnsCentsPlusFee() {
        assertEquals(110, Fees.withFee(100));
    }
    ");
}

#[test]
fn a_private_static_field_is_set_through_its_accessors() {
    let source = r#"
        class Shop {
            private static boolean closed;
            static boolean isClosed() { return closed; }
            static void setClosed(boolean value) { closed = value; }
            static String sign() { return closed ? "Closed" : "Open"; }
        }
    "#;
    assert_snapshot!(check(source, "Shop.setClosed(true); Shop.sign()"), @r#"
    @Test
    void signReturnsClosedWhenItIsClosed() {
        boolean originalClosed = Shop.isClosed();
        Shop.setClosed(true);

        try {
            assertEquals("Closed", Shop.sign());
        } finally {
            Shop.setClosed(originalClosed);
        }
    }
    "#);
}

#[test]
fn a_static_field_that_the_call_assigns_is_restored() {
    let source = "
        class Seats {
            static int sold;
            static int sell(int seats) { return sold += seats; }
        }
    ";
    assert_snapshot!(check(source, "Seats.sell(2)"), @"
    @Test
    void sellReturnsSold() {
        int originalSold = Seats.sold;
        Seats.sold = 0;

        try {
            int result = Seats.sell(2);

            assertEquals(2, result);
            assertEquals(2, Seats.sold);
        } finally {
            Seats.sold = originalSold;
        }
    }
    ");
}

#[test]
fn the_content_of_a_constant_map_is_not_set_by_reflection() {
    let source = "
        class Prices {
            static final Map<String, Integer> PRICES = new HashMap<>();
            static int of(String show) { return PRICES.getOrDefault(show, 0); }
        }
    ";
    assert_snapshot!(check(source, r#"Prices.PRICES.put("opera", 90); Prices.of("opera")"#), @"No test (need-test): the replay gives another result than production did. It depends on more than its inputs, such as static state, the clock, or code that has changed since. Pass that in as a parameter or a collaborator, or test it by hand");
}

#[test]
fn a_thread_local_is_set_and_removed() {
    let source = r#"
        class Tenants {
            static final ThreadLocal<String> TENANT = new ThreadLocal<>();
            static String path(String page) { return TENANT.get() + "/" + page; }
        }
    "#;
    assert_snapshot!(check(source, r#"Tenants.TENANT.set("acme"); Tenants.path("home")"#), @r#"
    @Test
    void pathReturnsTextWithPage() {
        Tenants.TENANT.set("acme");

        try {
            assertEquals("acme/home", Tenants.path("home"));
        } finally {
            Tenants.TENANT.remove();
        }
    }
    "#);
}

#[test]
fn a_context_holder_is_set_and_cleared() {
    let source = r#"
        class TenantContextHolder {
            private static final ThreadLocal<String> HELD = new ThreadLocal<>();
            static String getTenant() { return HELD.get(); }
            static void setTenant(String tenant) { HELD.set(tenant); }
            static void clear() { HELD.remove(); }
        }
        class Pages {
            static String path(String page) { return TenantContextHolder.getTenant() + "/" + page; }
        }
    "#;
    assert_snapshot!(check(source, r#"TenantContextHolder.setTenant("acme"); Pages.path("home")"#), @r#"
    @Test
    void pathReturnsTextWithTenantAndPage() {
        TenantContextHolder.setTenant("acme");

        try {
            assertEquals("acme/home", Pages.path("home"));
        } finally {
            TenantContextHolder.clear();
        }
    }
    "#);
}

#[test]
fn the_clock_is_mocked_when_the_call_reckons_with_it() {
    let source = "
        class Coupons {
            static boolean hasExpired(LocalDate last) { return LocalDate.now().getYear() > last.getYear(); }
        }
    ";
    let test = check(source, "Coupons.hasExpired(LocalDate.of(2999, 1, 1))");
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).strftime("%Y, %-m, %-d").to_string();
    assert_snapshot!(test.replace(&today, "TODAY"), @"
    @Test
    void hasExpiredReturnsFalseWhenYearIsAtMostLastYear() {
        LocalDate today = LocalDate.of(TODAY);

        try (MockedStatic<LocalDate> clock = mockStatic(LocalDate.class, CALLS_REAL_METHODS)) {
            clock.when(LocalDate::now).thenReturn(today);

            assertFalse(Coupons.hasExpired(LocalDate.of(2999, 1, 1)));
        }
    }
    ");
}

#[test]
fn an_id_that_the_call_only_stores_is_neither_mocked_nor_asserted() {
    let source = "
        class Booking {
            final UUID id = UUID.randomUUID();
            final int seats;
            Booking(int pairs) { seats = 2 * pairs; }
        }
    ";
    assert_snapshot!(check(source, "new Booking(3)"), @"
    @Test
    void constructorSetsSeats() {
        Booking booking = new Booking(3);

        assertEquals(6, booking.seats);
    }
    ");
}

#[test]
fn the_clock_is_left_alone_when_it_is_only_compared_with_a_time_far_away() {
    let source = "
        class Coupons {
            static boolean hasExpired(LocalDate last) {
                LocalDate today = LocalDate.now();
                return last != null && today.minusDays(2).isAfter(last);
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Coupons.hasExpired(LocalDate.of(2020, 1, 1))").call("Coupons.hasExpired(LocalDate.of(2999, 1, 1))").tests(), @"
    @Test
    void hasExpiredReturnsTrueWhenTodayMinusDaysIsAfterLast() {
        assertTrue(Coupons.hasExpired(LocalDate.of(2020, 1, 1)));
    }

    @Test
    void hasExpiredReturnsFalseWhenTodayMinusDaysIsNotAfterLast() {
        assertFalse(Coupons.hasExpired(LocalDate.of(2999, 1, 1)));
    }
    ");
}

#[test]
fn the_clock_is_mocked_when_it_is_compared_with_a_time_that_will_come() {
    let source = "
        class Coupons {
            static boolean hasExpired(LocalDate last) { return LocalDate.now().isAfter(last); }
        }
    ";
    let test = check(source, "Coupons.hasExpired(LocalDate.now().plusYears(20))");
    assert!(test.contains("clock.when(LocalDate::now).thenReturn(today);"), "{test}");
}

#[test]
fn what_a_call_puts_into_the_context_of_a_holder_is_asserted() {
    let source = r#"
        class Context { private String user; public String getUser() { return user; } public void setUser(String user) { this.user = user; } }
        class UserContextHolder {
            private static final ThreadLocal<Context> HELD = ThreadLocal.withInitial(Context::new);
            public static Context getContext() { return HELD.get(); }
            public static void setContext(Context context) { HELD.set(context); }
            public static void clearContext() { HELD.remove(); }
        }
        class Door { static void enter(String user) { UserContextHolder.getContext().setUser(user.trim()); } }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Door.enter("guest")"#).of_method("enter").tests(), @r#"
    @Test
    void enterUpdatesUser() {
        Context context = new Context();
        UserContextHolder.setContext(context);

        try {
            Door.enter("guest");

            assertEquals("guest", context.getUser());
        } finally {
            UserContextHolder.clearContext();
        }
    }
    "#);
}
