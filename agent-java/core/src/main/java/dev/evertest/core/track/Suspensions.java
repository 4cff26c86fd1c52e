package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.LambdaSite;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.PendingCall;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Joins the parts in which a captured call of a suspend function runs, so that its scenario reads as if it had never
 * waited. {@link Coroutines} explains the terms.
 */
public final class Suspensions {
    /** A resumed function looks this far for the captured calls that it works for. */
    private static final int MAX_CALLERS = 32;

    private final CallTracker tracker;
    private final Map<OpenCall, Start> followed = new ConcurrentHashMap<>();
    private final AtomicLong starts = new AtomicLong();

    /** How a followed call began. */
    private static final class Start {
        final Object continuation;
        final long order;

        Start(Object continuation, long order) {
            this.continuation = continuation;
            this.order = order;
        }
    }

    /** A later part of a function, which runs on behalf of captured calls. */
    static final class Part {
        final Resumption run;

        /** The function's own captured call, or null if it only works for others. */
        final OpenCall own;

        private Part(Resumption run, OpenCall own) {
            this.run = run;
            this.own = own;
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
            followed.put(call, new Start(continuationOf(entry), starts.incrementAndGet()));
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
        List<Map.Entry<OpenCall, Start>> outermostFirst = new ArrayList<>(followed.entrySet());
        outermostFirst.sort(Comparator.comparingLong(each -> each.getValue().order));
        List<OpenCall> calls = new ArrayList<>();
        OpenCall own = null;
        for (Map.Entry<OpenCall, Start> each : outermostFirst) {
            int distance = 0;
            while (distance < callers.size() && callers.get(distance) != each.getValue().continuation) {
                distance++;
            }
            InteractionLog log = each.getKey().interactions();
            if (distance < callers.size() && log != null && !isWithinCollaborator(log, callers, distance)) {
                answer(log.callOwing(machine), Coroutines.resultOf(machine));
                calls.add(each.getKey());
                own = distance == 0 && each.getKey().method == method ? each.getKey() : own;
            }
        }
        Resumption run = new Resumption(tracker, thread, LambdaSite.Use.STAGE);
        return run.enter(calls, machine, method.id, method.id.descriptor, List.of()) ? new Part(run, own) : null;
    }

    void forget(OpenCall call) {
        if (followed.remove(call) != null) {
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
