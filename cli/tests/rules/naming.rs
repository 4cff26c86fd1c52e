//! A test's name: the method, what it does, and the fact about the input that decides.

use insta::assert_snapshot;

use crate::harness::Case;

#[test]
fn the_condition_is_the_input_that_the_decision_mentions() {
    let source = "
        class Fees {
            static int fee(String country, boolean express) {
                if (express) return 9;
                return 0;
            }
        }
    ";
    let case = Case::new(source).call(r#"Fees.fee("NO", true)"#).call(r#"Fees.fee("NO", false)"#);
    assert_snapshot!(case.names(), @"
    feeReturns9WhenExpressIsTrue
    feeReturnsZeroWhenExpressIsFalse
    ");
}

#[test]
fn a_comparison_is_named_as_it_came_out_unless_its_number_is_nan() {
    let source = "
        class Signs {
            static boolean isSmall(double amount) { return amount < 1; }
        }
    ";
    let case = Case::new(source).call("Signs.isSmall(0)").call("Signs.isSmall(12)").call("Signs.isSmall(Double.NaN)");
    assert_snapshot!(case.names(), @"
    isSmallReturnsTrueWhenAmountIsBelow1
    isSmallReturnsFalseWhenAmountIsAtLeast1
    isSmallReturnsFalseWhenAmountIsNaN
    ");
}

#[test]
fn text_is_named_if_it_is_null_empty_or_blank() {
    let source = "
        class Texts {
            static boolean isSet(String text) { return Objects.nonNull(text); }
        }
    ";
    let case = Case::new(source).call("Texts.isSet(null)").call(r#"Texts.isSet("")"#).call(r#"Texts.isSet(" ")"#);
    assert_snapshot!(case.names(), @"
    isSetReturnsFalseWhenTextIsNull
    isSetReturnsTrueWhenTextIsEmpty
    isSetReturnsTrueWhenTextIsBlank
    ");
}

#[test]
fn characters_are_named_in_words() {
    let source = "
        class Chars {
            static int kind(char mark) { return mark == ',' ? 1 : mark == '#' ? 2 : 3; }
        }
    ";
    let case = Case::new(source).call("Chars.kind(',')").call("Chars.kind('#')").call("Chars.kind('x')");
    assert_snapshot!(case.names(), @"
    kindReturns1WhenMarkIsComma
    kindReturns2WhenMarkIsHash
    kindReturns3WhenMarkIsNotHash
    ");
}

#[test]
fn collections_are_named_for_their_size() {
    let source = "
        class Lists {
            static List<String> copy(List<String> items) { return items.size() > 1 ? new ArrayList<>(items) : List.of(); }
        }
    ";
    let case = Case::new(source)
        .call("Lists.copy(List.of())")
        .call(r#"Lists.copy(List.of("a"))"#)
        .call(r#"Lists.copy(List.of("a", "b", "c"))"#);
    assert_snapshot!(case.names(), @"
    copyReturnsEmptyWhenItemsSizeIsAtMost1
    copyReturnsEmptyWhenItemsSizeIsAtMost1
    copyReturns2ElementsWhenItemsSizeIsAbove1
    ");
}

#[test]
fn a_flag_of_an_argument_is_named_with_its_class() {
    let source = "
        class Order { boolean shipped; }
        class Desk {
            static boolean canCancel(Order order) { return !order.shipped; }
        }
    ";
    let case = Case::new(source).call("Desk.canCancel(new Order())");
    assert_snapshot!(case.names(), @"canCancelReturnsTrueWhenOrderIsNotShipped");
}

#[test]
fn a_change_of_state_is_named_for_its_fields() {
    let source = "
        class Account {
            int balance, deposits;
            void deposit(int amount) { balance += amount; deposits++; }
        }
    ";
    let case = Case::new(source).call("new Account().deposit(30)");
    assert_snapshot!(case.names(), @"depositUpdatesBalanceAndDeposits");
}

#[test]
fn a_result_is_named_for_its_status() {
    let source = r#"
        enum Status { ACCEPTED }
        record Reply(Status status, String body) {
            static Reply answer() { return new Reply(Status.ACCEPTED, "queued"); }
        }
    "#;
    let case = Case::new(source).call("Reply.answer()");
    assert_snapshot!(case.names(), @"answerReturnsAccepted");
}

#[test]
fn a_refusal_is_named_for_its_message_when_no_input_explains_it() {
    let source = r#"
        class Till {
            static void open() { throw new IllegalStateException("The drawer is jammed: call a manager"); }
        }
    "#;
    let case = Case::new(source).call("Till.open()");
    assert_snapshot!(case.names(), @"openThrowsIllegalStateWhenDrawerIsJammed");
}

#[test]
fn an_empty_answer_of_a_repository_is_named_as_nothing_found() {
    let source = "
        interface UserRepository { Optional<String> findById(int id); }
        record Users(UserRepository users) {
            boolean exists(int id) { return users.findById(id).isPresent(); }
        }
    ";
    let case = Case::new(source).call("new Users(id -> Optional.empty()).exists(4)");
    assert_snapshot!(case.names(), @"existsReturnsFalseWhenNoUserIsFound");
}

#[test]
fn the_condition_that_decides_is_stated_as_it_came_out() {
    let source = r#"
        class Loans {
            static int days(String kind, int renewals, List<String> holds) {
                if (holds.isEmpty() && renewals < 2) return 28;
                if (kind.startsWith("rare")) return 3;
                return 14;
            }
        }
    "#;
    let case = Case::new(source)
        .call(r#"Loans.days("book", 1, List.of())"#)
        .call(r#"Loans.days("rare map", 1, List.of("a"))"#);
    assert_snapshot!(case.names(), @"
    daysReturns28WhenRenewalsIsBelow2
    daysReturns3WhenKindStartsWithRare
    ");
}

#[test]
fn an_input_that_passes_several_guards_is_called_valid() {
    let source = "
        class Ranges {
            static void check(int low, int high) {
                if (low < 0) throw new IllegalArgumentException();
                if (high < low) throw new IllegalArgumentException();
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Ranges.check(1, 2)").call("Ranges.check(2, 1)").names(), @"
    checkDoesNotThrowWhenInputIsValid
    checkThrowsIllegalArgumentWhenHighIsBelowLow
    ");
}

#[test]
fn an_amount_is_spelled_with_its_point() {
    let source = r#"
        enum Tier { BASIC, PREMIUM }
        class FeePolicy {
            BigDecimal lateFee(long daysLate, Tier tier) {
                long charged = tier == Tier.PREMIUM ? daysLate - 7 : daysLate;
                if (charged <= 0) return BigDecimal.ZERO;
                return new BigDecimal("0.25").multiply(BigDecimal.valueOf(charged));
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call("new FeePolicy().lateFee(8, Tier.PREMIUM)").names(), @"lateFeeReturns0Point25WhenTierIsPremium");
}

#[test]
fn a_lookup_is_named_for_whether_it_found_something() {
    let source = r#"
        class Shelf {
            static String findBook(int id) { return id > 0 ? "atlas" : null; }
        }
        class Desk {
            static int status(int id) {
                String currentBook = Shelf.findBook(id);
                if (currentBook == null) return 404;
                return 200;
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call("Desk.status(0)").call("Desk.status(1)").names(), @"
    statusReturns404WhenNoBookIsFound
    statusReturns200WhenBookIsFound
    ");
}

#[test]
fn a_local_variable_is_named_for_the_property_that_it_holds() {
    let source = "
        class Parcel {
            int grams;
            int getGrams() { return grams; }
        }
        class Scales {
            static boolean isHeavy(Parcel parcel) {
                int measured = parcel.getGrams();
                return measured > 500;
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Scales.isHeavy(new Parcel())").names(), @"isHeavyReturnsFalseWhenParcelGramsIsAtMost500");
}

#[test]
fn a_condition_that_makes_no_difference_names_no_test() {
    let source = "
        class Fees {
            static int fee(int weight, int copies) {
                int base = weight > 5 ? 9 : 3;
                if (copies > 0) base = Math.max(base, 1);
                return base;
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Fees.fee(7, 2)").names(), @"feeReturnsBaseWhenWeightIsAbove5");
}

#[test]
fn a_lazy_getter_is_named_for_its_first_call() {
    let source = "
        class Basket {
            private List<String> items;
            List<String> getItems() {
                if (items == null) items = new ArrayList<>();
                return items;
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("new Basket().getItems()").names(), @"getItemsReturnsEmptyWhenFirstCalled");
}

#[test]
fn a_change_is_named_for_what_it_leaves() {
    let source = "
        enum Stage { OPEN, PAID }
        class Bill {
            Stage stage = Stage.OPEN;
            void pay() { stage = Stage.values()[stage.ordinal() + 1]; }
        }
    ";
    assert_snapshot!(Case::new(source).call("new Bill().pay()").names(), @"paySetsStageToPaid");
}

#[test]
fn a_collection_that_ends_up_empty_is_named_so() {
    let source = r#"
        class Tray {
            final List<String> letters = new ArrayList<>(List.of("a"));
            void sweep() { letters.clear(); }
        }
    "#;
    assert_snapshot!(Case::new(source).call("new Tray().sweep()").names(), @"sweepEmptiesLetters");
}

#[test]
fn a_helpers_parameter_is_no_condition() {
    let source = r#"
        class Labels {
            private String prefix;
            String shown() { return orDash(prefix); }
            private static String orDash(String obj) { return obj == null ? "dash" : obj; }
        }
    "#;
    assert_snapshot!(Case::new(source).call("new Labels().shown()").names(), @"shownReturnsDash");
}

#[test]
fn a_null_pointer_is_named_for_the_null_and_not_for_another_edge_case_on_its_line() {
    let source = "
        interface LetterClient { StringBuilder heading(int id); List<String> lines(int id); }
        class Letters {
            static int length(LetterClient store, int id) {
                StringBuilder text = store.heading(id);
                return text.append(store.lines(id)).length();
            }
        }
    ";
    let call = "Letters.length(new LetterClient() {
        public StringBuilder heading(int id) { return null; }
        public List<String> lines(int id) { return List.of(); } }, 7)";
    assert_snapshot!(Case::new(source).call(call).names(), @"lengthDoesNotCrashWhenHeadingReturnsNull");
}

#[test]
fn a_command_of_the_methods_own_name_comes_before_a_side_step() {
    let source = "
        interface OrderClient { void updateCounter(int by); void insertOrder(int id); void insertLine(int id); }
        class Orders {
            static void insertOrder(OrderClient db, int id) { db.updateCounter(1); db.insertOrder(id); db.insertLine(id); }
        }
    ";
    let call = "Orders.insertOrder(new OrderClient() {
        public void updateCounter(int by) {} public void insertOrder(int id) {} public void insertLine(int id) {} }, 7)";
    assert_snapshot!(Case::new(source).call(call).names(), @"insertOrderInsertsOrderAndLine");
}

#[test]
fn what_is_missing_decides_if_it_leads_into_an_else() {
    let source = r#"
        class Checkout {
            static String finish(boolean confirmed, String basket) {
                if (confirmed) {
                    if (basket != null) {
                        return "thanks";
                    } else {
                        return "error";
                    }
                }
                return "form";
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call("Checkout.finish(true, null)").names(), @"finishReturnsErrorWhenBasketIsNull");
}

#[test]
fn an_answer_has_the_name_that_the_source_gives_it() {
    let source = "
        interface PlanRepository { Plan find(); }
        class Plan {
            final int seats;
            Plan(int seats) { this.seats = seats; }
        }
        class Upgrades {
            static Plan larger(PlanRepository plans, Plan plan) {
                Plan currentPlan = plans.find();
                return plan.seats > currentPlan.seats ? plan : currentPlan;
            }
        }
    ";
    assert_snapshot!(Case::new(source).call("Upgrades.larger(() -> new Plan(9), new Plan(4))").of_method("larger").tests(), @"
    @Test
    void largerReturnsPlanWhenPlanSeatsIsAtMostTheOther() {
        PlanRepository plans = mock(PlanRepository.class);
        Plan currentPlan = new Plan(9);
        when(plans.find()).thenReturn(currentPlan);

        assertSame(currentPlan, Upgrades.larger(plans, new Plan(4)));
    }
    ");
}

#[test]
fn a_name_says_what_is_rejected_or_invalidated_and_not_which_page_follows() {
    let source = r#"
        interface ErrorsService { void rejectValue(String field, String code); boolean hasErrors(); }
        interface SessionService { void invalidate(); }
        interface HeaderService { void setHeader(String name, String value); }
        class Forms {
            static String submit(ErrorsService errors, String name) {
                if (name == null) {
                    errors.rejectValue("name", "required");
                    errors.rejectValue("birthDate", "required");
                }
                if (errors.hasErrors()) {
                    return "form";
                }
                return "home";
            }
            static String leave(SessionService session) { session.invalidate(); return "home"; }
            static void stamp(HeaderService response) { response.setHeader("Retry-After", "5"); }
        }
    "#;
    let case = Case::new(source).call("Forms.submit(new ErrorsService() { public void rejectValue(String field, String code) {} public boolean hasErrors() { return true; } }, null)").call("Forms.leave(() -> {})");
    assert_snapshot!(case.call("Forms.stamp((name, value) -> {})").names(), @"
    submitRejectsNameAndBirthDateWhenNameIsNull
    leaveInvalidatesSession
    stampSetsRetryAfterHeader
    ");
}

#[test]
fn a_comparison_with_minus_one_is_named_for_the_order_that_it_means() {
    let source = "
        class Stock {
            static boolean covers(Integer left, Integer wanted) { return left.compareTo(wanted) != -1; }
        }
    ";
    assert_snapshot!(Case::new(source).call("Stock.covers(2, 5)").names(), @"coversReturnsFalseWhenLeftIsBelowWanted");
}

#[test]
fn a_wrapped_value_and_a_constant_that_comes_first_are_named_as_a_reader_would() {
    let source = "
        enum Status { OPEN, PAID }
        class Money { private final int cents; Money(int cents) { this.cents = cents; } int value() { return cents; } }
        class Bill {
            static Money due(Status status, int cents) { if (Status.OPEN.equals(status)) return new Money(2 * cents); return null; }
        }
    ";
    assert_snapshot!(Case::new(source).call("Bill.due(Status.OPEN, 35)").of_method("due").names(), @"dueReturnsMoneyOf70WhenStatusIsOpen");
}
