package dev.evertest.core.snapshot;

import dev.evertest.protocol.Node;
import dev.evertest.protocol.Text;
import dev.evertest.protocol.Value;
import java.util.Arrays;
import okio.ByteString;

/**
 * What a snapshot has read of one object. Most samples are never sent, so it is encoded only on demand.
 *
 * <p>The values in it are immutable: each is null, a literal, a whole ASCII string, any other {@link Text}, or another copy.
 */
final class ObjectCopy {
    final int index;
    final int depth;

    /** The declared type through which the object was first reached. It is null for the receiver, which is never a collaborator. */
    final String declaredType;

    /** The class of the object whose field holds this one, or null. */
    final Class<?> holder;

    /** The value of the call through which the object was first reached, and how many fields lie on that way. */
    ObjectCopy root;

    int distance;

    /** For a root, this is how many bytes its {@link FarObjects} have taken. */
    int farBytes;

    Object object;
    ClassLayout layout;

    /** The type to mock if the object is a collaborator whatever its class, or null. */
    String mockedAs;

    /** This field and those below mirror the fields of {@link Node}. Null stands for the default value. */
    String type;

    Node.Kind kind;
    boolean cut;
    ObjectCopy earlier;
    Integer recorded;
    Integer length;
    String origin;
    ByteString data;
    ByteString[] names;
    Object[] fields;
    Object[] items;

    /** {@code parent} is null for a root. */
    ObjectCopy(Object object, ClassLayout layout, int index, ObjectCopy parent, String declaredType, Class<?> holder) {
        this.object = object;
        this.layout = layout;
        this.index = index;
        this.depth = parent == null ? 0 : parent.depth + 1;
        this.root = parent == null ? this : parent.root;
        this.distance = parent == null ? 0 : parent.distance + (holder == null ? 0 : 1);
        this.declaredType = declaredType;
        this.holder = holder;
    }

    /** Discards what was read, which makes the node opaque. */
    void clear() {
        kind = null;
        cut = false;
        length = null;
        origin = null;
        data = null;
        fields = null;
        items = null;
    }

    /** Moves what was read to a new copy, which is no node of the snapshot. */
    ObjectCopy takeContent() {
        ObjectCopy taken = new ObjectCopy(object, layout, index, null, declaredType, holder);
        taken.setContent(this);
        clear();
        return taken;
    }

    void setContent(ObjectCopy from) {
        kind = from.kind;
        cut = from.cut;
        length = from.length;
        origin = from.origin;
        data = from.data;
        names = from.names;
        fields = from.fields;
        items = from.items;
        type = from.type;
    }

    /** Whether this holds all that a shorter read of the same object holds, in the same places. */
    boolean startsWith(ObjectCopy shorter) {
        return startsWith(fields, shorter.fields) && startsWith(items, shorter.items);
    }

    private static boolean startsWith(Object[] values, Object[] start) {
        return start == null
                || (values != null
                        && values.length >= start.length
                        && Arrays.asList(values).subList(0, start.length).equals(Arrays.asList(start)));
    }

    /** Converts one of the values that a copy holds to its protobuf message. */
    static Value message(Object value) {
        Value.Builder message = new Value.Builder();
        if (value instanceof ObjectCopy) {
            message.node = ((ObjectCopy) value).index;
        } else if (value instanceof String) {
            message.text = new Text((String) value, ByteString.EMPTY, false);
        } else if (value instanceof Text) {
            message.text = (Text) value;
        } else {
            Literals.write(value, message);
        }
        return message.build();
    }
}
