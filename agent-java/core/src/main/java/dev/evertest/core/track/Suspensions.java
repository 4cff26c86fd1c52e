package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.LambdaSite;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.PendingCall;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Joins the parts in which a captured call of a suspend function runs, so that its scenario reads as if it had never
 * waited. {@link Coroutines} explains the terms.
 */
public final class Suspensions {
    /** A resumed function looks this far for the captured calls that it works for. */
    private static final int MAX_CALLERS = 32;

    private final CallTracker tracker;

    /** Maps each followed call to the continuation that it began with. */
    private final Map<OpenCall, Object> followed = new ConcurrentHashMap<>();

    /** Lists the followed calls by the identity hash of that continuation, outermost first. No list is ever changed. */
    private final Map<Integer, List<OpenCall>> byContinuation = new ConcurrentHashMap<>();

    /** A later part of a function, which runs on behalf of captured calls. */
    static final class Part {
        final Resumption run;

        /** The function's own captured call, or null if it only works for others. */
        final OpenCall own;

        /** The captured calls whose last step was to call the function, so that they end as it does. */
        final List<OpenCall> tailCallers;

        private Part(Resumption run, OpenCall own, List<OpenCall> tailCallers) {
            this.run = run;
            this.own = own;
            this.tailCallers = tailCallers;
        }
    }

    Suspensions(CallTracker tracker) {
        this.tracker = tracker;
    }

    /** Whether a report is of only a part of a call, and so lacks its arguments or its result. */
    public static boolean isPartial(WatchedMethod method, CallReport exit) {
        return method.isSuspendFunction()
                && (Coroutines.isSuspended(exit.values[exit.values.length - 1])
                        || Coroutines.isMachineOf(continuationOf(exit), method.id.class_name, method.id.name));
    }

    static boolean isResuming(WatchedMethod method, CallReport entry) {
        return method.isSuspendFunction() && Coroutines.isResuming(continuationOf(entry));
    }

    /** Runs as a captured call begins, because another thread may resume it before it has returned. */
    void follow(OpenCall call, CallReport entry) {
        if (continuationOf(entry) != null) {
            call.startContinuation();
            followed.put(call, continuationOf(entry));
            byContinuation.merge(
                    System.identityHashCode(continuationOf(entry)), Immutable.list(call), (outer, inner) -> {
                        List<OpenCall> all = new ArrayList<>(outer);
                        all.addAll(inner);
                        return all;
                    });
            ProbeFlags.addClaims(Probe.AWAITED_CALLBACK_COUNT, 1);
        }
    }

    /** Runs when a function is called again after a wait. Returns null if no captured call is waiting for that. */
    Part resume(ThreadState thread, WatchedMethod method, CallReport entry) {
        if (followed.isEmpty()) {
            return null;
        }
        StackReserve.forCapture();
        Object machine = continuationOf(entry);
        List<Object> callers = new ArrayList<>();
        for (Object at = Coroutines.callerOf(machine);
                at != null && callers.size() < MAX_CALLERS;
                at = Coroutines.callerOf(at)) {
            callers.add(at);
        }
        List<OpenCall> calls = new ArrayList<>();
        List<OpenCall> tailCallers = new ArrayList<>();
        OpenCall own = null;
        for (int distance = callers.size() - 1; distance >= 0; distance--) {
            Object caller = callers.get(distance);
            for (OpenCall call :
                    byContinuation.getOrDefault(System.identityHashCode(caller), Collections.emptyList())) {
                InteractionLog log = call.interactions();
                if (followed.get(call) == caller && log != null && !isWithinCollaborator(log, callers, distance)) {
                    answer(log.callOwing(machine), Coroutines.resultOf(machine));
                    calls.add(call);
                    if (distance == 0 && call.method == method) {
                        own = call;
                    } else if (distance == 0) {
                        tailCallers.add(call);
                    }
                }
            }
        }
        Resumption run = new Resumption(tracker, thread, LambdaSite.Use.STAGE);
        return run.enter(calls, machine, method.id, method.id.descriptor, Collections.emptyList())
                ? new Part(run, own, tailCallers)
                : null;
    }

    void forget(OpenCall call) {
        Object continuation = followed.remove(call);
        if (continuation != null) {
            byContinuation.computeIfPresent(System.identityHashCode(continuation), (hash, calls) -> {
                List<OpenCall> others = new ArrayList<>(calls);
                others.remove(call);
                return others.isEmpty() ? null : others;
            });
            ProbeFlags.addClaims(Probe.AWAITED_CALLBACK_COUNT, -1);
        }
    }

    /** Forgets the calls whose capture has been given up. */
    void forgetAbandoned() {
        followed.keySet().stream().filter(call -> call.interactions() == null).forEach(this::forget);
    }

    /** A mock would not make the calls that a collaborator makes. The call's own continuation is at {@code distance}. */
    private static boolean isWithinCollaborator(InteractionLog log, List<Object> callers, int distance) {
        return callers.subList(0, distance + 1).stream().anyMatch(caller -> log.callOwing(caller) != null);
    }

    private static void answer(PendingCall call, Object result) {
        if (call != null && Coroutines.failureOf(result) != null) {
            call.threw(Coroutines.failureOf(result));
        } else if (call != null) {
            call.returned(result, false);
        }
    }

    private static Object continuationOf(CallReport call) {
        return call.values.length < 2 ? null : call.values[call.values.length - 2];
    }
}
