package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.jfree.chart.ChartFactory;
import org.jfree.chart.ChartRenderingInfo;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.labels.StandardPieSectionLabelGenerator;
import org.jfree.chart.plot.PiePlot;
import org.jfree.chart.ui.RectangleEdge;
import org.jfree.chart.util.SortOrder;
import org.jfree.data.general.DatasetUtils;
import org.jfree.data.general.DefaultPieDataset;
import org.jfree.data.general.PieDataset;
import org.junit.jupiter.api.Test;

/** A pie, with its small slices put together. */
class MarketShareTest {
    @Test
    void pie() {
        DefaultPieDataset<String> shares = new DefaultPieDataset<>();
        shares.setValue("Web", 55);
        shares.setValue("Phone", 2.5);
        shares.setValue("App", 41);
        shares.setValue("Mail", 1.5);
        shares.sortByValues(SortOrder.DESCENDING);
        PieDataset<?> merged = DatasetUtils.createConsolidatedPieDataset(shares, "Other", 0.05);
        JFreeChart chart = ChartFactory.createPieChart("Orders by channel", merged, true, true, false);
        ((PiePlot<?>) chart.getPlot()).setLabelGenerator(new StandardPieSectionLabelGenerator("{0}: {2}"));
        chart.getLegend().setPosition(RectangleEdge.RIGHT);
        ChartRenderingInfo info = new ChartRenderingInfo();
        chart.createBufferedImage(400, 300, info);
        assertEquals(3, merged.getItemCount());
        assertEquals(100, DatasetUtils.calculatePieDatasetTotal(merged));
        assertTrue(info.getEntityCollection().getEntityCount() > 3);
    }
}
