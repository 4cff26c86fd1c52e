package fleet;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.locks.LockSupport;

/** Makes the call on each line of its input, such as {@code Rates perItem 10 2}, and prints how it ends. */
final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        if (arguments.length > 0) {
            Thread load = new Thread(Main::keepBusy);
            load.setDaemon(true);
            load.start();
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.println(call(line.split(" ", -1)));
        }
    }

    private static void keepBusy() {
        for (int grams = 0; ; grams = (grams + 37) % 5_000) {
            Rates.band(grams);
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static Object call(String[] words) throws ReflectiveOperationException {
        Method method = Arrays.stream(Class.forName("fleet." + words[0]).getDeclaredMethods())
                .filter(each -> each.getName().equals(words[1]))
                .findAny()
                .orElseThrow(IllegalArgumentException::new);
        try {
            return method.invoke(
                    null, Arrays.stream(words).skip(2).map(Main::value).toArray());
        } catch (InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName();
        }
    }

    /** A number, {@code *n} for a text of n words, or else the word. */
    private static Object value(String word) {
        if (word.startsWith("*")) {
            return String.join("", Collections.nCopies(Integer.parseInt(word.substring(1)), "word "));
        }
        return word.matches("-?\\d+") ? (Object) Integer.valueOf(word) : word;
    }
}
