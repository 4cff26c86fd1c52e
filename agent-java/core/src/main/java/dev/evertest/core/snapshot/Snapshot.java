package dev.evertest.core.snapshot;

import dev.evertest.protocol.EnumConstant;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.Heap;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import okio.ByteString;
import okio.Utf8;

/**
 * Copies object graphs without running any of the application's code.
 *
 * <p>It goes breadth first, so the limits cut what is farthest from the call, and a long chain needs no deep stack.
 */
public final class Snapshot {
    public static final Value NULL = new Value.Builder().build();

    /** About what a value and a node take on the wire, apart from their text. */
    private static final int VALUE_BYTES = 8;

    private static final int NODE_BYTES = 12;

    /** How much is kept of a string that does not fit. */
    private static final int CUT_TEXT = 200;

    private final FieldReader fields;
    private final Limits limits;
    private final Snapshot earlier;
    private final IdentityHashMap<Object, Integer> indexes = new IdentityHashMap<>();
    private final List<Object> objects = new ArrayList<>();
    private final List<Integer> depths = new ArrayList<>();
    private int budget;

    /** The state before a call gets half of a scenario's bytes. */
    public Snapshot(FieldReader fields, Limits limits) {
        this(fields, limits, null, limits.scenario_bytes / 2);
    }

    private Snapshot(FieldReader fields, Limits limits, Snapshot earlier, int budget) {
        this.fields = fields;
        this.limits = limits;
        this.earlier = earlier;
        this.budget = budget;
    }

    /** A snapshot for after the call, whose nodes say which of this one's they are. */
    public Snapshot later() {
        return new Snapshot(fields, limits, this, limits.scenario_bytes / 2 + Math.max(budget, 0));
    }

    /** The receiver may be null for none. The result counts only if {@code hasResult}. */
    public State take(Object receiver, List<Object> arguments, boolean hasResult, Object result) {
        State.Builder state = new State.Builder();
        state.result = hasResult ? value(result, 0) : null;
        state.receiver = receiver == null ? null : value(receiver, 0);
        for (Object argument : arguments) {
            state.arguments.add(value(argument, 0));
        }
        List<Node> nodes = new ArrayList<>();
        for (int i = 0; i < objects.size(); i++) {
            nodes.add(node(objects.get(i), depths.get(i)));
        }
        return state.heap(new Heap(nodes)).build();
    }

    private Value value(Object object, int depth) {
        budget -= VALUE_BYTES;
        if (object == null) {
            return NULL;
        }
        Value.Builder value = new Value.Builder();
        if (object instanceof String) {
            String string = (String) object;
            boolean fits = string.length() <= budget && Utf8.size(string) <= budget;
            value.text = Texts.start(string, fits ? string.length() : budget > 0 ? CUT_TEXT : 0);
            budget -= (int) Utf8.size(value.text.utf8) + value.text.utf16.size();
        } else if (object instanceof Enum) {
            Enum<?> constant = (Enum<?>) object;
            value.constant = new EnumConstant(constant.getDeclaringClass().getName(), constant.name());
            budget -= value.constant.type.length() + value.constant.name.length();
        } else if (object instanceof Class) {
            value.class_name = ((Class<?>) object).getTypeName();
            budget -= value.class_name.length();
        } else if (!setPrimitive(value, object)) {
            value.node = indexes.get(object);
            if (value.node == null) {
                value.node = objects.size();
                indexes.put(object, value.node);
                objects.add(object);
                depths.add(depth);
                budget -= NODE_BYTES + object.getClass().getName().length();
            }
        }
        return value.build();
    }

    private static boolean setPrimitive(Value.Builder value, Object object) {
        if (object instanceof Integer) {
            value.int_value = (Integer) object;
        } else if (object instanceof Boolean) {
            value.boolean_value = (Boolean) object;
        } else if (object instanceof Long) {
            value.long_value = (Long) object;
        } else if (object instanceof Double) {
            value.double_value = (Double) object;
        } else if (object instanceof Character) {
            value.char_value = (int) (Character) object;
        } else if (object instanceof Float) {
            value.float_value = (Float) object;
        } else if (object instanceof Byte) {
            value.byte_value = ((Byte) object).intValue();
        } else if (object instanceof Short) {
            value.short_value = ((Short) object).intValue();
        } else {
            return false;
        }
        return true;
    }

    private Node node(Object object, int depth) {
        Class<?> type = object.getClass();
        Node.Builder node = new Node.Builder().type(type.getTypeName());
        node.earlier = earlier == null ? null : earlier.indexes.get(object);
        if (depth >= limits.depth || budget <= 0) {
            return node.cut(true).build();
        }
        try {
            if (type.isArray()) {
                readArray(object, node, depth + 1);
            } else if (FieldReader.isJdk(type)) {
                readJdk(object, node, depth + 1);
            } else if (!Outside.includes(type)) {
                readObject(object, node, depth + 1);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
            // Another thread changed it meanwhile, a field's class is missing, or this JDK is built differently.
            return new Node.Builder().type(node.type).earlier(node.earlier).build();
        }
        return node.build();
    }

    private void readArray(Object array, Node.Builder node, int depth) {
        node.kind = Node.Kind.ARRAY;
        int length = Array.getLength(array);
        if (array instanceof byte[]) {
            node.cut = length > budget;
            node.data = ByteString.of((byte[]) array, 0, node.cut ? 0 : length);
            budget -= node.data.size();
            return;
        }
        for (int i = 0; i < length && i < limits.elements && budget > 0; i++) {
            node.items.add(value(Array.get(array, i), depth));
        }
        node.cut = node.items.size() < length;
    }

    private void readJdk(Object object, Node.Builder node, int depth) throws ReflectiveOperationException {
        if (object instanceof Collection || object instanceof Map) {
            JdkCollections.Content content = new JdkCollections(fields).read(object, limits.elements);
            if (content != null) {
                node.type(content.type).kind(content.kind);
                for (Map.Entry<String, Object> setting : content.settings.entrySet()) {
                    node.fields.add(new Field(setting.getKey(), value(setting.getValue(), depth)));
                }
                int step = content.kind == Node.Kind.MAP ? 2 : 1;
                for (int i = 0; i < content.items.size() && (budget > 0 || i % step != 0); i++) {
                    node.items.add(value(content.items.get(i), depth));
                }
                node.cut = content.cut || node.items.size() < content.items.size();
            }
            return;
        }
        JdkValues.Parts parts = new JdkValues(fields).read(object, budget);
        if (parts != null) {
            node.type(parts.type).kind(Node.Kind.JDK_VALUE);
            for (Object part : parts.values) {
                node.items.add(value(part, depth));
            }
        }
    }

    private void readObject(Object object, Node.Builder node, int depth) throws ReflectiveOperationException {
        node.kind = Node.Kind.OBJECT;
        readFields(object, object.getClass(), node, depth);
        if (object instanceof Throwable) {
            node.fields.add(new Field("detailMessage", value(fields.read(object, "detailMessage"), depth)));
        }
    }

    private void readFields(Object object, Class<?> type, Node.Builder node, int depth) throws IllegalAccessException {
        if (!FieldReader.isJdk(type)) {
            readFields(object, type.getSuperclass(), node, depth);
            for (java.lang.reflect.Field field : fields.declaredBy(type)) {
                budget -= field.getName().length();
                node.fields.add(new Field(field.getName(), value(field.get(object), depth)));
            }
        }
    }
}
