package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import org.jfree.chart.util.SortOrder;
import org.jfree.data.DataUtils;
import org.jfree.data.DefaultKeyedValues;
import org.jfree.data.Range;
import org.jfree.data.category.DefaultCategoryDataset;
import org.jfree.data.general.DatasetUtils;
import org.junit.jupiter.api.Test;

/** Tables that are edited before they are shown. */
class TablesTest {
    @Test
    void stock() {
        DefaultCategoryDataset stock = new DefaultCategoryDataset();
        stock.setValue(4, "Bolts", "Hamburg");
        stock.setValue(6, "Nuts", "Hamburg");
        stock.setValue(-2, "Bolts", "Lyon");
        stock.setValue(1, "Pins", "Turin");
        stock.incrementValue(3, "Bolts", "Hamburg");
        stock.removeRow("Pins");
        stock.removeColumn("Turin");
        assertEquals(13, DataUtils.calculateColumnTotal(stock, 0));
        assertEquals(new Range(-2, 13), DatasetUtils.findStackedRangeBounds(stock));
        assertEquals(2, DatasetUtils.createPieDatasetForRow(stock, "Bolts").getItemCount());
    }

    @Test
    void pareto() {
        DefaultKeyedValues<String> faults = new DefaultKeyedValues<>();
        faults.addValue("Late", 3);
        faults.addValue("Broken", 6);
        faults.insertValue(0, "Lost", 1);
        faults.sortByValues(SortOrder.DESCENDING);
        assertEquals(0.9, DataUtils.getCumulativePercentages(faults).getValue(1).doubleValue(), 1e-9);
    }

    @Test
    void ranges() {
        Range range = Range.expand(Range.combine(new Range(2, 4), new Range(3, 10)), 0.25, 0.5);
        assertEquals(new Range(0, 14), range);
        assertEquals(14, range.constrain(20));
        assertFalse(range.intersects(Range.shift(range, 15)));
    }
}
