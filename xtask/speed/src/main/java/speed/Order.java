package speed;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A typical argument: an order with its customer, ten lines and a few tags. */
@SuppressWarnings("UnusedVariable")
public final class Order {
    enum Status {
        OPEN
    }

    static final class Customer {
        long id = 48_113;
        String company = "Northern Timber";
        String segment = "wholesale";
        boolean active = true;
    }

    static final class Line {
        String sku;
        String title;
        int quantity;
        BigDecimal price;
    }

    long id = 7_001_234;
    Status status = Status.OPEN;
    Customer customer = new Customer();
    List<Line> lines = new ArrayList<>();
    Map<String, String> tags = new HashMap<>();

    public static Order typical() {
        Order order = new Order();
        for (int i = 0; i < 10; i++) {
            Line line = new Line();
            line.sku = "SKU-" + (100 + i);
            line.title = "Pine shelf, " + (40 + 10 * i) + " cm";
            line.quantity = 1 + i % 4;
            line.price = BigDecimal.valueOf(1_250 + 175L * i, 2);
            order.lines.add(line);
        }
        order.tags.putAll(Map.of("channel", "web", "campaign", "spring", "gift", "no"));
        return order;
    }
}
