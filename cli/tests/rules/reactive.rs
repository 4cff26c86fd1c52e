//! How publishers are stubbed and subscribed to, in Reactor and in the libraries that only the catalog knows.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries};

#[track_caller]
fn reactive(source: &str, method: &str, calls: &[&str]) -> String {
    let case = Case::new(source).of_method(method).libraries(Libraries::Reactive);
    calls.iter().fold(case, |case, call| case.call(call)).tests()
}

#[test]
fn a_mono_is_verified_step_by_step() {
    let source = r#"
        import reactor.core.publisher.*;
        interface StockRepository { Mono<Integer> count(String item); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Mono<Integer> spare(String item) {
                return repository.count(item).map(count -> count - 2).switchIfEmpty(Mono.error(() -> new NoSuchElementException("No " + item)));
            }
        }
    "#;
    assert_snapshot!(reactive(source, "spare", &[r#"new Stock(item -> reactor.core.publisher.Mono.just(7).delayElement(Duration.ofMillis(5))).spare("tea").block()"#, r#"new Stock(item -> reactor.core.publisher.Mono.empty()).spare("tea").block()"#]), @r#"
    @Test
    void spareEmits5() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.count("tea")).thenReturn(Mono.just(7));

        StepVerifier.create(stock.spare("tea")).expectNext(5).verifyComplete();
    }

    @Test
    void spareFailsWithNoSuchElementWhenCountReturnsEmpty() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.count("tea")).thenReturn(Mono.empty());

        StepVerifier.create(stock.spare("tea")).verifyErrorSatisfies(thrown -> {
            assertInstanceOf(NoSuchElementException.class, thrown);
            assertEquals("No tea", thrown.getMessage());
        });
    }
    "#);
}

#[test]
fn a_flux_is_stubbed_with_what_was_requested_of_it() {
    let source = "
        import reactor.core.publisher.*;
        interface StockRepository { Flux<Integer> counts(); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Flux<Integer> firstEven() { return repository.counts().filter(count -> count % 2 == 0).take(2); }
        }
    ";
    assert_snapshot!(reactive(source, "firstEven", &["new Stock(() -> reactor.core.publisher.Flux.range(1, 1_000_000)).firstEven().blockLast()"]), @"
    @Test
    void firstEvenEmits2ElementsWhenCountModulo2IsZero() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.counts()).thenReturn(Flux.just(1, 2, 3, 4));

        StepVerifier.create(stock.firstEven()).expectNext(2, 4).verifyComplete();
    }
    ");
}

#[test]
fn a_collaborators_failure_is_emitted_by_its_stub() {
    let source = "
        import reactor.core.publisher.*;
        interface StockRepository { Mono<Integer> count(String item); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Mono<Integer> orNone(String item) { return repository.count(item).onErrorResume(IOException.class, failure -> Mono.just(-1)); }
        }
    ";
    assert_snapshot!(reactive(source, "orNone", &[r#"new Stock(item -> reactor.core.publisher.Mono.error(new IOException())).orNone("tea").block()"#]), @r#"
    @Test
    void orNoneEmitsMinusOneWhenCountFails() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.count("tea")).thenReturn(Mono.error(new IOException()));

        StepVerifier.create(stock.orNone("tea")).expectNext(-1).verifyComplete();
    }
    "#);
}

#[test]
fn a_crash_in_an_operator_is_a_finding() {
    let source = "
        import reactor.core.publisher.*;
        interface StockRepository { Mono<Integer> count(String item); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Mono<Integer> share(String item) { return repository.count(item).map(count -> 100 / count); }
        }
    ";
    assert_snapshot!(reactive(source, "share", &[r#"new Stock(item -> reactor.core.publisher.Mono.just(0).delayElement(Duration.ofMillis(5))).share("tea").block()"#]), @r#"
    // Finding: ArithmeticException at Source.java:6
    @Test
    void shareDoesNotCrashWhenCountReturnsZero() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.count("tea")).thenReturn(Mono.just(0));

        assertDoesNotCrash(ArithmeticException.class, () -> stock.share("tea").block());
    }
    "#);
}

#[test]
fn a_publisher_among_the_arguments_emits_what_it_did() {
    let source = "
        import reactor.core.publisher.*;
        class Sums {
            static Mono<Integer> doubled(Flux<Integer> amounts) { return amounts.reduce(0, (sum, amount) -> sum + 2 * amount); }
        }
    ";
    assert_snapshot!(reactive(source, "doubled", &["Sums.doubled(reactor.core.publisher.Flux.range(3, 2)).block()"]), @"
    @Test
    void doubledEmits14() {
        StepVerifier.create(Sums.doubled(Flux.just(3, 4))).expectNext(14).verifyComplete();
    }
    ");
}

#[test]
fn a_command_in_a_pipeline_is_verified() {
    let source = "
        import reactor.core.publisher.*;
        interface StockRepository { Mono<Void> save(int count); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Mono<Void> restock(int count) { return Mono.just(count).filter(it -> it > 0).flatMap(it -> repository.save(it * 12)); }
        }
    ";
    assert_snapshot!(reactive(source, "restock", &["new Stock(count -> reactor.core.publisher.Mono.empty()).restock(2).block()"]), @"
    @Test
    void restockSaves() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.save(24)).thenReturn(Mono.empty());

        StepVerifier.create(stock.restock(2)).verifyComplete();

        verify(repository).save(24);
    }
    ");
}

#[test]
fn mutiny_is_awaited() {
    let source = "
        import io.smallrye.mutiny.*;
        interface StockRepository { Multi<Integer> counts(); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Multi<Integer> doubled() { return repository.counts().map(count -> count * 2); }
            Uni<Integer> first() { return repository.counts().toUni().map(count -> count + 1); }
        }
    ";
    assert_snapshot!(["doubled().collect().asList()", "first()"].map(|call| {
 let whole = format!("new Stock(() -> io.smallrye.mutiny.Multi.createFrom().range(3, 5)).{call}.await().indefinitely()");
 reactive(source, call.split('(').next().unwrap(), &[&whole])
}).join("\n\n"), @"
    @Test
    void doubledEmits2Elements() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.counts()).thenReturn(Multi.createFrom().items(3, 4));

        List<Integer> result = stock.doubled().collect().asList().await().indefinitely();

        assertEquals(List.of(6, 8), result);
    }

    @Test
    void firstEmits4() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.counts()).thenReturn(Multi.createFrom().items(3));

        Integer result = stock.first().await().indefinitely();

        assertEquals(4, result);
    }
    ");
}

#[test]
fn rxjava_is_awaited() {
    let source = "
        import io.reactivex.rxjava3.core.*;
        interface StockRepository { Maybe<Integer> count(String item); }
        class Stock {
            private final StockRepository repository;
            Stock(StockRepository repository) { this.repository = repository; }
            Single<Integer> spare(String item) { return repository.count(item).map(count -> count - 2).defaultIfEmpty(0); }
        }
    ";
    assert_snapshot!(reactive(source, "spare", &[r#"new Stock(item -> io.reactivex.rxjava3.core.Maybe.just(7)).spare("tea").blockingGet()"#]), @r#"
    @Test
    void spareEmits5() {
        StockRepository repository = mock(StockRepository.class);
        Stock stock = new Stock(repository);
        when(repository.count("tea")).thenReturn(Maybe.just(7));

        Integer result = stock.spare("tea").blockingGet();

        assertEquals(5, result);
    }
    "#);
}

#[test]
fn a_method_reference_in_a_pipeline_reaches_its_collaborator() {
    let source = r#"
        import reactor.core.publisher.*;
        interface StockRepository { Mono<Integer> count(String item); }
        class Stock {
            static Mono<Integer> spare(Mono<String> item, StockRepository stock) { return item.flatMap(stock::count).map(it -> it - 2); }
        }
    "#;
    assert_snapshot!(reactive(source, "spare", &[r#"Stock.spare(reactor.core.publisher.Mono.just("tea"), item -> reactor.core.publisher.Mono.just(7)).block()"#]), @r#"
    @Test
    void spareEmits5() {
        StockRepository stock = mock(StockRepository.class);
        when(stock.count("tea")).thenReturn(Mono.just(7));

        StepVerifier.create(Stock.spare(Mono.just("tea"), stock)).expectNext(5).verifyComplete();
    }
    "#);
}

#[test]
fn a_publisher_that_is_declared_by_its_interface_is_followed() {
    let source = r#"
        import org.reactivestreams.Publisher;
        import reactor.core.publisher.*;
        interface StockRepository { Publisher<Integer> counts(); }
        class Stock {
            static Publisher<Integer> doubled(StockRepository stock) { return Flux.from(stock.counts()).map(count -> count * 2); }
        }
    "#;
    assert_snapshot!(reactive(source, "doubled", &["reactor.core.publisher.Flux.from(Stock.doubled(() -> reactor.core.publisher.Flux.just(3, 4))).blockLast()"]), @"
    @Test
    void doubledEmits2Elements() {
        StockRepository stock = mock(StockRepository.class);
        when(stock.counts()).thenReturn(Flux.just(3, 4));

        List<Integer> result = Flux.from(Stock.doubled(stock)).collectList().block();

        assertEquals(List.of(6, 8), result);
    }
    ");
}

#[test]
fn a_refusal_that_blocking_throws_is_intended() {
    let source = r#"
        import reactor.core.publisher.*;
        class Stock {
            static int spare(int count) {
                return Mono.just(count).filter(it -> it > 2).switchIfEmpty(Mono.error(() -> new IllegalStateException("Too few"))).block();
            }
        }
    "#;
    assert_snapshot!(reactive(source, "spare", &["Stock.spare(1)"]), @r#"
    @Test
    void spareThrowsIllegalStateWhenCountIs1() {
        IllegalStateException thrown = assertThrows(IllegalStateException.class, () -> Stock.spare(1));

        assertEquals("Too few", thrown.getMessage());
    }
    "#);
}

#[test]
fn a_constant_can_still_be_waited_for_on_an_event_loop() {
    let source = r#"
        import reactor.core.publisher.*;
        interface SettingRepository { Mono<Integer> limit(); Mono<String> label(); Mono<Void> touch(); }
        class Settings {
            static int limit(SettingRepository settings) {
                settings.touch().block();
                return settings.limit().block() + (settings.label().block() == null ? 1 : 2);
            }
        }
    "#;
    assert_snapshot!(reactive(source, "limit", &["SettingRepository settings = new SettingRepository() {
        public reactor.core.publisher.Mono<Integer> limit() { return reactor.core.publisher.Mono.just(7); }
        public reactor.core.publisher.Mono<String> label() { return reactor.core.publisher.Mono.empty(); }
        public reactor.core.publisher.Mono<Void> touch() { return reactor.core.publisher.Mono.empty(); } };
        reactor.core.publisher.Mono.delay(Duration.ZERO).map(tick -> Settings.limit(settings)).block()"]), @"
    @Test
    void limitReturns8WhenBlockIsNull() {
        SettingRepository settings = mock(SettingRepository.class);
        when(settings.touch()).thenReturn(Mono.empty());
        when(settings.limit()).thenReturn(Mono.just(7));
        when(settings.label()).thenReturn(Mono.empty());

        assertEquals(8, Settings.limit(settings));
    }
    ");
}

#[test]
fn a_publisher_of_a_function_runs_it_once_and_can_still_be_waited_for_on_an_event_loop() {
    let source = r#"
        import reactor.core.publisher.*;
        interface SettingRepository { Mono<Integer> limit(); Mono<Integer> spare(); Mono<Void> touch(); Mono<Integer> bonus(); }
        class Settings {
            static Mono<Integer> limit(SettingRepository settings) {
                settings.bonus();
                settings.touch().block();
                int sum = settings.limit().block() + settings.spare().block();
                return Mono.fromCallable(() -> sum + 1);
            }
        }
    "#;
    assert_snapshot!(reactive(source, "limit", &["int[] runs = {0}; SettingRepository settings = new SettingRepository() {
        public reactor.core.publisher.Mono<Void> touch() { return reactor.core.publisher.Mono.fromRunnable(() -> runs[0]++); }
        public reactor.core.publisher.Mono<Integer> limit() { return reactor.core.publisher.Mono.fromSupplier(() -> ++runs[0]); }
        public reactor.core.publisher.Mono<Integer> spare() { return reactor.core.publisher.Mono.fromCallable(() -> ++runs[0]); }
        public reactor.core.publisher.Mono<Integer> bonus() {
            return reactor.core.publisher.Mono.error(() -> new IllegalArgumentException(String.valueOf(++runs[0]))); } };
        reactor.core.publisher.Mono.delay(Duration.ZERO).map(tick -> Settings.limit(settings).block()).block()"]), @"
    @Test
    void limitEmits6() {
        SettingRepository settings = mock(SettingRepository.class);
        when(settings.touch()).thenReturn(Mono.empty());
        when(settings.limit()).thenReturn(Mono.just(2));
        when(settings.spare()).thenReturn(Mono.just(3));

        StepVerifier.create(Settings.limit(settings)).expectNext(6).verifyComplete();

        verify(settings).bonus();
    }
    ");
}
