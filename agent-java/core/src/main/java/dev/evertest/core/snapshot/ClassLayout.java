package dev.evertest.core.snapshot;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.LazyReader;
import dev.evertest.core.integrations.ObjectReader;
import dev.evertest.core.integrations.ValueReader;
import dev.evertest.core.integrations.jdk.JdkCollections;
import java.lang.reflect.Field;
import java.util.Arrays;
import okio.ByteString;

/** Says how a snapshot reads the objects of one class. It is worked out once for each class. */
final class ClassLayout {
    enum Strategy {
        ARRAY,
        /** The reader is a {@link LazyReader}. */
        LAZY,
        /** The reader is a {@link CollectionReader}. */
        COLLECTION,
        /** The reader is a {@link ValueReader}. */
        VALUE,
        /** Only the class's name is recorded. */
        OPAQUE,
        FIELDS
    }

    final String typeName;
    final ByteString encodedTypeName;
    final Strategy strategy;

    /** The integration that handles this class, or null if none does. */
    final ObjectReader reader;

    private final Class<?> type;
    private final FieldReader fieldReader;
    private volatile Fields fields;

    /** The fields to copy. There may be one more name, for what the JDK's superclass holds: a message, or elements. */
    static final class Fields {
        final Field[] fields;
        final ByteString[] names;
        final String[] types;
        final int nameBytes;

        private Fields(Field[] fields, String inherited) {
            this.fields = fields;
            this.names = new ByteString[fields.length + (inherited == null ? 0 : 1)];
            Arrays.setAll(names, i -> ByteString.encodeUtf8(i < fields.length ? fields[i].getName() : inherited));
            this.types = new String[fields.length];
            Arrays.setAll(types, i -> fields[i].getType().getName());
            this.nameBytes = Arrays.stream(names).mapToInt(ByteString::size).sum();
        }
    }

    ClassLayout(Class<?> type, FieldReader fieldReader) {
        this.type = type;
        this.fieldReader = fieldReader;
        this.typeName = type.getTypeName();
        this.encodedTypeName = ByteString.encodeUtf8(typeName);
        this.reader = type.isArray() ? null : fieldReader.readerFor(type);
        this.strategy = strategyFor(type, reader);
    }

    /** Looks the fields up on first use, because doing so loads their types. */
    Fields fields() {
        if (fields == null) {
            Field[] own = fieldReader.of(type).stream()
                    .filter(field -> !Catalog.GENERATED_FIELD_PREFIXES.matches(field.getName()))
                    .toArray(Field[]::new);
            String elements = JdkCollections.hasInheritedElements(type) ? "$elements" : null;
            fields = new Fields(own, Throwable.class.isAssignableFrom(type) ? "detailMessage" : elements);
        }
        return fields;
    }

    /** Returns the reader of a class whose strategy is {@code LAZY}. */
    LazyReader lazyReader() {
        return (LazyReader) reader;
    }

    private static Strategy strategyFor(Class<?> type, ObjectReader reader) {
        if (type.isArray()) {
            return Strategy.ARRAY;
        }
        if (reader instanceof LazyReader) {
            return Strategy.LAZY;
        }
        if (reader instanceof CollectionReader) {
            return Strategy.COLLECTION;
        }
        if (reader instanceof ValueReader) {
            return Strategy.VALUE;
        }
        return OpaqueTypes.includes(type) ? Strategy.OPAQUE : Strategy.FIELDS;
    }
}
