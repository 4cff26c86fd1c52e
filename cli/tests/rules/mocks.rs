//! Which collaborators are mocked, and which of their calls are stubbed or verified.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_query_is_stubbed_and_not_verified() {
    let source = "
        interface PriceRepository { int find(String item); }
        record Till(PriceRepository prices) {
            int total(String item, int count) { return count * prices.find(item); }
        }
    ";
    let case = Case::new(source).call(r#"new Till(item -> 40).total("tea", 3)"#);
    assert_snapshot!(case.tests_with_imports(), @r#"
    import org.junit.jupiter.api.Test;
    import static org.junit.jupiter.api.Assertions.assertEquals;
    import static org.mockito.Mockito.mock;
    import static org.mockito.Mockito.when;
    @Test
    void totalReturns120() {
        PriceRepository prices = mock(PriceRepository.class);
        Till till = new Till(prices);
        when(prices.find("tea")).thenReturn(40);

        assertEquals(120, till.total("tea", 3));
    }
    "#);
}

#[test]
fn a_command_is_verified() {
    let source = "
        interface Mailer { void send(String to, int orders); }
        record Reminders(Mailer mailer) {
            void remind(String customer) { mailer.send(customer, 2); }
        }
    ";
    assert_snapshot!(check(source, r#"new Reminders((to, orders) -> {}).remind("ada")"#), @r#"
    @Test
    void remindSends() {
        Mailer mailer = mock(Mailer.class);
        Reminders reminders = new Reminders(mailer);

        reminders.remind("ada");

        verify(mailer).send("ada", 2);
    }
    "#);
}

#[test]
fn a_command_whose_answer_is_used_is_stubbed_and_verified() {
    let source = r#"
        interface NoteRepository { int save(String note); }
        record Notes(NoteRepository notes) {
            String add(String note) { return "note " + notes.save(note.trim()); }
        }
    "#;
    assert_snapshot!(check(source, r#"new Notes(note -> 7).add(" milk ")"#), @r#"
    @Test
    void addSaves() {
        NoteRepository noteRepository = mock(NoteRepository.class);
        Notes notes = new Notes(noteRepository);
        when(noteRepository.save("milk")).thenReturn(7);

        String result = notes.add(" milk ");

        assertEquals("note 7", result);
        verify(noteRepository).save("milk");
    }
    "#);
}

#[test]
fn a_call_that_leaves_its_collaborator_alone_verifies_that() {
    let source = "
        interface Mailer { void send(String to); }
        record Reminders(Mailer mailer) {
            void remind(String customer, int due) { if (due > 0) mailer.send(customer); }
        }
    ";
    assert_snapshot!(check(source, r#"new Reminders(to -> {}).remind("ada", 0)"#), @r#"
    @Test
    void remindDoesNotSendWhenDueIsNotPositive() {
        Mailer mailer = mock(Mailer.class);
        Reminders reminders = new Reminders(mailer);

        reminders.remind("ada", 0);

        verifyNoInteractions(mailer);
    }
    "#);
}

#[test]
fn a_call_that_only_asks_verifies_that_it_did_nothing_else() {
    let source = "
        interface MailService { boolean isMuted(String to); default void send(String to) {} }
        record Reminders(MailService mail) {
            void remind(String customer) { if (!mail.isMuted(customer)) mail.send(customer); }
        }
    ";
    assert_snapshot!(check(source, r#"new Reminders(to -> true).remind("ada")"#), @r#"
    @Test
    void remindDoesNotSendWhenCustomerIsMuted() {
        MailService mail = mock(MailService.class);
        Reminders reminders = new Reminders(mail);
        when(mail.isMuted("ada")).thenReturn(true);

        reminders.remind("ada");

        verify(mail, never()).send(anyString());
    }
    "#);
}

#[test]
fn injected_fields_become_mocks_of_the_test_class() {
    let source = "
        interface PriceRepository { int find(String item); }
        class Till {
            private PriceRepository prices;
            static void inject(Till till, PriceRepository prices) { till.prices = prices; }
            int total(String item, int count) { return count * prices.find(item); }
        }
    ";
    let call = r#"Till till = new Till(); Till.inject(till, item -> 40); till.total("tea", 3)"#;
    assert_snapshot!(check(source, call), @r#"
    @Mock
    private PriceRepository prices;
    @InjectMocks
    private Till till;
    @BeforeEach
    void openMocks() {
        MockitoAnnotations.openMocks(this);
    }
    @Test
    void totalReturns120() {
        when(prices.find("tea")).thenReturn(40);

        assertEquals(120, till.total("tea", 3));
    }
    "#);
}

#[test]
fn a_generic_collaborator_keeps_its_type_arguments() {
    let source = r#"
        class Labels {
            static String of(Function<Integer, String> names, int id) { return "no. " + names.apply(id); }
        }
    "#;
    assert_snapshot!(check(source, r#"Labels.of(id -> "oak", 4)"#), @r#"
    @Test
    void ofReturnsText() {
        Function<Integer, String> names = mock();
        when(names.apply(4)).thenReturn("oak");

        assertEquals("no. oak", Labels.of(names, 4));
    }
    "#);
}

#[test]
fn the_mocks_of_a_finding_answer_anything_and_are_not_verified() {
    let source = "
        interface UserRepository { String findName(int id); }
        record Greeter(UserRepository users) {
            int width(int id) { return users.findName(id).length(); }
        }
    ";
    assert_snapshot!(check(source, "new Greeter(id -> null).width(4)"), @"
    // Finding: NullPointerException at Source.java:3
    @Test
    void widthDoesNotCrashWhenNoUserIsFound() {
        UserRepository users = mock(UserRepository.class, RETURNS_MOCKS);
        Greeter greeter = new Greeter(users);
        when(users.findName(4)).thenReturn(null);

        assertDoesNotCrash(NullPointerException.class, () -> greeter.width(4));
    }
    ");
}

#[test]
fn a_pulsar_producer_is_known_by_its_name() {
    let producer = "public interface Producer { void send(String message); }";
    // A lambda would be mocked without the catalog, so the producer is a plain class.
    let source = "
        class CountingProducer implements Producer {
            int sent;
            public void send(String message) { sent++; }
        }
        record Orders(Producer producer) {
            void publish(String order) { producer.send(order.trim()); }
        }
    ";
    let case = Case::new(source)
        .with_class_in_other_package("org.apache.pulsar.client.api.Producer", producer)
        .call(r#"new Orders(new CountingProducer()).publish("tea")"#);
    assert_snapshot!(case.tests(), @r#"
    @Test
    void publishSends() {
        Producer producer = mock(Producer.class);
        Orders orders = new Orders(producer);

        orders.publish("tea");

        verify(producer).send("tea");
    }
    "#);
}

#[test]
fn an_argument_that_cannot_be_made_is_mocked_with_the_answers_that_it_gives() {
    let source = r#"
        interface Request { String header(String name); }
        class Parsed implements Request {
            private final String[] words;
            private Parsed(String line) { words = line.split(" "); }
            static class Parser { Request next() { return new Parsed("Accept json"); } }
            public String header(String name) { return words[0].equals(name) ? words[1] : null; }
        }
        class Formats {
            static String of(Request request) { return "text/" + request.header("Accept"); }
        }
    "#;
    assert_snapshot!(check(source, "Formats.of(new Parsed.Parser().next())"), @r#"
    @Test
    void ofReturnsText() {
        Request request = mock(Request.class);
        when(request.header("Accept")).thenReturn("json");

        assertEquals("text/json", Formats.of(request));
    }
    "#);
}

#[test]
fn a_guess_that_asks_a_mock_for_ever_is_given_up() {
    let source = "
        interface ByteClient { int read(); }
        class Counter {
            final ByteClient bytes;
            int count;
            Counter(ByteClient bytes) { this.bytes = bytes; while (bytes.read() != -1) count++; }
            Counter(ByteClient bytes, int count) { this.bytes = bytes; this.count = count; }
            int next() { return count + bytes.read(); }
        }
    ";
    assert_snapshot!(check(source, "new Counter(() -> 4, 3).next()"), @"
    @Test
    void nextReturns7WhenReadReturns4() {
        ByteClient bytes = mock(ByteClient.class);
        Counter counter = new Counter(bytes, 3);
        when(bytes.read()).thenReturn(4);

        assertEquals(7, counter.next());
    }
    ");
}

#[test]
fn a_collaborator_in_a_generic_superclass_is_mocked_as_the_type_that_the_constructor_takes() {
    let source = "
        interface Dao { int count(); }
        interface BookDao extends Dao {}
        class Books implements BookDao { public int count() { return 4; } }
        abstract class Report<D extends Dao> {
            final D dao;
            Report(D dao) { this.dao = dao; }
        }
        class Stock extends Report<BookDao> {
            Stock(BookDao dao) { super(dao); }
            int pairs() { return dao.count() / 2; }
        }
    ";
    assert_snapshot!(check(source, "new Stock(new Books()).pairs()"), @"
    @Test
    void pairsReturns2WhenCountReturns4() {
        BookDao dao = mock(BookDao.class);
        Stock stock = new Stock(dao);
        when(dao.count()).thenReturn(4);

        assertEquals(2, stock.pairs());
    }
    ");
}

#[test]
fn a_frameworks_own_map_becomes_a_real_one() {
    let source = r#"
        class Pages {
            static void fill(Map<String, Object> model, int page) { model.put("next", page + 1); }
        }
    "#;
    let call = "Pages.fill((Map<String, Object>) java.lang.reflect.Proxy.newProxyInstance(Pages.class.getClassLoader(), new Class<?>[] {Map.class}, (it, method, given) -> null), 2)";
    assert_snapshot!(check(source, call), @r#"
    @Test
    void fillUpdatesModel() {
        Map<String, Object> model = new HashMap<>();

        Pages.fill(model, 2);

        assertEquals(Map.of("next", 3), model);
    }
    "#);
}

#[test]
fn a_bean_keeps_the_mocks_that_a_call_does_not_use_and_is_seen_to_leave_them_alone() {
    let source = r#"
        interface ShelfRepository { String find(String id); }
        class Shelves implements ShelfRepository { public String find(String id) { return "oak"; } }
        class Pages {
            private ShelfRepository shelves;
            static void inject(Pages pages, ShelfRepository shelves) { pages.shelves = shelves; }
            String show(String id) {
                if (id != null) { shelves.find(id); }
                return "shelf/Page";
            }
        }
    "#;
    assert_snapshot!(check(source, r#"Pages pages = new Pages(); Pages.inject(pages, new Shelves()); pages.show(null)"#), @r#"
    @Mock
    private ShelfRepository shelves;
    @InjectMocks
    private Pages pages;
    @BeforeEach
    void openMocks() {
        MockitoAnnotations.openMocks(this);
    }
    @Test
    void showReturnsPageWhenIdIsNull() {
        String result = pages.show(null);

        assertEquals("shelf/Page", result);
        verifyNoInteractions(shelves);
    }
    "#);
}

#[test]
fn calls_with_different_keys_are_matched_each_in_its_own_way() {
    let source = r#"
        interface PageClient { void put(String key, Object value); }
        class Draft {
            private String title, text;
            String getTitle() { return title; }
            String getText() { return text; }
        }
        class Forms {
            static void open(PageClient page) {
                page.put("sizes", List.of("S", "M"));
                page.put("draft", new Draft());
            }
        }
    "#;
    assert_snapshot!(check(source, "Forms.open((key, value) -> {})"), @r#"
    @Test
    void openPuts() {
        PageClient page = mock(PageClient.class);

        Forms.open(page);

        verify(page).put("sizes", List.of("S", "M"));
        verify(page).put(eq("draft"), any(Draft.class));
    }
    "#);
}

#[test]
fn an_answer_that_no_constructor_makes_is_mocked() {
    let source = r#"
        interface SeatRepository { Optional<Seat> find(int id); }
        class Seat {
            private int row;
            private Seat() {}
            static SeatRepository load() { Seat seat = new Seat(); seat.row = 4; return id -> Optional.of(seat); }
            int row() { return row; }
        }
        class Fares {
            static int of(SeatRepository seats, int id) { return 100 - seats.find(id).orElseThrow().row(); }
        }
    "#;
    assert_snapshot!(Case::new(source).call("Fares.of(Seat.load(), 7)").of_method("of").tests(), @"
    @Test
    void ofReturns96WhenSeatIsFound() {
        SeatRepository seats = mock(SeatRepository.class);
        Seat seat = mock(Seat.class);
        when(seats.find(7)).thenReturn(Optional.of(seat));
        when(seat.row()).thenReturn(4);

        assertEquals(96, Fares.of(seats, 7));
    }
    ");
}

#[test]
fn a_mock_within_an_answer_is_named_where_it_is_handed_on() {
    let source = r#"
        interface SeatRepository { Optional<Seat> find(int id); void delete(Seat seat); }
        class Seat {
            private Seat() {}
            static SeatRepository load() {
                return new SeatRepository() {
                    public Optional<Seat> find(int id) { return Optional.of(new Seat()); }
                    public void delete(Seat seat) {}
                };
            }
        }
        class Seats {
            static void free(SeatRepository seats, int id) { seats.delete(seats.find(id).orElseThrow()); }
        }
    "#;
    assert_snapshot!(Case::new(source).call("Seats.free(Seat.load(), 7)").of_method("free").tests(), @"
    @Test
    void freeDeletesSeatWhenSeatIsFound() {
        SeatRepository seats = mock(SeatRepository.class);
        Seat seat = mock(Seat.class);
        when(seats.find(7)).thenReturn(Optional.of(seat));

        Seats.free(seats, 7);

        verify(seats).delete(seat);
    }
    ");
}

#[test]
fn an_argument_is_written_as_an_equal_object_only_if_equals_reads_all_of_it() {
    let source = "
        class Email {
            final String address;
            Email(String address) { this.address = address; }
            public boolean equals(Object other) { return other instanceof Email it && address.equals(it.address); }
        }
        class Member {
            final int number;
            final String role;
            Member(int number, String role) { this.number = number; this.role = role; }
            public boolean equals(Object other) { return other instanceof Member it && number == it.number; }
        }
        interface MailService { void send(Email to, Member from); }
        record Invitations(MailService mail) {
            void invite(String address, int by) { mail.send(new Email(address.trim()), new Member(by, \"host\")); }
        }
    ";
    assert_snapshot!(check(source, r#"new Invitations((to, from) -> {}).invite(" a@b", 7)"#), @r#"
    @Test
    void inviteSendsEmail() {
        MailService mail = mock(MailService.class);
        Invitations invitations = new Invitations(mail);

        invitations.invite(" e@a", 7);

        ArgumentCaptor<Member> memberCaptor = ArgumentCaptor.forClass(Member.class);
        verify(mail).send(eq(new Email("e@a")), memberCaptor.capture());
        assertEquals(7, memberCaptor.getValue().number);
        assertEquals("host", memberCaptor.getValue().role);
    }
    "#);
}

#[test]
fn a_default_method_of_a_proxy_runs_on_a_mock_of_its_interface() {
    let source = "
        interface Prices {
            int cents(String item);
            default int euros(String item) { return cents(item) / 100; }
            default int of(String item) { return cents(item); }
        }
    ";
    let call = r#"
        ((Prices) java.lang.reflect.Proxy.newProxyInstance(Prices.class.getClassLoader(), new Class<?>[] {Prices.class},
            (proxy, method, given) -> method.isDefault() ? java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, given) : 450))
        .euros("tea")"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void eurosReturns4() {
        Prices prices = mock(Prices.class, CALLS_REAL_METHODS);
        when(prices.cents("tea")).thenReturn(450);

        assertEquals(4, prices.euros("tea"));
    }
    "#);
    assert_snapshot!(check(source, &call.replace("euros", "of")), @"No test (need-test): it only returns a collaborator's answer, so a test would assert nothing but its own stub. Nothing needs doing");
}

#[test]
fn an_object_that_is_mocked_for_want_of_a_constructor_still_knows_itself_and_leaves_the_context_alone() {
    let source = r#"
        class TenantContextHolder {
            private static final ThreadLocal<TenantService> CURRENT = new ThreadLocal<>();
            static TenantService getTenant() { return CURRENT.get(); }
            static void setTenant(TenantService tenant) { CURRENT.set(tenant); }
            static void clear() { CURRENT.remove(); }
        }
        interface TenantService { String name(); }
        class User {
            private final int rank;
            private User(String line) { rank = line.length(); }
            static class Parser { User next() { return new User("abc"); } }
            int rankOn(Post post) { return post.author() == this ? rank : 0; }
        }
        record Post(User author) {}
        class Labels {
            static String label(User user, Post post) { return TenantContextHolder.getTenant().name() + user.rankOn(post); }
        }
    "#;
    let call = r#"TenantContextHolder.setTenant(() -> "acme"); User user = new User.Parser().next(); Labels.label(user, new Post(user))"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void labelReturnsAcme3() {
        User user = mock(User.class);
        Post post = new Post(user);
        TenantService tenantService = mock(TenantService.class);
        when(tenantService.name()).thenReturn("acme");
        when(user.rankOn(post)).thenReturn(3);
        TenantContextHolder.setTenant(tenantService);

        try {
            assertEquals("acme3", Labels.label(user, post));
        } finally {
            TenantContextHolder.clear();
        }
    }
    "#);
}

#[test]
fn variable_arguments_are_written_out_unless_an_overload_would_take_them() {
    let source = r#"
        interface OrderDao {
            void update(String sql, Object... values);
            void update(String sql, Runnable setter);
            void update(String sql, int timeout);
        }
        class LoudDao implements OrderDao {
            public void update(String sql, Object... values) {}
            public void update(String sql, Runnable setter) {}
            public void update(String sql, int timeout) {}
        }
        record Orders(OrderDao dao) {
            void cancel(String id, int line) {
                dao.update("DELETE FROM order_lines WHERE id = ?", id);
                dao.update("UPDATE stock SET line = ?", new Object[] {line});
            }
        }
    "#;
    assert_snapshot!(check(source, r#"new Orders(new LoudDao()).cancel("a", 2)"#), @r#"
    @Test
    void cancelDeletesFromOrderLines() {
        OrderDao dao = mock(OrderDao.class);
        Orders orders = new Orders(dao);

        orders.cancel("a", 2);

        verify(dao).update("DELETE FROM order_lines WHERE id = ?", "a");
        verify(dao).update("UPDATE stock SET line = ?", new Object[] {2});
    }
    "#);
}

#[test]
fn a_response_is_named_for_its_status_and_shows_even_an_empty_answer() {
    let source = r#"
        class Response {
            private final int status; private final List<String> body;
            Response(int status, List<String> body) { this.status = status; this.body = body; }
            int getStatus() { return status; }
            List<String> getBody() { return body; }
        }
        interface TagService { List<String> updateTags(int post); }
        record Tags(TagService service) { Response updateTags(int post) { return new Response(200, service.updateTags(post)); } }
    "#;
    assert_snapshot!(Case::new(source).call("new Tags(post -> List.of()).updateTags(3)").of_method("updateTags").tests(), @"
    @Test
    void updateTagsReturnsStatus200() {
        TagService service = mock(TagService.class);
        Tags tags = new Tags(service);
        when(service.updateTags(3)).thenReturn(List.of());

        Response response = tags.updateTags(3);

        assertEquals(200, response.getStatus());
        assertEquals(List.of(), response.getBody());
        verify(service).updateTags(3);
    }
    ");
}
