package dev.evertest.agent.record;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Limits the agent's work to a share of one processor: capturing on the application's threads, and redacting, sending
 * and retransforming on its own. A cost is known only afterwards, so it is paid off by a pause without captures.
 */
final class OverheadLimiter {
    /** Redacting and sending a scenario takes about twice as long as capturing it, so all work gets a larger burst. */
    private static final int BURSTS_FOR_ALL_WORK = 3;

    /**
     * The times at which the captures so far, and all work so far, are paid off. Captures have a limit of their own,
     * because the work that follows them is charged too late to stop a burst.
     */
    private final AtomicLong capturesPaidAt = new AtomicLong(System.nanoTime());

    private final AtomicLong allPaidAt = new AtomicLong(System.nanoTime());

    /** The nanoseconds that it takes to pay off one nanosecond of work. Zero means that there is no limit. */
    private volatile double factor;

    void setPercent(double percent, long now) {
        double next = percent > 0 ? 100 / percent : 0;
        if (factor > 0) {
            capturesPaidAt.set(now + (long) (Math.max(capturesPaidAt.get() - now, 0) * (next / factor)));
            allPaidAt.set(now + (long) (Math.max(allPaidAt.get() - now, 0) * (next / factor)));
        }
        factor = next;
    }

    /** Work on the agent's thread never keeps a new exception from being captured. */
    boolean allows(CaptureBudget.Use use, long now) {
        return capturesPaidAt.get() - now < use.burstNanos
                && (use == CaptureBudget.Use.EXCEPTION || allPaidAt.get() - now < BURSTS_FOR_ALL_WORK * use.burstNanos);
    }

    void chargeCapture(long since, long now) {
        charge(capturesPaidAt, since, now);
        charge(allPaidAt, since, now);
    }

    void chargeAgentThread(long since, long now) {
        charge(allPaidAt, since, now);
    }

    private void charge(AtomicLong paidAt, long since, long now) {
        long cost = (long) ((now - since) * factor);
        long before;
        do {
            before = paidAt.get();
        } while (!paidAt.compareAndSet(before, (before - now > 0 ? before : now) + cost));
    }
}
