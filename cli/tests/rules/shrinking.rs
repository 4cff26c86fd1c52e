//! What is left out of a test's setup.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_long_list_keeps_two_elements() {
    let source = "
        class Bag {
            private final List<Integer> weights = new ArrayList<>();
            void add(int weight) { weights.add(weight); }
            int total() { int total = 0; for (int weight : weights) total += weight; return total; }
        }
    ";
    let call = "Bag bag = new Bag(); for (int i = 1; i < 12; i++) bag.add(i); bag.total()";
    assert_snapshot!(check(source, call), @"
    @Test
    void totalReturns3() {
        Bag bag = new Bag();
        bag.add(1);
        bag.add(2);

        assertEquals(3, bag.total());
    }
    ");
}

#[test]
fn an_element_that_a_branch_needs_stays() {
    let source = "
        class Marks {
            static int failed(List<Integer> marks) { int count = 0; for (int mark : marks) if (mark < 0) count++; return count; }
        }
    ";
    assert_snapshot!(check(source, "Marks.failed(List.of(5, 6, 7, 8, -1))"), @"
    @Test
    void failedReturnsCountWhenMarkIsNegative() {
        assertEquals(1, Marks.failed(List.of(7, 8, -1)));
    }
    ");
}

#[test]
fn a_field_that_is_read_and_changes_nothing_is_not_set() {
    let source = "
        class Parcel { int grams; String note; }
        class Post {
            static int price(Parcel parcel) { String.valueOf(parcel.note); return parcel.grams / 10; }
        }
    ";
    assert_snapshot!(check(source, r#"Parcel p = new Parcel(); p.grams = 250; p.note = "fragile"; Post.price(p)"#), @"
    @Test
    void priceReturnsParcelGramsDividedBy10() {
        Parcel parcel = new Parcel();
        parcel.grams = 250;

        assertEquals(25, Post.price(parcel));
    }
    ");
}

#[test]
fn an_argument_that_takes_much_to_make_and_is_not_needed_is_mocked() {
    let source = "
        interface Store {}
        record Folder(String name) {}
        record Drive(Folder root) {}
        record DiskStore(Drive drive) implements Store {}
        class Cache {
            private final int limit;
            private final Store store;
            Cache(Store store, int limit) {
                this.store = Objects.requireNonNull(store);
                this.limit = limit;
            }
            boolean isFull(int size) { return store != null && size >= limit; }
        }
    ";
    assert_snapshot!(check(source, r#"new Cache(new DiskStore(new Drive(new Folder("data"))), 3).isFull(4)"#), @"
    @Test
    void isFullReturnsTrueWhenSizeIsAtLeastLimit() {
        Cache cache = new Cache(mock(Store.class), 3);

        assertTrue(cache.isFull(4));
    }
    ");
}

#[test]
fn a_stub_gives_no_id_that_the_call_never_reads() {
    let source = "
        class Note { int id; }
        interface NoteRepository { void save(Note note); }
        record Notes(NoteRepository notes) {
            void keep(Note note) { notes.save(note); }
        }
    ";
    assert_snapshot!(check(source, "new Notes(note -> note.id = 4).keep(new Note())"), @"
    @Test
    void keepSavesNote() {
        NoteRepository noteRepository = mock(NoteRepository.class);
        Notes notes = new Notes(noteRepository);
        Note note = new Note();

        notes.keep(note);

        verify(noteRepository).save(note);
    }
    ");
}

#[test]
fn a_long_text_that_is_only_handed_on_becomes_a_word() {
    let source = "
        record Letter(String subject, byte[] body, Date sent) {
            Letter forwarded() { return new Letter(\"Fwd\", body, sent); }
        }
    ";
    let call = r#"new Letter("a", "one line of a letter that goes on for quite a while, and then for a while more".getBytes(), new Date(1500000000000L)).forwarded()"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void forwardedReturnsLetterWithSubject() {
        Letter letter = new Letter("a", "body".getBytes(StandardCharsets.UTF_8), new Date(1000L));

        Letter result = letter.forwarded();

        assertEquals("Fwd", result.subject());
    }
    "#);
}

#[test]
fn a_long_text_that_the_call_looks_into_stays() {
    let source = r#"
        class Codes {
            static boolean isIban(String text) { return text.matches("[A-Z]{2}[0-9 ]{20,40}"); }
        }
    "#;
    assert_snapshot!(check(source, r#"Codes.isIban("a line that is far too long to be the number of any account at all")"#), @r#"
    @Test
    void isIbanReturnsFalseWhenTextDoesNotMatchPattern() {
        assertFalse(Codes.isIban("a line that is far too long to be the number of any account at all"));
    }
    "#);
}

#[test]
fn an_object_is_made_by_a_shorter_constructor_if_the_other_arguments_change_nothing() {
    let source = "
        class Member {
            final String name; final int level;
            Member(int level) { this(null, level); }
            Member(String name, int level) { this.name = name; this.level = level; }
        }
        class Club {
            static int fee(Member member) { String.valueOf(member.name); return member.level * 5; }
        }
    ";
    assert_snapshot!(check(source, r#"Club.fee(new Member("guest", 3))"#), @"
    @Test
    void feeReturnsMemberLevelTimes5() {
        assertEquals(15, Club.fee(new Member(3)));
    }
    ");
}

#[test]
fn a_stub_that_only_feeds_a_log_line_is_left_out_and_equal_answers_are_given_once() {
    let source = r#"
        interface FormClient { String address(); List<String> errors(); }
        class Forms {
            static int count(FormClient form) {
                System.getLogger("forms").log(System.Logger.Level.TRACE, "at " + form.address());
                return form.errors().size() + form.errors().size();
            }
        }
    "#;
    let call = r#"Forms.count(new FormClient() {
        public String address() { return "/orders"; }
        public List<String> errors() { return new ArrayList<>(List.of("late")); }
    })"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void countReturns2() {
        FormClient form = mock(FormClient.class);
        when(form.errors()).thenReturn(List.of("late"));

        assertEquals(2, Forms.count(form));
    }
    "#);
}

#[test]
fn a_timestamp_in_the_result_does_not_keep_the_setup_from_shrinking() {
    let source = "
        class Parcel { int grams; String note; }
        record Receipt(int price, long printedAt) {}
        class Post {
            static Receipt send(Parcel parcel) { String.valueOf(parcel.note); return new Receipt(parcel.grams / 10, System.currentTimeMillis()); }
        }
    ";
    assert_snapshot!(check(source, r#"Parcel p = new Parcel(); p.grams = 250; p.note = "fragile"; Post.send(p)"#), @"
    @Test
    void sendReturnsReceiptWithPrice() {
        Parcel parcel = new Parcel();
        parcel.grams = 250;

        Receipt result = Post.send(parcel);

        assertEquals(25, result.price());
    }
    ");
}

#[test]
fn an_element_that_only_a_callee_passes_over_is_left_out() {
    let source = r#"
        class Shelf {
            final List<String> titles = new ArrayList<>();
            boolean holds(String wanted) { for (String title : titles) if (title.equals(wanted)) return true; return false; }
        }
        class Clerk {
            static String answer(Shelf shelf, String title) { return shelf.holds(title) ? "here" : "gone"; }
        }
    "#;
    let call = r#"Shelf shelf = new Shelf(); shelf.titles.add("Emma"); Clerk.answer(shelf, "Ulysses")"#;
    assert_snapshot!(Case::new(source).call(call).of_method("answer").tests(), @r#"
    @Test
    void answerReturnsGoneWhenShelfDoesNotHoldTitle() {
        assertEquals("gone", Clerk.answer(new Shelf(), "Ulysses"));
    }
    "#);
}

#[test]
fn a_constructor_of_all_fields_gives_way_to_the_setters_that_matter() {
    let source = r#"
        class Post {
            private String title, text, author; private int likes;
            public Post() {}
            public Post(String title, String text, String author, int likes) { this.title = title; this.text = text; this.author = author; this.likes = likes; }
            public void setTitle(String title) { this.title = title; }
            public void setText(String text) { this.text = text; }
            public void setAuthor(String author) { this.author = author; }
            public void setLikes(int likes) { this.likes = likes; }
            int score() { List.of("" + title + text + author); return 3 * likes; }
        }
    "#;
    assert_snapshot!(check(source, r#"new Post("Tea", "Hot", "Ann", 4).score()"#), @"
    @Test
    void scoreReturns3TimesLikes() {
        Post post = new Post();
        post.setLikes(4);

        assertEquals(12, post.score());
    }
    ");
}

#[test]
fn ids_that_are_equal_by_chance_are_set_apart_and_an_unused_answer_is_left_out() {
    let source = r#"
        class Note {}
        interface NoteRepository { Note draft(String text); boolean existsByPostAndLine(long post, long line); }
        class NoNotes implements NoteRepository {
            public Note draft(String text) { return new Note(); }
            public boolean existsByPostAndLine(long post, long line) { return true; }
        }
        record Notes(NoteRepository repository) {
            Note add(long postId, long lineId) {
                Note note = repository.draft("new");
                if (repository.existsByPostAndLine(postId, lineId)) throw new IllegalStateException("taken");
                return note;
            }
        }
    "#;
    assert_snapshot!(Case::new(source).call("new Notes(new NoNotes()).add(1, 1)").of_method("add").tests(), @r#"
    @Test
    void addThrowsIllegalStateWhenPostAndLineExists() {
        NoteRepository repository = mock(NoteRepository.class);
        Notes notes = new Notes(repository);
        when(repository.existsByPostAndLine(1L, 2L)).thenReturn(true);

        IllegalStateException thrown = assertThrows(IllegalStateException.class, () -> notes.add(1L, 2L));

        assertEquals("taken", thrown.getMessage());
    }
    "#);
}

#[test]
fn a_value_that_a_generated_getter_hands_on_stays_even_if_it_changes_nothing() {
    let source = r#"
        @interface Generated {}
        class Form {
            private String title;
            @Generated public String getTitle() { return title; }
            public void setTitle(String title) { this.title = title; }
        }
        class Page { String title; int edits; }
        interface PageRepository { Page find(); void save(Page page); }
        class OnePage implements PageRepository {
            public Page find() { Page page = new Page(); page.title = "Tea"; return page; }
            public void save(Page page) {}
        }
        record Pages(PageRepository repository) {
            void edit(Form form) { Page page = repository.find(); page.title = form.getTitle(); page.edits++; repository.save(page); }
        }
    "#;
    let call = r#"Form form = new Form(); form.setTitle("Tea"); new Pages(new OnePage()).edit(form)"#;
    assert_snapshot!(Case::new(source).call(call).of_method("edit").tests(), @r#"
    @Test
    void editSavesPage() {
        PageRepository repository = mock(PageRepository.class);
        Pages pages = new Pages(repository);
        Form form = new Form();
        form.setTitle("Tea");
        Page page = new Page();
        when(repository.find()).thenReturn(page);

        pages.edit(form);

        assertEquals("Tea", page.title);
        assertEquals(1, page.edits);
        verify(repository).save(page);
    }
    "#);
}
