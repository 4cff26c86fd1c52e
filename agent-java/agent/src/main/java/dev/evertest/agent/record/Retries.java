package dev.evertest.agent.record;

import java.util.Iterator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Makes dropped news news again after a back-off. Each branch and exception is here at most once. */
final class Retries {
    private final Queue<Map.Entry<Long, Runnable>> waiting = new ConcurrentLinkedQueue<>();

    void later(MethodState state, Runnable forget) {
        waiting.add(Map.entry(System.nanoTime() + state.nextBackOffNanos(), forget));
    }

    /** With {@code all}, no back-off is waited for. */
    void runDue(boolean all) {
        long now = System.nanoTime();
        for (Iterator<Map.Entry<Long, Runnable>> each = waiting.iterator(); each.hasNext(); ) {
            Map.Entry<Long, Runnable> retry = each.next();
            if (all || now - retry.getKey() >= 0) {
                each.remove();
                retry.getValue().run();
            }
        }
    }
}
