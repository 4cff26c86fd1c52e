package dev.evertest.core.integrations.spring;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.FieldAccess;
import dev.evertest.core.integrations.jdk.JdkCollections;
import dev.evertest.protocol.Node;
import java.util.Set;

/** Reads the map in which Spring keeps a row of a query, or HTTP headers. Its entries are in one of the JDK's maps. */
public final class CaseInsensitiveMaps implements CollectionReader {
    private final FieldAccess fields;

    public CaseInsensitiveMaps(FieldAccess fields) {
        this.fields = fields;
    }

    @Override
    public boolean handles(Class<?> type, Set<String> supertypes) {
        return Catalog.CASE_INSENSITIVE_MAP_CLASSES.matches(type.getName());
    }

    @Override
    public Content read(Object map, int limit) {
        Object entries = fields.readLibraryField(map, "targetMap");
        if (entries == null || !JdkCollections.hasInheritedElements(entries.getClass())) {
            return null;
        }
        Content content = new Content();
        content.type = map.getClass().getName();
        content.kind = Node.Kind.MAP;
        content.addItems(entries, limit);
        return content;
    }
}
