package dev.evertest.core.track;

import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.InteractionLog;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A call that was armed when it began, and has not ended. While one of its lambdas runs, a <em>resumed</em> copy stands
 * for it among the open calls of that lambda's thread.
 */
public class OpenCall {
    public final WatchedMethod method;

    /** The arguments' shapes are taken at the entry, before the call can change its arguments. */
    public final List<String> shape;

    /** The call itself, which is this object unless that is a resumed copy. */
    final OpenCall original;

    OpenCall outer;

    /** Nothing is logged while a collaborator runs, because a mock would not make the calls that it makes. */
    boolean isSuspended;

    /** The position in the log of the call whose callback is running, or null. */
    Integer parent;

    /** The helpers' branches. Several threads may add to them, so they are replaced and never changed. */
    private final AtomicReference<HelperPaths> helpers = new AtomicReference<>(HelperPaths.NONE);

    private final AtomicReference<Continuation> continuation = new AtomicReference<>();

    public OpenCall(WatchedMethod method, List<String> shape) {
        this.method = method;
        this.shape = shape;
        this.original = this;
    }

    OpenCall(OpenCall original, OpenCall outer) {
        this.method = original.method;
        this.shape = original.shape;
        this.original = original;
        this.outer = outer;
    }

    /** Whether this stands for a captured call, on behalf of one of its lambdas. */
    public final boolean isResumedCapture() {
        return original != this && original.interactions() != null;
    }

    /** Returns null if the call has created no lambda of interest, and returned no future or publisher. */
    public final Continuation continuation() {
        return original.continuation.get();
    }

    final Continuation startContinuation() {
        if (continuation() == null) {
            original.continuation.compareAndSet(null, new Continuation(original));
        }
        return continuation();
    }

    final HelperPaths helpers() {
        return original.helpers.get();
    }

    final void addHelper(WatchedMethod helper, long[] branches) {
        HelperPaths known = helpers();
        while (!original.helpers.compareAndSet(known, known.with(helper, branches))) {
            known = helpers();
        }
    }

    final void addHelpers(HelperPaths more) {
        HelperPaths known = helpers();
        while (!original.helpers.compareAndSet(known, known.with(more))) {
            known = helpers();
        }
    }

    /** Returns the log of the call's interactions, or null if they are not being logged. */
    protected InteractionLog interactions() {
        return null;
    }

    /** Tells whether to give up on the call. A constructor whose {@code super(…)} throws never reports its exit. */
    protected boolean isAbandoned() {
        return false;
    }

    /** Tells whether the call ends only with the future or the publisher that it returns. */
    protected boolean awaitsResult() {
        return true;
    }

    /** Makes the probes report as they do while the call runs, for one of its lambdas. Returns what undoes that. */
    protected Runnable claimProbes() {
        return () -> {};
    }
}
