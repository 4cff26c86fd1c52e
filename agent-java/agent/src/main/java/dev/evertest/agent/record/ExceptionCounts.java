package dev.evertest.agent.record;

import dev.evertest.core.MemoryLimits;
import dev.evertest.core.StackReserve;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.ReachedHandler;
import dev.evertest.protocol.ExceptionCount;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * Counts exceptions exactly, by their origin and by the handler that has them. When an exception moves on to another
 * handler, its count moves with it.
 */
final class ExceptionCounts {
    private static final long SETTLING_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final class Counter {
        final ExceptionCount description;
        final Object origin;
        final boolean isRoutine;
        final AtomicLong count = new AtomicLong();

        /** Only the agent's thread uses {@code lowest}, {@code settled} and {@code sent}. */
        long lowest;

        long settled;
        long sent;

        Counter(ExceptionOrigin root, ReachedHandler handling) {
            this.description = root.counted(handling);
            this.origin = root.key();
            this.isRoutine = handling != null && handling.isRoutine;
        }
    }

    private final Map<Object, Counter> counters = new ConcurrentHashMap<>();
    private final Set<Object> unhandled = new HashSet<>();
    private long settledAt = System.nanoTime();

    /** Counts an exception under its current handler, and not its earlier one. Returns false if there is no room. */
    boolean recount(ExceptionOrigin root) {
        Counter next = counterOf(root);
        Counter earlier = (Counter) root.attachment.getAndSet(next);
        if (next != null) {
            next.count.incrementAndGet();
        }
        if (earlier != null) {
            earlier.count.decrementAndGet();
        }
        return next != null;
    }

    /**
     * Settles the counts that are to be sent. An exception on its way to a routine handler is counted elsewhere for a
     * moment, so every other counter settles at its lowest value of the last second.
     */
    void tick(long now, boolean last) {
        boolean isDue = now - settledAt >= SETTLING_NANOS;
        settledAt = isDue ? now : settledAt;
        for (Map.Entry<Object, Counter> each : counters.entrySet()) {
            Counter counter = each.getValue();
            long count = counter.count.get();
            counter.lowest = Math.min(counter.lowest, count);
            if (last || counter.isRoutine) {
                counter.settled = count;
            } else if (isDue) {
                counter.settled = counter.lowest;
                counter.lowest = count;
            }
            if (counter.settled > 0 && !counter.isRoutine) {
                unhandled.add(counter.origin);
                unhandled.add(each.getKey());
            }
        }
    }

    /** Tells whether an exception with this {@link #keyOf key} has ended outside a routine handler. */
    boolean hasUnhandled(Object key) {
        return unhandled.contains(key);
    }

    /**
     * Returns a key for the exceptions of one origin that a handler has, or for all of them if {@code handling} is
     * null.
     */
    static Object keyOf(ExceptionOrigin root, ReachedHandler handling) {
        return handling == null ? root.key() : Immutable.entry(root.key(), handling);
    }

    /**
     * Returns the counts that differ from those last sent. Without {@code all}, it returns only those that were zero so
     * far, since a verdict may depend on them.
     */
    List<ExceptionCount> changed(int limit, boolean all, Predicate<ExceptionCount> isWanted) {
        List<ExceptionCount> changed = new ArrayList<>();
        for (Counter counter : counters.values()) {
            boolean isDue = counter.settled != counter.sent && (all || counter.sent == 0);
            if (isDue && changed.size() < limit && isWanted.test(counter.description)) {
                counter.sent = counter.settled;
                changed.add(counter.description.newBuilder().count(counter.sent).build());
            }
        }
        return changed;
    }

    private Counter counterOf(ExceptionOrigin root) {
        StackReserve.forBookkeeping();
        ReachedHandler handling = root.handling;
        Object key = keyOf(root, handling);
        Counter counter = counters.get(key);
        if (counter != null
                || counters.size() >= MemoryLimits.EXCEPTION_COUNTERS
                || !ValuelessCrashReporter.isDescribable(root)) {
            return counter;
        }
        StackReserve.forCapture();
        counters.putIfAbsent(key, new Counter(root, handling));
        return counters.get(key);
    }
}
