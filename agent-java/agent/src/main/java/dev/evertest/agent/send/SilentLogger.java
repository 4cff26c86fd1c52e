package dev.evertest.agent.send;

import java.util.logging.Level;
import java.util.logging.LogRecord;

/**
 * Replaces {@code java.util.logging.Logger} in the agent's libraries when the jar is shaded. The real one would start
 * the log manager before an application could install its own.
 */
public final class SilentLogger {
    private static final SilentLogger INSTANCE = new SilentLogger();

    private SilentLogger() {}

    public static SilentLogger getLogger(String name) {
        return INSTANCE;
    }

    public String getName() {
        return "evertest";
    }

    public boolean isLoggable(Level level) {
        return false;
    }

    public void log(LogRecord record) {}

    public void log(Level level, String message) {}

    public void log(Level level, String message, Object parameter) {}

    public void log(Level level, String message, Object[] parameters) {}

    public void log(Level level, String message, Throwable thrown) {}

    public void logp(Level level, String type, String method, String message) {}

    public void logp(Level level, String type, String method, String message, Throwable thrown) {}

    public void severe(String message) {}

    public void warning(String message) {}

    public void info(String message) {}

    public void fine(String message) {}

    public void finer(String message) {}

    public void finest(String message) {}
}
