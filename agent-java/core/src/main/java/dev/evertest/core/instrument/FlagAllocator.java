package dev.evertest.core.instrument;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.DropReason;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Allocates ranges of {@link Probe#FLAGS}. It is not thread-safe. */
final class FlagAllocator {
    private static final AtomicInteger NEXT = new AtomicInteger(Probe.AWAITED_CALLBACK_COUNT + 1);

    /** Maps a length to the starts of the freed ranges of that length. */
    private final Map<Integer, Deque<Integer>> freeRanges = new HashMap<>();

    /** Allocates a range, and returns its start. */
    int take(int length) throws UnsupportedMethodException {
        Deque<Integer> starts = freeRanges.get(length);
        if (starts != null && !starts.isEmpty()) {
            int start = starts.remove();
            // The count of claims is not cleared, since whoever raised it will still lower it.
            Arrays.fill(Probe.FLAGS, start + Math.min(Probe.SEEN, length), start + length, 0);
            return start;
        }
        int start = NEXT.get() > Probe.FLAGS.length ? Probe.FLAGS.length : NEXT.getAndAdd(length);
        if (start + length > Probe.FLAGS.length) {
            throw new UnsupportedMethodException(DropReason.TOO_MANY_METHODS);
        }
        return start;
    }

    void free(int start, int length) {
        freeRanges.computeIfAbsent(length, any -> new ArrayDeque<>()).add(start);
    }
}
