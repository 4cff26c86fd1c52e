package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.Gson;
import com.google.gson.JsonSyntaxException;
import com.google.gson.reflect.TypeToken;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A service that answers with orders, and takes them in. */
class OrdersTest {
    @Test
    void roundTrip() {
        Gson gson = new Gson();
        Shop.Order order = gson.fromJson(gson.toJson(Shop.order()), Shop.Order.class);
        assertEquals("B<2>", order.items.get(1).sku);
        assertEquals(Shop.Status.SHIPPED, order.status);
    }

    @Test
    void olderClients() {
        Shop.Order order = new Gson()
                .fromJson(
                        "{\"id\":\"12\",\"status\":\"OPEN\",\"extra\":{\"a\":[1,2.5e3,null]},\"gift\":true,\"notes\":null}",
                        Shop.Order.class);
        assertEquals(12, order.id);
        assertNull(order.notes);
    }

    @Test
    void lists() {
        List<Shop.Item> items = new Gson()
                .fromJson("[{\"sku\":\"C\",\"count\":3,\"discount\":0.1},null]", new TypeToken<List<Shop.Item>>() {});
        assertEquals(0.1, items.get(0).discount);
    }

    @Test
    void brokenBodies() {
        for (String body : List.of("{\"id\":1", "[1]", "{\"id\":\"x\"}", "{\"id\":1} 2")) {
            assertThrows(JsonSyntaxException.class, () -> new Gson().fromJson(body, Shop.Order.class));
        }
    }
}
