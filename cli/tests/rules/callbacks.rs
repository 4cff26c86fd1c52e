//! How a stub calls back the functions that it is given, and how calls through method references are found.

use insta::assert_snapshot;

use crate::harness::{Case, check};

const FLUENT: &str = "new SqlClient() {
    public <T> ResultClient<T> query(IntFunction<T> mapper) {
        return new ResultClient<T>() {
            public List<T> list() { return List.of(mapper.apply(300), mapper.apply(500)); }
            public Optional<T> first() { return Optional.of(mapper.apply(300)); }
        };
    }
}";

#[test]
fn a_stub_answers_with_what_its_callback_returns() {
    let source = "
        interface LockService { <T> T locked(String name, Supplier<T> work); }
        interface StockRepository { int count(String item); }
        class Stock {
            private final LockService locks;
            private final StockRepository repository;
            Stock(LockService locks, StockRepository repository) { this.locks = locks; this.repository = repository; }
            int spare(String item) { return locks.locked(item, () -> repository.count(item) - 2); }
        }
    ";
    assert_snapshot!(check(source, r#"new Stock(new LockService() { public <T> T locked(String name, Supplier<T> work) { return work.get(); } }, item -> 7).spare("tea")"#), @r#"
    @Test
    void spareReturns5() {
        LockService locks = mock(LockService.class);
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(locks, repository);
        when(locks.locked(eq("tea"), any())).thenAnswer(invocation -> {
            Supplier<Object> supplier = invocation.getArgument(1);
            return supplier.get();
        });
        when(repository.count("tea")).thenReturn(7);

        assertEquals(5, stock.spare("tea"));
    }
    "#);
}

#[test]
fn a_row_mapper_is_called_for_each_row() {
    let source = r#"
        interface Row { int number(String column); }
        interface SqlClient { <T> List<T> query(String sql, Function<Row, T> mapper); }
        class Prices {
            private final SqlClient sql;
            Prices(SqlClient sql) { this.sql = sql; }
            List<Integer> gross() { return sql.query("select net", row -> row.number("net") * 2); }
        }
    "#;
    assert_snapshot!(check(source, "SqlClient sql = new SqlClient() { public <T> List<T> query(String sql, Function<Row, T> mapper) {
        return List.of(mapper.apply(column -> 3), mapper.apply(column -> 5)); } }; new Prices(sql).gross()"), @r#"
    @Test
    void grossReturns2Elements() {
        SqlClient sql = mock(SqlClient.class);
        Prices prices = new Prices(sql);
        Row firstRow = mock(Row.class);
        Row secondRow = mock(Row.class);
        when(sql.query(eq("select net"), any())).thenAnswer(invocation -> {
            Function<Row, Object> function = invocation.getArgument(1);
            return List.of(function.apply(firstRow), function.apply(secondRow));
        });
        when(firstRow.number("net")).thenReturn(3);
        when(secondRow.number("net")).thenReturn(5);

        assertEquals(List.of(6, 10), prices.gross());
    }
    "#);
}

#[test]
fn an_anonymous_listener_is_called_back() {
    let source = r#"
        interface Listener { void onLine(String line); }
        interface FeedClient { void read(Listener listener); }
        class Errors {
            private final FeedClient feed;
            Errors(FeedClient feed) { this.feed = feed; }
            List<String> all() {
                List<String> errors = new ArrayList<>();
                feed.read(new Listener() {
                    public void onLine(String line) { if (line.startsWith("E")) errors.add(line); }
                });
                return errors;
            }
        }
    "#;
    assert_snapshot!(check(source, r#"new Errors(listener -> { listener.onLine("E1"); listener.onLine("W2"); }).all()"#), @r#"
    @Test
    void allReturnsErrorsWhenLineHasTheExpectedPrefix() {
        FeedClient feed = mock(FeedClient.class);
        Errors errors = new Errors(feed);
        doAnswer(invocation -> {
            Listener listener = invocation.getArgument(0);
            listener.onLine("E1");
            listener.onLine("W2");
            return null;
        }).when(feed).read(any(Listener.class));

        assertEquals(List.of("E1"), errors.all());
    }
    "#);
}

#[test]
fn a_crash_in_a_callback_is_a_finding() {
    let source = "
        interface RetryService { void attempt(Runnable work); }
        class Shares {
            private final RetryService retries;
            int share;
            Shares(RetryService retries) { this.retries = retries; }
            void split(int cents, int people) { retries.attempt(() -> share = cents / people); }
        }
    ";
    assert_snapshot!(check(source, "new Shares(Runnable::run).split(10, 0)"), @"
    // Finding: ArithmeticException at Source.java:6
    @Test
    void splitDoesNotCrashWhenPeopleIsZero() {
        RetryService retries = mock(RetryService.class);
        Shares shares = new Shares(retries);
        doAnswer(invocation -> {
            Runnable runnable = invocation.getArgument(0);
            runnable.run();
            return null;
        }).when(retries).attempt(any(Runnable.class));

        assertDoesNotCrash(ArithmeticException.class, () -> shares.split(10, 0));
    }
    ");
}

#[test]
fn a_call_through_a_method_reference_is_verified() {
    let source = "
        interface OrderRepository { void delete(int id); }
        class Cleaner {
            private final OrderRepository orders;
            Cleaner(OrderRepository orders) { this.orders = orders; }
            void purge(List<Integer> ids) { ids.stream().filter(id -> id > 5).forEach(orders::delete); }
        }
    ";
    assert_snapshot!(check(source, "new Cleaner(id -> {}).purge(List.of(4, 6, 8))"), @"
    @Test
    void purgeDeletesWhenIdIsAbove5() {
        OrderRepository orders = mock(OrderRepository.class);
        Cleaner cleaner = new Cleaner(orders);

        cleaner.purge(List.of(4, 6));

        verify(orders).delete(6);
    }
    ");
}

#[test]
fn a_collaborator_that_is_called_a_builder_is_stubbed() {
    let source = r#"
        interface LinkBuilder { String link(int id); }
        class Menu {
            private final LinkBuilder links;
            Menu(LinkBuilder links) { this.links = links; }
            String entry(int id) { return "<" + links.link(id + 1) + ">"; }
        }
    "#;
    assert_snapshot!(check(source, r#"new Menu(id -> "/item").entry(3)"#), @r#"
    @Test
    void entryReturnsText() {
        LinkBuilder links = mock(LinkBuilder.class);
        Menu menu = new Menu(links);
        when(links.link(4)).thenReturn("/item");

        assertEquals("</item>", menu.entry(3));
    }
    "#);
}

#[test]
fn a_lambda_that_receives_a_default_method_is_a_partial_mock() {
    let source = "
        interface Rate {
            int percent(String country);
            default int gross(int cents, String country) { return cents + cents * percent(country) / 100; }
        }
    ";
    assert_snapshot!(check(source, r#"Rate rate = country -> 20; rate.gross(200, "AT")"#), @r#"
    @Test
    void grossReturns240() {
        Rate rate = mock(Rate.class, CALLS_REAL_METHODS);
        when(rate.percent("AT")).thenReturn(20);

        assertEquals(240, rate.gross(200, "AT"));
    }
    "#);
}

#[test]
fn each_of_two_shared_lambdas_and_a_stored_one_is_called_back_as_itself() {
    let source = r#"
        interface MathService { int apply(IntUnaryOperator first, IntUnaryOperator second); int apply(IntBinaryOperator only); }
        class Steps {
            private static final IntBinaryOperator DIFFERENCE = (a, b) -> a - b;
            static int run(MathService math) { return math.apply(n -> n + 1, n -> n * 3) + math.apply(DIFFERENCE); }
        }
    "#;
    assert_snapshot!(check(source, "Steps.run(new MathService() {
        public int apply(IntUnaryOperator first, IntUnaryOperator second) { return second.applyAsInt(first.applyAsInt(4)); }
        public int apply(IntBinaryOperator only) { return only.applyAsInt(9, 2); } })"), @"
    @Test
    void runReturns22() {
        MathService math = mock(MathService.class);
        when(math.apply(any(IntUnaryOperator.class), any(IntUnaryOperator.class))).thenAnswer(invocation -> {
            IntUnaryOperator intUnaryOperator = invocation.getArgument(0);
            IntUnaryOperator intUnaryOperator2 = invocation.getArgument(1);
            intUnaryOperator.applyAsInt(4);
            return intUnaryOperator2.applyAsInt(5);
        });
        when(math.apply(any(IntBinaryOperator.class))).thenAnswer(invocation -> {
            IntBinaryOperator operator = invocation.getArgument(0);
            return operator.applyAsInt(9, 2);
        });

        assertEquals(22, Steps.run(math));
    }
    ");
}

#[test]
fn a_fluent_api_gives_the_results_of_its_function_in_the_next_call() {
    let source = r#"
        interface ResultClient<T> { List<T> list(); Optional<T> first(); }
        interface SqlClient { <T> ResultClient<T> query(IntFunction<T> mapper); }
        class Prices {
            static List<Integer> all(SqlClient sql) { return sql.query(net -> net * 2).list(); }
            static int first(SqlClient sql) { return sql.query(net -> net * 3).first().orElse(0); }
        }
    "#;
    assert_snapshot!(Case::new(source).call(&format!("Prices.all({FLUENT})")).call(&format!("Prices.first({FLUENT})")).tests(), @"
    @Test
    void allReturns2Elements() {
        SqlClient sql = mock(SqlClient.class);
        ResultClient<Object> resultClient = mock();
        List<Object> results = new ArrayList<>();
        when(sql.query(any())).thenAnswer(invocation -> {
            IntFunction<Object> intFunction = invocation.getArgument(0);
            results.add(intFunction.apply(300));
            results.add(intFunction.apply(500));
            return resultClient;
        });
        when(resultClient.list()).thenReturn(results);

        assertEquals(List.of(600, 1000), Prices.all(sql));
    }

    @Test
    void firstReturns900() {
        SqlClient sql = mock(SqlClient.class);
        ResultClient<Object> resultClient = mock();
        List<Object> results = new ArrayList<>();
        when(sql.query(any())).thenAnswer(invocation -> {
            IntFunction<Object> intFunction = invocation.getArgument(0);
            results.add(intFunction.apply(300));
            return resultClient;
        });
        when(resultClient.first()).thenAnswer(invocation -> Optional.ofNullable(results.get(0)));

        assertEquals(900, Prices.first(sql));
    }
    ");
}

#[test]
fn another_requests_use_of_a_shared_function_is_not_recorded() {
    let source = r#"
        interface MathService { int apply(IntUnaryOperator function); }
        class Steps {
            static final IntUnaryOperator TRIPLE = new IntUnaryOperator() { public int applyAsInt(int n) { return n * 3; } };
            static int run(MathService math) { return math.apply(TRIPLE) + 1; }
        }
    "#;
    assert_snapshot!(check(source, "Steps.run(function -> {
        CompletableFuture.runAsync(() -> Steps.TRIPLE.applyAsInt(99), task -> new Thread(task).start()).join();
        return function.applyAsInt(4); })"), @"
    @Test
    void runReturns13() {
        MathService math = mock(MathService.class);
        when(math.apply(any(IntUnaryOperator.class))).thenAnswer(invocation -> {
            IntUnaryOperator intUnaryOperator = invocation.getArgument(0);
            return intUnaryOperator.applyAsInt(4);
        });

        assertEquals(13, Steps.run(math));
    }
    ");
}
