package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.jfree.data.time.Day;
import org.jfree.data.time.Hour;
import org.jfree.data.time.Month;
import org.jfree.data.time.Quarter;
import org.jfree.data.time.TimeSeries;
import org.jfree.data.time.Week;
import org.jfree.data.time.Year;
import org.junit.jupiter.api.Test;

/** Reporting periods. */
class PeriodsTest {
    @Test
    void calendar() {
        assertEquals(new Day(1, 3, 2024), new Day(29, 2, 2024).next());
        assertEquals(new Month(12, 2023), Month.parseMonth("2024-01").previous());
        assertEquals("Q1/2025", new Quarter(4, 2024).next().toString());
        assertTrue(new Week(7, 2024).compareTo(Week.parseWeek("2024-W09")) < 0);
        assertEquals(2025, ((Year) new Year(2024).next()).getYear());
        assertEquals(0, ((Hour) new Hour(23, new Day(5, 6, 2024)).next()).getHour());
        assertThrows(IllegalArgumentException.class, () -> new Month(13, 2024));
    }

    @Test
    void retention() {
        TimeSeries visits = new TimeSeries("Visits");
        visits.setMaximumItemAge(3);
        for (int month = 1; month <= 6; month++) {
            visits.add(new Month(month, 2024), month * 10);
        }
        visits.update(new Month(5, 2024), 7);
        visits.delete(new Month(6, 2024));
        assertEquals(3, visits.getItemCount());
        assertEquals(40, visits.getMaxY());
    }
}
