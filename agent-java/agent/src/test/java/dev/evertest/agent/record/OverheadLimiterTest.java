package dev.evertest.agent.record;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class OverheadLimiterTest {
    private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);

    private final OverheadLimiter overhead = new OverheadLimiter();
    private long now = System.nanoTime();

    /** Tries a capture of one millisecond in every millisecond, and returns how many were allowed. */
    private int millisSpentIn(int seconds) {
        int spent = 0;
        for (int i = 0; i < seconds * 1_000; i++) {
            now += MILLISECOND;
            if (overhead.allows(CaptureBudget.Use.SAMPLE, now)) {
                overhead.chargeCapture(now - MILLISECOND, now);
                spent++;
            }
        }
        return spent;
    }

    @Test
    void afterTheBurstItBacksOffToItsShare() {
        overhead.setPercent(2, now);
        millisSpentIn(10);
        assertEquals(2_000, millisSpentIn(100), 1);
        assertFalse(overhead.allows(CaptureBudget.Use.SAMPLE, now - 100 * MILLISECOND));
        assertTrue(overhead.allows(CaptureBudget.Use.EXCEPTION, now - 100 * MILLISECOND));
    }

    @Test
    void workOnTheAgentsThreadSharesTheBudgetButHoldsBackNoException() {
        overhead.setPercent(2, now);
        overhead.chargeAgentThread(now - 1_600 * MILLISECOND, now);
        assertTrue(overhead.allows(CaptureBudget.Use.EXCEPTION, now));
        assertFalse(overhead.allows(CaptureBudget.Use.NEW_COVERAGE, now));
        assertEquals(0, millisSpentIn(49));
        assertEquals(1_000, millisSpentIn(51), 1);
    }

    @Test
    void aLargerBudgetPaysOffAnOldDebtSooner() {
        overhead.setPercent(0.01, now);
        overhead.chargeCapture(now - 100 * MILLISECOND, now);
        assertEquals(0, millisSpentIn(60));
        overhead.setPercent(50, now);
        assertEquals(1_000, millisSpentIn(1));
    }

    @Test
    void withNoBudgetAllIsAllowed() {
        assertEquals(60_000, millisSpentIn(60));
    }
}
