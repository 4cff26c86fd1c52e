package dev.evertest.core.snapshot;

import dev.evertest.core.integrations.FieldAccess;
import dev.evertest.core.integrations.ObjectReader;
import dev.evertest.core.integrations.hibernate.HibernateProxies;
import dev.evertest.core.integrations.jdk.JdkClasses;
import dev.evertest.core.integrations.jdk.JdkCollections;
import dev.evertest.core.integrations.jdk.JdkValues;
import dev.evertest.core.integrations.kotlin.KotlinCollections;
import dev.evertest.core.integrations.spring.CaseInsensitiveMaps;
import dev.evertest.core.jvm.Jvm;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads objects' fields, including private ones and the JDK's, and caches how each class is read. */
public final class FieldReader implements FieldAccess {
    private final Consumer<Class<?>> opener;
    private final Consumer<Class<?>> onCaptured;

    /** The integrations. The first that handles a class reads its objects. */
    private final ObjectReader[] readers;

    /** A {@code ClassValue} is stored with its class, so this cache does not keep a class from being unloaded. */
    private final ClassValue<Map<String, Field>> declared = new ClassValue<Map<String, Field>>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> type) {
            opener.accept(type);
            Map<String, Field> fields = new LinkedHashMap<>();
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && Jvm.CURRENT.tryToAccess(field)) {
                    fields.put(field.getName(), field);
                }
            }
            return fields;
        }
    };

    private final ClassValue<ClassLayout> layouts = new ClassValue<ClassLayout>() {
        @Override
        protected ClassLayout computeValue(Class<?> type) {
            onCaptured.accept(type);
            return new ClassLayout(type, FieldReader.this);
        }
    };

    /** {@code opener} opens a class's package to this module. */
    public FieldReader(Consumer<Class<?>> opener) {
        this(opener, type -> {});
    }

    /** {@code onCaptured} is told the class of each object that a snapshot meets, once for each class. */
    public FieldReader(Consumer<Class<?>> opener, Consumer<Class<?>> onCaptured) {
        this.opener = opener;
        this.onCaptured = onCaptured;
        this.readers = new ObjectReader[] {
            new KotlinCollections(),
            new JdkCollections(this),
            new JdkValues(this),
            new HibernateProxies(this),
            new CaseInsensitiveMaps(this)
        };
    }

    public static boolean isJdk(Class<?> type) {
        return JdkClasses.contains(type);
    }

    /** Returns the instance fields of a class and its superclasses outside the JDK, the inherited ones first. */
    public List<Field> of(Class<?> type) {
        if (isJdk(type)) {
            return new ArrayList<>();
        }
        List<Field> all = of(type.getSuperclass());
        all.addAll(declared.get(type).values());
        return all;
    }

    ClassLayout layoutOf(Object object) {
        return layouts.get(object.getClass());
    }

    /** Returns the integration that handles a class, or null if none does. */
    ObjectReader readerFor(Class<?> type) {
        for (ObjectReader reader : readers) {
            if (reader.handles(type, Supertypes.of(type))) {
                return reader;
            }
        }
        return null;
    }

    @Override
    public Object readLibraryField(Object object, String name) {
        for (Class<?> type = object == null ? Object.class : object.getClass();
                !isJdk(type);
                type = type.getSuperclass()) {
            Field field = declared.get(type).get(name);
            if (field != null) {
                return get(field, object);
            }
        }
        return null;
    }

    /** Reads a field that is already accessible, such as one that {@link #of} returned. */
    public static Object get(Field field, Object object) {
        try {
            return field.get(object);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public boolean has(Object object, String name) {
        return findJdkField(object, name) != null;
    }

    @Override
    public Object read(Object object, String name) throws ReflectiveOperationException {
        Field field = findJdkField(object, name);
        if (field == null) {
            throw new NoSuchFieldException(name);
        }
        return field.get(object);
    }

    /** Sets a boolean field of a JDK class to false, if this JDK has that field. */
    void clearFlag(Object object, String name) {
        Field field = findJdkField(object, name);
        try {
            if (field != null) {
                field.setBoolean(object, false);
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("the field has been made accessible", e);
        }
    }

    private Field findJdkField(Object object, String name) {
        for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
            Field field = isJdk(type) ? declared.get(type).get(name) : null;
            if (field != null) {
                return field;
            }
        }
        return null;
    }
}
