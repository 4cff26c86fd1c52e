package workload;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.FormattingStyle;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import org.junit.jupiter.api.Test;

/** An exporter. */
class StreamWritingTest {
    @Test
    void report() throws IOException {
        StringWriter out = new StringWriter();
        try (JsonWriter writer = new JsonWriter(out)) {
            writer.setSerializeNulls(false);
            writer.setHtmlSafe(true);
            writer.beginObject()
                    .name("title")
                    .value("Q&A\t\"1\"")
                    .name("gone")
                    .nullValue()
                    .name("rows")
                    .beginArray();
            writer.value(1)
                    .value(2.5)
                    .value(new BigInteger("99999999999999999999"))
                    .value(false)
                    .jsonValue("{}")
                    .endArray()
                    .endObject();
        }
        assertEquals(
                "{\"title\":\"Q\\u0026A\\t\\\"1\\\"\",\"rows\":[1,2.5,99999999999999999999,false,{}]}", out.toString());
    }

    @Test
    void indented() throws IOException {
        StringWriter out = new StringWriter();
        JsonWriter writer = new JsonWriter(out);
        writer.setFormattingStyle(FormattingStyle.PRETTY.withIndent("\t").withNewline("\r\n"));
        writer.beginArray().value(1.5f).endArray().flush();
        assertEquals("[\r\n\t1.5\r\n]", out.toString());
    }

    @Test
    void mistakes() throws IOException {
        JsonWriter writer = new JsonWriter(new StringWriter()).beginArray();
        assertThrows(IllegalArgumentException.class, () -> writer.value(Double.NaN));
        assertThrows(IllegalStateException.class, () -> writer.name("key"));
        assertThrows(IOException.class, writer::close);
    }
}
