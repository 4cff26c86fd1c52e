package dev.evertest.agent.send;

import dev.evertest.agent.AgentOptions;
import dev.evertest.agent.DropCounter;
import dev.evertest.agent.Log;
import dev.evertest.agent.ProgramVocabulary;
import dev.evertest.core.DropReason;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.redact.Redactor;
import dev.evertest.protocol.CollectorMessage;
import dev.evertest.protocol.Hello;
import dev.evertest.protocol.Rules;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Runs the agent's own thread. It keeps a stream to the collector, and sends each batch until it is acknowledged. */
public final class Sender implements Runnable {
    private static final long TICK_MILLIS = 100;
    private static final int BATCHES_IN_FLIGHT = 4;
    private static final int MAX_FAILURES_AT_EXIT = 5;
    private static final long COUNTS_EVERY = TimeUnit.SECONDS.toNanos(10);
    private static final long FIRST_BACK_OFF = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long MAX_BACK_OFF = TimeUnit.SECONDS.toNanos(4);

    /**
     * A connection that owes a reply for this long is dropped, since another collector may be behind the same address.
     */
    private static final long REPLY_TIMEOUT = TimeUnit.SECONDS.toNanos(60);

    /** A stream is renewed at this size, because by default nginx resets one that has carried 1 MiB. */
    private static final long STREAM_BYTES = 1_000_000;

    /** While no class is watched, the agent connects only after this time, and warns after {@link #WARN_AFTER}. */
    private static final long CONNECT_ANYWAY_AFTER = TimeUnit.SECONDS.toNanos(3);

    private static final long WARN_AFTER = TimeUnit.SECONDS.toNanos(30);

    private final AgentOptions options;
    private final ReportSource source;
    private final MethodTable methods;
    private final ProgramVocabulary programVocabulary;
    private final Outbox outbox;
    private final DropCounter drops;
    private final Batcher batcher;
    private final String run = Long.toHexString(System.currentTimeMillis()) + Long.toHexString(System.nanoTime());

    private final Semaphore work = new Semaphore(0);
    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile boolean finishing;

    private final Deque<Batcher.EncodedBatch> unsent = new ArrayDeque<>();
    private final Deque<Batcher.EncodedBatch> unacknowledged = new ArrayDeque<>();
    private CollectorConnection connection;
    private Redactor redactor;
    private Rules rules;

    /** Whether rules have come on this connection. They may add redaction, so nothing is sent before them. */
    private boolean hasRules;

    private long backOff = FIRST_BACK_OFF;
    private long connectAt = System.nanoTime();
    private long lastReplyAt;
    private final long startedAt = System.nanoTime();
    private boolean hasWarned;
    private long countsAt = System.nanoTime();

    public Sender(
            AgentOptions options,
            ReportSource source,
            MethodTable methods,
            ProgramVocabulary programVocabulary,
            Outbox outbox,
            DropCounter drops) {
        this.options = options;
        this.source = source;
        this.methods = methods;
        this.programVocabulary = programVocabulary;
        this.outbox = outbox;
        this.drops = drops;
        this.batcher = new Batcher(source, methods, programVocabulary, outbox, drops);
    }

    @Override
    public void run() {
        source.warmUp();
        boolean hasFinalCounts = false;
        int failuresAtExit = 0;
        for (boolean done = false; !done; ) {
            boolean last = finishing;
            try {
                if (!hasFinalCounts) {
                    hasFinalCounts = last;
                    methods.forgetUnloaded();
                    programVocabulary.learnCaptured();
                    source.tick(last);
                }
                done = exchange(last) && last;
            } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError error) {
                // A busy machine can make a connection fail, so the exit tries again, unless nobody is listening.
                boolean wasRefused = connection == null || connection.wasRefused();
                disconnect(error);
                done = last && (wasRefused || ++failuresAtExit == MAX_FAILURES_AT_EXIT);
            }
            if (!done) {
                pause();
            }
        }
        // Without this, the JVM's exit would wait a third of a second for a thread that still reads a socket.
        close();
        finished.countDown();
    }

    /** Waits for the last batches as the JVM exits. In production, a slow collector may delay the exit only briefly. */
    public void finish() {
        finishing = true;
        work.release();
        try {
            if (!finished.await(options.mode == AgentOptions.Mode.PRODUCTION ? 2 : 120, TimeUnit.SECONDS)) {
                Log.line("the collector did not confirm the last captures before the JVM's exit");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Receives and sends what it can without blocking. Returns whether everything is sent and acknowledged. */
    private boolean exchange(boolean last) throws IOException {
        if (methods.classCount() == 0 && outbox.isEmpty() && unsent.isEmpty() && !shouldConnectWithoutClasses(last)) {
            return true;
        }
        if (connection == null) {
            if (!last && System.nanoTime() - connectAt < 0) {
                return false;
            }
            boolean isStarting = rules == null && options.mode == AgentOptions.Mode.PRODUCTION;
            int maxStored = isStarting ? MemoryLimits.STORED_BEHAVIOURS : 0;
            Hello hello = new Hello(options.service, options.version, run, options.host, maxStored);
            connection = new CollectorConnection(options, hello, work::release);
            lastReplyAt = System.nanoTime();
            announcePresence();
        }
        for (CollectorMessage message = connection.poll(); message != null; message = connection.poll()) {
            receive(message);
            lastReplyAt = System.nanoTime();
        }
        if (hasRules && unacknowledged.isEmpty()) {
            lastReplyAt = System.nanoTime();
        } else if (System.nanoTime() - lastReplyAt > REPLY_TIMEOUT) {
            throw new IOException("the collector does not answer");
        }
        long nextTickAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS);
        while (hasRules && connection.isReady() && unacknowledged.size() < BATCHES_IN_FLIGHT) {
            long start = System.nanoTime();
            if (start - nextTickAt > 0) {
                // A long queue must not hold up the sampling, or the removal of probes from hot methods.
                work.release();
                return false;
            }
            boolean withCounts = last || start - countsAt >= 0;
            Batcher.EncodedBatch batch =
                    unsent.isEmpty() ? batcher.next(redactor, rules.revision, withCounts) : unsent.remove();
            if (batch == null) {
                countsAt = withCounts ? System.nanoTime() + COUNTS_EVERY : countsAt;
                return unacknowledged.isEmpty();
            }
            boolean isStreamFull = connection.sentBytes() + batch.message.length > STREAM_BYTES;
            if (isStreamFull && options.mode == AgentOptions.Mode.PRODUCTION) {
                if (!unacknowledged.isEmpty()) {
                    unsent.addFirst(batch);
                    return false;
                }
                connection.renewStream();
                announcePresence();
            }
            unacknowledged.add(batch);
            connection.send(batch.message);
            if (batch.outboxBytes > 0) {
                source.noteWorkSince(start);
            }
        }
        return false;
    }

    /**
     * Decides whether a JVM that has loaded no watched class connects, and warns the user once. Under {@code record}
     * such a JVM is often a build tool's. In production {@code include} may be wrong, or the application may still be
     * setting up its network.
     */
    private boolean shouldConnectWithoutClasses(boolean last) {
        long age = System.nanoTime() - startedAt;
        boolean inProduction = options.mode == AgentOptions.Mode.PRODUCTION;
        if (inProduction
                && !hasWarned
                && (last || age > WARN_AFTER)
                && !methods.all().findAny().isPresent()) {
            hasWarned = true;
            Log.line("no class matches include=" + String.join(";", options.include) + (last ? "" : " so far"));
        }
        return connection != null || (inProduction && !last && age > CONNECT_ANYWAY_AFTER);
    }

    private void receive(CollectorMessage message) {
        if (message.rules != null) {
            redactor = redactor == null ? new Redactor(options.redact, programVocabulary.vocabulary) : redactor;
            if (!message.rules.equals(rules)) {
                redactor.follow(message.rules.redact_mode, message.rules.redact_names, message.rules.redact_types);
                source.followRedaction(redactor.settingsHash());
                source.applyRules(message.rules);
                outbox.setLimit(message.rules.limits.queue_bytes);
                rules = message.rules;
                countsAt = System.nanoTime();
            }
            hasRules = true;
        } else if (message.stored != null && rules == null) {
            source.setStored(message.stored);
        } else if (message.acknowledgement != null) {
            while (!unacknowledged.isEmpty() && unacknowledged.peek().sequence <= message.acknowledgement.sequence) {
                outbox.release(unacknowledged.remove().outboxBytes);
            }
            message.acknowledgement.enough.forEach(source::stopCapturing);
            message.acknowledgement.refused.forEach(
                    (reason, count) -> drops.count(DropReason.REFUSED_BY_COLLECTOR, reason, count));
            backOff = FIRST_BACK_OFF;
        }
    }

    /** Sends the health at once on a new stream, since the collector takes an agent for gone when its stream ends. */
    private void announcePresence() {
        batcher.repeatHealth();
        countsAt = System.nanoTime();
    }

    private void disconnect(Throwable error) {
        if (!(error instanceof IOException)) {
            drops.countError(error);
        }
        if (backOff == FIRST_BACK_OFF) {
            Log.line("cannot send to " + options.collector + " (" + error + "); the application is not affected");
        }
        if (connection != null && connection.wasMessageTooLarge() && !unacknowledged.isEmpty()) {
            // The oldest batch would be refused for ever, and hold up all the others.
            outbox.release(unacknowledged.remove().outboxBytes);
            drops.count(DropReason.BATCH_TOO_LARGE);
        }
        close();
        while (!unacknowledged.isEmpty()) {
            unsent.addFirst(unacknowledged.removeLast());
        }
        // The delay is random, so that a whole fleet does not reconnect in the same instant.
        connectAt = System.nanoTime() + ThreadLocalRandom.current().nextLong(backOff / 2, backOff);
        backOff = Math.min(backOff * 2, MAX_BACK_OFF);
    }

    private void close() {
        if (connection != null) {
            connection.close();
        }
        connection = null;
        hasRules = false;
    }

    private void pause() {
        try {
            if (work.tryAcquire(TICK_MILLIS, TimeUnit.MILLISECONDS)) {
                work.drainPermits();
            }
        } catch (InterruptedException ignored) {
            // Some applications interrupt every thread that they find. Only the JVM's exit ends this one.
        }
    }
}
