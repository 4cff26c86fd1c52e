package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.jfree.data.Range;
import org.jfree.data.function.LineFunction2D;
import org.jfree.data.function.NormalDistributionFunction2D;
import org.jfree.data.general.DatasetUtils;
import org.jfree.data.statistics.BoxAndWhiskerCalculator;
import org.jfree.data.statistics.BoxAndWhiskerItem;
import org.jfree.data.statistics.HistogramDataset;
import org.jfree.data.statistics.HistogramType;
import org.jfree.data.statistics.Regression;
import org.jfree.data.statistics.Statistics;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;
import org.junit.jupiter.api.Test;

/** The numbers beside a chart. */
class StatisticsTest {
    @Test
    void summary() {
        List<Double> times = List.of(4.0, 9.5, 3.0, 4.5, 40.0, 5.0, 6.5);
        BoxAndWhiskerItem box = BoxAndWhiskerCalculator.calculateBoxAndWhiskerStatistics(times);
        assertEquals(5.0, box.getMedian());
        assertEquals(5.0, Statistics.calculateMedian(times));
        assertEquals(1, Statistics.getStdDev(new Double[] {1.0, 2.0, 3.0}));
    }

    @Test
    void trend() {
        double[] line = Regression.getOLSRegression(new double[][] {{1, 3}, {2, 5}, {3, 7}});
        XYSeries trend = DatasetUtils.sampleFunction2DToSeries(new LineFunction2D(line[0], line[1]), 0, 4, 3, "Trend");
        assertEquals(new Range(1, 9), DatasetUtils.findRangeBounds(new XYSeriesCollection(trend)));
        assertEquals(0.3989, new NormalDistributionFunction2D(0, 1).getValue(0), 1e-4);
    }

    @Test
    void histogram() {
        HistogramDataset sizes = new HistogramDataset();
        sizes.setType(HistogramType.RELATIVE_FREQUENCY);
        sizes.addSeries("Size", new double[] {1, 2, 2, 3, 9}, 4);
        assertEquals(0.6, sizes.getYValue(0, 0));
        assertEquals(new Range(1, 9), DatasetUtils.findDomainBounds(sizes));
    }
}
