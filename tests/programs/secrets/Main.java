package secrets;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        Desk.greet("maple-Lantern-31", "PX-77120", "Card 4012 8888 8888 1881 was charged twice. ines.roth@example.org");
        Desk.measure("maple-Lantern-31");
        if (Arrays.asList(arguments).contains("crash")) {
            Desk.mirror(null);
        }
        if (Arrays.asList(arguments).contains("echo")) {
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                    .lines()
                    .forEach(line -> System.out.println("echo " + line));
        }
    }
}
