package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.reflect.TypeToken;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A cache that is kept as JSON. */
class MapsTest {
    @Test
    void typedKeys() {
        TypeToken<?> type = TypeToken.getParameterized(
                TreeMap.class, Integer.class, TypeToken.getArray(String.class).getType());
        Map<?, ?> map = (Map<?, ?>) new Gson().fromJson("{\"2\":[\"b\"],\"1\":[]}", type);
        assertEquals(List.of(1, 2), List.copyOf(map.keySet()));
        assertEquals("java.util.TreeMap<java.lang.Integer, java.lang.String[]>", type.toString());
    }

    @Test
    void objectKeys() {
        Gson gson = new GsonBuilder().enableComplexMapKeySerialization().create();
        assertEquals("[[[1,2],\"x\"]]", gson.toJson(Map.of(List.of(1, 2), "x")));
    }

    @Test
    void untyped() {
        Map<String, Object> map = new Gson()
                .fromJson(
                        "{\"d\":1,\"c\":{\"b\":[null,\"s\"]},\"a\":true,\"e\":2,\"f\":3}",
                        new TypeToken<Map<String, Object>>() {});
        map.remove("c");
        map.put("g", "new");
        map.entrySet().removeIf(entry -> entry.getValue() instanceof Double);
        assertEquals(Map.of("a", true, "g", "new"), map);
    }
}
