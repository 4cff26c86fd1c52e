package dev.evertest.verifier.replay;

import java.lang.reflect.InvocationTargetException;

/** Words an exception as one short line, for the reason why a replay or a test failed. */
public final class ErrorSummary {
    private static final int MAX_LENGTH = 300;
    private static final int MAX_CAUSES = 8;

    private ErrorSummary() {}

    /** Skips the wrappers that reflection and class initialisation put around the real exception. */
    public static String of(Throwable error) {
        boolean isWrapper = error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError;
        // Mockito words a failure of Byte Buddy at length, and only the cause says what to do about it.
        if (error.getClass().getName().startsWith("org.mockito.") && error.getCause() != null) {
            Throwable root = error.getCause();
            for (int depth = 0; root.getCause() != null && depth < MAX_CAUSES; depth++) {
                root = root.getCause();
            }
            return error.getClass().getName() + ", from " + of(root);
        }
        String text = isWrapper && error.getCause() != null
                ? of(error.getCause())
                : error.toString().replaceAll("\\s+", " ");
        return text.substring(0, Math.min(text.length(), MAX_LENGTH));
    }
}
