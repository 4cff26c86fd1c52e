package workload;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import com.google.gson.TypeAdapter;
import java.time.LocalDate;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Types that Gson has to be taught. */
class AdaptersTest {
    @Test
    void treeAdapters() {
        JsonSerializer<LocalDate> out = (date, type, context) -> new JsonPrimitive(date.toString());
        JsonDeserializer<LocalDate> in = (json, type, context) -> LocalDate.parse(json.getAsString());
        Gson gson = new GsonBuilder()
                .registerTypeAdapter(LocalDate.class, out)
                .registerTypeAdapter(LocalDate.class, in)
                .create();
        LocalDate[] days = {LocalDate.of(2024, 2, 29), null};
        assertArrayEquals(days, gson.fromJson(gson.toJson(days), LocalDate[].class));
    }

    @Test
    void adapterByItself() {
        TypeAdapter<Shop.Item> adapter = new Gson().getAdapter(Shop.Item.class).nullSafe();
        assertEquals("null", adapter.toJson(null));
        assertEquals(2, adapter.fromJsonTree(adapter.toJsonTree(Shop.item("A", 2, "1"))).count);
    }

    @Test
    void records() {
        Gson gson = new Gson();
        String json = gson.toJson(new Shop.Depot("HAM", new double[] {53.5, 10}, EnumSet.of(Shop.Status.OPEN)));
        assertEquals(
                Set.of(Shop.Status.OPEN), gson.fromJson(json, Shop.Depot.class).handles());
    }
}
