package dev.evertest.core.track;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.ExceptionHandler;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.protocol.Handler;

/** The handler that an exception has reached, and how that handler relates to the exception's origin. */
public final class ReachedHandler {
    public final WatchedMethod method;
    public final ExceptionHandler code;

    /** Whether the analyzer is sure to take the exception as handled, so that it is not worth a report. */
    public final boolean isRoutine;

    /** Whether the handler names the exception's own type, and not that of a wrapper or of all exceptions. */
    final boolean isNarrow;

    /** The throw site at which the exception arrived in the handler's method. */
    final int site;

    /** Identifies the handler, even after its class has been loaded again. */
    private final long key;

    /** Whether the handler stands right around the call that failed, and carries on without logging. */
    private final boolean givesFallback;

    ReachedHandler(WatchedMethod method, ExceptionHandler code, int site, ExceptionOrigin origin) {
        this.method = method;
        this.code = code;
        this.isNarrow = !code.isCatchAll && code.takes(origin.root.exception());
        this.site = site;
        this.key = method.keyOf(method.handlers.indexOf(code));
        WatchedMethod thrower = origin.root.method;
        boolean isThroughWrapper = thrower.isOneLine()
                && method.sites.get(site).calls(thrower.id.name)
                && !method.id.descriptor.endsWith(")V");
        this.givesFallback = code.isSilentFallback && (code.isCallback || thrower == method || isThroughWrapper);
        Throwable exception = origin.root.exception();
        this.isRoutine =
                (isNarrow && !(exception instanceof Error)) || (givesFallback && !isProgrammingError(exception));
    }

    Handler handler() {
        return new Handler(method.id, code.types, givesFallback);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ReachedHandler
                && key == ((ReachedHandler) other).key
                && isRoutine == ((ReachedHandler) other).isRoutine
                && givesFallback == ((ReachedHandler) other).givesFallback;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(key);
    }

    /** Such an exception says that the code is wrong, and not its input, so no fallback makes it routine. */
    static boolean isProgrammingError(Throwable exception) {
        Class<?> type = exception == null ? null : exception.getClass();
        while (type != null && !Catalog.PROGRAMMING_ERRORS.matches(type.getName())) {
            type = type.getSuperclass();
        }
        return type != null;
    }
}
