package dev.evertest.agent.record;

import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.ProbeFlags;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/**
 * Tracks one method's calls in one period. The first few are watched, which shows the share of each behaviour. The next
 * many are only counted. If there are more still, the time that the counted calls took gives a rate for them.
 */
@SuppressWarnings("UnusedVariable") // Some fields are read only through their updaters.
final class SamplingWindow {
    // The agent keeps one of these for each method, so field updaters save it an atomic object for each counter.
    private static final AtomicIntegerFieldUpdater<SamplingWindow> CALLS_TO_WATCH =
            AtomicIntegerFieldUpdater.newUpdater(SamplingWindow.class, "callsToWatch");
    private static final AtomicIntegerFieldUpdater<SamplingWindow> WATCHED =
            AtomicIntegerFieldUpdater.newUpdater(SamplingWindow.class, "watched");
    private static final AtomicLongFieldUpdater<SamplingWindow> COUNTED =
            AtomicLongFieldUpdater.newUpdater(SamplingWindow.class, "counted");

    private static final int FREQUENT_CALLS = 100;

    private final WatchedMethod method;
    private final SamplingProfile profile;
    private volatile int callsToWatch;
    private volatile int watched;
    private volatile long counted;
    private final AtomicBoolean counting = new AtomicBoolean();
    private volatile long countingSince;

    /**
     * The time at which counting ran out. {@code rate} is the calls per nanosecond until then, or zero if it has not.
     */
    private volatile long uncountedSince;

    private volatile double rate;

    private double earlierRate;
    private double steadyRate;
    private boolean wasBusy;
    private boolean wasFrequent;
    private long earlierUncountedNanos;

    SamplingWindow(WatchedMethod method, SamplingProfile profile) {
        this.method = method;
        this.profile = profile;
        this.callsToWatch = profile.watchedCalls;
    }

    /** Tells whether to watch an armed call, and moves on from watching to counting to neither. */
    boolean admit(long now) {
        int before = callsToWatch > 0 ? CALLS_TO_WATCH.getAndDecrement(this) : 0;
        if (before == 1) {
            ProbeFlags.armAfter(method, profile.countedCalls);
            countingSince = now;
            counting.set(true);
        } else if (before <= 0 && ProbeFlags.callsUntilArmed(method) == 0) {
            if (stopCounting()) {
                uncountedSince = now;
                rate = (double) profile.countedCalls / Math.max(now - countingSince, 1);
            }
            ProbeFlags.arm(method, false);
        }
        WATCHED.addAndGet(this, before > 0 ? 1 : 0);
        return before > 0;
    }

    /** Arms the method, so that at least this many more calls are watched. */
    void armFor(int calls) {
        stopCounting();
        callsToWatch = Math.max(calls, callsToWatch);
        ProbeFlags.arm(method, true);
    }

    /**
     * Starts the next period, and returns how many other calls each watched one stands for. Uncounted time is filled in
     * at the lower of the rates before and after it, so a single burst is not taken for steady traffic.
     */
    double startNextPeriod(long now) {
        wasBusy = callsToWatch == 0;
        armFor(profile.watchedCalls);
        steadyRate = Math.min(rate, earlierRate);
        wasFrequent = counted >= FREQUENT_CALLS;
        double others = COUNTED.getAndSet(this, 0) + steadyRate * earlierUncountedNanos;
        earlierRate = rate;
        earlierUncountedNanos = Math.max(now - uncountedSince, 0);
        rate = 0;
        return others / Math.max(WATCHED.getAndSet(this, 0), 1);
    }

    /** Returns the lower of the rates in the last two periods if counting ran out in both, and otherwise zero. */
    double callsPerSecond() {
        return steadyRate * TimeUnit.SECONDS.toNanos(1);
    }

    /** Tells whether the method used up its watched calls in its last period. */
    boolean wasBusy() {
        return wasBusy;
    }

    /** Tells whether the method had at least {@link #FREQUENT_CALLS} counted calls in its last period. */
    boolean wasFrequent() {
        return wasFrequent;
    }

    /** Arms the method again, and estimates the calls that were missed while its probes were removed. */
    void resume(double callsPerSecondBefore, long removalNanos) {
        armFor(profile.watchedCalls);
        earlierRate = callsPerSecondBefore / TimeUnit.SECONDS.toNanos(1);
        earlierUncountedNanos = removalNanos;
    }

    private boolean stopCounting() {
        boolean was = counting.getAndSet(false);
        if (was) {
            COUNTED.addAndGet(this, profile.countedCalls - ProbeFlags.callsUntilArmed(method));
        }
        return was;
    }
}
