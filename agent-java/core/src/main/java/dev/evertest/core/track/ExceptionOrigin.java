package dev.evertest.core.track;

import dev.evertest.core.instrument.ThrowSite;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.Cause;
import dev.evertest.protocol.ExceptionCount;
import dev.evertest.protocol.Site;
import dev.evertest.protocol.Thrown;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The innermost watched place that an exception came through. All frames that the exception unwinds share one origin.
 */
public final class ExceptionOrigin {
    /**
     * In hot code, the JVM throws each of these as one shared object with no stack trace (OmitStackTraceInFastThrow).
     */
    private static final Set<Class<?>> PREALLOCATED = Immutable.set(
            NullPointerException.class,
            ArithmeticException.class,
            ArrayIndexOutOfBoundsException.class,
            ArrayStoreException.class,
            ClassCastException.class);

    /** Few frames of a call stack call collaborators, unless the stack is recursive. */
    private static final int MAX_ANSWERING_FRAMES = 4;

    public final String type;
    public final boolean isStackOverflow;

    /**
     * The origin of the innermost wrapped exception, if that tells what went wrong, and otherwise this origin itself.
     */
    public final ExceptionOrigin root;

    public final WatchedMethod method;

    /** Whether a {@code throw} statement threw the exception, or the code made it the failure of its result. */
    final boolean isExplicit;

    /** Whether the exception is explicit, and no {@code Error}. */
    final boolean isDeliberate;

    final int site;

    /** The handler that has the exception, or null while none has. It is set only on a root. */
    public volatile ReachedHandler handling;

    /** Whether a scenario has been, or could have been, captured of the exception. It is set only on a root. */
    public boolean isReported;

    /** The tracker's subclass keeps its own state of the exception here. */
    public final AtomicReference<Object> attachment = new AtomicReference<>();

    /**
     * Counts the frames that a stack overflow has left. At {@code nextDepthCheck}, the stack's depth is measured again.
     */
    public int framesUnwound;

    public int nextDepthCheck;

    private final WeakReference<Throwable> exception;
    private final boolean isUnchecked;
    private WatchedMethod lastUnwound;

    /**
     * The innermost frame comes first. The references are weak, since a thread keeps origins long after their calls.
     */
    private final List<WeakReference<Object[]>> answers = new CopyOnWriteArrayList<>();

    /** {@code cause} is null for an exception that is its own root. */
    ExceptionOrigin(Throwable exception, WatchedMethod method, int site, ExceptionOrigin cause, boolean isExplicit) {
        this.exception = new WeakReference<>(exception);
        this.type = exception.getClass().getName();
        this.isStackOverflow = exception instanceof StackOverflowError;
        this.isUnchecked = exception instanceof RuntimeException || exception instanceof Error;
        this.isExplicit = isExplicit;
        this.isDeliberate = isExplicit && !(exception instanceof Error);
        this.root = cause == null ? this : cause;
        this.method = method;
        this.site = site;
        this.lastUnwound = method;
    }

    /** Returns a key that is equal for exceptions of one type, from one site and with one cause. */
    public Object key() {
        Object own = Immutable.entry(type, isStackOverflow ? 0 : method.keyOf(site));
        return root == this ? own : Immutable.entry(own, root.key());
    }

    public Thrown thrown() {
        return new Thrown(type, siteId(), root == this ? null : new Cause(root.type, root.siteId()));
    }

    /** Tells whether the exception is worth following. A stack overflow is not, since it leaves no stack for that. */
    public boolean mayBeCrash() {
        return isUnchecked && !isDeliberate && !isStackOverflow;
    }

    /** Returns the exception, or null once it has been garbage collected. */
    public Throwable exception() {
        return exception.get();
    }

    /** Describes the exception with a count of one. {@code last} is null if no handler has it. */
    public ExceptionCount counted(ReachedHandler last) {
        return new ExceptionCount(
                thrown(), FailureDescriber.typesOf(exception()), last == null ? null : last.handler(), 1);
    }

    /** Returns the {@code CallReport.answers} of each frame that the exception has left, outermost first. */
    public List<Object[]> answers() {
        List<Object[]> frames = new ArrayList<>();
        for (WeakReference<Object[]> reference : answers) {
            Object[] frame = reference.get();
            if (frame != null) {
                frames.add(0, frame);
            }
        }
        return frames;
    }

    void addAnswers(Object[] frame) {
        if (frame != null && answers.size() < MAX_ANSWERING_FRAMES) {
            answers.add(new WeakReference<>(frame));
        }
    }

    /** A collaborator may call a lambda of the focal method, and an exception from there is not the collaborator's. */
    public boolean isInLambdaOf(WatchedMethod focal) {
        return method.nestFlag == focal.nestFlag && method.id.name.startsWith("lambda$");
    }

    ThrowSite throwSite() {
        return method.sites.get(site);
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isOf(Throwable thrown) {
        return exception.get() == thrown;
    }

    /**
     * Notes that the exception has reached a caller. Returns false if {@code thrown} is another exception, or is a
     * preallocated one that the JVM has thrown anew at this site.
     */
    boolean tryUnwindInto(Throwable thrown, WatchedMethod caller, int callSite) {
        if (!isOf(thrown)) {
            return false;
        }
        ReachedHandler last = handling;
        boolean isThrownAgain = last != null && last.method == caller && last.site == callSite && last.code.passesOn;
        if (PREALLOCATED.contains(thrown.getClass())
                && !isThrownAgain
                && !caller.sites.get(callSite).calls(lastUnwound.id.name)
                && thrown.getStackTrace().length == 0) {
            return false;
        }
        lastUnwound = caller;
        return true;
    }

    private Site siteId() {
        return isStackOverflow ? null : new Site(method.id, method.fingerprint, site);
    }
}
