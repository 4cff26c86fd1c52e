//! The tests of a project whose own tests have `@Mock` fields, and use `given` and `var`.

use insta::assert_snapshot;

use crate::harness::{Case, Libraries};

const BEANS: &str = "
    interface PriceRepository { int find(String item); }
    interface AuditService { void log(String item); }
";

#[track_caller]
fn check(source: &str, call: &str) -> String {
    Case::new(&format!("{BEANS}{source}")).call(call).libraries(Libraries::Habits).tests()
}

#[test]
fn the_mocks_that_a_constructor_takes_become_fields() {
    let source = "
        record Till(PriceRepository prices, AuditService audit) {
            int total(String item, int count) { return count * prices.find(item); }
        }
    ";
    assert_snapshot!(check(source, r#"new Till(item -> 4, item -> {}).total("tea", 3)"#), @r#"
    @Mock
    private PriceRepository prices;
    @Mock
    private AuditService audit;
    @InjectMocks
    private Till till;
    @BeforeEach
    void openMocks() {
        MockitoAnnotations.openMocks(this);
    }
    @Test
    void totalReturns12() {
        given(prices.find("tea")).willReturn(4);

        assertEquals(12, till.total("tea", 3));
    }
    "#);
}

#[test]
fn two_mocks_of_one_type_stay_in_the_test_since_mockito_could_swap_them() {
    let source = "
        record Till(PriceRepository retail, PriceRepository wholesale) {
            int margin(String item) { return retail.find(item) - wholesale.find(item); }
        }
    ";
    assert_snapshot!(check(source, r#"new Till(item -> 5, item -> 3).margin("tea")"#), @r#"
    @Test
    void marginReturns2() {
        var retail = mock(PriceRepository.class);
        var wholesale = mock(PriceRepository.class);
        var till = new Till(retail, wholesale);
        given(retail.find("tea")).willReturn(5);
        given(wholesale.find("tea")).willReturn(3);

        assertEquals(2, till.margin("tea"));
    }
    "#);
}

#[test]
fn a_void_method_is_stubbed_with_given_too_and_an_inferred_type_is_spelled_out() {
    let source = "
        class Till {
            static List<String> failed(AuditService audit, List<String> items) {
                for (String item : List.copyOf(items)) {
                    try { audit.log(item); } catch (IllegalStateException full) { continue; }
                    items.remove(item);
                }
                return items;
            }
        }
    ";
    let call = r#"Till.failed(item -> { if (item.length() > 3) throw new IllegalStateException(); }, new ArrayList<>(List.of("tea", "milk")))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void failedReturnsItemsWhenLogFails() {
        var audit = mock(AuditService.class);
        List<String> items = new ArrayList<>(List.of("tea", "milk"));
        willDoNothing().given(audit).log("tea");
        willThrow(new IllegalStateException()).given(audit).log("milk");

        var result = Till.failed(audit, items);

        assertSame(items, result);
        assertEquals(List.of("milk"), items);
        verify(audit).log("tea");
        verify(audit).log("milk");
    }
    "#);
}
