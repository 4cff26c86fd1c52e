package dev.evertest.agent.record;

import dev.evertest.core.MemoryLimits;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.CallEstimate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Arms methods for a few calls in each period, and estimates from those how often each behaviour occurs. */
final class Sampler {
    /**
     * New combinations of seen branches never stop appearing, so past this limit only new coverage adds a behaviour.
     */
    private static final int SAMPLED_BEHAVIOURS_PER_METHOD = 32;

    /** Even new coverage stops at this limit, because a method's behaviours are searched one by one. */
    private static final int MAX_BEHAVIOURS_PER_METHOD = 1_000;

    /** A crash is rarer than a new branch, so a method stays armed this many times as long for it. */
    private static final int EXCEPTION_FACTOR = 10;

    /**
     * For this long after the start, periods are short, so that hot methods are found early. Code is many times slower
     * then than it will be, so a method counts as hot with fewer calls.
     */
    private static final long WARM_UP = TimeUnit.SECONDS.toNanos(10);

    private static final long WARM_UP_PERIOD = TimeUnit.MILLISECONDS.toNanos(333);

    final StoredBehaviours stored = new StoredBehaviours();

    private final SamplingProfile profile;
    private final MethodTable methods;
    private final Queue<MethodState> active = new ConcurrentLinkedQueue<>();

    private final Set<BehaviourStats> changed = new LinkedHashSet<>();
    private final long startedAt = System.nanoTime();
    private long lastTick = startedAt;

    Sampler(SamplingProfile profile, MethodTable methods) {
        this.profile = profile;
        this.methods = methods;
    }

    MethodState stateOf(WatchedMethod method) {
        if (method.attachment.get() == null) {
            method.attachment.compareAndSet(null, new MethodState(method, profile));
        }
        return (MethodState) method.attachment.get();
    }

    /** Returns the states of the methods that have run. */
    List<MethodState> states() {
        return methods.all()
                .map(method -> (MethodState) method.attachment.get())
                .filter(Objects::nonNull)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    boolean admit(MethodState state) {
        boolean admitted = state.window.admit(System.nanoTime());
        // The method is queued after it is disarmed, so that a tick in between cannot leave it disarmed for good.
        enqueue(state);
        return admitted;
    }

    /** Counts a call of a behaviour. Returns null if that behaviour is not kept. */
    BehaviourStats count(MethodState state, BehaviourKey key, boolean isNew, boolean sampled) {
        BehaviourStats stats = state.statsOf(key);
        BehaviourStats continued = state.lastContinued;
        // A call without a snapshot is not followed past its return, so it counts as the last that was.
        if (stats == null && !isNew && !sampled && continued != null && !key.threw() && key.startsLike(continued.key)) {
            stats = continued;
        }
        if (stats == null) {
            int limit = isNew ? MAX_BEHAVIOURS_PER_METHOD : sampled ? SAMPLED_BEHAVIOURS_PER_METHOD : 0;
            if (state.behaviours.get().size() >= limit || !methods.reserve(state.method, key.bytes(), isNew)) {
                return null;
            }
            state.behaviours.add(new BehaviourStats(key));
            stats = state.statsOf(key);
        }
        stats.countCall();
        enqueue(state);
        return stats;
    }

    /** Arms a method for longer, in the hope of an exact capture of a behaviour that has only a late one. */
    void armForExactCapture(MethodState state, BehaviourStats lateOnly, boolean threw) {
        int calls = threw ? EXCEPTION_FACTOR * profile.wantedCalls : profile.wantedCalls;
        state.awaitExactCapture(lateOnly, calls);
        state.window.armFor(calls);
    }

    /** Gives a method's next calls a snapshot, whatever their arguments. */
    void armForSamples(MethodState state) {
        state.wantSamples(profile.wantedCalls);
        state.window.armFor(profile.wantedCalls);
    }

    void stopCapturing(Behaviour behaviour) {
        statsOf(behaviour).forEach(stats -> stats.enough = true);
    }

    /** Lets later runs skip a behaviour, by sending its key with its count. */
    void allowSkipping(Behaviour behaviour) {
        statsOf(behaviour).forEach(stats -> {
            stats.mayBeSkipped = true;
            if (stats.estimate > 0) {
                changed.add(stats);
            }
        });
    }

    /** A behaviour that held no secret under earlier settings may hold one under these. */
    void followRedaction(int settingsHash) {
        if (stored.setRedaction(settingsHash)) {
            states().forEach(state -> state.behaviours.get().forEach(stats -> stats.mayBeSkipped = false));
        }
    }

    boolean isStored(Behaviour behaviour) {
        return !stored.isEmpty() && statsOf(behaviour).anyMatch(stats -> stored.contains(stats.key));
    }

    private Stream<BehaviourStats> statsOf(Behaviour behaviour) {
        return methods.ofClass(behaviour.method.class_name).stream()
                .filter(method -> method.id.equals(behaviour.method))
                .flatMap(method -> stateOf(method).behaviours.get().stream())
                .filter(stats -> stats.key.shape.equals(behaviour.shape)
                        && stats.key.behaviour().equals(behaviour));
    }

    /** Starts the next period if one is due, and returns the hot methods: those with more calls than could be counted. */
    List<MethodState> tick(boolean last) {
        long now = System.nanoTime();
        List<MethodState> hot = new ArrayList<>();
        boolean isWarmingUp = now - startedAt < WARM_UP;
        if (now - lastTick < Math.min(profile.periodNanos, isWarmingUp ? WARM_UP_PERIOD : Long.MAX_VALUE) && !last) {
            return hot;
        }
        lastTick = now;
        // An unloaded method's last counts are sent if possible, but without a collector they must not pile up.
        if (changed.size() > MemoryLimits.UNSENT_COUNTS) {
            changed.removeIf(stats -> stats.key.method.isForgotten);
        }
        for (int count = active.size(); count > 0; count--) {
            MethodState state = active.remove();
            state.queued.set(false);
            double uncountedEach = state.window.startNextPeriod(now);
            state.allowSample();
            if (state.window.callsPerSecond() > 0 || (isWarmingUp && state.window.wasFrequent())) {
                hot.add(state);
            }
            for (BehaviourStats stats : state.behaviours.get()) {
                int calls = stats.takeCalls();
                if (calls > 0) {
                    // A single call is not scaled up, since it may be the only one there ever was.
                    stats.estimate += calls == 1 ? 1 : calls * (1 + uncountedEach);
                    changed.add(stats);
                }
            }
        }
        return hot;
    }

    List<CallEstimate> changedEstimates(int limit) {
        List<CallEstimate> estimates = new ArrayList<>();
        for (Iterator<BehaviourStats> each = changed.iterator(); each.hasNext() && estimates.size() < limit; ) {
            BehaviourStats stats = each.next();
            each.remove();
            long key = stats.mayBeSkipped || stored.contains(stats.key) ? stored.hashOf(stats.key) : 0;
            estimates.add(new CallEstimate(stats.key.behaviour(), Math.round(stats.estimate), key));
        }
        return estimates;
    }

    private void enqueue(MethodState state) {
        if (!state.queued.get() && state.queued.compareAndSet(false, true)) {
            active.add(state);
        }
    }
}
