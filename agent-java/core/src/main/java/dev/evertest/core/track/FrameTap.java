package dev.evertest.core.track;

import dev.evertest.bootstrap.Tap;
import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.snapshot.Tape;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Type;

/** Gives one frame's calls to the tapes of the calls that it is within. */
final class FrameTap extends Tap {
    private enum Event {
        CALL,
        VALUE,
        EXCEPTION,
        STATIC
    }

    static {
        Headroom.initialize(Event.class, CallSite.class, Tape.class);
    }

    private final Trail trail;
    private final Tracker tracker;

    /** The call whose arguments are coming, and the tapes that want it. */
    private List<Tape> hearing;

    private Object target;
    private CallSite site;
    private Type[] parameters;
    private List<Object> arguments;

    /** The call whose result is awaited. */
    private List<Tape.Pending> pending;

    /** Calls that ended with an exception which, because of a {@code finally}, has not been seen yet. */
    private List<Tape.Pending> failed;

    FrameTap(Trail trail, Tracker tracker) {
        this.trail = trail;
        this.tracker = tracker;
    }

    @Override
    protected void heardCall(Object callee, String constant) {
        hear(Event.CALL, callee, constant);
    }

    @Override
    protected void heardValue(Object value) {
        if (hearing != null || pending != null) {
            hear(Event.VALUE, value, null);
        }
    }

    @Override
    protected void heardException(Throwable exception) {
        if (pending != null || failed != null) {
            hear(Event.EXCEPTION, exception, null);
        }
    }

    @Override
    protected void heardStatic(String field, Object value) {
        hear(Event.STATIC, value, field);
    }

    /** Unlike a probe, a tap has no handler around it. */
    private void hear(Event event, Object value, String constant) {
        if (trail.busy) {
            return;
        }
        trail.busy = true;
        try {
            if (event == Event.CALL) {
                called(value, constant);
            } else if (event == Event.VALUE) {
                passed(value);
            } else if (event == Event.EXCEPTION) {
                caught((Throwable) value);
            } else {
                for (Tape tape : trail.tapes()) {
                    if (tape.wants(constant)) {
                        Headroom.forCapture();
                        tape.read(constant, value);
                    }
                }
            }
        } catch (VirtualMachineError shortOfRoom) {
            hearing = null;
        } catch (Throwable error) {
            hearing = null;
            tracker.failed(error);
        } finally {
            trail.busy = false;
        }
    }

    private void called(Object callee, String constant) {
        leavePending();
        hearing = null;
        if (callee == null && !CallSite.isStatic(constant)) {
            return;
        }
        for (Tape tape : trail.tapes()) {
            if (tape.hears(callee)) {
                hearing = hearing == null ? new ArrayList<>() : hearing;
                hearing.add(tape);
            }
        }
        if (hearing != null) {
            Headroom.forCapture();
            // In hot code, a lambda is a predicate or a comparator far more often than a way out.
            if (callee == null || !callee.getClass().isSynthetic()) {
                tracker.methods().heard(constant);
            }
            target = callee;
            site = CallSite.parse(constant);
            parameters = Type.getArgumentTypes(site.method.descriptor);
            arguments = new ArrayList<>();
            beginIfComplete();
        }
    }

    private void passed(Object value) {
        if (hearing != null) {
            arguments.add(Tape.boxedAs(parameters[arguments.size()], value));
            beginIfComplete();
            return;
        }
        List<Tape.Pending> answered = pending;
        pending = null;
        for (Tape.Pending call : answered) {
            call.returned(value);
        }
    }

    private void beginIfComplete() {
        if (arguments.size() == parameters.length) {
            pending = new ArrayList<>();
            for (Tape tape : hearing) {
                Tape.Pending call = tape.begin(target, site, arguments);
                if (call != null) {
                    pending.add(call);
                }
            }
            hearing = null;
        }
    }

    private void caught(Throwable exception) {
        leavePending();
        List<Tape.Pending> calls = failed;
        failed = null;
        if (!(exception instanceof VirtualMachineError)) {
            for (Tape.Pending call : calls) {
                call.threw(exception);
            }
        }
    }

    private void leavePending() {
        if (pending != null) {
            failed = pending;
            pending = null;
            for (Tape.Pending call : failed) {
                call.left();
            }
        }
    }
}
