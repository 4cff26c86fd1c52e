package dev.evertest.core.integrations.reactive;

import dev.evertest.core.integrations.SequenceListener;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/**
 * The function of a publisher that stands for one such as {@code Mono.fromCallable(…)}. It runs the original's function
 * whenever the library runs it, and reports the outcome.
 */
final class ObservedSource implements Callable<Object>, Supplier<Object>, Runnable {
    private final Callable<?> original;
    private final SequenceListener listener;

    /** Whether a failure is returned and not thrown, as it must be when the agent itself reads a constant. */
    private final boolean returnsFailure;

    ObservedSource(Callable<?> original, SequenceListener listener, boolean returnsFailure) {
        this.original = original;
        this.listener = listener;
        this.returnsFailure = returnsFailure;
    }

    @Override
    public Object call() {
        Object item;
        try {
            item = original.call();
        } catch (Throwable failure) {
            listener.onFailure(failure);
            return returnsFailure ? failure : ObservedSource.<RuntimeException>rethrow(failure);
        }
        if (item != null) {
            listener.onItem(item);
        }
        listener.onCompletion();
        return item;
    }

    @Override
    public Object get() {
        return call();
    }

    @Override
    public void run() {
        call();
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> Object rethrow(Throwable failure) throws T {
        throw (T) failure;
    }
}
