package dev.evertest.agent.record;

/**
 * One thread's request that the methods behind a flag report their exits. It sends other threads down the slow path
 * too, so every claim must end.
 */
final class FlagClaim {
    final int flag;
    final long start = System.nanoTime();

    /** Runs if the claim expires before it is released. It may be null. */
    final Runnable onExpiry;

    /** The snapshot that an armed call took at its entry, or null. */
    volatile ScenarioCapturer.InputsAtEntry entry;

    /** Whether the call has returned, and keeps its snapshot while it waits for its continuation. */
    volatile boolean isPaused;

    private volatile boolean over;

    FlagClaim(int flag, Runnable onExpiry) {
        this.flag = flag;
        this.onExpiry = onExpiry;
    }

    boolean isOver() {
        return over;
    }

    void end() {
        over = true;
    }
}
