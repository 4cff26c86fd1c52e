package guards;

import java.time.Year;
import java.time.ZoneOffset;
import java.util.Set;
import java.util.UUID;

final class Unstable {
    private static int tickets;

    private Unstable() {}

    static final class Hold {
        final UUID id = UUID.randomUUID();
        final long expires = System.currentTimeMillis() / 86_400_000;
        int deposit;
    }

    static Hold hold(int seats) {
        Hold hold = new Hold();
        hold.deposit = 450 * seats;
        return hold;
    }

    static int year(int ahead) {
        return Year.now(ZoneOffset.UTC).getValue() + ahead;
    }

    static String price(double amount) {
        return String.format("%.2f", amount);
    }

    static String first(String a, String b) {
        return Set.of(a, b).iterator().next();
    }

    static String firstMethod(Class<?> type) {
        return type.getDeclaredMethods()[0].getName();
    }

    static boolean isSet(String property) {
        return Boolean.getBoolean(property);
    }

    static int ticket(int step) {
        tickets += step;
        return tickets;
    }
}
