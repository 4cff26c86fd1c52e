package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.awt.Color;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.CategoryLabelPositions;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.data.category.DefaultCategoryDataset;
import org.junit.jupiter.api.Test;

/** A report with sales by region and quarter. */
class SalesBarsTest {
    @Test
    void bars() {
        DefaultCategoryDataset sales = new DefaultCategoryDataset();
        sales.addValue(120, "North", "Q1");
        sales.addValue(90.5, "North", "Q2");
        sales.addValue(-15, "South", "Q1");
        sales.addValue(null, "South", "Q2");
        JFreeChart chart = ChartFactory.createBarChart("Sales", "Quarter", "EUR", sales);
        CategoryPlot plot = chart.getCategoryPlot();
        plot.getDomainAxis().setCategoryLabelPositions(CategoryLabelPositions.UP_45);
        BarRenderer renderer = (BarRenderer) plot.getRenderer();
        renderer.setBarPainter(new StandardBarPainter());
        renderer.setSeriesPaint(0, new Color(40, 90, 160));
        renderer.setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator());
        renderer.setDefaultItemLabelsVisible(true);
        assertEquals(500, chart.createBufferedImage(500, 300).getWidth());
        assertEquals(2, plot.getLegendItems().getItemCount());
    }
}
