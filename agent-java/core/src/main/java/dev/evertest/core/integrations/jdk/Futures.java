package dev.evertest.core.integrations.jdk;

import dev.evertest.core.integrations.SequenceListener;
import java.lang.reflect.Field;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Reads the JDK's own futures, whose methods run none of the application's code. It never waits. */
public final class Futures {
    /** The package of this class must be open to the agent. */
    public static final Class<?> OPENED = FutureTask.class;

    /** These are states of a {@code FutureTask}. Those above them stand for a cancellation. */
    private static final int NORMAL = 2;

    private static final int EXCEPTIONAL = 3;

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

    /** Tells a listener how a future has ended. Returns false if it has not. Calling {@code get} would print its failure. */
    public static boolean report(Object readable, SequenceListener listener) {
        if (!((Future<?>) readable).isDone()) {
            return false;
        }
        if (readable instanceof FutureTask) {
            return reportTask((FutureTask<?>) readable, listener);
        }
        // On a future that has ended, this runs at once and leaves nothing behind.
        Object[] outcome = ((CompletableFuture<?>) readable)
                .handle((value, failure) -> new Object[] {value, failure})
                .join();
        Throwable failure = (Throwable) outcome[1];
        if (failure == null) {
            listener.onItem(outcome[0]);
        } else {
            boolean isWrapper = failure.getClass() == CompletionException.class && failure.getCause() != null;
            listener.onFailure(isWrapper ? failure.getCause() : failure);
        }
        return true;
    }

    private static boolean reportTask(FutureTask<?> task, SequenceListener listener) {
        int state = (Integer) fieldOf(task, "state");
        if (state == NORMAL) {
            listener.onItem(fieldOf(task, "outcome"));
        } else if (state == EXCEPTIONAL) {
            listener.onFailure((Throwable) fieldOf(task, "outcome"));
        } else if (state > EXCEPTIONAL) {
            listener.onFailure(new CancellationException());
        }
        return state >= NORMAL;
    }

    private static Object fieldOf(FutureTask<?> task, String name) {
        try {
            Field field = OPENED.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(task);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JDK's FutureTask is built differently", e);
        }
    }
}
