package waiting;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Answers each line of its input. */
final class Main {
    private Main() {}

    static String answer(String line) {
        return line.isEmpty() ? "pardon?" : "got " + line;
    }

    public static void main(String[] arguments) throws NoSuchMethodException {
        System.out.println(answer("ready"));
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .forEach(line -> System.out.println(answer(line)));
        System.out.println("named "
                + Main.class
                        .getDeclaredMethod("answer", String.class)
                        .getParameters()[0]
                        .getName());
    }
}
