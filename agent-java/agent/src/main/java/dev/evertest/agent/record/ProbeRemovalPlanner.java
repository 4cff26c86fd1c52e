package dev.evertest.agent.record;

import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.RemainingProbes;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.ProbeFlags;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Works out which probes hot methods can lose without missing new coverage. */
final class ProbeRemovalPlanner {
    /**
     * If more methods than this have dropped coverage, none keeps a probe for it. The budget would not take it soon, and
     * probes on branches that run all the time slow both the code and its compilation.
     */
    static final int MAX_METHODS_WITH_DROPS = 50;

    /** The top-level classes whose dropped coverage gets no probes, and so waits until all probes are restored. */
    final Set<Integer> deferredNests = new HashSet<>();

    private final MethodTable methods;
    private final Sampler sampler;
    private final Map<WatchedMethod, BitSet> dropped = new HashMap<>();

    ProbeRemovalPlanner(MethodTable methods, Sampler sampler, CaptureRetries retries) {
        this.methods = methods;
        this.sampler = sampler;
        retries.waiting()
                .forEach(coverage -> dropped.computeIfAbsent(coverage.state.method, method -> new BitSet())
                        .or(BitSet.valueOf(coverage.branches)));
        if (dropped.size() > MAX_METHODS_WITH_DROPS) {
            dropped.keySet().forEach(method -> deferredNests.add(method.nestFlag));
            dropped.clear();
        }
    }

    /**
     * Plans for the given top-level classes. A class changes as a whole anyway, so its methods that are merely busy
     * lose their probes too.
     */
    Map<MethodState, RemainingProbes> plan(Set<Integer> nests) {
        Map<MethodState, RemainingProbes> plan = new HashMap<>();
        Map<Integer, List<WatchedMethod>> byNest = methods.all()
                .filter(method -> nests.contains(method.nestFlag))
                .collect(Collectors.groupingBy(method -> method.nestFlag));
        for (List<WatchedMethod> nest : byNest.values()) {
            List<WatchedMethod> sources = helpersWithUncapturedBranches(nest);
            for (WatchedMethod method : nest) {
                if (method.remainingProbes == null && isBusy(method)) {
                    MethodState state = sampler.stateOf(method);
                    boolean reportsForHelpers = method.role == MethodRole.FOCAL
                            && sources.stream()
                                    .anyMatch(helper -> method.mayCall(helper)
                                            || state.helpers.get().contains(helper));
                    plan.put(state, new RemainingProbes(uncapturedBranches(method), reportsForHelpers));
                }
            }
        }
        return plan;
    }

    /** Returns the helpers that have uncaptured branches, and the helpers that may call those. */
    private List<WatchedMethod> helpersWithUncapturedBranches(List<WatchedMethod> nest) {
        Map<Boolean, List<WatchedMethod>> helpers = nest.stream()
                .filter(method -> method.role == MethodRole.HELPER)
                .collect(Collectors.partitioningBy(
                        helper -> uncapturedBranches(helper).isEmpty()));
        List<WatchedMethod> sources = new ArrayList<>(helpers.get(false));
        for (int i = 0; i < sources.size(); i++) {
            for (WatchedMethod covered : helpers.get(true)) {
                if (covered.mayCall(sources.get(i)) && !sources.contains(covered)) {
                    sources.add(covered);
                }
            }
        }
        return sources;
    }

    private BitSet uncapturedBranches(WatchedMethod method) {
        BitSet branches = ProbeFlags.unseen(method);
        branches.or(dropped.getOrDefault(method, new BitSet()));
        return branches;
    }

    /** A helper's calls are not counted, so any helper that has run is taken as busy. */
    private boolean isBusy(WatchedMethod method) {
        return method.role == MethodRole.HELPER
                ? !ProbeFlags.unseen(method).get(0)
                : sampler.stateOf(method).window.wasBusy();
    }
}
