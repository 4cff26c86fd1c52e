package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.integrations.kotlin.Coroutines;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The work that a call has set in motion: the lambdas that it has created or handed over, and the future or the publisher
 * that it returns. The call ends when that work does, or at a deadline. Any thread may use this.
 */
public final class Continuation {
    /** A call waits this long after its return, at most. */
    private static final long DEADLINE_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A lambda that need not run is waited for until nothing has happened for this long. */
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** These limit the slow path of a call that creates or runs lambdas in a long loop. */
    private static final int MAX_TIES = 256;

    private static final int MAX_RUNS = 2_000;
    private static final int MAX_HANDOVERS = 64;

    /** The lambdas refer to the call through this. It is cleared at the end, so that they keep no scenario alive. */
    final AtomicReference<OpenCall> call;

    final AtomicInteger running = new AtomicInteger();
    final AtomicInteger waitingTasks = new AtomicInteger();
    final AtomicInteger waitingStages = new AtomicInteger();
    final List<Handover> handovers = new CopyOnWriteArrayList<>();

    final LaterParts laterParts = new LaterParts();

    /** Whether the call is of a suspend function, and has returned before its end. */
    volatile boolean isSuspended;

    volatile boolean hasTasks;
    volatile boolean ranApart;

    /** The call's exit, or null while it is running. */
    volatile CallReport exit;

    volatile LazyResult result;

    /** The first crash that has left a task or a stage, and its exception, which the origin holds only weakly. */
    volatile Map.Entry<ExceptionOrigin, Throwable> crash;

    volatile boolean endsInCrash;

    private final AtomicInteger ties = new AtomicInteger();
    private final AtomicInteger runs = new AtomicInteger();
    private volatile long returnedAt;
    private volatile long activeAt;

    Continuation(OpenCall call) {
        this.call = new AtomicReference<>(call);
    }

    /** Whether the call's result is what a future, a publisher or a suspend function's last part has given. */
    public boolean isAwaited() {
        return result != null || isSuspended;
    }

    /** Whether the returned future or publisher has given nothing, and no lambda has run: nobody has subscribed. */
    public boolean isUnused() {
        return result != null && !result.hasSignalled() && !ranApart;
    }

    /** Whether one of the call's own lambdas has crashed with this exception. An executor's future then holds it too. */
    public boolean hasCrashedWith(Throwable exception) {
        Map.Entry<ExceptionOrigin, Throwable> first = crash;
        return first != null && first.getKey().isOf(exception);
    }

    /** Returns null if there is nothing to tell. */
    public dev.evertest.protocol.Continuation message() {
        boolean isUnfinished = isUnfinished();
        if (result == null && !isUnfinished && (!ranApart || isSuspended) && !hasTasks) {
            return null;
        }
        return new dev.evertest.protocol.Continuation(result != null, isUnfinished, ranApart, hasTasks, endsInCrash);
    }

    private boolean isUnfinished() {
        return isSuspended ? !laterParts.haveEnded() : result != null && !result.hasEnded();
    }

    boolean admitsTie() {
        return ties.get() < MAX_TIES && ties.incrementAndGet() > 0;
    }

    boolean hasRunsLeft() {
        return runs.get() < MAX_RUNS;
    }

    boolean admitsRun() {
        return hasRunsLeft() && runs.incrementAndGet() > 0;
    }

    boolean admitsHandover() {
        return handovers.size() < MAX_HANDOVERS;
    }

    /** Returns the latest handover of a function, or null. */
    Handover handoverOf(Object function) {
        Handover latest = null;
        for (Handover handover : handovers) {
            latest = handover.function == function ? handover : latest;
        }
        return latest;
    }

    void noteReturn(CallReport report) {
        returnedAt = System.nanoTime();
        activeAt = returnedAt;
        isSuspended = Coroutines.isSuspended(report.values[report.values.length - 1]);
        exit = report;
    }

    void noteActivity() {
        activeAt = System.nanoTime();
    }

    /** Whether there is nothing more to wait for. The call must have returned. */
    boolean isOver() {
        long now = System.nanoTime();
        if (now - returnedAt > DEADLINE_NANOS) {
            return true;
        }
        if (isUnfinished() || running.get() > 0 || waitingTasks.get() > 0) {
            return false;
        }
        boolean mayGoOn = waitingStages.get() > 0 || handovers.stream().anyMatch(handover -> !handover.hasRun);
        // A stage that has run since the return may run again, for the next element.
        return isAwaited() || !(mayGoOn || (activeAt != returnedAt && !hasTasks)) || now - activeAt > QUIET_NANOS;
    }
}
