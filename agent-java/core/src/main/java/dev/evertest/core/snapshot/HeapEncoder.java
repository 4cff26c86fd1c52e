package dev.evertest.core.snapshot;

import com.squareup.wire.FieldEncoding;
import com.squareup.wire.ProtoAdapter;
import com.squareup.wire.ReverseProtoWriter;
import dev.evertest.protocol.Heap;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import okio.Buffer;
import okio.ByteString;

/**
 * Encodes a snapshot's objects as a {@link Heap}, without making a message for each value. It writes from the last byte
 * to the first, so that each length is known when it is needed. The numbers of the fields are those of {@code value.proto}.
 */
final class HeapEncoder {
    private static final int HEAP_NODES = 1;

    private static final int NODE_TYPE = 1;
    private static final int NODE_KIND = 2;
    private static final int NODE_FIELDS = 3;
    private static final int NODE_ITEMS = 4;
    private static final int NODE_DATA = 5;
    private static final int NODE_CUT = 6;
    private static final int NODE_EARLIER = 7;
    private static final int NODE_LENGTH = 8;
    private static final int NODE_ORIGIN = 9;
    private static final int NODE_RECORDED = 10;

    private static final int FIELD_NAME = 1;
    private static final int FIELD_VALUE = 2;

    private static final int VALUE_BOOLEAN = 1;
    private static final int VALUE_CHAR = 4;
    private static final int VALUE_INT = 5;
    private static final int VALUE_TEXT = 9;
    private static final int VALUE_NODE = 12;

    private static final int TEXT_UTF8 = 1;

    private final ReverseProtoWriter out = new ReverseProtoWriter();

    private HeapEncoder() {}

    /** Returns a heap that holds the nodes as bytes. They appear in {@code nodes} once it has been encoded and decoded. */
    static Heap encode(List<ObjectCopy> copies) {
        HeapEncoder encoder = new HeapEncoder();
        Buffer bytes = new Buffer();
        try {
            for (int i = copies.size() - 1; i >= 0; i--) {
                encoder.writeNode(copies.get(i));
            }
            encoder.out.writeTo(bytes);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return new Heap(Collections.emptyList(), bytes.readByteString());
    }

    private void writeNode(ObjectCopy copy) throws IOException {
        int end = out.getByteCount();
        if (copy.recorded != null) {
            writeNumber(NODE_RECORDED, copy.recorded);
        }
        if (copy.origin != null) {
            ProtoAdapter.STRING.encodeWithTag(out, NODE_ORIGIN, copy.origin);
        }
        if (copy.length != null) {
            writeNumber(NODE_LENGTH, copy.length);
        }
        if (copy.earlier != null) {
            writeNumber(NODE_EARLIER, copy.earlier.index);
        }
        if (copy.cut) {
            writeNumber(NODE_CUT, 1);
        }
        if (copy.data != null) {
            writeBytes(NODE_DATA, copy.data);
        }
        for (int i = copy.items == null ? -1 : copy.items.length - 1; i >= 0; i--) {
            writeValue(NODE_ITEMS, copy.items[i]);
        }
        for (int i = copy.fields == null ? -1 : copy.fields.length - 1; i >= 0; i--) {
            int fieldEnd = out.getByteCount();
            writeValue(FIELD_VALUE, copy.fields[i]);
            writeBytes(FIELD_NAME, copy.names[i]);
            writeHeader(NODE_FIELDS, fieldEnd);
        }
        writeNumber(NODE_KIND, (copy.kind == null ? Node.Kind.OPAQUE : copy.kind).getValue());
        boolean isOfItsClass = copy.type.equals(copy.layout.typeName);
        writeBytes(NODE_TYPE, isOfItsClass ? copy.layout.encodedTypeName : ByteString.encodeUtf8(copy.type));
        writeHeader(HEAP_NODES, end);
    }

    /** Writes the commonest kinds of value itself, and the others through their message. */
    private void writeValue(int field, Object value) throws IOException {
        int end = out.getByteCount();
        if (value instanceof ObjectCopy) {
            writeNumber(VALUE_NODE, ((ObjectCopy) value).index);
        } else if (value instanceof String) {
            writeBytes(TEXT_UTF8, ByteString.encodeUtf8((String) value));
            writeHeader(VALUE_TEXT, end);
        } else if (value instanceof Integer) {
            ProtoAdapter.SINT32.encodeWithTag(out, VALUE_INT, (Integer) value);
        } else if (value instanceof Boolean) {
            writeNumber(VALUE_BOOLEAN, (Boolean) value ? 1 : 0);
        } else if (value instanceof Character) {
            writeNumber(VALUE_CHAR, (Character) value);
        } else if (value != null) {
            Value.ADAPTER.encode(out, ObjectCopy.message(value));
        }
        writeHeader(field, end);
    }

    private void writeNumber(int field, int number) {
        out.writeVarint32(number);
        out.writeTag(field, FieldEncoding.VARINT);
    }

    private void writeBytes(int field, ByteString bytes) {
        int end = out.getByteCount();
        out.writeBytes(bytes);
        writeHeader(field, end);
    }

    /** Makes one field of all that has been written since the count of bytes was {@code end}. */
    private void writeHeader(int field, int end) {
        out.writeVarint32(out.getByteCount() - end);
        out.writeTag(field, FieldEncoding.LENGTH_DELIMITED);
    }
}
