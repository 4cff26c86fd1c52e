package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.awt.BasicStroke;
import java.awt.Color;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.annotations.XYTextAnnotation;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;
import org.junit.jupiter.api.Test;

/** A monitor that keeps the last few readings. */
class LatencyTest {
    @Test
    void live() {
        XYSeries latency = new XYSeries("p99");
        latency.setMaximumItemCount(5);
        for (int second = 0; second < 8; second++) {
            latency.add(second, 20.0 + second * 37 % 50);
        }
        JFreeChart chart = ChartFactory.createXYLineChart(null, "s", "ms", new XYSeriesCollection(latency));
        XYPlot plot = chart.getXYPlot();
        plot.setRenderer(new XYLineAndShapeRenderer(true, true));
        plot.getRenderer().setSeriesStroke(0, new BasicStroke(2));
        plot.addRangeMarker(new ValueMarker(60, Color.RED, new BasicStroke(1)));
        plot.addAnnotation(new XYTextAnnotation("deploy", 5, 40));
        plot.getRangeAxis().setRange(0, 100);
        plot.getDomainAxis().resizeRange(0.5);
        assertEquals(400, chart.createBufferedImage(400, 200).getWidth());
        assertEquals(3, latency.getMinX());
    }
}
