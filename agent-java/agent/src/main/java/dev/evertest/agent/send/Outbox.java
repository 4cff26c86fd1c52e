package dev.evertest.agent.send;

import dev.evertest.agent.DropCounter;
import dev.evertest.core.DropReason;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.Batch;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.TestReport;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The bounded queue from the application's threads to the agent's, which never blocks. Each item is an encoded batch of
 * one, since bytes are far smaller than objects. An item counts against the limit until it is acknowledged.
 */
public final class Outbox {
    /** The collector takes messages of at most 4 MiB, and a batch has other items too. */
    private static final int MAX_ITEM_BYTES = 3 << 20;

    private final Queue<byte[]> items = new ConcurrentLinkedQueue<>();
    private final AtomicLong bytes = new AtomicLong();
    private final DropCounter drops;
    private final long ceiling;
    private volatile long limit;
    private volatile long peak;

    /** No rule can raise the limit above {@code ceiling}. */
    public Outbox(DropCounter drops, long limit, long ceiling) {
        this.ceiling = ceiling;
        this.drops = drops;
        setLimit(limit);
    }

    /**
     * Queues a scenario, and returns null or the reason why it was dropped. The caller counts the drop, since only it
     * knows whether new coverage was lost.
     */
    public DropReason offer(Scenario scenario) {
        return offer(
                new Batch.Builder().scenarios(Immutable.list(scenario)).build().encode());
    }

    public void offer(TestReport report) {
        DropReason dropped =
                offer(new Batch.Builder().tests(Immutable.list(report)).build().encode());
        if (dropped != null) {
            drops.count(dropped);
        }
    }

    private DropReason offer(byte[] item) {
        if (item.length > MAX_ITEM_BYTES) {
            return DropReason.TOO_LARGE_TO_SEND;
        }
        long queued = bytes.addAndGet(item.length);
        if (queued > limit) {
            release(item.length);
            return DropReason.QUEUE_FULL;
        }
        if (queued > peak) {
            peak = queued;
        }
        items.add(item);
        return null;
    }

    long peakBytes() {
        return peak;
    }

    void setLimit(long next) {
        limit = Math.min(next, ceiling);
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
