package dev.evertest.core.track;

import dev.evertest.bootstrap.TiedLambda;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.LambdaSite;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;

/** Ties a lambda to the calls that were open when it was created. They are resumed for each of its runs, on any thread. */
final class Tie extends TiedLambda {
    private final CallTracker tracker;
    private final String constant;
    private final LambdaSite site;
    private final Object receiver;

    /** The calls, outermost first. Each is cleared when it ends. */
    private final List<AtomicReference<OpenCall>> calls = new ArrayList<>();

    private final AtomicBoolean hasRun = new AtomicBoolean();
    private volatile Object wrapper;

    private Tie(CallTracker tracker, Object lambda, Object receiver, String constant) throws Throwable {
        super(lambda, LambdaWrappers.invokerOf(lambda));
        this.tracker = tracker;
        this.constant = constant;
        this.site = new LambdaSite(constant);
        this.receiver = receiver;
    }

    /** Returns the lambda to use in place of a new one. {@code receiver} is that of a bound method reference, or null. */
    static Object wrap(CallTracker tracker, ThreadState thread, Object lambda, Object receiver, String constant)
            throws Throwable {
        List<OpenCall> logging = thread.loggingCalls();
        if (logging.isEmpty() || !logging.get(0).startContinuation().admitsTie()) {
            return lambda;
        }
        StackReserve.forCapture();
        if (LambdaSite.isShared(constant)) {
            LambdaWrappers.noteBody(lambda, new LambdaSite(constant).body);
            return lambda;
        }
        Tie tie = new Tie(tracker, lambda, receiver, constant);
        tie.wrapper = LambdaWrappers.wrap(lambda, tie);
        for (OpenCall call : thread.callsToResume()) {
            Continuation continuation = call.startContinuation();
            tie.calls.add(continuation.call);
            if (call.interactions() != null) {
                continuation.hasTasks |= tie.site.use == LambdaSite.Use.TASK;
                tie.countWaiting(continuation, 1);
            }
        }
        return tie.wrapper;
    }

    @Override
    protected Object onEntry(Object[] arguments) {
        List<OpenCall> open = null;
        boolean isFollowed = false;
        for (int i = 0; i < calls.size(); i++) {
            OpenCall call = calls.get(i).get();
            if (call != null) {
                open = open == null ? new ArrayList<>() : open;
                open.add(call);
                isFollowed |= call.interactions() != null && call.continuation().hasRunsLeft();
            }
        }
        return isFollowed ? enter(open, Arrays.asList(arguments)) : null;
    }

    private Resumption enter(List<OpenCall> open, List<Object> arguments) {
        ThreadState thread = tracker.thread();
        if (thread.busy) {
            return null;
        }
        StackReserve.forCapture();
        Resumption run = new Resumption(tracker, thread, site.use);
        if (!run.enter(open, wrapper, LambdaWrappers.methodOf(wrapper), site.descriptor, arguments)) {
            return null;
        }
        boolean isRecorded = site.reference != null && run.callThrough(site.reference, receiver, arguments);
        if (isRecorded || run.isApart()) {
            tracker.methods().noteCollaboratorCall(constant);
        }
        return run;
    }

    @Override
    protected Object onExit(Object entry, Object result, Throwable thrown) {
        Resumption run = (Resumption) entry;
        if (hasRun.compareAndSet(false, true)) {
            for (AtomicReference<OpenCall> each : calls) {
                OpenCall call = each.get();
                if (call != null && call.interactions() != null) {
                    countWaiting(call.continuation(), -1);
                }
            }
        }
        return run.exit(result, thrown);
    }

    private void countWaiting(Continuation continuation, int change) {
        if (site.use != LambdaSite.Use.OTHER) {
            (site.use == LambdaSite.Use.TASK ? continuation.waitingTasks : continuation.waitingStages)
                    .addAndGet(change);
        }
    }
}
