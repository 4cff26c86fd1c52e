package dev.evertest.verifier.replay;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.core.track.CallTracker;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.FailureDescriber;
import dev.evertest.core.track.HelperPaths;
import dev.evertest.core.track.OpenCall;
import dev.evertest.core.track.ProbeFlags;
import dev.evertest.core.track.ThreadState;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.ExceptionCount;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.Thrown;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Listens to the probes during a replay or a test, and collects the branches, behaviours and exceptions of every call.
 */
public final class CallObserver extends CallTracker {
    /** What the probes have reported since {@link #start}. */
    public static final class Run {
        /** The branches that were taken, in focal methods and helpers alike. */
        public final HelperPaths paths = new HelperPaths();

        /** Every exception that left a focal method. */
        public final Set<Thrown> thrown = new LinkedHashSet<>();

        /** The first exceptions that may be crashes, each with the last handler that took it. */
        final Map<ExceptionOrigin, ExceptionCount> exceptions = new LinkedHashMap<>();

        /** The last call that the program has made itself or, if that has no probes, the last focal call to end. */
        private BehaviourKey outermost;

        private HelperPaths outermostHelpers;
        private long[] outermostBranches;
        private boolean isOutermostTop;

        /** The helpers that ran outside any call of their class, as on another thread or in a publisher. */
        private final Map<Integer, HelperPaths> straysByNest = new HashMap<>();

        /** The program's call has returned, so any further call is made on its behalf. */
        volatile boolean hasReturned;

        boolean usedOtherThreads;
        volatile boolean delaysOtherThreads;

        /** Where the exception of the outermost call came from, or null if that call returned. */
        ExceptionOrigin origin;

        /** That exception, which the origin holds only weakly. */
        Throwable failure;

        /** The last focal method that returned null. */
        MethodId lastNullFrom;

        /** The first call with each behaviour of the method that was given to {@link #reportCallsOf}. */
        public final Map<BehaviourKey, Scenario> calls = new LinkedHashMap<>();

        private final Thread thread = Thread.currentThread();
        private final Set<Thread> delayed = Collections.synchronizedSet(new HashSet<>(Set.of(thread)));
        private MethodId focal;
        private FieldReader fields;

        /** Returns the behaviour of the program's call, or null. */
        Behaviour behaviour() {
            if (outermost == null) {
                return null;
            }
            outermostHelpers.addAll(straysByNest.getOrDefault(outermost.method.nestFlag, new HelperPaths()));
            return new BehaviourKey(outermost.method, outermostBranches, outermostHelpers, origin, outermost.shape)
                    .behaviour();
        }

        /** Asks for the calls of one method to be collected in {@link #calls}. */
        public void reportCallsOf(MethodId method, FieldReader reader) {
            focal = method;
            fields = reader;
        }
    }

    /** A call, with the run that it began in. */
    private static final class ObservedCall extends OpenCall {
        final Run run;

        /** The program has made the call itself. */
        final boolean isTop;

        ObservedCall(WatchedMethod method, List<String> shape, Run run, boolean isTop) {
            super(method, shape);
            this.run = run;
            this.isTop = isTop;
        }
    }

    /** The limit on a run's distinct calls, and on its exceptions. */
    private static final int MAX_COLLECTED = 100;

    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final int MAX_DELAYS = 5;

    private final MethodTable methods = new MethodTable(ProbeFlags::reportEveryCall);
    private volatile Run run;

    /** Begins a run. The calls on all threads are collected, since the code may hand work over. */
    public Run start() {
        run = new Run();
        return run;
    }

    public void stop() {
        endWaiting(true);
        synchronized (this) {
            run = null;
        }
    }

    @Override
    public MethodTable methods() {
        return methods;
    }

    @Override
    protected OpenCall begin(ThreadState threadState, WatchedMethod method, CallReport call) {
        return beginIn(runAfterDelay(), threadState, method, call);
    }

    @Override
    protected void helperEnded(ThreadState threadState, WatchedMethod helper, CallReport call, OpenCall enclosing) {
        addHelper(runAfterDelay(), helper, call, enclosing);
    }

    /** Returns the current run or null. It first holds up another thread than the run's, once, if the run asks for that. */
    private Run runAfterDelay() {
        Run current = run;
        if (current != null && current.delaysOtherThreads && current.delayed.add(Thread.currentThread())) {
            // A park can end early, and a busy machine can stall the run's thread. Neither means that it has waited.
            int delays = 0;
            do {
                LockSupport.parkNanos(DELAY_NANOS);
            } while (++delays < MAX_DELAYS && run == current && current.thread.getState() == Thread.State.RUNNABLE);
        }
        return current;
    }

    private synchronized OpenCall beginIn(Run current, ThreadState threadState, WatchedMethod method, CallReport call) {
        if (current == null || current != run) {
            return null;
        }
        boolean isOwnThread = run.thread == Thread.currentThread();
        run.usedOtherThreads |= !isOwnThread;
        boolean isTop = isOwnThread && threadState.isIdle() && !run.hasReturned;
        run.isOutermostTop &= !isTop;
        return new ObservedCall(method, shapeOf(method, call), run, isTop);
    }

    private synchronized void addHelper(Run current, WatchedMethod helper, CallReport call, OpenCall enclosing) {
        if (current != null && current == run) {
            run.usedOtherThreads |= run.thread != Thread.currentThread();
            run.paths.add(helper, call.branches);
            if (enclosing == null || run.hasReturned) {
                run.straysByNest
                        .computeIfAbsent(helper.nestFlag, nest -> new HelperPaths())
                        .add(helper, call.branches);
            }
        }
    }

    @Override
    protected synchronized void exceptionMoved(ExceptionOrigin root) {
        if (run != null && (run.exceptions.size() < MAX_COLLECTED || run.exceptions.containsKey(root))) {
            run.exceptions.put(root, root.counted(root.handling));
        }
    }

    @Override
    protected synchronized void end(
            ThreadState threadState, WatchedMethod method, CallReport call, OpenCall open, ExceptionOrigin origin) {
        Run current = run;
        if (open == null || ((ObservedCall) open).run != current) {
            return;
        }
        current.paths.add(method, call.branches);
        BehaviourKey behaviour = new BehaviourKey(method, call.branches, helpersOf(open), origin, open.shape);
        if (((ObservedCall) open).isTop || !current.isOutermostTop) {
            current.isOutermostTop = ((ObservedCall) open).isTop;
            current.outermost = behaviour;
            current.outermostBranches = call.branches;
            current.outermostHelpers = helpersOf(open);
            current.origin = origin;
            current.failure = call.thrown;
        }
        if (origin != null) {
            current.thrown.add(origin.thrown());
        } else if (!method.id.descriptor.endsWith(")V") && call.values[call.values.length - 1] == null) {
            current.lastNullFrom = open.continuation() == null ? method.id : current.lastNullFrom;
        }
        if (method.id.equals(current.focal) && current.calls.size() < MAX_COLLECTED) {
            current.calls.computeIfAbsent(behaviour, key -> {
                Capture.Builder capture = new Capture.Builder();
                capture.failure =
                        origin == null ? null : FailureDescriber.describe(call.thrown, origin, current.fields, methods);
                capture.cause = FailureDescriber.causeOf(origin, current.fields, methods);
                return new Scenario(key.behaviour(), capture.build());
            });
        }
    }
}
