package dev.evertest.core.track;

import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.instrument.LambdaSite;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.PendingCall;
import dev.evertest.protocol.MethodId;
import java.util.ArrayList;
import java.util.List;

/**
 * One run of a function on behalf of captured calls. For that time they take the place of the thread's own open calls, so
 * nothing that the function does is attributed to whatever else the thread is working on.
 */
final class Resumption {
    private final CallTracker tracker;
    private final ThreadState thread;
    private final LambdaSite.Use use;
    private final OpenCall displaced;
    private final List<OpenCall> captured = new ArrayList<>();

    /** These calls would not get the function's exception, so a crash in it is theirs to report. */
    private final List<OpenCall> unaware = new ArrayList<>(0);

    private final List<Runnable> claims = new ArrayList<>(0);
    private final List<PendingCall.PendingCallback> callbacks = new ArrayList<>(0);

    /** Records the call that a method reference makes, or is null. */
    private FrameHook reference;

    private boolean mayReplaceResult;

    Resumption(CallTracker tracker, ThreadState thread, LambdaSite.Use use) {
        this.tracker = tracker;
        this.thread = thread;
        this.use = use;
        this.displaced = thread.innermost;
    }

    /** Resumes those of the calls that the run counts for. Returns false if none of them is being captured. */
    boolean enter(List<OpenCall> calls, Object function, MethodId method, String descriptor, List<Object> arguments) {
        boolean wasBusy = thread.busy;
        thread.busy = true;
        try {
            OpenCall innermost = null;
            for (OpenCall call : calls) {
                OpenCall resumed = new OpenCall(call, innermost);
                if (resume(resumed, function, method, descriptor, arguments)) {
                    innermost = resumed;
                }
            }
            if (!captured.isEmpty()) {
                thread.innermost = innermost;
            }
            return !captured.isEmpty();
        } finally {
            thread.busy = wasBusy;
        }
    }

    private boolean resume(
            OpenCall resumed, Object function, MethodId method, String descriptor, List<Object> arguments) {
        OpenCall call = resumed.original;
        OpenCall here = thread.find(call);
        InteractionLog log = call.interactions();
        if (log == null) {
            return here != null;
        }
        Continuation continuation = call.continuation();
        Handover handover = continuation.handoverOf(function);
        boolean isStored = use == LambdaSite.Use.OTHER && handover == null && here == null && continuation.exit != null;
        if (isStored || !continuation.admitsRun()) {
            return false;
        }
        log.resume();
        if (handover != null) {
            handover.hasRun = true;
            PendingCall.PendingCallback callback =
                    handover.call.calledBack(handover.position, method, descriptor, arguments);
            resumed.isSuspended = callback == null;
            if (callback != null) {
                resumed.parent = callback.parent();
                callbacks.add(callback);
            }
        } else if (here != null) {
            resumed.isSuspended = here.isSuspended;
            resumed.parent = here.parent;
        }
        if (here == null) {
            claims.add(call.claimProbes());
            continuation.ranApart = true;
        }
        if (here == null || use != LambdaSite.Use.OTHER) {
            unaware.add(call);
        }
        continuation.running.incrementAndGet();
        return captured.add(call);
    }

    /** Whether the run would be missing from a scenario if its lambda were not tied. */
    boolean isApart() {
        return !claims.isEmpty() || !callbacks.isEmpty();
    }

    /** Reports the call that a method reference is about to make, and returns whether it goes to a collaborator. */
    boolean callThrough(String site, Object receiver, List<Object> arguments) {
        boolean isUnbound = receiver == null && CallSite.Kind.of(site) == CallSite.Kind.VIRTUAL;
        reference = new FrameHook(thread, tracker);
        reference.onCall(isUnbound ? arguments.get(0) : receiver, site);
        arguments.subList(isUnbound ? 1 : 0, arguments.size()).forEach(reference::onValue);
        mayReplaceResult = !CallSite.parse(site).answerUnused;
        return reference.isAwaitingResult();
    }

    /** Returns the result, or a sequence that is to take its place. {@code thrown} is null if the function returned. */
    Object exit(Object result, Throwable thrown) {
        try {
            Object used = reference == null ? result : endReference(result, thrown);
            endCallbacks(result, thrown);
            return used;
        } finally {
            thread.innermost = displaced;
            claims.forEach(Runnable::run);
            for (OpenCall call : captured) {
                if (call.continuation().exit != null) {
                    call.continuation().noteActivity();
                }
                call.continuation().running.decrementAndGet();
                tracker.endIfOver(call);
            }
        }
    }

    private Object endReference(Object result, Throwable thrown) {
        if (thrown != null) {
            reference.onException(thrown);
        } else if (mayReplaceResult) {
            return reference.onLazyValue(result);
        } else {
            reference.onValue(result);
        }
        return result;
    }

    private void endCallbacks(Object result, Throwable thrown) {
        boolean wasBusy = thread.busy;
        thread.busy = true;
        try {
            callbacks.forEach(callback -> callback.ended(result, thrown));
            ExceptionOrigin origin = thrown == null ? null : thread.originOf(thrown);
            for (OpenCall call : unaware) {
                InteractionLog log = call.interactions();
                boolean isCrash = origin != null && origin.root.mayBeCrash() && log != null && !log.wasGiven(thrown);
                if (isCrash && call.continuation().crash == null) {
                    call.continuation().crash = Immutable.entry(origin, thrown);
                }
            }
        } finally {
            thread.busy = wasBusy;
        }
    }
}
