package dev.evertest.agent.record;

import dev.evertest.core.jvm.Immutable;
import java.util.Iterator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Lets dropped coverage be captured again after a back-off. The queue is bounded, because each branch and each
 * exception is in it at most once.
 */
final class CaptureRetries {
    private final Queue<Map.Entry<Long, NewCoverage>> waiting = new ConcurrentLinkedQueue<>();

    void schedule(NewCoverage dropped) {
        waiting.add(Immutable.entry(System.nanoTime() + dropped.state.nextBackOffNanos(), dropped));
    }

    Stream<NewCoverage> waiting() {
        return waiting.stream().map(Map.Entry::getValue);
    }

    /** Marks coverage as unseen once its back-off is over, or at once with {@code all}. */
    void runDue(boolean all) {
        long now = System.nanoTime();
        for (Iterator<Map.Entry<Long, NewCoverage>> each = waiting.iterator(); each.hasNext(); ) {
            Map.Entry<Long, NewCoverage> retry = each.next();
            if (all || now - retry.getKey() >= 0) {
                each.remove();
                retry.getValue().state.forget(retry.getValue());
            }
        }
    }
}
