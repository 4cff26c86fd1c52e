package dev.evertest.agent.send;

import dev.evertest.agent.Drops;
import dev.evertest.protocol.Batch;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.TestReport;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The bounded queue between the application's threads and the agent's. It never blocks. Each item is an encoded
 * batch of one, a small fraction of the objects' size, and counts against the limit until it is acknowledged.
 */
public final class Outbox {
    public static final String FULL = "queue full";

    private final Queue<byte[]> items = new ConcurrentLinkedQueue<>();
    private final AtomicLong bytes = new AtomicLong();
    private final Drops drops;
    private volatile long limit;

    public Outbox(Drops drops, long limit) {
        this.drops = drops;
        this.limit = limit;
    }

    /** The caller counts the drop, since it knows whether anything was lost. */
    public boolean offer(Scenario scenario) {
        return offer(new Batch.Builder().scenarios(List.of(scenario)).build().encode());
    }

    public void offer(TestReport report) {
        if (!offer(new Batch.Builder().tests(List.of(report)).build().encode())) {
            drops.count(FULL);
        }
    }

    private boolean offer(byte[] item) {
        if (bytes.addAndGet(item.length) > limit) {
            release(item.length);
            return false;
        }
        return items.add(item);
    }

    void setLimit(long next) {
        limit = next;
    }

    byte[] poll() {
        return items.poll();
    }

    boolean isEmpty() {
        return items.isEmpty();
    }

    void release(long count) {
        bytes.addAndGet(-count);
    }
}
