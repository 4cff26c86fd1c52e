package dev.evertest.agent.record;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.track.ProbeFlags;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Holds the claims of unfinished calls, and bounds their number, their memory and their lifetime. */
final class FlagClaims {
    private static final int MAX_OPEN = 4_096;
    private static final long LIFETIME_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A call that waits takes about this much besides its snapshot. */
    private static final int WAITING_BYTES = 2_000;

    private final Set<FlagClaim> open = ConcurrentHashMap.newKeySet();
    private final AtomicLong snapshotBytes = new AtomicLong();

    private final AtomicLong waitingBytes = new AtomicLong();

    boolean isFull() {
        return open.size() >= MAX_OPEN;
    }

    boolean hasRoomForSnapshot() {
        return snapshotBytes.get() < MemoryLimits.OPEN_SNAPSHOTS;
    }

    /** Raises the claim's flag. {@code entry} is the call's snapshot, or null. */
    void grant(FlagClaim claim, ScenarioCapturer.InputsAtEntry entry) {
        if (entry != null) {
            claim.entry = entry;
            snapshotBytes.addAndGet(entry.bytes);
            ProbeFlags.addClaims(Probe.OPEN_LOG_COUNT, 1);
        }
        open.add(claim);
        ProbeFlags.addClaims(claim.flag, 1);
    }

    /** Lowers the flags of a claim that has a snapshot, but keeps that. Returns false if there is no room, or no snapshot. */
    boolean pause(FlagClaim claim) {
        ScenarioCapturer.InputsAtEntry entry = claim.entry;
        if (entry == null || waitingBytes.get() > MemoryLimits.WAITING_SNAPSHOTS || !end(claim)) {
            return false;
        }
        waitingBytes.addAndGet(entry.bytes + WAITING_BYTES);
        snapshotBytes.addAndGet(-entry.bytes);
        ProbeFlags.addClaims(Probe.OPEN_LOG_COUNT, -1);
        claim.isPaused = true;
        return true;
    }

    /** Ends a claim, and returns its snapshot. Returns null if it has none or has expired. */
    ScenarioCapturer.InputsAtEntry release(FlagClaim claim) {
        if (!claim.isPaused) {
            return end(claim) ? takeEntry(claim) : null;
        }
        ScenarioCapturer.InputsAtEntry entry = claim.entry;
        claim.entry = null;
        waitingBytes.addAndGet(-entry.bytes - WAITING_BYTES);
        entry.interactions.close();
        return entry;
    }

    void expire() {
        long now = System.nanoTime();
        for (FlagClaim claim : open) {
            if (now - claim.start > LIFETIME_NANOS && end(claim)) {
                takeEntry(claim);
                if (claim.onExpiry != null) {
                    claim.onExpiry.run();
                }
            }
        }
    }

    private boolean end(FlagClaim claim) {
        if (!open.remove(claim)) {
            return false;
        }
        claim.end();
        ProbeFlags.addClaims(claim.flag, -1);
        return true;
    }

    private ScenarioCapturer.InputsAtEntry takeEntry(FlagClaim claim) {
        ScenarioCapturer.InputsAtEntry entry = claim.entry;
        claim.entry = null;
        if (entry != null) {
            snapshotBytes.addAndGet(-entry.bytes);
            ProbeFlags.addClaims(Probe.OPEN_LOG_COUNT, -1);
            entry.interactions.close();
        }
        return entry;
    }
}
