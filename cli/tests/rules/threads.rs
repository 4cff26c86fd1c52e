//! How a test runs the work that a call hands to other threads.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_task_runs_on_the_tests_thread() {
    let source = r#"
        interface MailSender { void send(String text); }
        class Welcome {
            private final Executor executor;
            private final MailSender mail;
            Welcome(Executor executor, MailSender mail) { this.executor = executor; this.mail = mail; }
            void greet(String name) { executor.execute(() -> mail.send("Hello, " + name)); }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"ExecutorService pool = Executors.newSingleThreadExecutor(); new Welcome(pool, text -> {}).greet("you"); pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS)"#).of_method("greet").tests(), @r#"
    @Test
    void greetSends() {
        Executor executor = Runnable::run;
        MailSender mail = mock(MailSender.class);
        Welcome welcome = new Welcome(executor, mail);

        welcome.greet("you");

        verify(mail).send("Hello, you");
    }
    "#);
}

#[test]
fn a_future_is_awaited() {
    let source = r#"
        interface RateClient { int rate(String currency); }
        class Exchange {
            private final ExecutorService pool;
            private final RateClient rates;
            Exchange(ExecutorService pool, RateClient rates) { this.pool = pool; this.rates = rates; }
            CompletableFuture<Integer> convert(int cents) {
                return CompletableFuture.supplyAsync(() -> rates.rate("EUR"), pool).thenApply(rate -> rate * cents);
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call("ExecutorService pool = Executors.newSingleThreadExecutor(); new Exchange(pool, currency -> 3).convert(50); pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS)").of_method("convert").tests(), @r#"
    @Test
    void convertReturns150() throws Exception {
        RateClient rates = mock(RateClient.class);
        Exchange exchange = new Exchange(new DirectExecutor(), rates);
        when(rates.rate("EUR")).thenReturn(3);

        Integer result = exchange.convert(50).get(5, TimeUnit.SECONDS);

        assertEquals(150, result);
    }
    "#);
}

#[test]
fn a_future_of_the_common_pool_is_awaited() {
    let source = "
        class Squares {
            static CompletableFuture<Integer> square(int side) { return CompletableFuture.supplyAsync(() -> side * side); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Squares.square(7).join(); ForkJoinPool.commonPool().awaitQuiescence(9, TimeUnit.SECONDS)").of_method("square").tests(), @"
    @Test
    void squareReturns49WhenSideIs7() throws Exception {
        Integer result = Squares.square(7).get(5, TimeUnit.SECONDS);

        assertEquals(49, result);
    }
    ");
}

#[test]
fn a_future_that_is_failed_on_purpose_has_its_cause_asserted() {
    let source = r#"
        class Gate {
            static CompletableFuture<String> open(int age) {
                if (age < 18) return CompletableFuture.failedFuture(new IllegalArgumentException("Too young"));
                return CompletableFuture.completedFuture("open");
            }
        }
    "#;
    assert_snapshot!(check(source, "Gate.open(12)"), @r#"
    @Test
    void openFailsWithIllegalArgumentWhenAgeIsBelow18() {
        Throwable failure = assertThrows(ExecutionException.class, () -> Gate.open(12).get(5, TimeUnit.SECONDS))
                .getCause();

        assertInstanceOf(IllegalArgumentException.class, failure);
        assertEquals("Too young", failure.getMessage());
    }
    "#);
}

#[test]
fn a_collaborators_future_is_stubbed_as_done() {
    let source = "
        interface PriceClient { CompletableFuture<Integer> price(String item); }
        class Offers {
            private final PriceClient prices;
            Offers(PriceClient prices) { this.prices = prices; }
            CompletableFuture<Integer> offer(String item) { return prices.price(item).thenApply(cents -> cents - 10); }
        }
    ";
    assert_snapshot!(Case::new(source).call(r#"CompletableFuture<Integer> price = new CompletableFuture<>(); new Offers(item -> price).offer("tea"); price.complete(90)"#).of_method("offer").tests(), @r#"
    @Test
    void offerReturns80() throws Exception {
        PriceClient prices = mock(PriceClient.class);
        Offers offers = new Offers(prices);
        when(prices.price("tea")).thenReturn(CompletableFuture.completedFuture(90));

        Integer result = offers.offer("tea").get(5, TimeUnit.SECONDS);

        assertEquals(80, result);
    }
    "#);
}

#[test]
fn a_crash_that_only_fails_a_future_is_a_finding() {
    let source = "
        class Shares {
            private final ExecutorService pool;
            int share;
            Shares(ExecutorService pool) { this.pool = pool; }
            void split(int cents, int people) { pool.submit(() -> { share = cents / people; }); }
        }
    ";
    assert_snapshot!(Case::new(source).call("ExecutorService pool = Executors.newSingleThreadExecutor(); new Shares(pool).split(10, 0); pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS)").of_method("split").tests(), @"
    // Finding: ArithmeticException at Source.java:5
    @Test
    void splitDoesNotCrashWhenPeopleIsZero() {
        Shares shares = new Shares(DirectExecutor.rethrowing());

        assertDoesNotCrash(ArithmeticException.class, () -> shares.split(10, 0));
    }
    ");
}

#[test]
fn work_on_a_thread_of_its_own_gets_no_test_that_races() {
    let source = "
        class Counter {
            volatile int count;
            Thread last;
            void addLater(int step) { last = new Thread(() -> count += step); last.start(); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Counter counter = new Counter(); counter.addLater(2); counter.last.join()").of_method("addLater").tests(), @"No test (need-test): it leaves work to a thread that a test can neither replace nor wait for. Have its class given an `Executor`, or return the work's future");
}

#[test]
fn threads_that_the_call_waits_for_are_left_as_they_are() {
    let source = "
        interface RateClient { int rate(int day); }
        class Totals {
            private final RateClient rates;
            Totals(RateClient rates) { this.rates = rates; }
            int twoDays(int day) {
                CompletableFuture<Integer> next = CompletableFuture.supplyAsync(() -> rates.rate(day + 1));
                return rates.rate(day) - next.join();
            }
        }
    ";
    // The order of the stubs is that in which the threads happened to call.
    let test = check(source, "new Totals(day -> day * day).twoDays(3)");
    for line in ["when(rates.rate(4)).thenReturn(16);", "when(rates.rate(3)).thenReturn(9);", "assertEquals(-7, "] {
        assert!(test.contains(line), "{test}");
    }
}

#[test]
fn a_pool_that_the_class_creates_for_itself_is_replaced() {
    let source = r#"
        interface MailSender { void send(String text); }
        class Welcome {
            private final ExecutorService pool = Executors.newSingleThreadExecutor();
            private final MailSender mail;
            Welcome(MailSender mail) { this.mail = mail; }
            void greet(String name) { pool.submit(() -> mail.send("Hello, " + name)); }
            void close() throws InterruptedException { pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS); }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Welcome welcome = new Welcome(text -> {}); welcome.greet("you"); welcome.close()"#).of_method("greet").tests(), @r#"
    @Test
    void greetSends() {
        MailSender mail = mock(MailSender.class);
        Welcome welcome = new Welcome(mail);
        Recorded.set(welcome, "pool", new DirectExecutor());

        welcome.greet("you");

        verify(mail).send("Hello, you");
    }
    "#);
}

#[test]
fn a_crash_in_an_executors_future_that_is_returned_is_a_finding() {
    let source = "
        class Shares {
            static Future<Integer> split(ExecutorService pool, int cents, int people) { return pool.submit(() -> cents / people); }
        }
    ";
    let call = "ExecutorService pool = Executors.newSingleThreadExecutor(); Shares.split(pool, 10, 0);
        pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS)";
    assert_snapshot!(Case::new(source).call(call).of_method("split").tests(), @"
    // Finding: ArithmeticException at Source.java:2
    @Test
    void splitDoesNotCrashWhenPeopleIsZero() {
        assertDoesNotCrash(
                ArithmeticException.class, () -> Shares.split(new DirectExecutor(), 10, 0).get(5, TimeUnit.SECONDS));
    }
    ");
}

#[test]
fn an_anonymous_task_is_followed_like_a_lambda() {
    let source = r#"
        interface MailSender { void send(String text); }
        class Welcome {
            private final ExecutorService pool = Executors.newSingleThreadExecutor();
            private final MailSender mail;
            Welcome(MailSender mail) { this.mail = mail; }
            void greet(String name) {
                pool.execute(new Runnable() { public void run() { mail.send("Hello, " + name); } });
            }
            void close() throws InterruptedException { pool.shutdown(); pool.awaitTermination(9, TimeUnit.SECONDS); }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Welcome welcome = new Welcome(text -> {}); welcome.greet("you"); welcome.close()"#).of_method("greet").tests(), @r#"
    @Test
    void greetSends() {
        MailSender mail = mock(MailSender.class);
        Welcome welcome = new Welcome(mail);
        Recorded.set(welcome, "pool", new DirectExecutor());

        welcome.greet("you");

        verify(mail).send("Hello, you");
    }
    "#);
}
