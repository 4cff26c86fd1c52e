package dev.evertest.core.track;

import dev.evertest.core.instrument.ThrowSite;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.protocol.Site;
import dev.evertest.protocol.Thrown;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Set;

/** The innermost watched place that an exception came through. It stays the same in each frame that is unwound. */
public final class Origin {
    /** Once hot, these are thrown as one shared object with no stack trace (OmitStackTraceInFastThrow). */
    private static final Set<Class<?>> PREALLOCATED = Set.of(
            NullPointerException.class,
            ArithmeticException.class,
            ArrayIndexOutOfBoundsException.class,
            ArrayStoreException.class,
            ClassCastException.class);

    public final String type;
    public final boolean isStackOverflow;

    final WatchedMethod method;
    final int site;

    /** For a stack overflow: the frames that it has left, and after how many to look at the stack's depth. */
    public int framesPassed;

    public int nextLook;

    private final WeakReference<Throwable> exception;
    private WatchedMethod lastUnwound;

    Origin(Throwable exception, WatchedMethod method, int site) {
        this.exception = new WeakReference<>(exception);
        this.type = exception.getClass().getName();
        this.isStackOverflow = exception instanceof StackOverflowError;
        this.method = method;
        this.site = site;
        this.lastUnwound = method;
    }

    /** Equal for exceptions of one type from one site. */
    public Map.Entry<String, Long> key() {
        return Map.entry(type, isStackOverflow ? 0 : (long) method.slot << Short.SIZE | site);
    }

    public Thrown thrown() {
        return new Thrown(type, isStackOverflow ? null : new Site(method.id, method.fingerprint, site));
    }

    /** A collaborator may call back, and an exception from there is not the collaborator's. */
    public boolean isInLambdaOf(WatchedMethod focal) {
        return method.nest == focal.nest && method.id.name.startsWith("lambda$");
    }

    ThrowSite throwSite() {
        return method.sites.get(site);
    }

    @SuppressWarnings("ReferenceEquality")
    boolean unwindsInto(Throwable thrown, WatchedMethod caller, int callSite) {
        if (exception.get() != thrown) {
            return false;
        }
        if (PREALLOCATED.contains(thrown.getClass())
                && !caller.sites.get(callSite).calls(lastUnwound.id.name)
                && thrown.getStackTrace().length == 0) {
            return false;
        }
        lastUnwound = caller;
        return true;
    }
}
