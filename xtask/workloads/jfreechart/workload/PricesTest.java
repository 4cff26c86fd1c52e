package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.text.SimpleDateFormat;
import java.util.Locale;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.DateAxis;
import org.jfree.chart.title.TextTitle;
import org.jfree.data.general.SeriesException;
import org.jfree.data.time.Day;
import org.jfree.data.time.MovingAverage;
import org.jfree.data.time.TimeSeries;
import org.jfree.data.time.TimeSeriesCollection;
import org.junit.jupiter.api.Test;

/** A price over time, with its moving average. */
class PricesTest {
    @Test
    void line() {
        TimeSeries price = new TimeSeries("Price");
        for (int day = 1; day <= 8; day++) {
            price.add(new Day(day, 3, 2024), 100 + day * day % 7);
        }
        price.addOrUpdate(new Day(3, 3, 2024), 98.5);
        TimeSeriesCollection all = new TimeSeriesCollection(price);
        all.addSeries(MovingAverage.createMovingAverage(price, "Average", 3, 0));
        JFreeChart chart = ChartFactory.createTimeSeriesChart("Price", "Day", "EUR", all);
        ((DateAxis) chart.getXYPlot().getDomainAxis()).setDateFormatOverride(new SimpleDateFormat("d MMM", Locale.UK));
        chart.addSubtitle(new TextTitle("March"));
        assertEquals(300, chart.createBufferedImage(600, 300).getHeight());
        assertEquals(98.5, price.getMinY());
        assertThrows(SeriesException.class, () -> price.add(new Day(1, 3, 2024), 1));
    }
}
