package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.math.BigInteger;
import java.net.URI;
import java.util.BitSet;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** The JDK's types in messages. */
class ValuesTest {
    @Test
    void identifiers() {
        Gson gson = new Gson();
        for (Object value : List.of(
                new UUID(1, 2),
                URI.create("https://example.com/a?b=c"),
                Locale.CANADA_FRENCH,
                'x',
                (short) 3,
                (byte) -1,
                1.5f,
                new BigInteger("12"),
                BitSet.valueOf(new long[] {5}))) {
            assertEquals(value, gson.fromJson(gson.toJson(value), value.getClass()));
        }
        assertEquals(9, gson.fromJson("9", AtomicLong.class).get());
    }

    @Test
    void dates() {
        Gson gson = new GsonBuilder().setDateFormat("yyyy-MM-dd'T'HH:mm:ssX").create();
        assertEquals(
                86_400_000L,
                gson.fromJson("\"1970-01-02T00:00:00Z\"", Date.class).getTime());
        assertEquals(
                1_500L,
                new Gson()
                        .fromJson("\"1970-01-01T01:00:01.5+01:00\"", Date.class)
                        .getTime());
    }
}
