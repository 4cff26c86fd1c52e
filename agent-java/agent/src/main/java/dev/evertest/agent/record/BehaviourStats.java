package dev.evertest.agent.record;

import dev.evertest.core.track.BehaviourKey;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** Counts the calls and the captures of one behaviour. */
@SuppressWarnings("UnusedVariable") // Some fields are read only through their updaters.
final class BehaviourStats {
    // The agent keeps one of these for each behaviour, so field updaters save it an atomic object for each counter.
    private static final AtomicIntegerFieldUpdater<BehaviourStats> EXACT_CAPTURES =
            AtomicIntegerFieldUpdater.newUpdater(BehaviourStats.class, "exactCaptures");
    private static final AtomicIntegerFieldUpdater<BehaviourStats> CALLS_IN_WINDOW =
            AtomicIntegerFieldUpdater.newUpdater(BehaviourStats.class, "callsInWindow");

    final BehaviourKey key;
    private volatile int callsInWindow;

    /** The estimated number of calls so far. Only the agent's thread uses it. */
    double estimate;

    /**
     * Whether a later run need not capture this behaviour. It must capture one that holds a secret, because that is how
     * it comes to know the secret in other calls. Only the agent's thread uses this.
     */
    boolean mayBeSkipped;

    /** Whether the collector has enough scenarios of this behaviour, or needs none. */
    volatile boolean enough;

    private final int hash;
    private volatile int exactCaptures;
    private volatile int smallestBytes = Integer.MAX_VALUE;

    BehaviourStats(BehaviourKey key) {
        this.key = key;
        this.hash = key.hashCode();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof BehaviourStats
                && hash == ((BehaviourStats) other).hash
                && key.equals(((BehaviourStats) other).key);
    }

    @Override
    public int hashCode() {
        return hash;
    }

    void countCall() {
        CALLS_IN_WINDOW.incrementAndGet(this);
    }

    /** Returns the number of calls since this method was last called. */
    int takeCalls() {
        return CALLS_IN_WINDOW.getAndSet(this, 0);
    }

    boolean hasExact() {
        return enough || exactCaptures > 0;
    }

    /**
     * Tells whether a capture is worth sending. {@code entry} is null for a late capture. Past the quota, only a much
     * smaller scenario is of use.
     */
    boolean needsCapture(ScenarioCapturer.InputsAtEntry entry, int quota) {
        if (entry == null) {
            return !hasExact();
        }
        return (!enough && exactCaptures < quota) || (exactCaptures > 0 && entry.bytes < smallestBytes / 2);
    }

    void reset() {
        enough = false;
        exactCaptures = 0;
    }

    void noteCapture(ScenarioCapturer.InputsAtEntry entry) {
        if (entry != null) {
            EXACT_CAPTURES.incrementAndGet(this);
            smallestBytes = Math.min(smallestBytes, entry.bytes);
        }
    }
}
