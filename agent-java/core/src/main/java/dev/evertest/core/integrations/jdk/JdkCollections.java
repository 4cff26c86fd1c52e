package dev.evertest.core.integrations.jdk;

import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.FieldAccess;
import dev.evertest.core.integrations.kotlin.KotlinCollections;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.protocol.Node;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.stream.Stream;

/**
 * Reads the JDK's collections. It iterates only over those whose iterators take no lock and call no other code. It
 * unwraps a wrapper first, because the collection inside may be the application's.
 */
public final class JdkCollections implements CollectionReader {
    private static final Set<String> SAFE_TO_ITERATE = JdkClasses.names(
            "java.util.",
            "ArrayList LinkedList ArrayDeque PriorityQueue"
                    + " HashSet LinkedHashSet RegularEnumSet JumboEnumSet HashMap LinkedHashMap TreeMap EnumMap"
                    + " IdentityHashMap Arrays$ArrayList concurrent.ConcurrentHashMap concurrent.CopyOnWriteArrayList"
                    + " concurrent.CopyOnWriteArraySet concurrent.ConcurrentLinkedQueue concurrent.ConcurrentLinkedDeque"
                    + " concurrent.ConcurrentSkipListMap concurrent.LinkedTransferQueue");

    /** These are safe to iterate too, and a test rebuilds them as unmodifiable collections. */
    private static final Set<String> CONSTANTS_AND_VIEWS = JdkClasses.names(
            "java.util.",
            "Collections$EmptyList Collections$EmptySet"
                    + " Collections$EmptyMap Collections$SingletonList Collections$SingletonSet Collections$SingletonMap"
                    + " Collections$CopiesList ArrayList$SubList HashMap$KeySet HashMap$Values LinkedHashMap$LinkedKeySet"
                    + " LinkedHashMap$LinkedValues concurrent.ConcurrentHashMap$KeySetView");

    /** Iterating over a subclass is safe unless it overrides one of these. */
    private static final Set<String> ITERATING_METHODS =
            Immutable.set("comparator", "entrySet", "iterator", "listIterator", "size");

    private static final int MAX_WRAPPER_DEPTH = 8;

    private final FieldAccess fields;

    /** Stands for the elements of an object whose class extends one of the JDK's collections. */
    public static final class Inherited {
        private final Object collection;

        public Inherited(Object collection) {
            this.collection = collection;
        }
    }

    public JdkCollections(FieldAccess fields) {
        this.fields = fields;
    }

    @Override
    public boolean handles(Class<?> type, Set<String> supertypes) {
        if (!Collection.class.isAssignableFrom(type) && !Map.class.isAssignableFrom(type)) {
            return type == Inherited.class;
        }
        // An anonymous subclass that only fills itself, or limits its size, is read as the collection that it extends.
        return JdkClasses.contains(type)
                || (Jvm.CURRENT.isAnonymous(type)
                        && JdkClasses.contains(type.getSuperclass())
                        && hasInheritedElements(type)
                        && ownMethods(type).allMatch(name -> name.equals("removeEldestEntry")));
    }

    /** Whether a class outside the JDK extends a collection, and leaves iterating over it to the JDK's code. */
    public static boolean hasInheritedElements(Class<?> type) {
        return SAFE_TO_ITERATE.contains(jdkClassOf(type).getName())
                && ownMethods(type).noneMatch(ITERATING_METHODS::contains);
    }

    private static Stream<String> ownMethods(Class<?> type) {
        if (JdkClasses.contains(type)) {
            return Stream.empty();
        }
        Stream<Method> own = Arrays.stream(type.getDeclaredMethods()).filter(method -> !method.isSynthetic());
        return Stream.concat(own.map(Method::getName), ownMethods(type.getSuperclass()));
    }

    private static Class<?> jdkClassOf(Class<?> type) {
        return JdkClasses.contains(type) ? type : jdkClassOf(type.getSuperclass());
    }

    @Override
    public Content read(Object object, int limit) throws ReflectiveOperationException {
        Object collection = object instanceof Inherited ? ((Inherited) object).collection : object;
        Content content = new Content();
        content.kind =
                collection instanceof Map ? Node.Kind.MAP : collection instanceof Set ? Node.Kind.SET : Node.Kind.LIST;
        Object inner = collection;
        boolean unmodifiable = false;
        for (int depth = 0; depth < MAX_WRAPPER_DEPTH && isWrapper(inner); depth++) {
            unmodifiable |= inner.getClass().getName().contains("$Unmodifiable");
            inner = fields.read(inner, inner instanceof Map ? "m" : "c");
        }
        if (!JdkClasses.contains(inner.getClass()) && inner != collection && !hasInheritedElements(inner.getClass())) {
            return null;
        }
        String name = jdkClassOf(inner.getClass()).getName();
        content.type = inner instanceof EnumSet ? "java.util.EnumSet" : name;
        if (name.equals("java.util.Vector") || name.equals("java.util.Stack")) {
            Object[] elements = (Object[]) fields.read(inner, "elementData");
            inner = Arrays.asList(elements).subList(0, (Integer) fields.read(inner, "elementCount"));
        } else if (name.equals("java.util.Properties") && fields.has(inner, "map")) {
            inner = fields.read(inner, "map");
        } else if (name.equals("java.util.Hashtable") || name.equals("java.util.Properties")) {
            return withEntries(content, (Object[]) fields.read(inner, "table"), limit);
        } else if (name.equals("java.util.concurrent.LinkedBlockingQueue")) {
            inner = queued(fields.read(fields.read(inner, "head"), "next"), limit);
        } else if (name.equals("java.util.concurrent.LinkedBlockingDeque")) {
            inner = queued(fields.read(inner, "first"), limit);
        } else if (CONSTANTS_AND_VIEWS.contains(name) || name.startsWith("java.util.ImmutableCollections$")) {
            unmodifiable = true;
        } else if (!SAFE_TO_ITERATE.contains(name) && !isPlainTreeSet(inner)) {
            return null;
        }
        if (unmodifiable) {
            content.type =
                    inner instanceof Map ? "java.util.Map" : inner instanceof Set ? "java.util.Set" : "java.util.List";
        } else {
            readSetting(inner, content);
        }
        content.addItems(inner, limit);
        return content;
    }

    /** Reads the buckets of a table whose own methods take a lock. */
    private Content withEntries(Content content, Object[] buckets, int limit) throws ReflectiveOperationException {
        for (Object bucket : buckets) {
            for (Object entry = bucket; entry != null && !content.cut; entry = fields.read(entry, "next")) {
                content.cut = content.items.size() / 2 == limit;
                content.items.addAll(
                        content.cut
                                ? Collections.emptyList()
                                : Arrays.asList(fields.read(entry, "key"), fields.read(entry, "value")));
            }
        }
        return content;
    }

    /** Reads the nodes of a blocking queue, up to one more than the limit. */
    private List<Object> queued(Object first, int limit) throws ReflectiveOperationException {
        List<Object> items = new ArrayList<>();
        for (Object node = first; node != null && items.size() <= limit; node = fields.read(node, "next")) {
            items.add(fields.read(node, "item"));
        }
        return items;
    }

    /** A subset of a {@code TreeSet} is a {@code TreeSet} too, but iterating over it calls its comparator. */
    private boolean isPlainTreeSet(Object set) throws ReflectiveOperationException {
        return set.getClass().getName().equals("java.util.TreeSet")
                && fields.read(set, "m").getClass().getName().equals("java.util.TreeMap");
    }

    private void readSetting(Object collection, Content content) throws ReflectiveOperationException {
        if (collection instanceof EnumSet) {
            content.setting = Immutable.entry("elementType", fields.read(collection, "elementType"));
        } else if (collection instanceof EnumMap) {
            content.setting = Immutable.entry("elementType", fields.read(collection, "keyType"));
        } else if (collection instanceof LinkedHashMap && (Boolean) fields.read(collection, "accessOrder")) {
            content.setting = Immutable.entry("accessOrder", true);
        } else if (collection instanceof SortedMap && ((SortedMap<?, ?>) collection).comparator() != null) {
            content.setting = Immutable.entry("comparator", ((SortedMap<?, ?>) collection).comparator());
        } else if (collection instanceof SortedSet && ((SortedSet<?>) collection).comparator() != null) {
            content.setting = Immutable.entry("comparator", ((SortedSet<?>) collection).comparator());
        }
    }

    /** Returns whether a collection is empty, or null if asking it could take a lock or run other code. */
    public static Boolean isEmpty(Object collection) {
        String name = collection.getClass().getName();
        if (!SAFE_TO_ITERATE.contains(name)
                && !KotlinCollections.includes(collection.getClass())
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
}
