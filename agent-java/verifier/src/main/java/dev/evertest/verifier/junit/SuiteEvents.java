package dev.evertest.verifier.junit;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.JUnitEvent;
import dev.evertest.protocol.Place;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Writes the events of a {@link SuiteRunner}'s run to a file. Each is written at once, so that the analyzer can tell which
 * test was running if the JVM dies or hangs. The methods that the bridges call are public because those have another
 * class loader.
 */
public final class SuiteEvents {
    private static final int MAX_CAUSES = 8;
    private static final int MAX_MESSAGE_LENGTH = 10_000;

    private static OutputStream events;

    /** The lines that the current class ran before its first test. They count as run by each of its tests. */
    private static BitSet classSetupHits;

    private SuiteEvents() {}

    static void open(String file) throws IOException {
        events = new FileOutputStream(file);
    }

    /** Reports that the whole run has ended. */
    static void done() {
        write(new JUnitEvent.Builder().ending(JUnitEvent.Ending.DONE));
    }

    /** Reports the start of a class as the start of its first test, which is then blamed if the class's setup hangs. */
    public static void startClass(String firstTest) {
        classSetupHits = null;
        write(new JUnitEvent.Builder().test(firstTest));
    }

    public static void start(String test) {
        if (classSetupHits == null) {
            classSetupHits = LineProbes.takeHits();
        }
        write(new JUnitEvent.Builder().test(test));
    }

    public static void skip(String test) {
        write(new JUnitEvent.Builder().test(test).ending(JUnitEvent.Ending.SKIPPED));
    }

    /** Reports the end of a test. {@code failure} is null if it passed; it still fails if a guard refused something. */
    public static void finish(String test, Throwable failure) {
        JUnitEvent.Builder event = new JUnitEvent.Builder().test(test);
        if (Guard.refusedAction != null) {
            event.failures.add("it tried to " + Guard.refusedAction + ", which a guard stopped");
            event.stopped_by_guard = true;
            Guard.refusedAction = null;
        }
        for (Throwable cause = failure; cause != null && event.failures.size() < MAX_CAUSES; cause = cause.getCause()) {
            String text = cause.getClass().getName() + (cause.getMessage() == null ? "" : ": " + cause.getMessage());
            event.failures.add(text.substring(0, Math.min(text.length(), MAX_MESSAGE_LENGTH)));
        }
        for (StackTraceElement frame : failure == null ? new StackTraceElement[0] : failure.getStackTrace()) {
            String file = LineProbes.fileOf(frame.getClassName().replace('.', '/'), frame.getFileName());
            event.frames.add(new Place(file, Math.max(frame.getLineNumber(), 0)));
        }
        event.values = failure == null ? List.of() : expectedAndActual(failure);
        BitSet hits = LineProbes.takeHits();
        hits.or(classSetupHits == null ? hits : classSetupHits);
        hits.stream().forEach(event.hits::add);
        write(event.ending(event.failures.isEmpty() ? JUnitEvent.Ending.PASSED : JUnitEvent.Ending.FAILED));
    }

    /**
     * Returns the two values that an assertion compared, or an empty list. It uses reflection because the failures of
     * JUnit 4 and OpenTest4J have the same getters, but no type in common.
     */
    private static List<String> expectedAndActual(Throwable failure) {
        try {
            List<String> values = new ArrayList<>();
            for (String getter : List.of("getExpected", "getActual")) {
                Object value = failure.getClass().getMethod(getter).invoke(failure);
                if (value == null) {
                    return List.of();
                }
                boolean isWrapped = !(value instanceof String);
                values.add(String.valueOf(
                        isWrapped
                                ? value.getClass()
                                        .getMethod("getStringRepresentation")
                                        .invoke(value)
                                : value));
            }
            return values;
        } catch (ReflectiveOperationException hasNone) {
            return List.of();
        }
    }

    /** Writes an event after its length as a varint. */
    private static void write(JUnitEvent.Builder event) {
        byte[] bytes = event.build().encode();
        try {
            int length = bytes.length;
            for (; length >= 0x80; length >>>= 7) {
                events.write(length | 0x80);
            }
            events.write(length);
            events.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
