package surroundings;

import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** Each method reads something that is not among its inputs. */
final class Tickets {
    static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    static int fee = 10;
    private static final Map<String, Integer> PRICES = new HashMap<>();
    private static final AtomicLong SERIAL = new AtomicLong();
    private static boolean closed;
    private static int sold;

    private Tickets() {}

    static final class Stamp {
        final UUID id = UUID.randomUUID();
        final int seats;

        Stamp(int seats) {
            this.seats = seats;
        }
    }

    static boolean isClosed() {
        return closed;
    }

    static void setClosed(boolean value) {
        closed = value;
    }

    static Map<String, Integer> prices() {
        return PRICES;
    }

    static AtomicLong serial() {
        return SERIAL;
    }

    static int withFee(int cents) {
        return cents + fee;
    }

    static String sign() {
        return isClosed() ? "Closed" : "Open";
    }

    static int price(String show) {
        return PRICES.getOrDefault(show, 0);
    }

    static String next() {
        return "T" + SERIAL.incrementAndGet();
    }

    static int sell(int seats) {
        sold += seats;
        return sold;
    }

    static String path(String page) {
        return "/" + TENANT.get() + "/" + page;
    }

    static long daysSince(LocalDate day) {
        return ChronoUnit.DAYS.between(day, LocalDate.now(java.time.ZoneOffset.UTC));
    }

    static boolean hasBegun(Instant start, Clock clock) {
        return clock.instant().isAfter(start);
    }

    static Stamp stamp(int seats) {
        return new Stamp(2 * seats);
    }

    static boolean isLucky() {
        return Math.random() < 0.98;
    }
}
