package testsupport;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs each task at once on the calling thread, so that a test never has to wait. */
public class DirectExecutor extends AbstractExecutorService {
    private boolean isShutdown;

    /** Returns an executor that also throws a task's exception, which would otherwise only fail a future. */
    public static DirectExecutor rethrowing() {
        return new DirectExecutor() {
            @Override
            public void execute(Runnable task) {
                task.run();
                if (task instanceof Future && ((Future<?>) task).isDone()) {
                    rethrow((Future<?>) task);
                }
            }
        };
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    @Override
    public void shutdown() {
        isShutdown = true;
    }

    @Override
    public List<Runnable> shutdownNow() {
        shutdown();
        return Collections.emptyList();
    }

    @Override
    public boolean isShutdown() {
        return isShutdown;
    }

    @Override
    public boolean isTerminated() {
        return isShutdown;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return isShutdown;
    }

    private static void rethrow(Future<?> done) {
        try {
            done.get();
        } catch (ExecutionException failed) {
            Throwable cause = failed.getCause();
            throw cause instanceof RuntimeException ? (RuntimeException) cause : new RuntimeException(cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
