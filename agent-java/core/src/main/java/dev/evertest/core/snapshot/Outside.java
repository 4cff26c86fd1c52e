package dev.evertest.core.snapshot;

import dev.evertest.core.instrument.Scope;
import java.util.Set;

/** Recognises the objects that stand for the outside. Their insides are large, hold credentials, and cannot be rebuilt. */
final class Outside {
    /** By name, since the application may lack them. JDBC's connections, statements and results are all wrappers. */
    private static final Set<String> TYPES = Set.of(
            "java.lang.ClassLoader",
            "java.lang.Thread",
            "java.net.Socket",
            "java.nio.channels.Channel",
            "java.security.Key",
            "java.sql.Blob",
            "java.sql.Clob",
            "java.sql.Wrapper",
            "java.util.concurrent.ExecutorService",
            "jakarta.persistence.EntityManager",
            "javax.persistence.EntityManager",
            "org.apache.logging.log4j.Logger",
            "org.slf4j.Logger");

    private static final ClassValue<Boolean> KNOWN = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            boolean outside = type.isSynthetic() || Scope.isGenerated(type.getName()) || TYPES.contains(type.getName());
            for (Class<?> implemented : type.getInterfaces()) {
                outside |= get(implemented);
            }
            return outside || (type.getSuperclass() != null && get(type.getSuperclass()));
        }
    };

    private Outside() {}

    static boolean includes(Class<?> type) {
        return KNOWN.get(type);
    }
}
