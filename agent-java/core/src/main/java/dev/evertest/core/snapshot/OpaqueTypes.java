package dev.evertest.core.snapshot;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.WatchScope;

/** Recognises the classes whose fields are never read, because they are large, hold credentials and cannot be rebuilt. */
public final class OpaqueTypes {
    private OpaqueTypes() {}

    /** Whether the class does I/O or runs code elsewhere, as a connection or an executor does. */
    public static boolean isResource(Class<?> type) {
        return Catalog.RESOURCE_TYPES.matchesAny(Supertypes.of(type));
    }

    /** Whether the class is not mocked either, because an object creates or finds its own, as with a logger. */
    public static boolean isIgnored(Class<?> type) {
        return Catalog.IGNORED_TYPES.matchesAny(Supertypes.of(type));
    }

    /** Whether the class was generated at run time, as that of a lambda or a proxy is. */
    public static boolean isGenerated(Class<?> type) {
        return type.isSynthetic() || WatchScope.isGenerated(type.getName());
    }

    /** A publisher's fields are its library's operators, which say nothing of what it will emit. */
    public static boolean isPublisher(Class<?> type) {
        return Catalog.SINGLE_PUBLISHERS.matchesAny(Supertypes.of(type))
                || Catalog.MULTI_PUBLISHERS.matchesAny(Supertypes.of(type));
    }

    static boolean includes(Class<?> type) {
        return isGenerated(type) || isResource(type) || isIgnored(type) || isPublisher(type);
    }
}
