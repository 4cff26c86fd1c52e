package dev.evertest.agent;

import java.io.PrintStream;

/** The agent's few messages. A logging framework would be the application's to set up. */
public final class Log {
    /** The JVM's own. The application may replace {@code System.err} with code of its own. */
    private static final PrintStream STDERR = System.err;

    private Log() {}

    public static void line(String message) {
        STDERR.println("evertest: " + message);
    }

    /** Makes sure that the stream is taken before the application runs. */
    static void open() {}
}
