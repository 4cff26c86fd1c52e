//! How streams and iterators are stubbed, collected and asserted.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_stream_is_stubbed_with_what_was_taken_from_it() {
    let source = "
        interface SaleRepository { Stream<Integer> amounts(); }
        class Report {
            private final SaleRepository sales;
            Report(SaleRepository sales) { this.sales = sales; }
            int firstLarge() {
                try (Stream<Integer> amounts = sales.amounts()) { return amounts.filter(it -> it > 20).findFirst().orElse(0); }
            }
        }
    ";
    assert_snapshot!(check(source, "new Report(() -> Stream.iterate(10, it -> it + 10)).firstLarge()"), @"
    @Test
    void firstLargeReturns30() {
        SaleRepository sales = mock(SaleRepository.class);
        Report report = new Report(sales);
        when(sales.amounts()).thenReturn(Stream.of(20, 30));

        assertEquals(30, report.firstLarge());
    }
    ");
}

#[test]
fn an_iterator_is_stubbed_with_what_was_taken_from_it() {
    let source = "
        interface WordRepository { Iterator<String> words(); }
        class Letters {
            private final WordRepository repository;
            Letters(WordRepository repository) { this.repository = repository; }
            int count() {
                int count = 0;
                for (Iterator<String> words = repository.words(); words.hasNext(); ) count += words.next().length();
                return count;
            }
        }
    ";
    assert_snapshot!(check(source, r#"new Letters(() -> List.of("one", "three").iterator()).count()"#), @r#"
    @Test
    void countReturns8() {
        WordRepository repository = mock(WordRepository.class);
        Letters letters = new Letters(repository);
        when(repository.words()).thenReturn(List.of("one", "three").iterator());

        assertEquals(8, letters.count());
    }
    "#);
}

#[test]
fn a_returned_stream_is_collected() {
    let source = "
        class Words {
            static Stream<String> longOnes(List<String> words) { return words.stream().filter(word -> word.length() > 3); }
        }
    ";
    assert_snapshot!(Case::new(source).call(r#"Words.longOnes(List.of("one", "three")).forEach(word -> {})"#).of_method("longOnes").tests(), @r#"
    @Test
    void longOnesReturnsOneElementWhenWordLengthIsAbove3() {
        List<String> result = Words.longOnes(List.of("one", "three")).collect(Collectors.toList());

        assertEquals(List.of("three"), result);
    }
    "#);
}

#[test]
fn a_returned_stream_of_numbers_is_collected() {
    let source = "
        class Numbers {
            static IntStream evenUpTo(int last) { return IntStream.rangeClosed(1, last).filter(number -> number % 2 == 0); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Numbers.evenUpTo(5).sum()").of_method("evenUpTo").tests(), @"
    @Test
    void evenUpToReturns2ElementsWhenNumberModulo2IsZero() {
        int[] result = Numbers.evenUpTo(5).toArray();

        assertArrayEquals(new int[] {2, 4}, result);
    }
    ");
}

#[test]
fn a_returned_iterator_is_collected() {
    let source = "
        class Countdown {
            static Iterator<Integer> from(int start) { return Stream.iterate(start, it -> it > 0, it -> it - 1).iterator(); }
        }
    ";
    assert_snapshot!(Case::new(source).call("Countdown.from(3).forEachRemaining(number -> {})").of_method("from").tests(), @"
    @Test
    void fromReturns3Elements() {
        List<Integer> result = Elements.of(Countdown.from(3));

        assertEquals(List.of(3, 2, 1), result);
    }
    ");
}
