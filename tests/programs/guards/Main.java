package guards;

import java.io.IOException;

final class Main {
    private Main() {}

    /** Takes a folder and a port. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Harm.recording = true;
        Harm.exit(3);
        Harm.hang(50);
        Harm.exhaust(10_000_000);
        Harm.delete(arguments[0] + "/precious");
        Harm.overwrite(arguments[0] + "/precious");
        Harm.spawn(arguments[0] + "/spawned");
        Harm.connect(Integer.parseInt(arguments[1]));
        Harm.spin(3);
        Starting.Cached.twice(4);
        Starting.Logged.twice(4);
        Starting.Cleaned.twice(4);
        Starting.Rotated.twice(4);
        Starting.Emptied.twice(4);
        Starting.Emptied.thrice(4);
        Harm.temporary("four");
        Harm.hasGlyph('a');
        Unstable.hold(2);
        Unstable.year(1);
        Unstable.price(2.5);
        Unstable.first("a", "b");
        Unstable.firstMethod(Iterable.class);
        System.setProperty("java.awt.headless", "true");
        Unstable.isSet("java.awt.headless");
        Unstable.ticket(1);
    }
}
