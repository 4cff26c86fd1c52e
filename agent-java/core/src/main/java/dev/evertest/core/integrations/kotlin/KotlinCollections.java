package dev.evertest.core.integrations.kotlin;

import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.Node;
import java.util.Map;
import java.util.Set;

/** Reads the collections of Kotlin's standard library as the JDK's. Their iterators take no lock and call no other code. */
public final class KotlinCollections implements CollectionReader {
    /** Maps each class to the one that a test creates in its place. */
    private static final Map<String, String> JDK_TYPES = Immutable.map(
            Immutable.entry("kotlin.collections.EmptyList", "java.util.List"),
            Immutable.entry("kotlin.collections.EmptySet", "java.util.Set"),
            Immutable.entry("kotlin.collections.EmptyMap", "java.util.Map"),
            Immutable.entry("kotlin.collections.builders.ListBuilder", "java.util.List"),
            Immutable.entry("kotlin.collections.builders.SetBuilder", "java.util.Set"),
            Immutable.entry("kotlin.collections.builders.MapBuilder", "java.util.Map"),
            Immutable.entry("kotlin.enums.EnumEntriesList", "java.util.List"));

    public static boolean includes(Class<?> type) {
        return JDK_TYPES.containsKey(type.getName());
    }

    @Override
    public boolean handles(Class<?> type, Set<String> supertypes) {
        return includes(type);
    }

    @Override
    public Content read(Object collection, int limit) {
        Content content = new Content();
        content.type = JDK_TYPES.get(collection.getClass().getName());
        content.kind =
                collection instanceof Map ? Node.Kind.MAP : collection instanceof Set ? Node.Kind.SET : Node.Kind.LIST;
        content.addItems(collection, limit);
        return content;
    }
}
