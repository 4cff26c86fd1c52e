//! What takes the place of a user's input, and how it is repaired when it leaves the recorded path.

use insta::assert_snapshot;

use crate::harness::Case;

#[test]
fn unknown_words_are_replaced_and_give_the_test_no_name() {
    let source = r#"
        class Greeter {
            static String greet(String name) { return "Hello " + name; }
        }
    "#;
    let case = Case::new(source).call(r#"Greeter.greet("Ingeborg")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void greetReturnsTextWithName() {
        assertEquals("Hello Name", Greeter.greet("Name"));
    }
    "#);
}

#[test]
fn a_word_that_the_code_knows_stays() {
    let source = r#"
        class Router {
            static int queueOf(String subject) { return subject.startsWith("refund") ? 1 : 2; }
        }
    "#;
    let case = Case::new(source).call(r#"Router.queueOf("refund for Ingeborg")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void queueOfReturns1WhenSubjectStartsWithRefund() {
        assertEquals(1, Router.queueOf("refund bar Demotext"));
    }
    "#);
}

#[test]
fn a_stand_in_gets_the_prefix_that_the_code_compares_with() {
    let source = r#"
        class Router {
            static int queueOf(String code) { return code.startsWith("EXP") ? 1 : 2; }
        }
    "#;
    let case = Case::new(source).call(r#"Router.queueOf("EXPORTED")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void queueOfReturns1WhenCodeHasTheExpectedPrefix() {
        assertEquals(1, Router.queueOf("EXP"));
    }
    "#);
}

#[test]
fn a_stand_in_gets_the_character_that_the_code_compares_with() {
    let source = "
        class Router {
            static int queueOf(String code) { return code.charAt(2) == 'W' ? 1 : 2; }
        }
    ";
    let case = Case::new(source).call(r#"Router.queueOf("KLWRT")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void queueOfReturns1WhenCodeCharIsW() {
        assertEquals(1, Router.queueOf("ALWHA"));
    }
    "#);
}

#[test]
fn a_number_is_moved_across_the_recorded_threshold() {
    let source = "
        class Limits {
            static int levelOf(long cents) { return cents > 1_800_000 ? 1 : 2; }
        }
    ";
    let case = Case::new(source).call("Limits.levelOf(1_934_551)").with_user_input();
    assert_snapshot!(case.tests(), @"
    @Test
    void levelOfReturns1() {
        assertEquals(1, Limits.levelOf(1_800_001L));
    }
    ");
}

#[test]
fn a_result_that_decides_without_a_branch_is_repaired_too() {
    let source = r#"
        class Router {
            static boolean isUrgent(String comment) { return comment.contains("urgent"); }
        }
    "#;
    let case = Case::new(source).call(r#"Router.isUrgent("nonurgently")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void isUrgentReturnsTrueWhenCommentContainsKeyword() {
        assertTrue(Router.isUrgent("urgent"));
    }
    "#);
}

#[test]
fn a_code_of_the_jdk_is_guessed_for_a_stand_in_that_crashes() {
    let source = "
        class Prices {
            static int digitsOf(String code) { return Currency.getInstance(code).getDefaultFractionDigits() == 2 ? 1 : 2; }
        }
    ";
    let case = Case::new(source).call(r#"Prices.digitsOf("NOK")"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void digitsOfReturns1WhenDefaultFractionDigitsIs2() {
        assertEquals(1, Prices.digitsOf("USD"));
    }
    "#);
}

#[test]
fn a_date_is_moved_to_the_edge_that_the_code_tests() {
    let source = "
        class Birthdays {
            static int kindOf(LocalDate day) { return day.getMonthValue() == 2 && day.getDayOfMonth() == 29 ? 1 : 2; }
        }
    ";
    let case = Case::new(source).call(r#"Birthdays.kindOf(LocalDate.parse("1956-02-29"))"#).with_user_input();
    assert_snapshot!(case.tests(), @"
    @Test
    void kindOfReturns1WhenDayOfMonthIs29() {
        assertEquals(1, Birthdays.kindOf(LocalDate.of(1956, 2, 29)));
    }
    ");
}

#[test]
fn binary_data_gets_the_byte_that_the_code_compares_with() {
    let source = "
        class Frames {
            static int kindOf(byte[] frame) { return frame[1] == 0x7f ? 1 : 2; }
        }
    ";
    let case = Case::new(source).call("Frames.kindOf(new byte[] {-2, 0x7f, -102, 0x31, 13})").with_user_input();
    assert_snapshot!(case.tests(), @"
    @Test
    void kindOfReturns1() {
        assertEquals(1, Frames.kindOf(new byte[] {16, 127, 18, 19, 20}));
    }
    ");
}

#[test]
fn the_answer_of_a_collaborator_is_repaired_like_an_argument() {
    let source = r#"
        interface CodeRepository { String find(int id); }
        record Router(CodeRepository codes) {
            int queueOf(int id) { return codes.find(id).startsWith("EXP") ? 1 : 2; }
        }
    "#;
    let case = Case::new(source).call(r#"new Router(id -> "EXPORTED").queueOf(4)"#).with_user_input();
    assert_snapshot!(case.tests(), @r#"
    @Test
    void queueOfReturns1WhenFindHasTheExpectedPrefix() {
        CodeRepository codes = mock(CodeRepository.class);
        Router router = new Router(codes);
        when(codes.find(4)).thenReturn("EXP");

        assertEquals(1, router.queueOf(4));
    }
    "#);
}

#[test]
fn a_secret_is_never_repaired_into_the_one_in_the_code() {
    let source = r#"
        class Door {
            static int open(String password) { return password.equals("Kestrelwing") ? 1 : 2; }
        }
    "#;
    let case = Case::new(source).call(r#"Door.open("Kestrelwing")"#).with_user_input();
    assert_snapshot!(case.tests(), @"No test (need-test): the replay takes other branches than production did. It may depend on a value that was redacted. List that in `redact.keep` if it is harmless, or test it by hand");
}

#[test]
fn stand_ins_and_times_give_way_to_values_that_say_what_they_are_for() {
    let source = r#"
        record Draft(String title, String body, String email, Instant written) {}
        record Post(String slug, String body, String email, Instant written) {
            static Post of(Draft draft) {
                return new Post(draft.title().toLowerCase().replace(' ', '-'), draft.body(), draft.email(), draft.written());
            }
        }
    "#;
    let call = r#"Post.of(new Draft("Herbst am Wannsee", "Wunderbar, nicht wahr?", "ingeborg@gmx.de", Instant.now().truncatedTo(java.time.temporal.ChronoUnit.DAYS).plusMillis(34_567_891)))"#;
    let test = Case::new(source).call(call).with_user_input().tests();
    let (_, time) = test.split_once("Instant.parse(\"").unwrap();
    assert_snapshot!(test.replace(&time[..10], "TODAY"), @r#"
    @Test
    void ofReturnsNewPost() {
        Draft draft = new Draft("Some title", "Some body", "user@example.com", Instant.parse("TODAYT09:00:00Z"));

        Post result = Post.of(draft);

        assertEquals(
                new Post("some-title", "Some body", "user@example.com", Instant.parse("TODAYT09:00:00Z")), result);
    }
    "#);
}

#[test]
fn a_stand_in_stays_if_the_call_measures_it() {
    let source = r#"
        class Rules {
            static boolean fits(String title) { return title.length() < 20; }
        }
    "#;
    assert_snapshot!(Case::new(source).call(r#"Rules.fits("Herbst am Wannsee")"#).with_user_input().tests(), @r#"
    @Test
    void fitsReturnsTrueWhenTitleLengthIsBelow20() {
        assertTrue(Rules.fits("Foobar am Foxtrot"));
    }
    "#);
}
