package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A gateway that edits documents of which it has no classes. */
class TreeTest {
    @Test
    void edit() {
        JsonObject event = JsonParser.parseString(
                        "{\"type\":\"click\",\"at\":1700000000000,\"tags\":[\"a\",\"b\"],\"score\":-0.25,\"user\":null}")
                .getAsJsonObject();
        event.addProperty("seen", true);
        event.addProperty("grade", 'A');
        event.remove("user");
        event.getAsJsonArray("tags").add("c");
        JsonObject copy = event.deepCopy();
        assertEquals(event, copy);
        assertEquals(event.hashCode(), copy.hashCode());
        assertEquals(1_700_000_000_000L, copy.get("at").getAsLong());
        assertEquals(new BigDecimal("-0.25"), copy.get("score").getAsBigDecimal());
        assertEquals(List.of("type", "at", "tags", "score", "seen", "grade"), List.copyOf(copy.keySet()));
    }

    @Test
    void arrays() {
        JsonArray values = new JsonArray();
        values.add(1);
        values.add((String) null);
        values.add(new JsonPrimitive("7"));
        values.set(1, new JsonPrimitive(false));
        assertTrue(values.contains(new JsonPrimitive(1.0)));
        assertEquals(7, values.remove(2).getAsInt());
        assertEquals("[1,false]", values.toString());
        assertThrows(IllegalStateException.class, values::getAsString);
    }

    @Test
    void toAndFromObjects() {
        JsonElement tree = new Gson().toJsonTree(Shop.order());
        tree.getAsJsonObject().add("gift", new JsonPrimitive(true));
        assertTrue(new Gson().fromJson(tree, Shop.Order.class).gift);
    }
}
