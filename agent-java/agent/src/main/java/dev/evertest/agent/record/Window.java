package dev.evertest.agent.record;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The calls for which a method is armed in one period. A method that never uses them up is counted exactly. For one
 * that does, the time it took gives a rate, and the rate gives the calls that went uncounted.
 */
final class Window {
    private final AtomicInteger left;
    private final AtomicInteger admitted = new AtomicInteger();
    private volatile long openedAt = System.nanoTime();
    private volatile long closedAt;

    private double earlierRate;
    private long earlierGap;

    Window(int calls) {
        this.left = new AtomicInteger(calls);
    }

    boolean isOpen() {
        return left.get() > 0;
    }

    boolean admit(long now) {
        if (!isOpen()) {
            return false;
        }
        admitted.incrementAndGet();
        if (left.decrementAndGet() <= 0) {
            closedAt = now;
        }
        return true;
    }

    void extendTo(int calls) {
        left.set(Math.max(calls, left.get()));
    }

    /**
     * Opens the next window, and returns how many uncounted calls each counted one stands for. A gap is filled at the
     * lower of the rates on its two sides, so a single burst is not taken for steady traffic.
     */
    double reopen(int calls, long now) {
        int counted = admitted.getAndSet(0);
        boolean usedUp = !isOpen();
        double rate = (double) counted / Math.max((usedUp ? closedAt : now) - openedAt, 1);
        double uncounted = Math.min(rate, earlierRate) * earlierGap;
        earlierRate = rate;
        earlierGap = usedUp ? Math.max(now - closedAt, 0) : 0;
        openedAt = now;
        extendTo(calls);
        return counted == 0 ? 0 : uncounted / counted;
    }
}
