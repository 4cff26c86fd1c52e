package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.bootstrap.CallSiteHook;
import dev.evertest.bootstrap.ProbeListener;
import dev.evertest.catalog.Catalog;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.ExceptionHandler;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.integrations.jdk.Futures;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.integrations.reactive.Publishers;
import dev.evertest.core.snapshot.ArgumentShape;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Joins the probes' reports into whole calls: it gives helpers' branches to their focal methods, follows each
 * exception from its origin, and ends a call only when its {@link Continuation} has. Subclasses decide what to keep.
 */
public abstract class CallTracker implements ProbeListener {
    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<ThreadState> threads = ThreadLocal.withInitial(ThreadState::new);

    private final ExceptionFlow exceptions = new ExceptionFlow(this::exceptionMoved);

    final Callbacks callbacks = new Callbacks(this);
    private final Suspensions suspensions = new Suspensions(this);

    /** The calls that have returned, and wait for their continuations. */
    private final Set<OpenCall> waiting = ConcurrentHashMap.newKeySet();

    static {
        StackReserve.initialize(
                ThreadState.class,
                ExceptionOrigin.class,
                HelperPaths.class,
                ArgumentShape.class,
                ProbeFlags.class,
                FrameHook.class,
                LazyResult.class,
                Futures.class,
                Publishers.class,
                Coroutines.class,
                Handover.class);
        StackReserve.initialize(
                ReachedHandler.class,
                Catalog.class,
                CopyOnWriteArrayList.class,
                BehaviourKey.class,
                SimpleImmutableEntry.class);
    }

    public abstract MethodTable methods();

    /** Runs when an armed focal method or a test begins. Returns null to treat the call as unarmed. */
    protected abstract OpenCall begin(ThreadState thread, WatchedMethod method, CallReport call);

    /**
     * Runs when a focal method or a test ends. {@code open} is null if the call was not armed, and {@code origin} is
     * null if it returned. A call with a continuation may end on any thread.
     */
    protected abstract void end(
            ThreadState thread, WatchedMethod method, CallReport call, OpenCall open, ExceptionOrigin origin);

    /** Runs when a call returns before its continuation has ended. Returns false to end the call at once. */
    protected boolean mayWait(ThreadState thread, CallReport call, OpenCall open) {
        return true;
    }

    /** Runs when a helper has ended, after {@code enclosing} has been given its branches. That call may be null. */
    protected void helperEnded(ThreadState thread, WatchedMethod helper, CallReport call, OpenCall enclosing) {}

    /** Runs when an exception that may be a crash arises, and whenever its {@code handling} changes. */
    protected void exceptionMoved(ExceptionOrigin root) {}

    /** Runs when an exception leaves a method that is not focal. {@code enclosing} is as for a helper. */
    protected void exceptionLeft(WatchedMethod method, CallReport call, OpenCall enclosing, ExceptionOrigin origin) {}

    /** Runs when a catch-all clause takes an exception. */
    protected void exceptionMayBeSwallowed(ExceptionOrigin root) {}

    /** Runs when the tracker itself has thrown. The application never sees the error. */
    protected void failed(Throwable error) {}

    @Override
    public final Object entered(CallReport call) {
        ThreadState thread = threads.get();
        if (thread.busy) {
            return null;
        }
        thread.busy = true;
        try {
            WatchedMethod method = methods().at(call.slot);
            if (Suspensions.isResuming(method, call)) {
                return suspensions.resume(thread, method, call);
            }
            if (method.role == MethodRole.HELPER) {
                return callbacks.enter(thread, method, call);
            }
            OpenCall open = begin(thread, method, call);
            if (open != null) {
                while (thread.innermost != null && thread.innermost.isAbandoned()) {
                    thread.innermost = thread.innermost.outer;
                }
                open.outer = thread.innermost;
                thread.innermost = open;
                if (method.isSuspendFunction() && open.interactions() != null) {
                    suspensions.follow(open, call);
                }
            }
            return open;
        } catch (RuntimeException | LinkageError error) {
            failed(error);
            return null;
        } finally {
            thread.busy = false;
        }
    }

    @Override
    public final void exited(CallReport call) {
        if (call.thrown instanceof StackOverflowError) {
            StackReserve.forCapture();
        }
        ThreadState thread = threads.get();
        if (thread.busy) {
            return;
        }
        thread.busy = true;
        try {
            route(thread, methods().at(call.slot), call);
        } catch (RuntimeException | LinkageError error) {
            failed(error);
        } finally {
            thread.busy = false;
        }
    }

    @Override
    public final void caught(Throwable exception, int slot, int site, int handler) {
        if (exception instanceof StackOverflowError) {
            return;
        }
        StackReserve.forBookkeeping();
        ThreadState thread = threads.get();
        if (thread.busy) {
            return;
        }
        thread.busy = true;
        try {
            WatchedMethod method = methods().at(slot);
            ExceptionHandler code = method.handlers.get(handler);
            ExceptionOrigin origin = exceptions.reaches(thread, exception, method, site, code);
            if (origin != null && code.isCatchAll && !code.isCallback) {
                exceptionMayBeSwallowed(origin.root);
            }
        } catch (RuntimeException | LinkageError error) {
            failed(error);
        } finally {
            thread.busy = false;
        }
    }

    @Override
    public final CallSiteHook newHook() {
        ThreadState thread = threads.get();
        return thread.busy || thread.innermost == null ? null : new FrameHook(thread, this);
    }

    private void route(ThreadState thread, WatchedMethod method, CallReport call) {
        // A reduced method may leave out the bit for its entry.
        call.branches[0] |= 1;
        OpenCall open = call.entry instanceof OpenCall ? (OpenCall) call.entry : null;
        // The sign bit stands for an open call, as `CallReport.enteredAsBranches` explains.
        if (call.branches[0] < 0 && method.hasFewBranches()) {
            call.branches[0] &= Integer.MAX_VALUE;
            open = thread.openCallOf(method);
        }
        if (open != null) {
            thread.innermost = open.outer;
            open.outer = null;
        }
        ExceptionOrigin origin = call.thrown == null ? null : exceptions.leaves(thread, call.thrown, method, call.site);
        // A call's helpers are also those of the calls around it, whether or not the inner one was armed.
        OpenCall enclosing = thread.openCallInNest(method.nestFlag);
        if (origin != null) {
            origin.root.addAnswers(call.answers);
            if (method.role == MethodRole.HELPER || method.role == MethodRole.ENTRY_POINT) {
                exceptionLeft(method, call, enclosing, origin);
            }
        }
        if (call.entry instanceof Suspensions.Part) {
            endPart(thread, method, call, enclosing, origin);
        } else if (method.role == MethodRole.HELPER) {
            endHelper(thread, method, call, enclosing);
        } else if (method.role != MethodRole.ENTRY_POINT) {
            if (enclosing != null && open != null) {
                enclosing.addHelpers(open.helpers());
            }
            if (open != null && origin == null && method.role == MethodRole.FOCAL) {
                returned(thread, call, open);
            } else {
                close(open);
                end(thread, method, call, open, origin);
            }
        }
    }

    private void endPart(
            ThreadState thread, WatchedMethod method, CallReport call, OpenCall enclosing, ExceptionOrigin origin) {
        Suspensions.Part part = (Suspensions.Part) call.entry;
        try {
            part.tailCallers.forEach(caller -> caller.continuation().laterParts.endWith(call, origin));
            if (part.own != null) {
                part.own.continuation().laterParts.add(call, origin);
            } else if (method.role == MethodRole.HELPER) {
                endHelper(thread, method, call, enclosing);
            } else {
                end(thread, method, call, null, origin);
            }
        } finally {
            part.run.exit(null, null);
        }
    }

    private void endHelper(ThreadState thread, WatchedMethod helper, CallReport call, OpenCall enclosing) {
        // A resumed call has no exit at which it could pass its helpers on to the calls around it.
        for (OpenCall each = enclosing; each != null; each = each.original == each ? null : each.outer) {
            if (each.method.nestFlag == helper.nestFlag) {
                each.addHelper(helper, call.branches);
            }
        }
        helperEnded(thread, helper, call, enclosing);
        if (call.entry instanceof Resumption) {
            ((Resumption) call.entry).exit(call.values[call.values.length - 1], call.thrown);
        }
    }

    private void returned(ThreadState thread, CallReport call, OpenCall open) {
        if (open.awaitsResult() && LazyResult.isReturnedBy(open.method)) {
            StackReserve.forCapture();
            open.startContinuation().result = LazyResult.of(open.method, call, () -> endIfOver(open));
        }
        Continuation continuation = open.continuation();
        if (continuation == null) {
            end(thread, open.method, call, open, null);
            return;
        }
        StackReserve.forCapture();
        continuation.noteReturn(call);
        if (continuation.isOver() || !mayWait(thread, call, open)) {
            endContinued(thread, open);
        } else {
            waiting.add(open);
            if (continuation.isOver() && waiting.remove(open)) {
                endContinued(thread, open);
            }
        }
    }

    /** Ends the calls whose continuations are over or, with {@code all}, every call that waits. */
    public final void endWaiting(boolean all) {
        for (OpenCall open : waiting) {
            if (all || open.continuation().isOver()) {
                endNow(open);
            }
        }
        callbacks.forgetAbandoned();
        suspensions.forgetAbandoned();
    }

    final void endIfOver(OpenCall open) {
        if (waiting.contains(open) && open.continuation().isOver()) {
            StackReserve.forCapture();
            endNow(open);
        }
    }

    private void endNow(OpenCall open) {
        ThreadState thread = threads.get();
        boolean wasBusy = thread.busy;
        thread.busy = true;
        try {
            if (waiting.remove(open)) {
                endContinued(thread, open);
            }
        } catch (RuntimeException | LinkageError error) {
            failed(error);
        } finally {
            thread.busy = wasBusy;
        }
    }

    /** Ends a call as if it had itself returned the value of its future or publisher, or thrown its failure. */
    private void endContinued(ThreadState thread, OpenCall open) {
        close(open);
        Continuation continuation = open.continuation();
        CallReport call = continuation.exit;
        Map.Entry<ExceptionOrigin, Throwable> crash = continuation.crash;
        ExceptionOrigin origin = null;
        if (continuation.result != null) {
            call.thrown = continuation.result.hasEnded() ? continuation.result.failure() : null;
            call.values[call.values.length - 1] = continuation.result.takeValue();
        }
        if (continuation.isSuspended) {
            origin = continuation.laterParts.mergeInto(call);
        } else if (call.thrown != null) {
            boolean isThatCrash = crash != null && continuation.hasCrashedWith(call.thrown);
            origin = exceptions.failsResult(thread, call.thrown, open.method, isThatCrash ? crash.getKey() : null);
        } else if (continuation.result == null && crash != null && crash.getKey().root.handling == null) {
            origin = crash.getKey();
            call.thrown = crash.getValue();
            continuation.endsInCrash = true;
        }
        end(thread, open.method, call, open, origin);
    }

    private void close(OpenCall open) {
        if (open != null && open.continuation() != null) {
            open.continuation().call.set(null);
            callbacks.forget(open);
            suspensions.forget(open);
        }
    }

    final ThreadState thread() {
        return threads.get();
    }

    protected static HelperPaths helpersOf(OpenCall open) {
        return open == null ? new HelperPaths() : open.helpers().copy();
    }

    protected static List<String> shapeOf(WatchedMethod method, CallReport call) {
        String[] shape = new String[method.parameterTypes.length];
        for (int i = 0; i < shape.length; i++) {
            shape[i] = ArgumentShape.of(call.values[i + 1], method.parameterTypes[i]);
        }
        return Arrays.asList(shape);
    }
}
