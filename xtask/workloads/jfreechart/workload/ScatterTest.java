package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.awt.Font;
import java.text.DecimalFormat;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.plot.IntervalMarker;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.XYPlot;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;
import org.junit.jupiter.api.Test;

/** Measurements over several orders of magnitude. */
class ScatterTest {
    @Test
    void logarithmic() {
        XYSeries runs = new XYSeries("Runs", false);
        for (int size = 1; size <= 10_000; size *= 10) {
            runs.add(size, Math.sqrt(size));
        }
        JFreeChart chart = ChartFactory.createScatterPlot(
                "Scaling",
                "Rows",
                "Seconds",
                new XYSeriesCollection(runs),
                PlotOrientation.VERTICAL,
                false,
                false,
                false);
        XYPlot plot = chart.getXYPlot();
        plot.setDomainAxis(new LogAxis("Rows"));
        NumberAxis seconds = (NumberAxis) plot.getRangeAxis();
        seconds.setTickUnit(new NumberTickUnit(25, new DecimalFormat("0.0")));
        plot.addRangeMarker(new IntervalMarker(10, 30));
        chart.getTitle().setFont(new Font("SansSerif", Font.BOLD, 14));
        assertEquals(300, chart.createBufferedImage(300, 300).getWidth());
        assertTrue(seconds.getUpperBound() >= 100);
    }
}
