package dev.evertest.core.track;

import dev.evertest.core.instrument.WatchedMethod;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Holds one thread's open calls and recent exceptions. Only threads that reach the listener have one. */
public final class ThreadState {
    /** Searches through the open calls stop after this many. */
    private static final int SEARCHED_CALLS = 32;

    /** Several origins are kept, since a {@code finally} block can throw and catch others while an exception waits. */
    private static final int REMEMBERED_EXCEPTIONS = 8;

    /** The tracker's subclass keeps its own state of the thread here. */
    public Object attachment;

    /** Guards against re-entry. The listener can make a class loader run, whose code may be watched too. */
    boolean busy;

    OpenCall innermost;

    /** The last class of exception that was safe to ask for its cause, or null. It saves a check of the stack's room. */
    WeakReference<Class<?>> lastWithPlainCause;

    private final ExceptionOrigin[] origins = new ExceptionOrigin[REMEMBERED_EXCEPTIONS];
    private int nextOrigin;

    /** Whether no call is open on this thread. */
    public boolean isIdle() {
        return innermost == null;
    }

    /** Returns the innermost open call of a method in this top-level class, or null. */
    OpenCall openCallInNest(int nestFlag) {
        OpenCall call = innermost;
        for (int i = 0; call != null && i < SEARCHED_CALLS; i++, call = call.outer) {
            if (call.method.nestFlag == nestFlag) {
                return call;
            }
        }
        return null;
    }

    /** Returns a method's innermost open call, or null. It skips any calls inside that never reported their exits. */
    OpenCall openCallOf(WatchedMethod method) {
        OpenCall call = innermost;
        while (call != null && (call.method != method || call.original != call)) {
            call = call.outer;
        }
        return call;
    }

    /** Returns the open calls that log what the current frame does, innermost first. */
    List<OpenCall> loggingCalls() {
        List<OpenCall> logging = new ArrayList<>(0);
        OpenCall call = innermost;
        for (int i = 0; call != null && i < SEARCHED_CALLS; i++, call = call.outer) {
            if (!call.isSuspended && call.original.interactions() != null) {
                logging.add(call);
            }
        }
        return logging;
    }

    /** Whether any open call has a log, even if it is suspended. */
    boolean isCapturing() {
        OpenCall call = innermost;
        for (int i = 0; call != null && i < SEARCHED_CALLS; i++, call = call.outer) {
            if (call.original.interactions() != null) {
                return true;
            }
        }
        return false;
    }

    /** Returns the calls that a lambda which is created now works for, outermost first. */
    List<OpenCall> callsToResume() {
        List<OpenCall> calls = new ArrayList<>();
        OpenCall call = innermost;
        for (int i = 0; call != null && i < SEARCHED_CALLS; i++, call = call.outer) {
            if (!call.isSuspended) {
                calls.add(0, call.original);
            }
        }
        return calls;
    }

    /** Returns a call or its innermost resumed copy if that is open on this thread, and otherwise null. */
    OpenCall find(OpenCall original) {
        OpenCall call = innermost;
        for (int i = 0; call != null && i < SEARCHED_CALLS; i++, call = call.outer) {
            if (call.original == original) {
                return call;
            }
        }
        return null;
    }

    /** Returns the latest origin that this thread has for an exception, or null. */
    ExceptionOrigin originOf(Throwable exception) {
        for (int age = 1; age <= REMEMBERED_EXCEPTIONS; age++) {
            ExceptionOrigin origin = origins[(nextOrigin - age) & (REMEMBERED_EXCEPTIONS - 1)];
            if (origin != null && origin.isOf(exception)) {
                return origin;
            }
        }
        return null;
    }

    /** Returns the origin of this thread's last exception, or null if a handler already has it. */
    ExceptionOrigin latestOrigin() {
        ExceptionOrigin origin = origins[(nextOrigin - 1) & (REMEMBERED_EXCEPTIONS - 1)];
        return origin == null || origin.root.handling != null ? null : origin;
    }

    void remember(ExceptionOrigin origin) {
        origins[nextOrigin++ & (REMEMBERED_EXCEPTIONS - 1)] = origin;
    }
}
