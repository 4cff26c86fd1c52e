package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonSyntaxException;
import com.google.gson.LongSerializationPolicy;
import com.google.gson.Strictness;
import com.google.gson.ToNumberPolicy;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The builder's options, as services set them. */
class SettingsTest {
    @Test
    void snakeCase() {
        Gson gson = new GsonBuilder()
                .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
                .serializeNulls()
                .disableHtmlEscaping()
                .create();
        assertEquals(
                "{\"sku\":\"<\",\"count\":1,\"unit_price\":2,\"discount\":null}", gson.toJson(Shop.item("<", 1, "2")));
    }

    @Test
    void publicView() {
        Gson gson = new GsonBuilder()
                .excludeFieldsWithoutExposeAnnotation()
                .setLongSerializationPolicy(LongSerializationPolicy.STRING)
                .setPrettyPrinting()
                .create();
        assertEquals("{\n  \"id\": \"4711\"\n}", gson.toJson(Shop.order()));
    }

    @Test
    void versions() {
        Gson gson = new GsonBuilder()
                .setVersion(1.0)
                .setFieldNamingPolicy(FieldNamingPolicy.UPPER_CAMEL_CASE)
                .create();
        assertNull(gson.newBuilder().create().fromJson("{\"Discount\":1}", Shop.Item.class).discount);
    }

    @Test
    void strictInput() {
        Gson gson = new GsonBuilder()
                .setStrictness(Strictness.STRICT)
                .setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE)
                .create();
        assertEquals(List.of(1L, 2.5), gson.fromJson("[1, 2.5]", Object.class));
        assertThrows(JsonSyntaxException.class, () -> gson.fromJson("{a: 1}", Object.class));
    }
}
