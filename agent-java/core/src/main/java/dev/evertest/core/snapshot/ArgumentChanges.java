package dev.evertest.core.snapshot;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.LazyReader;
import dev.evertest.protocol.Change;
import dev.evertest.protocol.Node;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Finds what a collaborator does to its arguments, such as giving an entity its id. */
final class ArgumentChanges {
    /** Only this many objects are compared. A snapshot is breadth first, so they are those nearest to the arguments. */
    private static final int MAX_NODES = 32;

    private static final int MAX_ITEMS = 1_024;

    private final List<ObjectCopy> nodes;
    private final FieldReader fields;
    private final List<List<Object>> before = new ArrayList<>();

    ArgumentChanges(Snapshot arguments, FieldReader fields) {
        this.nodes = arguments.copies();
        this.fields = fields;
        for (int node = 0; node < nodes.size() && node < MAX_NODES; node++) {
            before.add(partsOf(node));
        }
    }

    /** Returns what has changed since this object was created, and adds the new values to {@code inputs}. */
    List<Change> since(Snapshot inputs) {
        List<Change> changes = new ArrayList<>();
        for (int node = 0; node < before.size(); node++) {
            List<Object> old = before.get(node);
            List<Object> now = partsOf(node);
            Object object = nodes.get(node).object;
            if (nodes.get(node).kind != Node.Kind.OBJECT) {
                if (differ(old, now)) {
                    changes.add(new Change(node, "", inputs.add(copyOf(object, now), "java.lang.Object")));
                }
                continue;
            }
            List<java.lang.reflect.Field> declared = fields.of(object.getClass());
            for (int i = 0; i < now.size(); i++) {
                java.lang.reflect.Field field = declared.get(i);
                if (!Literals.same(old.get(i), now.get(i))
                        && !Catalog.GENERATED_FIELD_PREFIXES.matches(field.getName())) {
                    changes.add(new Change(
                            node,
                            field.getName(),
                            inputs.add(now.get(i), field.getType().getName())));
                }
            }
        }
        return changes;
    }

    private boolean isLazy(Object object) {
        return fields.layoutOf(object).strategy == ClassLayout.Strategy.LAZY;
    }

    /** A persistence library wraps the collections of an entity that it saves, which does not count as a change. */
    private Object unwrapped(Object value) {
        if (value == null || !isLazy(value)) {
            return value;
        }
        LazyReader reader = fields.layoutOf(value).lazyReader();
        return reader.isProxy(value) ? value : reader.loaded(value);
    }

    /** Returns the current values of a node's fields, or its current items. */
    private List<Object> partsOf(int node) {
        Object object = nodes.get(node).object;
        Node.Kind kind = nodes.get(node).kind;
        List<Object> parts = new ArrayList<>();
        if (kind == Node.Kind.OBJECT && !isLazy(object)) {
            for (java.lang.reflect.Field field : fields.of(object.getClass())) {
                parts.add(unwrapped(FieldReader.get(field, object)));
            }
        } else if (kind == Node.Kind.ARRAY) {
            for (int i = 0; i < Array.getLength(object) && i < MAX_ITEMS; i++) {
                parts.add(Array.get(object, i));
            }
        } else if (kind == Node.Kind.LIST || kind == Node.Kind.SET || kind == Node.Kind.MAP) {
            try {
                return ((CollectionReader) fields.layoutOf(object).reader).read(object, MAX_ITEMS).items;
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("a collection that the snapshot has just read is unreadable", e);
            }
        }
        return parts;
    }

    private static boolean differ(List<Object> old, List<Object> now) {
        boolean differ = old.size() != now.size();
        for (int i = 0; i < old.size() && !differ; i++) {
            differ = !Literals.same(old.get(i), now.get(i));
        }
        return differ;
    }

    /** Copies the items, because the heap may already hold the container in its old state. A map's keys and values alternate. */
    private static Object copyOf(Object container, List<Object> items) {
        if (!container.getClass().isArray()) {
            return items;
        }
        Object copy = Array.newInstance(container.getClass().getComponentType(), items.size());
        System.arraycopy(container, 0, copy, 0, items.size());
        return copy;
    }
}
