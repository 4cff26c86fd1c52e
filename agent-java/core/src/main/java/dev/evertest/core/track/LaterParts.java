package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.integrations.kotlin.Coroutines;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Collects the exits of a suspend function's parts after its first, which may be on any threads. */
final class LaterParts {
    private final Queue<long[]> branches = new ConcurrentLinkedQueue<>();

    /** The origin of the exception that the last part threw, or null. */
    private volatile ExceptionOrigin origin;

    private volatile CallReport last;

    void add(CallReport exit, ExceptionOrigin thrownFrom) {
        branches.add(exit.branches);
        endWith(exit, thrownFrom);
    }

    /** Takes a part's result or exception for that of the whole call, unless the part has only begun to wait. */
    void endWith(CallReport exit, ExceptionOrigin thrownFrom) {
        if (!Coroutines.isSuspended(exit.values[exit.values.length - 1])) {
            origin = thrownFrom;
            last = exit;
        }
    }

    boolean haveEnded() {
        return last != null;
    }

    /** Makes the first part's exit that of the whole call. Returns the origin of its exception, or null. */
    ExceptionOrigin mergeInto(CallReport first) {
        for (long[] taken : branches) {
            for (int i = 0; i < taken.length; i++) {
                first.branches[i] |= taken[i];
            }
        }
        CallReport end = last;
        first.values[first.values.length - 1] = end == null ? null : end.values[end.values.length - 1];
        first.thrown = end == null ? null : end.thrown;
        return end == null ? null : origin;
    }
}
