package dev.evertest.agent.record;

import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.ProbeFlags;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** Remembers what the recorder has seen of one method, and decides which of its armed calls get a snapshot. */
@SuppressWarnings("UnusedVariable") // Some fields are read only through their updaters.
final class MethodState {
    // The agent keeps one of these for each method, so field updaters save it an atomic object for each counter.
    private static final AtomicIntegerFieldUpdater<MethodState> SAMPLES_LEFT =
            AtomicIntegerFieldUpdater.newUpdater(MethodState.class, "samplesLeft");
    private static final AtomicIntegerFieldUpdater<MethodState> PERIODS_WITHOUT_CAPTURE =
            AtomicIntegerFieldUpdater.newUpdater(MethodState.class, "periodsWithoutCapture");
    private static final AtomicIntegerFieldUpdater<MethodState> BACK_OFFS =
            AtomicIntegerFieldUpdater.newUpdater(MethodState.class, "backOffs");
    private static final AtomicIntegerFieldUpdater<MethodState> WANTED_TRIES =
            AtomicIntegerFieldUpdater.newUpdater(MethodState.class, "wantedTries");

    /** Estimates the heap that one instance takes, with its window and a few shapes. */
    static final int BYTES = 330;

    private static final int MAX_SHAPES = 64;
    private static final int MAX_EXCEPTIONS = 256;
    private static final long WANTED_NANOS = TimeUnit.MINUTES.toNanos(10);

    /** The back-off doubles from one second to about eight minutes. */
    private static final int MAX_DOUBLINGS = 9;

    /** A method gets a sample at least once in this many periods. */
    private static final int MAX_SAMPLE_GAP = 64;

    final WatchedMethod method;
    final SamplingWindow window;
    final SmallSet<BehaviourStats> behaviours = new SmallSet<>();

    /** Whether the method is in the sampler's queue of methods to arm again. */
    final AtomicBoolean queued = new AtomicBoolean();

    /**
     * Whether the method had new coverage while its probes were removed, which it could capture only late or not at
     * all.
     */
    volatile boolean needsProbesBack;

    /**
     * The helpers that have passed new coverage to this method. Its code may not show that it reaches them, as when it
     * does so through a stored lambda.
     */
    final SmallSet<WatchedMethod> helpers = new SmallSet<>();

    /** The behaviour of the last call that was followed past its return, or null. */
    volatile BehaviourStats lastContinued;

    /** The branches that a helper has taken on behalf of a capture after that had returned, or null. */
    private volatile long[] followedBranches;

    /** Caches the method's policy until the rules change. */
    private volatile MethodPolicy policy;

    private final int firstCalls;
    private volatile int samplesLeft;
    private volatile int periodsWithoutCapture;
    private volatile int backOffs;

    /** The hash codes of the argument shapes that the method has been called with. */
    private final SmallSet<Integer> shapes = new SmallSet<>();

    /**
     * Maps each exception and site to the branches seen on the way to it, which stay new for a call that returns. The
     * map is null until the method throws. If two threads create it at once, one loses an entry, which is then only
     * captured a second time.
     */
    private volatile Map<Object, long[]> exceptions;

    private volatile BehaviourStats wanted;
    private volatile long wantedSince;
    private volatile int wantedTries;

    MethodState(WatchedMethod method, SamplingProfile profile) {
        this.method = method;
        this.window = new SamplingWindow(method, profile);
        this.firstCalls = profile.firstCalls;
        this.samplesLeft = firstCalls;
    }

    MethodPolicy policy(PolicyTable policies) {
        MethodPolicy known = policy;
        if (known == null || !known.source.equals(policies)) {
            known = policies.of(method.id);
            policy = known;
        }
        return known;
    }

    /** Makes every branch, exception and shape of the method new again. Its call counts are kept. */
    void reset() {
        long[] all = new long[method.branchWords];
        Arrays.fill(all, -1);
        behaviours.get().forEach(BehaviourStats::reset);
        exceptions = null;
        followedBranches = null;
        shapes.clear();
        backOffs = 0;
        periodsWithoutCapture = 0;
        samplesLeft = firstCalls;
        ProbeFlags.forget(method, all);
    }

    /** An armed call gets a snapshot if a sample is due, its shape is new, or an exact capture of it is awaited. */
    boolean shouldSnapshot(List<String> shape) {
        boolean newShape = shapes.get().size() < MAX_SHAPES && shapes.add(shape.hashCode());
        return (samplesLeft > 0 && SAMPLES_LEFT.decrementAndGet(this) >= 0) || newShape || isWanted(shape);
    }

    /** Runs once in each period. The longer samples have brought no capture, the further apart it puts them. */
    void allowSample() {
        int periods = PERIODS_WITHOUT_CAPTURE.incrementAndGet(this);
        if (Integer.bitCount(periods) == 1 || periods % MAX_SAMPLE_GAP == 0) {
            SAMPLES_LEFT.compareAndSet(this, 0, 1);
        }
    }

    /** Ends the snapshots of the first calls, since an earlier run of the same code has had those. */
    void skipFirstCalls() {
        if (samplesLeft <= firstCalls) {
            samplesLeft = 0;
        }
    }

    void wantSamples(int calls) {
        samplesLeft = Math.max(samplesLeft, calls);
    }

    /** Notes that a capture has these branches of a helper. If two threads do so at once, one is only captured again. */
    void noteFollowed(long[] branches) {
        if (!isFollowed(branches)) {
            long[] known = followedBranches;
            long[] all = known == null ? new long[branches.length] : known.clone();
            Arrays.setAll(all, i -> all[i] | branches[i]);
            followedBranches = all;
        }
    }

    boolean isFollowed(long[] branches) {
        long[] known = followedBranches;
        boolean isFollowed = known != null;
        for (int i = 0; i < branches.length && isFollowed; i++) {
            isFollowed = (branches[i] & ~known[i]) == 0;
        }
        return isFollowed;
    }

    void noteCapture() {
        periodsWithoutCapture = 0;
    }

    void awaitExactCapture(BehaviourStats lateOnly, int tries) {
        wantedSince = System.nanoTime();
        wantedTries = tries;
        wanted = lateOnly;
    }

    private boolean isWanted(List<String> shape) {
        BehaviourStats stats = wanted;
        return stats != null
                && !stats.hasExact()
                && stats.key.shape.equals(shape)
                && System.nanoTime() - wantedSince < WANTED_NANOS
                && wantedTries > 0
                && WANTED_TRIES.decrementAndGet(this) >= 0;
    }

    /** Tells whether a call has new coverage. {@code origin} is null for a call that returned. */
    boolean isNew(long[] branches, ExceptionOrigin origin) {
        if (origin == null) {
            return ProbeFlags.hasUnseen(method, branches);
        }
        long[] seen = exceptions().get(origin.key());
        if (seen == null) {
            return exceptions().size() < MAX_EXCEPTIONS;
        }
        for (int i = 0; i < seen.length; i++) {
            if ((branches[i] & ~seen[i]) != 0 && !origin.isStackOverflow) {
                return true;
            }
        }
        return false;
    }

    /** Marks a call's coverage as seen. Returns the part that was new, or null if none was. */
    NewCoverage markSeen(long[] branches, ExceptionOrigin origin) {
        if (origin == null) {
            long[] unseen = ProbeFlags.markSeen(method, branches);
            return unseen == null ? null : new NewCoverage(this, unseen, null);
        }
        if (!isNew(branches, origin)) {
            return null;
        }
        Object key = origin.key();
        long[] seen = exceptions().getOrDefault(key, branches).clone();
        for (int i = 0; i < seen.length; i++) {
            seen[i] |= branches[i];
        }
        exceptions().put(key, seen);
        return new NewCoverage(this, new long[0], key);
    }

    /** Marks dropped coverage as unseen, so that the next call that has it is captured. */
    void forget(NewCoverage coverage) {
        ProbeFlags.forget(method, coverage.branches);
        if (coverage.exception != null) {
            exceptions().remove(coverage.exception);
        }
        // The method's probes may have been removed while this coverage was being dropped.
        requestProbesBack();
    }

    void requestProbesBack() {
        if (method.remainingProbes != null) {
            needsProbesBack = true;
        }
    }

    /** Returns null for a behaviour that is not being counted. */
    BehaviourStats statsOf(BehaviourKey key) {
        int hash = key.hashCode();
        for (BehaviourStats stats : behaviours.get()) {
            if (stats.hashCode() == hash && stats.key.equals(key)) {
                return stats;
            }
        }
        return null;
    }

    private Map<Object, long[]> exceptions() {
        Map<Object, long[]> known = exceptions;
        if (known == null) {
            known = new ConcurrentHashMap<>(2);
            exceptions = known;
        }
        return known;
    }

    long nextBackOffNanos() {
        return TimeUnit.SECONDS.toNanos(1L << Math.min(BACK_OFFS.getAndIncrement(this), MAX_DOUBLINGS));
    }
}
