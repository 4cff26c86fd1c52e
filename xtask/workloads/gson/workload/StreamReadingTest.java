package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import java.io.IOException;
import java.io.StringReader;
import org.junit.jupiter.api.Test;

/** An importer of files that are too large to hold. */
class StreamReadingTest {
    @Test
    void sums() throws IOException {
        JsonReader reader = new JsonReader(
                new StringReader("[{\"n\":1,\"x\":{\"y\":[true]}},{\"n\":-20,\"t\":\"a\\u00e9\\n\"},{\"n\":null}]"));
        long sum = 0;
        reader.beginArray();
        while (reader.hasNext()) {
            reader.beginObject();
            while (reader.hasNext()) {
                if (reader.nextName().equals("n") && reader.peek() == JsonToken.NUMBER) {
                    sum += reader.nextLong();
                } else {
                    reader.skipValue();
                }
            }
            reader.endObject();
        }
        reader.endArray();
        reader.close();
        assertEquals(-19, sum);
    }

    @Test
    void handWritten() throws IOException {
        JsonReader reader =
                new JsonReader(new StringReader("// rates\n{rate = 1.5; 'on': TRUE, /* none */ fee: null, size: '3'}"));
        reader.setStrictness(Strictness.LENIENT);
        reader.beginObject();
        assertEquals("rate", reader.nextName());
        assertEquals(1.5, reader.nextDouble());
        assertEquals("on", reader.nextName());
        assertTrue(reader.nextBoolean());
        assertEquals("fee", reader.nextName());
        reader.nextNull();
        assertEquals("size", reader.nextName());
        assertEquals(3, reader.nextInt());
        assertEquals("$.size", reader.getPath());
    }

    @Test
    void cutOff() throws IOException {
        JsonReader reader = new JsonReader(new StringReader("[\"open"));
        reader.beginArray();
        assertThrows(MalformedJsonException.class, reader::nextString);
    }
}
