package dev.evertest.core.integrations;

import dev.evertest.core.integrations.jdk.JdkSequences;
import dev.evertest.core.integrations.reactive.Publishers;

/**
 * Observes the values whose elements come one by one. It never takes an element itself: it gives the application an equal
 * sequence that reports what the application takes.
 */
public final class Sequences {
    private Sequences() {}

    /** Whether a value of this declared type may be a sequence. */
    public static boolean includes(String type) {
        return JdkSequences.includes(type) || Publishers.includes(type);
    }

    /** Returns what is to take the place of a value, or null if nothing safely can. */
    public static Object observe(Object value, String type, SequenceListener listener) {
        if (value == null || !includes(type)) {
            return null;
        }
        SequenceListener silent = new SilentListener(listener);
        try {
            return Publishers.includes(type)
                    ? Publishers.observe(value, type, silent)
                    : JdkSequences.observe(value, type, silent);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unsuitable) {
            // The stream has been used, or this version of the library has other operators.
            return null;
        }
    }

    /** Keeps a listener's errors out of the application's pipeline. */
    private static final class SilentListener implements SequenceListener {
        private final SequenceListener listener;

        SilentListener(SequenceListener listener) {
            this.listener = listener;
        }

        @Override
        public void onItem(Object item) {
            try {
                listener.onItem(item);
            } catch (Throwable ignored) {
                // The scenario lacks an item, which its replay will show.
            }
        }

        @Override
        public void onFailure(Throwable exception) {
            try {
                listener.onFailure(exception);
            } catch (Throwable ignored) {
                // The scenario ends at its deadline instead.
            }
        }

        @Override
        public void onCompletion() {
            try {
                listener.onCompletion();
            } catch (Throwable ignored) {
                // The scenario ends at its deadline instead.
            }
        }
    }
}
