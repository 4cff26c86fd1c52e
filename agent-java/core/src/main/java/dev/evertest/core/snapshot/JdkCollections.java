package dev.evertest.core.snapshot;

import dev.evertest.protocol.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;

/**
 * Reads the JDK's collections. It walks only those that neither lock nor call out while they are walked, and looks
 * behind a wrapper or a view first, because the collection inside may be the application's.
 */
final class JdkCollections {
    /** What a collection holds. For a map, keys and values alternate. */
    static final class Content {
        String type;
        Node.Kind kind;
        final List<Object> items = new ArrayList<>();

        /** Its element type or its comparator, or null. */
        Map.Entry<String, Object> setting;

        boolean cut;

        boolean isUnmodifiable() {
            return type.equals("java.util.List") || type.equals("java.util.Set") || type.equals("java.util.Map");
        }
    }

    private static final Set<String> WALKABLE = names(
            "java.util.",
            "ArrayList LinkedList ArrayDeque PriorityQueue"
                    + " HashSet LinkedHashSet RegularEnumSet JumboEnumSet HashMap LinkedHashMap TreeMap EnumMap"
                    + " IdentityHashMap Arrays$ArrayList concurrent.ConcurrentHashMap concurrent.CopyOnWriteArrayList"
                    + " concurrent.CopyOnWriteArraySet concurrent.ConcurrentLinkedQueue concurrent.ConcurrentLinkedDeque"
                    + " concurrent.ConcurrentSkipListMap");

    private static final Set<String> WALKABLE_CONSTANT = names(
            "java.util.",
            "Collections$EmptyList Collections$EmptySet"
                    + " Collections$EmptyMap Collections$SingletonList Collections$SingletonSet Collections$SingletonMap"
                    + " Collections$CopiesList ArrayList$SubList HashMap$KeySet HashMap$Values LinkedHashMap$LinkedKeySet"
                    + " LinkedHashMap$LinkedValues concurrent.ConcurrentHashMap$KeySetView");

    private static final int DEEPEST_WRAPPER = 8;

    private final FieldReader fields;

    JdkCollections(FieldReader fields) {
        this.fields = fields;
    }

    /** Null for a collection that cannot be read safely. */
    Content read(Object collection, int limit) throws ReflectiveOperationException {
        Content content = new Content();
        content.kind =
                collection instanceof Map ? Node.Kind.MAP : collection instanceof Set ? Node.Kind.SET : Node.Kind.LIST;
        Object inner = collection;
        boolean unmodifiable = false;
        for (int depth = 0; depth < DEEPEST_WRAPPER && isWrapper(inner); depth++) {
            unmodifiable |= inner.getClass().getName().contains("$Unmodifiable");
            inner = fields.read(inner, inner instanceof Map ? "m" : "c");
        }
        String name = inner.getClass().getName();
        content.type = inner instanceof EnumSet ? "java.util.EnumSet" : name;
        if (name.equals("java.util.Vector") || name.equals("java.util.Stack")) {
            Object[] elements = (Object[]) fields.read(inner, "elementData");
            inner = Arrays.asList(elements).subList(0, (Integer) fields.read(inner, "elementCount"));
        } else if (name.equals("java.util.Properties")) {
            inner = fields.read(inner, "map");
        } else if (WALKABLE_CONSTANT.contains(name) || name.startsWith("java.util.ImmutableCollections$")) {
            unmodifiable = true;
        } else if (!WALKABLE.contains(name) && !isPlainTreeSet(inner)) {
            return null;
        }
        if (unmodifiable) {
            content.type =
                    inner instanceof Map ? "java.util.Map" : inner instanceof Set ? "java.util.Set" : "java.util.List";
        } else {
            readSetting(inner, content);
        }
        walk(inner, content, limit);
        return content;
    }

    private boolean isPlainTreeSet(Object set) throws ReflectiveOperationException {
        return set.getClass().getName().equals("java.util.TreeSet")
                && fields.read(set, "m").getClass().getName().equals("java.util.TreeMap");
    }

    private void readSetting(Object collection, Content content) throws ReflectiveOperationException {
        if (collection instanceof EnumSet) {
            content.setting = Map.entry("elementType", fields.read(collection, "elementType"));
        } else if (collection instanceof EnumMap) {
            content.setting = Map.entry("elementType", fields.read(collection, "keyType"));
        } else if (collection instanceof SortedMap && ((SortedMap<?, ?>) collection).comparator() != null) {
            content.setting = Map.entry("comparator", ((SortedMap<?, ?>) collection).comparator());
        } else if (collection instanceof SortedSet && ((SortedSet<?>) collection).comparator() != null) {
            content.setting = Map.entry("comparator", ((SortedSet<?>) collection).comparator());
        }
    }

    private static void walk(Object collection, Content content, int limit) {
        boolean isMap = collection instanceof Map;
        Iterator<?> each =
                isMap ? ((Map<?, ?>) collection).entrySet().iterator() : ((Collection<?>) collection).iterator();
        for (int count = 0; count < limit && each.hasNext(); count++) {
            Object element = each.next();
            if (isMap) {
                content.items.add(((Map.Entry<?, ?>) element).getKey());
                content.items.add(((Map.Entry<?, ?>) element).getValue());
            } else {
                content.items.add(element);
            }
        }
        content.cut = each.hasNext();
    }

    /** Whether a collection is empty, or null if only its own code could tell. */
    static Boolean isEmpty(Object collection) {
        String name = collection.getClass().getName();
        if (!WALKABLE.contains(name)
                && !name.startsWith("java.util.Collections$Empty")
                && !name.startsWith("java.util.ImmutableCollections$")) {
            return null;
        }
        return collection instanceof Map ? ((Map<?, ?>) collection).isEmpty() : ((Collection<?>) collection).isEmpty();
    }

    private static boolean isWrapper(Object collection) {
        String name = collection.getClass().getName();
        return name.startsWith("java.util.Collections$Unmodifiable")
                || name.startsWith("java.util.Collections$Synchronized")
                || name.startsWith("java.util.Collections$Checked");
    }

    static Set<String> names(String prefix, String simpleNames) {
        List<String> names = new ArrayList<>();
        for (String name : simpleNames.split(" ", -1)) {
            names.add(prefix + name);
        }
        return Set.copyOf(names);
    }
}
