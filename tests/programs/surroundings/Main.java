package surroundings;

import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;

final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Tickets.fee = 25;
        Tickets.setClosed(true);
        Tickets.prices().put("matinee", 900);
        Tickets.serial().set(41);
        Tickets.TENANT.set("north");

        Tickets.withFee(100);
        Tickets.sign();
        Tickets.price("matinee");
        Tickets.next();
        Tickets.sell(2);
        Tickets.path("seats");
        Tickets.daysSince(LocalDate.of(2020, 1, 1));
        Tickets.hasBegun(Instant.EPOCH, Clock.systemUTC());
        Tickets.stamp(3);
        for (int draw = 0; draw < 10; draw++) {
            Tickets.isLucky();
        }
    }
}
