package dev.evertest.agent.record;

import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.RemainingProbes;
import dev.evertest.core.track.ProbeFlags;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Removes probes from hot methods, and restores them from time to time. The classes of those methods are instrumented
 * again, with probes only on the branches that are still unseen. The JIT compiler leaves out code that never runs, so
 * these cost next to nothing. Such a method is called <em>reduced</em> here. Users know it as resting, from the option
 * {@code rest}.
 *
 * <p>The JVM must recompile a changed class, and all code that inlined it. So classes change together, and seldom.
 */
final class ProbeRemoval {
    /** Removal starts at this many calls per second in all hot methods. Fewer cost under 1% of a processor. */
    private static final double FIRST_THRESHOLD = 1e6;

    /** A second removal needs more calls, since what the first one left is seldom worth compiling everything again. */
    private static final double LATER_THRESHOLD = 1e7;

    /**
     * After a change, methods keep their probes for this long, so that they can be sampled. After the start it is half as
     * long, because periods are short then, and all that is compiled meanwhile has to be compiled again.
     */
    private static final long MIN_SAMPLING_TIME = TimeUnit.SECONDS.toNanos(3);

    /** Probes come back for deferred coverage after this time, which doubles whenever that happens. */
    private static final long FIRST_DEFERRAL = TimeUnit.MINUTES.toNanos(5);

    private static final long FIRST_RETRY = TimeUnit.SECONDS.toNanos(20);
    private static final long RESTORE_INTERVAL = TimeUnit.MINUTES.toNanos(30);
    private static final long MAX_REMOVAL_TIME = TimeUnit.DAYS.toNanos(1);

    private static final class Removal {
        final long since;
        final double callsPerSecond;

        Removal(long since, double callsPerSecond) {
            this.since = since;
            this.callsPerSecond = callsPerSecond;
        }
    }

    private final MethodTable methods;
    private final Sampler sampler;
    private final CaptureRetries retries;
    private final Predicate<Set<String>> retransform;
    private final Map<MethodState, Removal> removals = new HashMap<>();
    private final Map<MethodState, Integer> restoreCounts = new HashMap<>();

    /** These methods get their probes back once no long call is running in their classes. */
    private final Set<MethodState> postponed = new HashSet<>();

    /** These methods get their probes back early, for the dropped coverage that they have no probes for. */
    private final Set<MethodState> deferred = new HashSet<>();

    private long deferredAt;
    private long deferral = FIRST_DEFERRAL;
    private long triedAt;
    private long retryAfter = FIRST_RETRY;
    private Set<String> inLongCalls = Collections.emptySet();
    private double threshold = FIRST_THRESHOLD;
    private long changedAt;
    private long nextRestoreAt;
    private boolean isDisabled;

    /**
     * {@code retransform} takes the names of classes, and either changes all of them or returns false. If it is null,
     * no probe is ever removed.
     */
    ProbeRemoval(
            MethodTable methods,
            Sampler sampler,
            CaptureRetries retries,
            Predicate<Set<String>> retransform,
            long now) {
        this.methods = methods;
        this.sampler = sampler;
        this.retries = retries;
        this.retransform = retransform;
        this.isDisabled = retransform == null;
        this.changedAt = now - MIN_SAMPLING_TIME / 2;
        this.nextRestoreAt = now + RESTORE_INTERVAL;
    }

    /**
     * Restores the probes that are due, and removes probes if the {@code hot} methods have enough calls between them.
     */
    void tick(List<MethodState> hot, long now) {
        if (now - nextRestoreAt >= 0) {
            nextRestoreAt = now + RESTORE_INTERVAL;
            inLongCalls = Collections.emptySet();
            removals.keySet().removeIf(state -> state.method.isForgotten);
            restoreCounts.keySet().removeIf(state -> state.method.isForgotten);
            List<MethodState> due = new ArrayList<>(removals.keySet());
            due.removeIf(state -> now - removals.get(state).since < removalTime(state));
            restore(due, now);
        }
        if (!deferred.isEmpty() && now - deferredAt >= deferral) {
            deferral = Math.min(2 * deferral, MAX_REMOVAL_TIME);
            restore(deferred, now);
            deferred.clear();
        }
        if (!postponed.isEmpty() && now - triedAt >= retryAfter) {
            // Retries back off, because each one pauses the JVM to look at all stacks.
            retryAfter = Math.min(2 * retryAfter, RESTORE_INTERVAL);
            List<MethodState> again = new ArrayList<>(postponed);
            postponed.clear();
            restore(again, now);
        }
        double calls = 0;
        Set<Integer> nests = new HashSet<>();
        for (MethodState state : hot) {
            if (!removals.containsKey(state) && !inLongCalls.contains(state.method.id.class_name)) {
                calls += state.window.callsPerSecond();
                nests.add(state.method.nestFlag);
            }
        }
        if (calls >= threshold && now - changedAt >= MIN_SAMPLING_TIME && !isDisabled) {
            removeProbes(nests, now);
        }
    }

    Set<MethodState> reducedMethods() {
        return removals.keySet();
    }

    int reducedCount() {
        return removals.size();
    }

    /** Restores all probes of the given methods. It skips any method that is not reduced. */
    void restore(Collection<MethodState> states, long now) {
        if (states.stream().noneMatch(removals::containsKey) || !findLongCalls()) {
            return;
        }
        triedAt = now;
        Map<MethodState, RemainingProbes> restored = new HashMap<>();
        for (MethodState state : states) {
            if (removals.containsKey(state) && inLongCalls.contains(state.method.id.class_name)) {
                postponed.add(state);
            } else if (removals.containsKey(state) && !restored.containsKey(state)) {
                restored.put(state, state.method.remainingProbes);
                state.method.remainingProbes = null;
            }
        }
        if (restored.isEmpty() || !retransformClassesOf(restored.keySet(), now)) {
            restored.forEach((state, probes) -> state.method.remainingProbes = probes);
            return;
        }
        threshold = FIRST_THRESHOLD;
        retryAfter = FIRST_RETRY;
        restored.forEach((state, probes) -> {
            Removal removal = removals.remove(state);
            restoreCounts.merge(state, 1, Integer::sum);
            state.needsProbesBack = false;
            state.window.resume(removal.callsPerSecond, now - removal.since);
            // Branches taken while it was reduced become new again, to get an exact capture with the whole path.
            ProbeFlags.forget(state.method, Arrays.copyOf(probes.branches.toLongArray(), state.method.branchWords));
        });
    }

    /**
     * Returns how long a method stays reduced. The time doubles with each restoration, so that a rare branch does not
     * keep the compiler busy for ever.
     */
    private double removalTime(MethodState state) {
        return state.needsProbesBack
                ? Math.min(Math.scalb((double) RESTORE_INTERVAL, restoreCounts.getOrDefault(state, 0) - 1), (double)
                        MAX_REMOVAL_TIME)
                : MAX_REMOVAL_TIME;
    }

    /** Updates {@link #inLongCalls}. If this JVM does not show its stacks, it disables removal and returns false. */
    private boolean findLongCalls() {
        try {
            inLongCalls = LongRunningCalls.classes(methods, sampler);
            return true;
        } catch (ReflectiveOperationException | RuntimeException unsupportedJvm) {
            isDisabled = true;
            return false;
        }
    }

    private void removeProbes(Set<Integer> nests, long now) {
        if (!findLongCalls()) {
            return;
        }
        ProbeRemovalPlanner planner = new ProbeRemovalPlanner(methods, sampler, retries);
        Map<MethodState, RemainingProbes> plan = planner.plan(nests);
        plan.keySet().removeIf(state -> inLongCalls.contains(state.method.id.class_name));
        plan.forEach((state, probes) -> state.method.remainingProbes = probes);
        if (plan.isEmpty()) {
            changedAt = now;
        } else if (retransformClassesOf(plan.keySet(), now)) {
            threshold = LATER_THRESHOLD;
            deferredAt = deferred.isEmpty() ? now : deferredAt;
            plan.keySet().stream()
                    .filter(state -> planner.deferredNests.contains(state.method.nestFlag))
                    .forEach(deferred::add);
            plan.keySet().forEach(state -> removals.put(state, new Removal(now, state.window.callsPerSecond())));
        } else {
            isDisabled = true;
            plan.keySet().forEach(state -> state.method.remainingProbes = null);
        }
    }

    private boolean retransformClassesOf(Set<MethodState> states, long now) {
        Set<String> classes = new HashSet<>();
        states.forEach(state -> classes.add(state.method.id.class_name));
        changedAt = now;
        return retransform.test(classes);
    }
}
