//! How a recorded object is made again: by a constructor, a factory, a builder or setters, and by reflection last.

use insta::assert_snapshot;

use crate::harness::{Case, check};

#[test]
fn a_constructor_gets_the_fields_by_their_names() {
    let source = "
        class Parcel {
            private final int width, height;
            Parcel(int height, int width) { this.width = width; this.height = height; }
            int area() { return width * height; }
        }
    ";
    assert_snapshot!(check(source, "new Parcel(3, 20).area()"), @"
    @Test
    void areaReturnsWidthTimesHeight() {
        Parcel parcel = new Parcel(3, 20);

        assertEquals(60, parcel.area());
    }
    ");
}

#[test]
fn setters_follow_a_constructor_without_parameters() {
    let source = "
        class Parcel {
            private int grams;
            private String zone;
            void setGrams(int grams) { this.grams = grams; }
            void setZone(String zone) { this.zone = zone; }
            String label() { return zone + grams; }
        }
    ";
    assert_snapshot!(check(source, r#"Parcel p = new Parcel(); p.setGrams(250); p.setZone("north"); p.label()"#), @r#"
    @Test
    void labelReturnsNorth250() {
        Parcel parcel = new Parcel();
        parcel.setGrams(250);
        parcel.setZone("north");

        assertEquals("north250", parcel.label());
    }
    "#);
}

#[test]
fn a_static_factory_replaces_a_private_constructor() {
    let source = "
        class Money {
            private final long cents;
            private Money(long cents) { this.cents = cents; }
            static Money ofCents(long cents) { return new Money(cents); }
            boolean isPositive() { return cents > 0; }
        }
    ";
    assert_snapshot!(check(source, "Money.ofCents(1250).isPositive()"), @"
    @Test
    void isPositiveReturnsTrueWhenCentsIsPositive() {
        Money money = Money.ofCents(1250L);

        assertTrue(money.isPositive());
    }
    ");
}

#[test]
fn a_builder_is_filled_in_and_finished() {
    let source = r#"
        class Order {
            private final String item;
            private final int count;
            private Order(Builder from) { item = from.item; count = from.count; }
            static Builder builder() { return new Builder(); }
            String line() { return count + " " + item; }
            static class Builder {
                private String item;
                private int count;
                Builder item(String item) { this.item = item; return this; }
                Builder count(int count) { this.count = count; return this; }
                Order build() { return new Order(this); }
            }
        }
    "#;
    assert_snapshot!(check(source, r#"Order.builder().item("chair").count(4).build().line()"#), @r#"
    @Test
    void lineReturnsText() {
        Order order = Order.builder().item("chair").count(4).build();

        assertEquals("4 chair", order.line());
    }
    "#);
}

#[test]
fn withers_are_chained_to_a_constant() {
    let source = "
        class Format {
            static final Format PLAIN = new Format(',', false);
            private final char separator;
            private final boolean quoted;
            private Format(char separator, boolean quoted) { this.separator = separator; this.quoted = quoted; }
            Format withSeparator(char separator) { return new Format(separator, quoted); }
            String join(String a, String b) { return quoted ? a : a + separator + b; }
        }
    ";
    assert_snapshot!(check(source, r#"Format.PLAIN.withSeparator(';').join("oak", "elm")"#), @r#"
    @Test
    void joinReturnsTextWhenItIsNotQuoted() {
        Format format = Format.PLAIN.withSeparator(';');

        assertEquals("oak;elm", format.join("oak", "elm"));
    }
    "#);
}

#[test]
fn a_constant_is_named_and_not_rebuilt() {
    let source = "
        class Unit {
            static final Unit GRAM = new Unit(1), KILO = new Unit(1000);
            private final int grams;
            Unit(int grams) { this.grams = grams; }
            int toGrams(int amount) { return amount * grams; }
        }
    ";
    assert_snapshot!(check(source, "Unit.KILO.toGrams(2)"), @"
    @Test
    void toGramsReturnsAmountTimesGrams() {
        assertEquals(2000, Unit.KILO.toGrams(2));
    }
    ");
}

#[test]
fn an_adder_is_called_for_each_element() {
    let source = r#"
        class Cart {
            private final List<String> items = new ArrayList<>();
            void addItem(String item) { items.add(item); }
            String summary() { return String.join("+", items); }
        }
    "#;
    assert_snapshot!(check(source, r#"Cart c = new Cart(); c.addItem("tea"); c.addItem("jam"); c.summary()"#), @r#"
    @Test
    void summaryReturnsText() {
        Cart cart = new Cart();
        cart.addItem("tea");
        cart.addItem("jam");

        assertEquals("tea+jam", cart.summary());
    }
    "#);
}

#[test]
fn a_collection_is_filled_through_its_getter() {
    let source = "
        class Stock {
            private final Map<String, Integer> counts = new HashMap<>();
            Map<String, Integer> getCounts() { return counts; }
            int countOf(String item) { return counts.getOrDefault(item, 0); }
        }
    ";
    assert_snapshot!(check(source, r#"Stock s = new Stock(); s.getCounts().put("tea", 7); s.countOf("tea")"#), @r#"
    @Test
    void countOfReturns7WhenItemIsTea() {
        Stock stock = new Stock();
        stock.getCounts().put("tea", 7);

        assertEquals(7, stock.countOf("tea"));
    }
    "#);
}

#[test]
fn a_visible_field_is_assigned() {
    let source = "
        class Point {
            int x, y;
            int distance() { return Math.abs(x) + Math.abs(y); }
        }
    ";
    assert_snapshot!(check(source, "Point p = new Point(); p.x = 3; p.y = -4; p.distance()"), @"
    @Test
    void distanceReturns7() {
        Point point = new Point();
        point.x = 3;
        point.y = -4;

        assertEquals(7, point.distance());
    }
    ");
}

#[test]
fn a_counter_is_reached_by_repeating_its_method() {
    let source = "
        class Turnstile {
            private int count;
            void increment() { count++; }
            boolean isFull() { return count >= 3; }
        }
    ";
    let call = "Turnstile t = new Turnstile(); t.increment(); t.increment(); t.increment(); t.isFull()";
    assert_snapshot!(check(source, call), @"
    @Test
    void isFullReturnsTrueWhenCountIsAtLeast3() {
        Turnstile turnstile = new Turnstile();
        turnstile.increment();
        turnstile.increment();
        turnstile.increment();

        assertTrue(turnstile.isFull());
    }
    ");
}

#[test]
fn arguments_are_read_back_from_a_text_that_was_made_of_them() {
    let source = r#"
        class Seat {
            private final String label;
            Seat(String row, int number) { label = "row " + row + ", seat " + number; }
            String shout() { return label.toUpperCase(Locale.ROOT); }
        }
    "#;
    assert_snapshot!(check(source, r#"new Seat("f", 12).shout()"#), @r#"
    @Test
    void shoutReturnsText() {
        Seat seat = new Seat("f", 12);

        assertEquals("ROW F, SEAT 12", seat.shout());
    }
    "#);
}

#[test]
fn other_arguments_are_tried_when_the_first_guess_is_wrong() {
    let source = "
        enum Size { SMALL, LARGE }
        class Cup {
            private final int volume;
            Cup(Size size) { volume = size == Size.LARGE ? 400 : 200; }
            int sips() { return volume / 20; }
        }
    ";
    assert_snapshot!(check(source, "new Cup(Size.LARGE).sips()"), @"
    @Test
    void sipsReturnsVolumeDividedBy20() {
        Cup cup = new Cup(Size.LARGE);

        assertEquals(20, cup.sips());
    }
    ");
}

#[test]
fn a_setter_with_a_position_gets_a_part_of_the_field() {
    let source = "
        class Palette {
            private final String[] colours = new String[1];
            void setColour(int position, String colour) { colours[position] = colour; }
            String first() { return colours[0].trim(); }
        }
    ";
    assert_snapshot!(check(source, r#"Palette p = new Palette(); p.setColour(0, "teal"); p.first()"#), @r#"
    @Test
    void firstReturnsTeal() {
        Palette palette = new Palette();
        palette.setColour(0, "teal");

        assertEquals("teal", palette.first());
    }
    "#);
}

#[test]
fn state_that_the_call_does_not_read_is_left_out() {
    let source = "
        class Customer {
            private String city;
            private int visits;
            void setCity(String city) { this.city = city; }
            void setVisits(int visits) { this.visits = visits; }
            boolean isRegular() { return visits > 5; }
        }
    ";
    let call = r#"Customer c = new Customer(); c.setCity("Oslo"); c.setVisits(9); c.isRegular()"#;
    assert_snapshot!(check(source, call), @"
    @Test
    void isRegularReturnsTrueWhenVisitsIsAbove5() {
        Customer customer = new Customer();
        customer.setVisits(9);

        assertTrue(customer.isRegular());
    }
    ");
}

#[test]
fn a_long_argument_that_the_call_does_not_read_is_emptied() {
    let source = "
        record Article(String body, List<String> tags, int stars) {
            boolean isGood() { return stars > 3; }
        }
    ";
    assert_snapshot!(check(source, r#"new Article("word ".repeat(20), List.of("a", "b", "c"), 5).isGood()"#), @r#"
    @Test
    void isGoodReturnsTrueWhenStarsIsAbove3() {
        Article article = new Article("body", List.of(), 5);

        assertTrue(article.isGood());
    }
    "#);
}

#[test]
fn of_many_objects_only_those_that_the_call_reads_are_rebuilt() {
    let source = "
        class Link {
            int value;
            Link next, spare;
            static Link chain(int length) {
                Link link = new Link();
                link.value = length;
                link.spare = new Link();
                link.next = length > 1 ? chain(length - 1) : null;
                return link;
            }
            int spareValue() { return value + spare.value; }
        }
    ";
    assert_snapshot!(check(source, "Link l = Link.chain(5); l.value = 70; l.spareValue()"), @"
    @Test
    void spareValueReturnsValuePlusSpareValue() {
        Link link = Link.chain(70);

        assertEquals(70, link.spareValue());
    }
    ");
}

#[test]
fn an_object_that_occurs_twice_is_made_once() {
    let source = "
        class Account { int cents; }
        class Bank {
            static boolean isSelfTransfer(Account from, Account to) { return from == to; }
        }
    ";
    assert_snapshot!(check(source, "Account a = new Account(); Bank.isSelfTransfer(a, a)"), @"
    @Test
    void isSelfTransferReturnsTrue() {
        Account from = new Account();

        assertTrue(Bank.isSelfTransfer(from, from));
    }
    ");
}

#[test]
fn a_cycle_is_closed_after_both_objects_exist() {
    let source = "
        class Person {
            private final int age;
            private Person partner;
            Person(int age) { this.age = age; }
            void setPartner(Person partner) { this.partner = partner; }
            int ageGap() { return partner.partner.age - partner.age; }
        }
    ";
    let call = "Person a = new Person(40), b = new Person(37); a.setPartner(b); b.setPartner(a); a.ageGap()";
    assert_snapshot!(check(source, call), @"
    @Test
    void ageGapReturns3() {
        Person person = new Person(40);
        Person partner = new Person(37);
        partner.setPartner(person);
        person.setPartner(partner);

        assertEquals(3, person.ageGap());
    }
    ");
}

#[test]
fn no_other_private_field_is_set_by_reflection() {
    let source = "
        class Meter {
            private int reading;
            static void calibrate(Meter meter) { meter.reading = 731; }
            int next() { return reading + 1; }
        }
    ";
    assert_snapshot!(check(source, "Meter m = new Meter(); Meter.calibrate(m); m.next()"), @"No test (need-test): the replay gives another result than production did. No public constructor or method was found that sets the input's `reading`. The tests of its callers may cover it. If not, test it by hand");
}

#[test]
fn an_object_without_a_usable_constructor_gets_no_test() {
    let source = "
        class Ticket {
            private final int number;
            private Ticket(int number) { this.number = number; }
            static class Machine { Ticket issue() { return new Ticket(42); } }
            boolean isEven() { return number % 2 == 0; }
        }
    ";
    assert_snapshot!(check(source, "new Ticket.Machine().issue().isEven()"), @"No test (need-test): no constructor, factory or builder was found that makes its receiver, a app.Ticket. The tests of its callers may cover it. If not, test it by hand");
}

#[test]
fn an_inner_object_is_made_from_its_outer_one() {
    let source = "
        class Shelf {
            final int height;
            Shelf(int height) { this.height = height; }
            class Slot {
                int clearance(int item) { return height - item; }
            }
        }
    ";
    assert_snapshot!(check(source, "new Shelf(30).new Slot().clearance(12)"), @"
    @Test
    void clearanceReturnsHeightMinusItem() {
        Shelf shelf = new Shelf(30);
        Shelf.Slot slot = shelf.new Slot();

        assertEquals(18, slot.clearance(12));
    }
    ");
}

#[test]
fn a_list_field_is_passed_to_a_varargs_constructor() {
    let source = "
        class Route {
            private final List<String> stops;
            Route(String... stops) { this.stops = List.of(stops); }
            String last() { return stops.get(stops.size() - 1); }
        }
    ";
    assert_snapshot!(check(source, r#"new Route("Bergen", "Voss").last()"#), @r#"
    @Test
    void lastReturnsVoss() {
        Route route = new Route("Bergen", "Voss");

        assertEquals("Voss", route.last());
    }
    "#);
}

#[test]
fn an_id_without_a_setter_is_set_by_reflection() {
    let source = r#"
        class Member {
            private long id;
            static class Store { static void assign(Member member) { member.id = 731; } }
            String link() { return "/members/" + id; }
        }
    "#;
    assert_snapshot!(check(source, "Member m = new Member(); Member.Store.assign(m); m.link()"), @r#"
    @Test
    void linkReturnsText() {
        Member member = new Member();
        Recorded.set(member, "id", 731L);

        assertEquals("/members/731", member.link());
    }
    "#);
}

#[test]
fn a_finding_sets_any_field_by_reflection() {
    let source = "
        class Meter {
            private int step = 1;
            static class Panel { static void stop(Meter meter) { meter.step = 0; } }
            int turns(int length) { return length / step; }
        }
    ";
    assert_snapshot!(check(source, "Meter m = new Meter(); Meter.Panel.stop(m); m.turns(8)"), @r#"
    // Finding: ArithmeticException at Source.java:4
    @Test
    void turnsDoesNotCrashWhenStepIsZero() {
        Meter meter = new Meter();
        Recorded.set(meter, "step", 0);

        assertDoesNotCrash(ArithmeticException.class, () -> meter.turns(8));
    }
    "#);
}

#[test]
fn a_constant_that_is_named_for_an_objects_text_is_found_among_many() {
    let source = r#"
        class Key {
            static final Key A = new Key("a"), B = new Key("b"), C = new Key("c"), D = new Key("d"), E = new Key("e"),
                F = new Key("f"), G = new Key("g"), H = new Key("h"), I = new Key("i"), J = new Key("j"),
                K = new Key("k"), L = new Key("l"), M = new Key("m"), N = new Key("n"), O = new Key("o"),
                P = new Key("p"), Q = new Key("q"), R = new Key("r"), S = new Key("s"), T = new Key("t"),
                U = new Key("u"), V = new Key("v"), W = new Key("w"), X = new Key("x"), Y = new Key("y"), MEDIA_BOX = new Key("MediaBox");
            private final byte[] bytes;
            Key(String name) { bytes = name.getBytes(StandardCharsets.UTF_8); }
            int length() { return bytes.length + 1; }
        }
    "#;
    assert_snapshot!(check(source, "Key.MEDIA_BOX.length()"), @"
    @Test
    void lengthReturnsBytesLengthPlus1() {
        assertEquals(9, Key.MEDIA_BOX.length());
    }
    ");
}

#[test]
fn setters_are_preferred_to_a_constructor_full_of_nulls() {
    let source = r#"
        class Mail {
            private String from, to, cc, bcc, subject, body;
            Mail() {}
            Mail(String from, String to, String cc, String bcc, String subject, String body) {
                this.from = from; this.to = to; this.cc = cc; this.bcc = bcc; this.subject = subject; this.body = body;
            }
            void setSubject(String subject) { this.subject = subject; }
            boolean isReply() { return subject.startsWith("Re"); }
        }
    "#;
    assert_snapshot!(check(source, r#"new Mail(null, null, null, null, "Re", null).isReply()"#), @r#"
    @Test
    void isReplyReturnsTrueWhenSubjectStartsWithRe() {
        Mail mail = new Mail();
        mail.setSubject("Re");

        assertTrue(mail.isReply());
    }
    "#);
}

#[test]
fn a_stream_that_cannot_be_made_is_replaced_by_one_in_memory() {
    let source = "
        class Tags {
            static void write(int tag, OutputStream out) throws IOException { out.write(tag + 1); }
        }
        class Wire {
            OutputStream open() {
                return new OutputStream() {
                    public void write(int value) {}
                };
            }
        }
    ";
    assert_snapshot!(check(source, "Tags.write(7, new Wire().open())"), @"
    @Test
    void writeUpdatesOut() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();

        Tags.write(7, out);

        assertArrayEquals(new byte[] {8}, out.toByteArray());
    }
    ");
}

#[test]
fn an_adder_that_makes_each_entry_is_called_for_each() {
    let source = r#"
        class Basket {
            private record Line(String sku, int count) {}
            private final Map<String, Line> lines = new LinkedHashMap<>();
            void addLine(String sku, int count) { lines.put(sku, new Line(sku, count)); }
            int pieces() { return lines.values().stream().mapToInt(line -> line.count).sum(); }
        }
    "#;
    let calls = r#"var basket = new Basket(); basket.addLine("tea", 2); basket.addLine("jam", 5); basket.pieces()"#;
    assert_snapshot!(Case::new(source).call(calls).of_method("pieces").tests(), @r#"
    @Test
    void piecesReturnsSum() {
        Basket basket = new Basket();
        basket.addLine("tea", 2);
        basket.addLine("jam", 5);

        assertEquals(7, basket.pieces());
    }
    "#);
}

#[test]
fn a_value_is_wrapped_for_a_constructor_or_a_method_that_unwraps_it() {
    let source = "
        record Code(String text) {}
        record Route(List<String> stops) {}
        class Parcel {
            private final String code;
            private List<String> route = List.of();
            Parcel(Code code) { this.code = code.text(); }
            void assignToRoute(Route route) { this.route = route.stops(); }
            String label() { return code + route.size(); }
        }
    ";
    let call = r#"Parcel parcel = new Parcel(new Code("P-")); parcel.assignToRoute(new Route(List.of("a", "b"))); parcel.label()"#;
    assert_snapshot!(check(source, call), @r#"
    @Test
    void labelReturnsP2() {
        Parcel parcel = new Parcel(new Code("P-"));
        parcel.assignToRoute(new Route(List.of("a", "b")));

        assertEquals("P-2", parcel.label());
    }
    "#);
}
