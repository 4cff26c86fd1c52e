package dev.evertest.core.snapshot;

import dev.evertest.protocol.MethodId;
import java.util.List;

/** A recorded call that has begun, and must be told how it ends. */
public interface PendingCall {
    /** Returns the result. If it {@code mayReplace} that, it may return a sequence that reports its elements instead. */
    Object returned(Object result, boolean mayReplace);

    default void threw(Throwable exception) {}

    /** Whether a test replaces the callee with a mock, which would not make the calls that the callee makes. */
    default boolean isMocked() {
        return false;
    }

    /**
     * Starts to record that the callee calls the function among its arguments at this position. {@code descriptor} has the
     * function's real parameter types. Returns null if the log has no room for that.
     */
    default PendingCallback calledBack(int position, MethodId method, String descriptor, List<Object> arguments) {
        return null;
    }

    /** A recorded callback that has begun. */
    interface PendingCallback {
        /** The position of the collaborator's call in the log. */
        int parent();

        /** {@code thrown} is null if the function returned. */
        void ended(Object result, Throwable thrown);
    }
}
