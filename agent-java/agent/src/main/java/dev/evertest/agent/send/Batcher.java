package dev.evertest.agent.send;

import dev.evertest.agent.DropCounter;
import dev.evertest.agent.ProgramVocabulary;
import dev.evertest.core.DropReason;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.redact.Redactor;
import dev.evertest.protocol.AgentMessage;
import dev.evertest.protocol.Batch;
import dev.evertest.protocol.Health;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.WhyNoValues;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Makes batches of what waits in the outbox. All data leaves the JVM through here, so all scenarios are redacted. */
final class Batcher {
    private static final int ESTIMATES_PER_BATCH = 500;

    /** Unchanged health is repeated this often, so that the collector knows that an idle agent is alive. */
    private static final long HEALTH_EVERY = TimeUnit.SECONDS.toNanos(30);

    /** A batch as bytes, which is kept so that it can be sent again. */
    static final class EncodedBatch {
        final long sequence;
        final byte[] message;
        final long outboxBytes;

        private EncodedBatch(long sequence, byte[] message, long outboxBytes) {
            this.sequence = sequence;
            this.message = message;
            this.outboxBytes = outboxBytes;
        }
    }

    private final ReportSource source;
    private final MethodTable methods;
    private final ProgramVocabulary programVocabulary;
    private final Outbox outbox;
    private final DropCounter drops;
    private long sequence;
    private Health reported;
    private long reportedAt;

    Batcher(
            ReportSource source,
            MethodTable methods,
            ProgramVocabulary programVocabulary,
            Outbox outbox,
            DropCounter drops) {
        this.source = source;
        this.methods = methods;
        this.programVocabulary = programVocabulary;
        this.outbox = outbox;
        this.drops = drops;
    }

    /** Makes the next batch with counts carry the health too, even if that has not changed. */
    void repeatHealth() {
        reported = null;
    }

    /**
     * Returns the next batch, or null if there is nothing to send. It has call estimates and health only if
     * {@code withCounts} is true.
     */
    EncodedBatch next(Redactor redactor, long rulesRevision, boolean withCounts) throws IOException {
        Batch.Builder batch = new Batch.Builder();
        List<Scenario> scenarios = new ArrayList<>();
        long bytes = 0;
        while (bytes < MemoryLimits.BATCH && !outbox.isEmpty()) {
            byte[] item = outbox.poll();
            bytes += item.length;
            Batch one = Batch.ADAPTER.decode(item);
            scenarios.addAll(one.scenarios);
            batch.tests.addAll(one.tests);
        }
        int captured = scenarios.size();
        if (scenarios.removeIf(scenario -> !source.isWanted(scenario.behaviour))) {
            drops.count(DropReason.SAMPLING_OFF, captured - scenarios.size());
        }
        scenarios.removeIf(scenario ->
                scenario.capture.why_no_values == WhyNoValues.HAS_VALUES && source.isStored(scenario.behaviour));
        programVocabulary.learnCaptured();
        batch.scenarios.addAll(redactor.redact(scenarios, source::noteNoSecretsIn, drops::countError));
        // Scenarios and counts together must stay under a proxy's limit of 1 MiB.
        int counts = bytes > MemoryLimits.BATCH / 4 ? ESTIMATES_PER_BATCH / 10 : ESTIMATES_PER_BATCH;
        batch.exceptions.addAll(source.changedExceptionCounts(counts, withCounts));
        if (withCounts) {
            batch.calls.addAll(source.changedEstimates(counts));
            Health health = health(rulesRevision);
            if (!health.equals(reported) || System.nanoTime() - reportedAt > HEALTH_EVERY) {
                batch.health = health;
                reported = health;
                reportedAt = System.nanoTime();
            }
        }
        if (bytes == 0 && batch.calls.isEmpty() && batch.exceptions.isEmpty() && batch.health == null) {
            return null;
        }
        batch.sequence = ++sequence;
        return new EncodedBatch(
                sequence,
                new AgentMessage.Builder().batch(batch.build()).build().encode(),
                bytes);
    }

    private Health health(long rulesRevision) {
        Health.Builder health = new Health.Builder()
                .watched_classes(methods.classCount())
                .rules_revision(rulesRevision)
                .peak_queue_bytes(outbox.peakBytes())
                .resting_methods(source.reducedMethodCount());
        drops.writeTo(health);
        return health.build();
    }
}
