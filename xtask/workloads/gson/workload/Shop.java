package workload;

import com.google.gson.annotations.Expose;
import com.google.gson.annotations.SerializedName;
import com.google.gson.annotations.Since;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the workload turns into JSON and back. */
public final class Shop {
    private Shop() {}

    public enum Status {
        OPEN,
        @SerializedName("sent")
        SHIPPED
    }

    public static class Item {
        @Expose
        public String sku;

        @Expose
        public int count;

        public BigDecimal unitPrice;

        @Since(2.0)
        public Double discount;
    }

    public static class Order {
        @Expose
        public long id;

        @SerializedName(value = "state", alternate = "status")
        public Status status;

        public List<Item> items = new ArrayList<>();
        public Map<String, String> notes = new LinkedHashMap<>();
        public boolean gift;
        public transient int cached;
    }

    public record Depot(String code, double[] position, Set<Status> handles) {}

    static Item item(String sku, int count, String price) {
        Item item = new Item();
        item.sku = sku;
        item.count = count;
        item.unitPrice = new BigDecimal(price);
        return item;
    }

    static Order order() {
        Order order = new Order();
        order.id = 4711;
        order.status = Status.SHIPPED;
        order.items.add(item("A-1", 2, "4.50"));
        order.items.add(item("B<2>", 1, "19.99"));
        order.notes.put("door", "ring twice");
        return order;
    }
}
