package dev.evertest.core.snapshot;

import dev.evertest.core.jvm.Jvm;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Lets the threads that work for one captured call take turns. A holder only copies values, so a thread waits no longer
 * than it would take to copy them itself. It gives up rather than wait for a holder that is stuck.
 */
final class BriefLock {
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final AtomicBoolean isHeld = new AtomicBoolean();

    /** Once a thread has given up, what the lock guards is incomplete, and nobody gets the lock again. */
    private volatile boolean isBroken;

    boolean acquire() {
        long start = 0;
        while (!isBroken && !isHeld.compareAndSet(false, true)) {
            start = start == 0 ? System.nanoTime() : start;
            if (System.nanoTime() - start > PATIENCE_NANOS) {
                isBroken = true;
            }
            Jvm.CURRENT.onSpinWait();
        }
        return !isBroken;
    }

    void release() {
        isHeld.set(false);
    }

    /** Runs an action under the lock. Returns {@code otherwise} if it cannot have the lock. */
    <T> T get(Supplier<T> action, T otherwise) {
        if (!acquire()) {
            return otherwise;
        }
        try {
            return action.get();
        } finally {
            release();
        }
    }

    void run(Runnable action) {
        if (acquire()) {
            try {
                action.run();
            } finally {
                release();
            }
        }
    }
}
