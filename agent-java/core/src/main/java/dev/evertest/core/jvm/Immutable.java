package dev.evertest.core.jvm;

import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Stands in for {@code List.of} and the like. */
public final class Immutable {
    private Immutable() {}

    @SafeVarargs
    @SuppressWarnings("varargs")
    public static <T> List<T> list(T... items) {
        return listCopy(Arrays.asList(items));
    }

    /** A list of one item takes one object, not three. The agent keeps several of those for each method. */
    public static <T> List<T> listCopy(Collection<? extends T> items) {
        if (items.isEmpty()) {
            return Collections.emptyList();
        }
        List<T> copy = new ArrayList<>(items);
        return copy.size() == 1 ? Collections.singletonList(copy.get(0)) : Collections.unmodifiableList(copy);
    }

    @SafeVarargs
    @SuppressWarnings("varargs")
    public static <T> Set<T> set(T... items) {
        return setCopy(Arrays.asList(items));
    }

    public static <T> Set<T> setCopy(Collection<? extends T> items) {
        return items.isEmpty() ? Collections.emptySet() : Collections.unmodifiableSet(new LinkedHashSet<>(items));
    }

    @SafeVarargs
    public static <K, V> Map<K, V> map(Map.Entry<K, V>... entries) {
        Map<K, V> map = new LinkedHashMap<>();
        for (Map.Entry<K, V> entry : entries) {
            map.put(entry.getKey(), entry.getValue());
        }
        return Collections.unmodifiableMap(map);
    }

    public static <K, V> Map.Entry<K, V> entry(K key, V value) {
        return new AbstractMap.SimpleImmutableEntry<>(key, value);
    }
}
