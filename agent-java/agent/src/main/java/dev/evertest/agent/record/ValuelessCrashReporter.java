package dev.evertest.agent.record;

import dev.evertest.core.MemoryLimits;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.FailureDescriber;
import dev.evertest.core.track.ReachedHandler;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.WhyNoValues;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Reports each crash of which no call can be captured, once, as a scenario without values. Only a task's has the few
 * that the task holds. The report waits until one of its exceptions has ended outside a routine handler, since most never do.
 */
final class ValuelessCrashReporter {
    /** With less free heap than this, running out of memory again could break a class that is being initialised. */
    private static final long SPARE_BYTES = 16 << 20;

    /** A report may wait for ever, so one with values has to be small. */
    private static final int MAX_BYTES_WITH_VALUES = 8 << 10;

    private final Set<Object> reported = ConcurrentHashMap.newKeySet();

    /** These crashes were just found to lead to a focal method. They are checked again after {@link #sendUnhandled}. */
    private final Set<Object> postponed = ConcurrentHashMap.newKeySet();

    /** Maps each unsent report to the key of the exceptions that it waits for. */
    private final Map<Scenario, Object> waiting = new ConcurrentHashMap<>();

    private final FieldReader fields;
    private final MethodTable methods;

    ValuelessCrashReporter(FieldReader fields, MethodTable methods) {
        this.fields = fields;
        this.methods = methods;
    }

    static boolean isDescribable(ExceptionOrigin origin) {
        Throwable exception = origin.exception();
        Runtime runtime = Runtime.getRuntime();
        return exception instanceof VirtualMachineError
                ? runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() > SPARE_BYTES
                : exception != null;
    }

    /** Returns whether this has made a new report. */
    boolean report(WatchedMethod method, ExceptionOrigin root, WhyNoValues why) {
        int before = reported.size();
        root.isReported |= enqueue(method, root, why, null, null);
        return reported.size() > before;
    }

    /** Reports a task's crash as a scenario of the method that handed it over, unless {@code scenario} gives null. */
    void reportTask(WatchedMethod task, ExceptionOrigin root, Supplier<Scenario> scenario) {
        root.isReported |= enqueue(task, root, WhyNoValues.NO_FOCAL_METHOD, null, scenario);
    }

    /** Queues a report that waits until the catch-all keeps such an exception, since it may still pass this one on. */
    void reportSwallowed(ExceptionOrigin root) {
        ReachedHandler handling = root.handling;
        if (handling != null && !handling.isRoutine) {
            enqueue(handling.method, root, WhyNoValues.SWALLOWED, handling, null);
        }
    }

    /**
     * Sends the reports whose {@link ExceptionCounts#keyOf key} is unhandled. {@code send} returns false if it has no
     * room, and the report then stays.
     */
    void sendUnhandled(Predicate<Object> isUnhandled, Predicate<Scenario> send) {
        waiting.entrySet().removeIf(report -> isUnhandled.test(report.getValue()) && send.test(report.getKey()));
        postponed.clear();
    }

    void forgetReported() {
        reported.clear();
    }

    /**
     * Queues a report, and returns whether the crash has this report now. A crash needs none if a focal method has let
     * it out, or is about to. {@code withValues} may be null.
     */
    private boolean enqueue(
            WatchedMethod method,
            ExceptionOrigin root,
            WhyNoValues why,
            ReachedHandler handling,
            Supplier<Scenario> withValues) {
        if (root.isReported || !root.mayBeCrash() || !isDescribable(root)) {
            return false;
        }
        StackReserve.forBookkeeping();
        Object awaited = ExceptionCounts.keyOf(root, handling);
        Object key = Immutable.entry(Immutable.entry(method.keyOf(0), why), awaited);
        if (reported.contains(key)) {
            return true;
        }
        if (postponed.contains(key) || Math.max(reported.size(), waiting.size()) >= MemoryLimits.CRASH_REPORTS) {
            return false;
        }
        StackReserve.forCapture();
        if (why == WhyNoValues.NO_FOCAL_METHOD && CallStack.leadsToFocal(method, methods)) {
            postponed.add(key);
            return false;
        }
        Scenario scenario = withValues == null ? null : withValues.get();
        boolean isSmall = scenario != null && Scenario.ADAPTER.encodedSize(scenario) <= MAX_BYTES_WITH_VALUES;
        waiting.put(isSmall ? scenario : withoutValues(method, root, why), awaited);
        reported.add(key);
        return true;
    }

    private Scenario withoutValues(WatchedMethod method, ExceptionOrigin root, WhyNoValues why) {
        Capture.Builder capture = new Capture.Builder()
                .why_no_values(why)
                .failure(FailureDescriber.withoutMessage(root, fields, methods));
        CallStack.describe(method, methods, capture);
        Behaviour behaviour = new Behaviour(
                method.id, Immutable.list(method.path(new long[0])), root.thrown(), Collections.emptyList());
        return new Scenario(behaviour, capture.build());
    }
}
