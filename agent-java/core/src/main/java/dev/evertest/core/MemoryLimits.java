package dev.evertest.core;

/**
 * Limits what each of the agent's stores may hold, by the size of the heap. Together with the probe flags, which take a
 * 64th, the stores stay under a quarter of the heap.
 */
public final class MemoryLimits {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** Limits the bytes that describe methods and their behaviours. */
    public static final long METHODS = HEAP / 10;

    public static final long OUTBOX = HEAP / 32;

    /** Limits the encoded scenarios of one batch. They take several times as much memory while they are redacted. */
    public static final long BATCH = Math.min(HEAP / 512, 448 << 10);

    public static final long ONE_SCENARIO = HEAP / 128;
    public static final long OPEN_SNAPSHOTS = Math.min(HEAP / 128, 1 << 20);

    /** Limits the snapshots of the calls that have returned, and wait for their continuations. */
    public static final long WAITING_SNAPSHOTS = Math.min(HEAP / 128, 2 << 20);

    public static final long OPEN_INTERACTION_LOGS = Math.min(HEAP / 64, 8 << 20);
    public static final long VOCABULARY = Math.min(HEAP / 128, 2 << 20);

    /** Limits each of the redactor's six caches, in characters. */
    public static final long CACHED_TEXT = Math.min(HEAP / 1_024, 1 << 20);

    /** This and the next limit are numbers of entries, each of which takes under 1 KiB. */
    public static final long EXCEPTION_COUNTERS = Math.min(HEAP / 64 / 1_024, 10_000);

    public static final long CRASH_REPORTS = Math.min(HEAP / 128 / 1_024, 4_000);

    /** Limits the stored behaviours that the collector names to a JVM as it starts. Each takes 8 bytes. */
    public static final int STORED_BEHAVIOURS = (int) Math.min(HEAP / 4_096, 100_000);

    /** Past this many unsent call counts, those of unloaded methods are discarded. */
    public static final long UNSENT_COUNTS = HEAP / 128 / 1_024;

    /** Limits the call sites that are known to reach a collaborator. Past the limit, all are assumed to reach one. */
    public static final long COLLABORATOR_CALL_SITES = HEAP / 1_024 / 128;

    private MemoryLimits() {}
}
