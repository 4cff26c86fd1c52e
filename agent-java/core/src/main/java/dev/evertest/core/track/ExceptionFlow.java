package dev.evertest.core.track;

import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.ExceptionHandler;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Immutable;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;

/** Follows each exception from its origin: through frames, into wrappers and other threads, and to its handler. */
final class ExceptionFlow {
    private static final int MAX_CAUSES = 8;
    private static final int SHARED_SLOTS = 1 << 10;

    /** In these packages {@code getCause} only reads a field. Elsewhere it may be the application's, or call that. */
    private static final Set<String> SAFE_PACKAGES = Immutable.set("java.lang", "java.lang.reflect", "java.io");

    private static final ClassValue<Boolean> HAS_PLAIN_CAUSE = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            StackReserve.forCapture();
            try {
                return SAFE_PACKAGES.contains(
                        Backports.getPackageName(type.getMethod("getCause").getDeclaringClass()));
            } catch (NoSuchMethodException | LinkageError unreadable) {
                return false;
            }
        }
    };

    /**
     * Holds recent origins of all threads, by their exceptions' identity hash. A later one may evict an earlier one.
     */
    private final AtomicReferenceArray<ExceptionOrigin> shared = new AtomicReferenceArray<>(SHARED_SLOTS);

    private final Consumer<ExceptionOrigin> onMove;

    /** {@code onMove} is given a root that may be a crash, when it arises and whenever its handling changes. */
    ExceptionFlow(Consumer<ExceptionOrigin> onMove) {
        this.onMove = onMove;
    }

    /** Returns the origin of an exception that is leaving a method. */
    ExceptionOrigin leaves(ThreadState thread, Throwable exception, WatchedMethod method, int site) {
        ExceptionOrigin origin = knownOrigin(thread, exception, method, site);
        boolean isNew = origin == null;
        origin = isNew ? newOrigin(thread, exception, method, site) : origin;
        if ((isNew && origin.root == origin) || origin.root.handling != null) {
            move(origin.root, null);
        }
        return origin;
    }

    /**
     * Returns the origin of the exception that has failed a method's future or publisher. {@code known} may be null. One
     * that was never thrown in watched code counts as thrown where the method returns.
     */
    ExceptionOrigin failsResult(ThreadState thread, Throwable exception, WatchedMethod method, ExceptionOrigin known) {
        ExceptionOrigin origin = known == null ? originInChain(thread, exception) : known;
        if (origin == null || !origin.isOf(exception)) {
            boolean wrapsCrash = origin != null && origin.root.mayBeCrash() && origin.root.handling == null;
            boolean isDeliberate = !ReachedHandler.isProgrammingError(exception);
            origin = new ExceptionOrigin(
                    exception, method, method.sites.size() - 1, wrapsCrash ? origin.root : null, isDeliberate);
            if (origin.root == origin && !isDeliberate) {
                shared.set(slotOf(exception), origin);
                move(origin, null);
            }
        } else if (origin.root.handling != null) {
            move(origin.root, null);
        }
        return origin;
    }

    /** Returns the origin of an exception that a handler has taken, or null if it is of no interest. */
    ExceptionOrigin reaches(
            ThreadState thread, Throwable exception, WatchedMethod method, int site, ExceptionHandler handler) {
        ExceptionOrigin origin;
        if (handler.isCallback) {
            origin = exception == null ? thread.latestOrigin() : originInChain(thread, exception);
            // The thread's last exception may have nothing to do with this handler.
            origin = exception == null && origin != null && !handler.takes(origin.exception()) ? null : origin;
        } else {
            origin = knownOrigin(thread, exception, method, site);
            ReachedHandler last = origin == null ? null : origin.handling;
            // If the same handler has it again, the JVM has thrown one preallocated object a second time.
            origin = last != null && last.code == handler ? null : origin;
            // An exception that a clause catches by its own type, before it has left any frame, is no crash.
            origin = origin == null && handler.isCatchAll ? newOrigin(thread, exception, method, site) : origin;
        }
        if (origin != null) {
            move(origin.root, new ReachedHandler(method, handler, site, origin));
        }
        return origin;
    }

    private void move(ExceptionOrigin root, ReachedHandler handling) {
        root.handling = handling;
        if (root.mayBeCrash()) {
            onMove.accept(root);
        }
    }

    private ExceptionOrigin knownOrigin(ThreadState thread, Throwable exception, WatchedMethod method, int site) {
        ExceptionOrigin origin = thread.originOf(exception);
        if (origin == null && !(exception instanceof StackOverflowError)) {
            origin = shared.get(slotOf(exception));
        }
        return origin != null && origin.tryUnwindInto(exception, method, site) ? origin : null;
    }

    private ExceptionOrigin newOrigin(ThreadState thread, Throwable exception, WatchedMethod method, int site) {
        ExceptionOrigin wrapped =
                exception instanceof VirtualMachineError ? null : originInChain(thread, causeOf(thread, exception));
        ExceptionOrigin root = wrapped == null ? null : wrapped.root;
        ReachedHandler handling = root == null ? null : root.handling;
        boolean wrapsCrash = root != null && root.mayBeCrash() && (handling == null || !handling.isNarrow);
        // A library's wrapper, such as a future's, is as deliberate as the exception that it wraps.
        boolean wrapsDeliberate = root != null
                && root.isDeliberate
                && !method.sites.get(site).explicit
                && exception instanceof RuntimeException;
        ExceptionOrigin origin = new ExceptionOrigin(
                exception, method, site, wrapsCrash || wrapsDeliberate ? root : null, method.sites.get(site).explicit);
        thread.remember(origin);
        if (!origin.isStackOverflow) {
            shared.set(slotOf(exception), origin);
        }
        return origin;
    }

    /** Returns the origin of the exception or of the first of its causes that has one, or null. */
    private ExceptionOrigin originInChain(ThreadState thread, Throwable exception) {
        Throwable at = exception;
        for (int depth = 0; at != null && depth < MAX_CAUSES; depth++, at = causeOf(thread, at)) {
            ExceptionOrigin origin = thread.originOf(at);
            origin = origin == null ? shared.get(slotOf(at)) : origin;
            if (origin != null && origin.isOf(at)) {
                return origin;
            }
        }
        return null;
    }

    private static Throwable causeOf(ThreadState thread, Throwable exception) {
        Class<?> type = exception.getClass();
        if (thread.lastWithPlainCause == null || thread.lastWithPlainCause.get() != type) {
            StackReserve.forBookkeeping();
            if (!HAS_PLAIN_CAUSE.get(type)) {
                return null;
            }
            thread.lastWithPlainCause = new WeakReference<>(type);
        }
        return exception.getCause();
    }

    private static int slotOf(Throwable exception) {
        return System.identityHashCode(exception) & (SHARED_SLOTS - 1);
    }
}
