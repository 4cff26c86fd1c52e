package dev.evertest.core.integrations.jdk;

import dev.evertest.core.integrations.SequenceListener;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Reads the JDK's own futures, whose methods run none of the application's code. It never waits. */
public final class Futures {
    private static final Set<String> TYPES =
            JdkClasses.names("java.util.concurrent.", "CompletableFuture CompletionStage Future");

    private Futures() {}

    /** Whether a method that is declared to return this type returns a future. */
    public static boolean includes(String type) {
        return TYPES.contains(type);
    }

    public static boolean isReadable(Object value) {
        return value != null && (value.getClass() == CompletableFuture.class || value.getClass() == FutureTask.class);
    }

    /** Tells a listener how a future has ended. Returns false if it has not. */
    public static boolean report(Object readable, SequenceListener listener) {
        Future<?> future = (Future<?>) readable;
        if (!future.isDone()) {
            return false;
        }
        try {
            listener.onItem(future.get());
        } catch (ExecutionException failed) {
            listener.onFailure(failed.getCause());
        } catch (CancellationException cancelled) {
            listener.onFailure(cancelled);
        } catch (InterruptedException early) {
            // A task that is just storing its result makes `get` look at the thread's interrupt flag.
            Thread.currentThread().interrupt();
            return false;
        }
        return true;
    }
}
