package dev.evertest.core.integrations.hibernate;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.FieldAccess;
import dev.evertest.core.integrations.LazyReader;
import dev.evertest.core.jvm.Immutable;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads Hibernate's proxies and lazy collections through their fields, because their methods would query the database. */
public final class HibernateProxies implements LazyReader {
    private static final String INTERCEPTOR_FIELD = "$$_hibernate_interceptor";

    /** A lazy collection keeps its elements in one of these fields, depending on its class and Hibernate's version. */
    private static final List<String> CONTENT_FIELDS =
            Immutable.list("collection", "bag", "list", "set", "map", "values");

    private final FieldAccess fields;

    public HibernateProxies(FieldAccess fields) {
        this.fields = fields;
    }

    @Override
    public boolean handles(Class<?> type, Set<String> supertypes) {
        return supertypes.contains("org.hibernate.proxy.HibernateProxy")
                || supertypes.contains("org.hibernate.collection.spi.PersistentCollection");
    }

    @Override
    public Object loaded(Object lazy) {
        if (isProxy(lazy)) {
            return fields.readLibraryField(fields.readLibraryField(lazy, INTERCEPTOR_FIELD), "target");
        }
        if (Boolean.TRUE.equals(fields.readLibraryField(lazy, "initialized"))) {
            for (String name : CONTENT_FIELDS) {
                Object content = fields.readLibraryField(lazy, name);
                if (content != null) {
                    return content;
                }
            }
        }
        return null;
    }

    @Override
    public boolean isProxy(Object lazy) {
        Class<?> type = lazy.getClass();
        return type.isSynthetic() || Catalog.GENERATED_CLASS_MARKERS.matches(type.getName());
    }

    @Override
    public Map.Entry<String, Object> identifier(Object proxy) {
        Object interceptor = fields.readLibraryField(proxy, INTERCEPTOR_FIELD);
        Method getter = (Method) fields.readLibraryField(interceptor, "getIdentifierMethod");
        String name = getter == null || !getter.getName().startsWith("get")
                ? "Id"
                : getter.getName().substring(3);
        Object id = fields.readLibraryField(interceptor, "id");
        return Immutable.entry(Character.toLowerCase(name.charAt(0)) + name.substring(1), id);
    }
}
