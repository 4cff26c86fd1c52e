//! The tests of a project that has JUnit 4 and is compiled for Java 8.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries};

#[test]
fn a_test_is_public_and_compares_floating_point_with_a_tolerance() {
    let source = "
        class Scales {
            static double half(double grams) { return grams / 2; }
        }
    ";
    let case = Case::new(source).call("Scales.half(5)").libraries(Libraries::JUnit4);
    assert_snapshot!(case.tests_with_imports(), @"
    import org.junit.Test;
    import static org.junit.Assert.assertEquals;
    @Test
    public void halfReturnsGramsDividedBy2() {
        assertEquals(2.5, Scales.half(5.0), 0.0);
    }
    ");
}

#[test]
fn a_boxed_result_is_compared_with_a_box() {
    let source = "
        class Counts {
            static Integer next(int count) { return count + 1; }
        }
    ";
    let case = Case::new(source).call("Counts.next(4)").libraries(Libraries::JUnit4);
    assert_snapshot!(case.tests(), @"
    @Test
    public void nextReturnsCountPlus1() {
        assertEquals((Integer) 5, Counts.next(4));
    }
    ");
}

#[test]
fn collections_avoid_the_factories_of_java_9() {
    let source = "
        class Menu {
            static int count(List<String> none, List<String> one, List<String> two, Set<String> set, Map<String, Integer> map) {
                return none.size() + one.size() + two.size() + set.size() + map.size();
            }
        }
    ";
    let call = r#"Menu.count(List.of(), List.of("a"), List.of("b", "c"), Set.of("d"), Map.of("e", 1))"#;
    let case = Case::new(source).call(call).libraries(Libraries::JUnit4);
    assert_snapshot!(case.tests(), @r#"
    @Test
    public void countReturns5WhenNoneIsEmpty() {
        int result = Menu.count(
                Collections.emptyList(),
                Collections.singletonList("a"),
                Arrays.asList("b", "c"),
                Collections.singleton("d"),
                Collections.singletonMap("e", 1));

        assertEquals(5, result);
    }
    "#);
}

#[test]
fn a_call_that_must_not_throw_stands_alone() {
    let source = "
        class Limits {
            static void checkAge(int age) throws IOException { if (age < 0) throw new IOException(); }
        }
    ";
    let case = Case::new(source).call("Limits.checkAge(30)").libraries(Libraries::JUnit4);
    assert_snapshot!(case.tests(), @"
    @Test
    public void checkAgeDoesNotThrowWhenAgeIsNotNegative() throws Exception {
        Limits.checkAge(30);
    }
    ");
}

#[test]
fn injected_mocks_are_opened_by_a_rule() {
    let source = "
        interface PriceRepository { int find(String item); }
        class Till {
            private PriceRepository prices;
            static void inject(Till till, PriceRepository prices) { till.prices = prices; }
            int total(String item, int count) { return count * prices.find(item); }
        }
    ";
    let call = r#"Till till = new Till(); Till.inject(till, item -> 40); till.total("tea", 3)"#;
    let case = Case::new(source).call(call).libraries(Libraries::JUnit4);
    assert_snapshot!(case.tests(), @r#"
    @Mock
    private PriceRepository prices;
    @InjectMocks
    private Till till;
    @Rule
    public final MockitoRule mockito = MockitoJUnit.rule();
    @Test
    public void totalReturns120() {
        when(prices.find("tea")).thenReturn(40);

        assertEquals(120, till.total("tea", 3));
    }
    "#);
}
