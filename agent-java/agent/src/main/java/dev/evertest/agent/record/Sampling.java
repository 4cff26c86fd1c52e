package dev.evertest.agent.record;

import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.Observation;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.CallEstimate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Arms methods for a few calls in each period, and estimates from those how often each behaviour occurs. */
final class Sampling {
    /** Exact sets of branches never stop appearing. News is kept beyond this. */
    private static final int SAMPLED_BEHAVIOURS_A_METHOD = 32;

    private static final int MOST_BEHAVIOURS = 50_000;

    /** A crash is rarer than a new branch, and worth waiting longer for. */
    private static final int EXCEPTION_FACTOR = 10;

    private final Pace pace;
    private final Map<WatchedMethod, MethodState> states = new ConcurrentHashMap<>();
    private final Map<Behaviour, Tally> tallies = new ConcurrentHashMap<>();
    private final Queue<MethodState> active = new ConcurrentLinkedQueue<>();

    private final Set<Tally> changed = new LinkedHashSet<>();
    private long lastTick = System.nanoTime();

    Sampling(Pace pace) {
        this.pace = pace;
    }

    MethodState stateOf(WatchedMethod method) {
        MethodState state = states.get(method);
        if (state != null) {
            return state;
        }
        states.putIfAbsent(method, new MethodState(method, pace));
        return states.get(method);
    }

    /** Of the methods that have run. */
    Collection<MethodState> states() {
        return states.values();
    }

    boolean admit(MethodState state) {
        boolean admitted = state.window.admit(System.nanoTime());
        // After disarming, so that a tick in between cannot leave the method disarmed for good.
        enqueue(state);
        return admitted;
    }

    /** Returns null for a behaviour that is not kept. */
    Tally count(MethodState state, Observation observation, boolean news, boolean sampled) {
        Tally tally = state.tallies.get(observation);
        if (tally == null) {
            boolean kept = news || (sampled && state.tallies.size() < SAMPLED_BEHAVIOURS_A_METHOD);
            if (!kept || tallies.size() >= (news ? MOST_BEHAVIOURS : MOST_BEHAVIOURS / 2)) {
                return null;
            }
            state.tallies.putIfAbsent(observation, new Tally(observation.behaviour()));
            tally = state.tallies.get(observation);
            tallies.put(tally.behaviour, tally);
        }
        tally.callsInWindow.incrementAndGet();
        enqueue(state);
        return tally;
    }

    /** Arms a method for longer, in the hope of an exact capture of this behaviour. */
    void want(MethodState state, Tally lateOnly, boolean threw) {
        int calls = threw ? EXCEPTION_FACTOR * pace.wantedCalls : pace.wantedCalls;
        state.want(lateOnly, calls);
        state.window.open(calls);
    }

    void enoughOf(Behaviour behaviour) {
        Tally tally = tallies.get(behaviour);
        if (tally != null) {
            tally.enough = true;
        }
    }

    /** If a period has ended, returns the methods that had more calls in it than are counted. */
    List<MethodState> tick(boolean last) {
        long now = System.nanoTime();
        List<MethodState> hot = new ArrayList<>();
        if (now - lastTick < pace.periodNanos && !last) {
            return hot;
        }
        lastTick = now;
        for (int count = active.size(); count > 0; count--) {
            MethodState state = active.remove();
            state.queued.set(false);
            double uncountedEach = state.window.reopen(now);
            state.allowSample();
            if (state.window.callsASecond() > 0) {
                hot.add(state);
            }
            for (Tally tally : state.tallies.values()) {
                int calls = tally.callsInWindow.getAndSet(0);
                if (calls > 0) {
                    // A single call may be the only one there ever was.
                    tally.estimate += calls == 1 ? 1 : calls * (1 + uncountedEach);
                    changed.add(tally);
                }
            }
        }
        return hot;
    }

    List<CallEstimate> changedEstimates(int most) {
        List<CallEstimate> estimates = new ArrayList<>();
        for (Iterator<Tally> each = changed.iterator(); each.hasNext() && estimates.size() < most; ) {
            Tally tally = each.next();
            each.remove();
            estimates.add(new CallEstimate(tally.behaviour, Math.round(tally.estimate)));
        }
        return estimates;
    }

    private void enqueue(MethodState state) {
        if (!state.queued.get() && state.queued.compareAndSet(false, true)) {
            active.add(state);
        }
    }
}
