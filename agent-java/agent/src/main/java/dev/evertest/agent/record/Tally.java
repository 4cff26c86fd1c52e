package dev.evertest.agent.record;

import dev.evertest.protocol.Behaviour;
import java.util.concurrent.atomic.AtomicInteger;

/** One behaviour's calls and captures. */
final class Tally {
    final Behaviour behaviour;
    final AtomicInteger callsInWindow = new AtomicInteger();

    /** Only the agent's thread uses it. */
    double estimate;

    /** The collector has enough scenarios of it, or it needs none. */
    volatile boolean enough;

    private final AtomicInteger exact = new AtomicInteger();
    private volatile int smallest = Integer.MAX_VALUE;

    Tally(Behaviour behaviour) {
        this.behaviour = behaviour;
    }

    boolean hasExact() {
        return enough || exact.get() > 0;
    }

    /** {@code entry} is null for a late capture. Past the quota, only a much smaller scenario is of use. */
    boolean wants(Camera.Entry entry, int quota) {
        if (entry == null) {
            return !hasExact();
        }
        return (!enough && exact.get() < quota) || (exact.get() > 0 && entry.bytes < smallest / 2);
    }

    void startOver() {
        enough = false;
        exact.set(0);
    }

    void captured(Camera.Entry entry) {
        if (entry != null) {
            exact.incrementAndGet();
            smallest = Math.min(smallest, entry.bytes);
        }
    }
}
