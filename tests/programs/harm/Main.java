package harm;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Does what its argument names, and prints one figure. It is not watched. */
public final class Main {
    private static final String TEMPLATE = "Plugin00000";

    private Main() {}

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "loaders":
                System.out.println(kilobytesAfter(8_000, false, arguments.length > 1));
                break;
            case "methods":
                System.out.println(kilobytesAfter(Integer.parseInt(arguments[1]), true, false));
                break;
            case "depth":
                System.out.println(deepest(arguments.length > 1));
                break;
            case "waiting":
                System.out.println(Waiting.frameOfAWaitingCall(arguments.length > 1));
                break;
            default:
                System.out.println(Threads.callsOfOverrides());
        }
    }

    /** Loads that many classes of 20 methods, each in a loader of its own, and calls each method once. Returns the live heap. */
    private static long kilobytesAfter(int classes, boolean keepsThem, boolean collects) throws Exception {
        List<Object> kept = new ArrayList<>();
        for (int number = 1; number <= classes; number++) {
            IntUnaryOperator plugin = load(number);
            int unused = plugin.applyAsInt(keepsThem ? 1 : 0);
            kept.add(keepsThem ? plugin : null);
            if (collects && number % 100 == 0) {
                System.gc();
            }
        }
        // An agent needs a while to send what it has, and to notice what is gone.
        long least = Long.MAX_VALUE;
        for (int quietRounds = 0; quietRounds < 6; quietRounds++) {
            System.gc();
            Thread.sleep(500);
            System.gc();
            long live =
                    Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
            quietRounds = live < least - 50_000 ? 0 : quietRounds;
            least = Math.min(least, live);
        }
        int unused = load(99_999).applyAsInt(kept.size());
        return least / 1_000;
    }

    /** A copy of the template under another name, which its loader does not tell the JVM. */
    private static IntUnaryOperator load(int number) throws IOException, ReflectiveOperationException {
        byte[] template;
        try (DataInputStream file = new DataInputStream(Main.class.getResourceAsStream(TEMPLATE + ".class"))) {
            template = new byte[file.available()];
            file.readFully(template);
        }
        byte[] copy = new String(template, StandardCharsets.ISO_8859_1)
                .replace(TEMPLATE, "Plugin" + String.valueOf(100_000 + number).substring(1))
                .getBytes(StandardCharsets.ISO_8859_1);
        class Loader extends ClassLoader {
            Class<?> define() {
                return defineClass(null, copy, 0, copy.length);
            }
        }
        return new Loader()
                .define()
                .asSubclass(IntUnaryOperator.class)
                .getConstructor()
                .newInstance();
    }

    /** How many calls deep the JVM's first recursion gets. */
    private static int deepest(boolean isAcrossClasses) {
        try {
            return isAcrossClasses ? Sums.sumAcrossClasses(Integer.MAX_VALUE) : Sums.sum(Integer.MAX_VALUE);
        } catch (StackOverflowError overflow) {
            return Integer.MAX_VALUE - Sums.lowest;
        }
    }
}
