//! How a mock answers, and how the arguments of its calls are matched.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn successive_answers_share_one_stub() {
    let source = "
        interface QueueClient { String poll(); }
        record Drain(QueueClient queue) {
            int count() { int count = 0; while (queue.poll() != null) count++; return count; }
        }
    ";
    let call = r#"Iterator<String> next = Arrays.asList("a", "b", null).iterator(); new Drain(next::next).count()"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void countReturns2WhenPollReturnsNull() {
        QueueClient queue = mock(QueueClient.class);
        Drain drain = new Drain(queue);
        when(queue.poll()).thenReturn("a", "b").thenReturn(null);

        assertEquals(2, drain.count());
    }
    "#);
}

#[test]
fn a_collaborator_that_threw_is_stubbed_to_throw() {
    let source = "
        interface PaymentGateway { void charge(int cents) throws IOException; }
        record Checkout(PaymentGateway gateway) {
            boolean pay(int cents) { try { gateway.charge(cents); return true; } catch (IOException e) { return false; } }
        }
    ";
    assert_snapshot!(check(source, r#"new Checkout(cents -> { throw new IOException("declined"); }).pay(500)"#), @r#"
    @Test
    void payReturnsFalseWhenChargeFails() throws Exception {
        PaymentGateway gateway = mock(PaymentGateway.class);
        Checkout checkout = new Checkout(gateway);
        doThrow(new IOException("declined")).when(gateway).charge(500);

        boolean result = checkout.pay(500);

        assertFalse(result);
        verify(gateway).charge(500);
    }
    "#);
}

#[test]
fn an_answer_with_a_wildcard_is_stubbed_with_do_return() {
    let source = "
        interface RateClient { List<? extends Number> rates(); }
        record Rates(RateClient client) {
            int first() { return 2 * client.rates().get(0).intValue(); }
        }
    ";
    assert_snapshot!(check(source, "new Rates(() -> List.of(4)).first()"), @"
    @Test
    void firstReturns8() {
        RateClient client = mock(RateClient.class);
        Rates rates = new Rates(client);
        doReturn(List.of(4)).when(client).rates();

        assertEquals(8, rates.first());
    }
    ");
}

#[test]
fn a_collaborator_that_returned_its_argument_does_so_again() {
    let source = "
        class Note { String text; }
        interface NoteRepository { Note save(Note note); }
        record Notes(NoteRepository notes) {
            Note add(String text) { Note note = new Note(); note.text = text; return notes.save(note); }
        }
    ";
    assert_snapshot!(check(source, r#"new Notes(note -> note).add("milk")"#), @r#"
    @Test
    void addSavesNote() {
        NoteRepository noteRepository = mock(NoteRepository.class);
        Notes notes = new Notes(noteRepository);
        when(noteRepository.save(any(Note.class))).thenAnswer(invocation -> invocation.getArgument(0));

        Note result = notes.add("milk");

        assertEquals("milk", result.text);
        ArgumentCaptor<Note> noteCaptor = ArgumentCaptor.forClass(Note.class);
        verify(noteRepository).save(noteCaptor.capture());
        assertEquals("milk", noteCaptor.getValue().text);
    }
    "#);
}

#[test]
fn what_a_collaborator_set_on_its_argument_is_set_again() {
    let source = r#"
        class Note {
            private int id;
            int getId() { return id; }
            void setId(int id) { this.id = id; }
        }
        interface NoteRepository { void insert(Note note); }
        record Notes(NoteRepository notes) {
            String add() { Note note = new Note(); notes.insert(note); return "note " + note.getId(); }
        }
    "#;
    assert_snapshot!(check(source, "new Notes(note -> note.setId(7)).add()"), @r#"
    @Test
    void addInsertsNote() {
        NoteRepository noteRepository = mock(NoteRepository.class);
        Notes notes = new Notes(noteRepository);
        doAnswer(invocation -> {
            Note givenNote = invocation.getArgument(0);
            givenNote.setId(7);
            return null;
        }).when(noteRepository).insert(any(Note.class));

        String result = notes.add();

        assertEquals("note 7", result);
        verify(noteRepository).insert(any(Note.class));
    }
    "#);
}

#[test]
fn what_a_collaborator_put_into_a_container_is_put_there_again() {
    let source = r#"
        interface StockClient { void load(List<String> names, Map<String, Integer> counts, int[] total); }
        record Stock(StockClient client) {
            String show() {
                List<String> names = new ArrayList<>();
                Map<String, Integer> counts = new HashMap<>();
                int[] total = {0};
                client.load(names, counts, total);
                return names + " " + counts + " " + total[0];
            }
        }
    "#;
    let call = r#"
        new Stock((names, counts, total) -> { names.add("tea"); counts.put("tea", 2); total[0] = 2;
        }).show()
    "#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void showCallsLoad() {
        StockClient client = mock(StockClient.class);
        Stock stock = new Stock(client);
        int[] ints = new int[] {2};
        doAnswer(invocation -> {
            List<Object> givenList = invocation.getArgument(0);
            Map<Object, Object> givenMap = invocation.getArgument(1);
            int[] givenInts = invocation.getArgument(2);
            assertEquals(List.of(), givenList);
            assertEquals(Map.of(), givenMap);
            assertArrayEquals(new int[] {0}, givenInts);
            givenList.addAll(List.of("tea"));
            givenMap.put("tea", 2);
            System.arraycopy(ints, 0, givenInts, 0, ints.length);
            return null;
        }).when(client).load(anyList(), anyMap(), any(int[].class));

        String result = stock.show();

        assertEquals("[tea] {tea=2} 2", result);
        verify(client).load(anyList(), anyMap(), any(int[].class));
    }
    "#);
}

#[test]
fn an_argument_without_equals_is_captured_and_checked_by_field() {
    let source = r#"
        class Mail { String to; int size; }
        interface Mailer { void send(Mail mail, String queue); }
        record Reminders(Mailer mailer) {
            void remind(List<String> customers) {
                for (String to : customers) { Mail mail = new Mail(); mail.to = to; mail.size = 1; mailer.send(mail, "bulk"); }
            }
        }
    "#;
    assert_snapshot!(check(source, r#"new Reminders((mail, queue) -> {}).remind(List.of("ada", "bob"))"#), @r#"
    @Test
    void remindSendsMail() {
        Mailer mailer = mock(Mailer.class);
        Reminders reminders = new Reminders(mailer);

        reminders.remind(List.of("ada", "bob"));

        ArgumentCaptor<Mail> mailCaptor = ArgumentCaptor.forClass(Mail.class);
        verify(mailer, times(2)).send(mailCaptor.capture(), eq("bulk"));
        Mail mail = mailCaptor.getAllValues().get(0);
        assertEquals("ada", mail.to);
        assertEquals(1, mail.size);
        assertEquals("bob", mailCaptor.getAllValues().get(1).to);
    }
    "#);
}

#[test]
fn an_argument_that_changes_after_the_call_is_checked_within_the_stub() {
    let source = r#"
        class Job { String state; }
        interface JobRepository { void save(Job job); }
        record Runner(JobRepository jobs) {
            String run() { Job job = new Job(); job.state = "started"; jobs.save(job); job.state = "done"; return job.state; }
        }
    "#;
    assert_snapshot!(check(source, "new Runner(job -> {}).run()"), @r#"
    @Test
    void runSavesJob() {
        JobRepository jobs = mock(JobRepository.class);
        Runner runner = new Runner(jobs);
        doAnswer(invocation -> {
            Job givenJob = invocation.getArgument(0);
            assertEquals("started", givenJob.state);
            return null;
        }).when(jobs).save(any(Job.class));

        String result = runner.run();

        assertEquals("done", result);
        verify(jobs).save(any(Job.class));
    }
    "#);
}

#[test]
fn an_argument_that_varies_is_matched_by_its_type() {
    let source = r#"
        interface AuditService { void log(String event, long at, Runnable undo, String note); }
        record Door(AuditService audit) {
            int open(int floor) { audit.log("open", System.nanoTime(), () -> {}, null); return floor + 1; }
        }
    "#;
    assert_snapshot!(check(source, "new Door((event, at, undo, note) -> {}).open(2)"), @r#"
    @Test
    void openReturnsFloorPlus1() {
        AuditService audit = mock(AuditService.class);
        Door door = new Door(audit);

        int result = door.open(2);

        assertEquals(3, result);
        verify(audit).log(eq("open"), anyLong(), any(Runnable.class), isNull());
    }
    "#);
}

#[test]
fn a_late_capture_borrows_the_answers_of_an_exact_one() {
    let source = r#"
        interface UserRepository { String findName(int id); }
        record Greeter(UserRepository users) {
            String greet(int id, boolean loud) { String name = users.findName(id).trim(); return loud ? name + "!" : name; }
        }
    "#;
    let call = r#"
        Greeter greeter = new Greeter(id -> "ada");
        for (int i = 0; i < 5000; i++) greeter.greet(1, false);
        greeter.greet(1, true)
    "#;
    let case = Case::new(source).call(call);
    assert!(case.descriptions().contains("Captured at the call's exit."), "{}", case.descriptions());
    assert_snapshot!(case.tests(), @r#"
    @Test
    void greetReturnsAdaWhenLoudIsFalse() {
        UserRepository users = mock(UserRepository.class);
        Greeter greeter = new Greeter(users);
        when(users.findName(1)).thenReturn("ada");

        assertEquals("ada", greeter.greet(1, false));
    }

    @Test
    void greetReturnsTextWithNameWhenLoudIsTrue() {
        UserRepository users = mock(UserRepository.class);
        Greeter greeter = new Greeter(users);
        when(users.findName(1)).thenReturn("ada");

        assertEquals("ada!", greeter.greet(1, true));
    }
    "#);
}

#[test]
fn objects_that_are_equal_but_get_other_answers_are_matched_by_identity() {
    let source = "
        class Cart {
            @Override public boolean equals(Object other) { return other instanceof Cart; }
            @Override public int hashCode() { return 1; }
        }
        interface PriceService { int price(Cart cart); }
        record Carts(PriceService prices) { int saving(Cart old, Cart fresh) { return prices.price(old) - prices.price(fresh); } }
    ";
    let call = "int[] next = {9}; new Carts(cart -> next[0] -= 2).saving(new Cart(), new Cart())";
    assert_snapshot!(check(source, call), @"
    @Test
    void savingReturns2() {
        PriceService prices = mock(PriceService.class);
        Carts carts = new Carts(prices);
        Cart old = new Cart();
        Cart fresh = new Cart();
        when(prices.price(same(old))).thenReturn(7);
        when(prices.price(same(fresh))).thenReturn(5);

        assertEquals(2, carts.saving(old, fresh));
    }
    ");
}
