package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.LambdaSite;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.PendingCall;
import dev.evertest.protocol.MethodId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.Type;

/** Knows the functions that captured calls have handed to collaborators, and recognises the runs of those without a {@link Tie}. */
final class Callbacks {
    private final CallTracker tracker;

    /** The calls that have handed over such a function. */
    private final Set<OpenCall> awaiting = ConcurrentHashMap.newKeySet();

    Callbacks(CallTracker tracker) {
        this.tracker = tracker;
    }

    /** Notes the application's own functions among the arguments of a collaborator's call. A continuation is none. */
    void handOver(OpenCall from, InteractionLog log, PendingCall call, MethodId callee, List<Object> arguments) {
        int count = arguments.size() - (Coroutines.isSuspendFunction(callee.descriptor) ? 1 : 0);
        for (int i = 0; i < count; i++) {
            Object argument = arguments.get(i);
            String code = Handover.codeOf(argument);
            if (code != null
                    && !tracker.methods().ofClass(code).isEmpty()
                    && !log.isCollaborator(argument)
                    && from.startContinuation().admitsHandover()) {
                Handover handover = new Handover(argument, call, i, from, log.wasGiven(argument));
                from.continuation().handovers.add(handover);
                if (!handover.isTied && awaiting.add(from.original)) {
                    ProbeFlags.addClaims(Probe.AWAITED_CALLBACK_COUNT, 1);
                }
            }
        }
    }

    /** Runs when a helper that may be a callback begins. Returns null if it is none. */
    Resumption enter(ThreadState thread, WatchedMethod helper, CallReport entry) {
        for (OpenCall call : awaiting) {
            List<Handover> handovers = call.continuation().handovers;
            for (int i = handovers.size() - 1; i >= 0; i--) {
                MethodId method = handovers.get(i).methodFor(helper, entry, thread);
                if (method != null) {
                    return resume(thread, helper, entry, handovers.get(i), method);
                }
            }
        }
        return null;
    }

    private Resumption resume(
            ThreadState thread, WatchedMethod helper, CallReport entry, Handover handover, MethodId method) {
        OpenCall here = thread.find(handover.from.original);
        // One method of an anonymous class may call another.
        if (here != null && !here.isSuspended) {
            return null;
        }
        StackReserve.forCapture();
        List<OpenCall> calls = new ArrayList<>();
        for (OpenCall call : awaiting) {
            boolean isOwner = !handover.isShared || thread.find(call) != null;
            if (isOwner && call.continuation().handoverOf(handover.function) != null) {
                calls.add(call);
            }
        }
        // A lambda's body gets the captured values first.
        int count = helper.parameterTypes.length;
        int captured = count - Type.getArgumentCount(method.descriptor);
        String descriptor =
                Type.getMethodDescriptor(Type.VOID_TYPE, Arrays.copyOfRange(helper.parameterTypes, captured, count));
        List<Object> arguments = Arrays.asList(entry.values).subList(captured + 1, count + 1);
        Resumption run = new Resumption(tracker, thread, LambdaSite.Use.OTHER);
        return run.enter(calls, handover.function, method, descriptor, arguments) ? run : null;
    }

    void forget(OpenCall call) {
        if (awaiting.remove(call)) {
            ProbeFlags.addClaims(Probe.AWAITED_CALLBACK_COUNT, -1);
        }
    }

    /** Forgets the calls whose capture has been given up. */
    void forgetAbandoned() {
        for (OpenCall call : awaiting) {
            if (call.interactions() == null) {
                forget(call);
            }
        }
    }
}
