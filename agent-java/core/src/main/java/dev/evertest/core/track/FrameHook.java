package dev.evertest.core.track;

import dev.evertest.bootstrap.CallSiteHook;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.PendingCall;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Type;

/** Passes one frame's outgoing calls to the interaction logs of all captured calls that enclose the frame. */
final class FrameHook extends CallSiteHook {
    private enum Event {
        CALL,
        VALUE,
        LAZY_VALUE,
        LAMBDA,
        EXCEPTION,
        STATIC
    }

    static {
        StackReserve.initialize(
                Event.class, CallSite.class, CallSite.Kind.class, InteractionLog.class, Continuation.class);
    }

    private final ThreadState thread;
    private final CallTracker tracker;

    /** The captured calls that want the call whose arguments are arriving, or null. The next four fields describe that call. */
    private List<OpenCall> interested;

    private Object target;
    private CallSite site;
    private Type[] parameters;
    private List<Object> arguments;

    /** Each log's entry for the call whose result is awaited, or null. */
    private List<PendingCall> pending;

    /** The captured calls that this frame has suspended until that result comes, or null. */
    private List<OpenCall> suspended;

    /**
     * The entries of a call that threw an exception which, because of a {@code finally} block, has not been seen yet.
     */
    private List<PendingCall> failedCalls;

    /** Whether all captures around the frame have ended. It may go on for ever, as a worker's loop does. */
    private boolean isOutlived;

    FrameHook(ThreadState thread, CallTracker tracker) {
        this.thread = thread;
        this.tracker = tracker;
    }

    @Override
    protected void onCall(Object callee, String constant) {
        dispatch(Event.CALL, callee, null, constant);
    }

    @Override
    protected void onValue(Object value) {
        if (interested != null || pending != null) {
            dispatch(Event.VALUE, value, null, null);
        }
    }

    @Override
    protected Object onLazyValue(Object value) {
        return pending == null ? value : dispatch(Event.LAZY_VALUE, value, null, null);
    }

    @Override
    protected Object onLambda(Object lambda, Object receiver, String constant) {
        return dispatch(Event.LAMBDA, lambda, receiver, constant);
    }

    @Override
    protected void onException(Throwable exception) {
        if (pending != null || failedCalls != null) {
            dispatch(Event.EXCEPTION, exception, null, null);
        }
    }

    @Override
    protected void onStaticRead(String field, Object value) {
        dispatch(Event.STATIC, value, null, field);
    }

    boolean isAwaitingResult() {
        return pending != null;
    }

    /**
     * Returns the value, or what is to take its place. It catches everything, because instrumented code has no handler
     * around a call site's probe.
     */
    private Object dispatch(Event event, Object value, Object receiver, String constant) {
        if (thread.busy || isOutlived) {
            return value;
        }
        thread.busy = true;
        try {
            if (event == Event.CALL) {
                called(value, constant);
            } else if (event == Event.VALUE && interested != null) {
                arguments.add(InteractionLog.boxedAs(parameters[arguments.size()], value));
                beginIfComplete();
            } else if (event == Event.VALUE || event == Event.LAZY_VALUE) {
                return returned(value, event == Event.LAZY_VALUE);
            } else if (event == Event.LAMBDA) {
                return Tie.wrap(tracker, thread, value, receiver, constant);
            } else if (event == Event.EXCEPTION) {
                caught((Throwable) value);
            } else {
                read(constant, value);
            }
        } catch (VirtualMachineError shortOfRoom) {
            interested = null;
        } catch (Throwable error) {
            interested = null;
            tracker.failed(error);
        } finally {
            thread.busy = false;
        }
        return value;
    }

    private void read(String field, Object value) {
        for (OpenCall call : thread.loggingCalls()) {
            InteractionLog log = call.original.interactions();
            if (log != null && log.wants(field)) {
                StackReserve.forCapture();
                log.read(field, value);
            }
        }
    }

    private void called(Object callee, String constant) {
        leavePending();
        interested = null;
        if (callee == null && CallSite.Kind.of(constant) == CallSite.Kind.VIRTUAL) {
            return;
        }
        for (OpenCall call : thread.loggingCalls()) {
            InteractionLog log = call.original.interactions();
            if (log != null && log.hears(callee)) {
                interested = interested == null ? new ArrayList<>() : interested;
                interested.add(call);
            }
        }
        if (interested != null) {
            StackReserve.forCapture();
            // In hot code, a lambda is a predicate or a comparator far more often than a collaborator.
            if (callee == null || !callee.getClass().isSynthetic()) {
                tracker.methods().noteCollaboratorCall(constant);
            }
            target = callee;
            site = CallSite.parse(constant);
            parameters = Type.getArgumentTypes(site.method.descriptor);
            arguments = new ArrayList<>();
            beginIfComplete();
        } else {
            isOutlived = !thread.isCapturing();
        }
    }

    private void beginIfComplete() {
        if (arguments.size() < parameters.length) {
            return;
        }
        pending = new ArrayList<>();
        suspended = new ArrayList<>();
        for (OpenCall open : interested) {
            InteractionLog log = open.original.interactions();
            PendingCall call = log == null ? null : log.begin(target, site, arguments, open.parent);
            if (call != null) {
                pending.add(call);
            }
            if (call != null && call.isMocked()) {
                open.isSuspended = true;
                suspended.add(open);
                tracker.callbacks.handOver(open, log, call, site.method, arguments);
            }
        }
        interested = null;
    }

    private Object returned(Object result, boolean mayReplace) {
        Object used = result;
        for (PendingCall call : takePending()) {
            used = call.returned(used, mayReplace);
        }
        return used;
    }

    private void caught(Throwable exception) {
        leavePending();
        List<PendingCall> calls = failedCalls;
        failedCalls = null;
        if (!(exception instanceof VirtualMachineError)) {
            for (PendingCall call : calls) {
                call.threw(exception);
            }
        }
    }

    private void leavePending() {
        if (pending != null) {
            failedCalls = takePending();
        }
    }

    private List<PendingCall> takePending() {
        List<PendingCall> calls = pending;
        pending = null;
        for (OpenCall call : suspended) {
            call.isSuspended = false;
        }
        return calls;
    }
}
