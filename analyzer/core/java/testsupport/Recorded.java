package testsupport;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** For recorded tests: big values kept as resources, and state that no constructor or method gives access to. */
public final class Recorded {
    private Recorded() {}

    public static String text(String resource) {
        return new String(bytes(resource), StandardCharsets.UTF_8);
    }

    public static byte[] bytes(String resource) {
        try (InputStream in = Objects.requireNonNull(Recorded.class.getResourceAsStream(resource), resource)) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            byte[] buffer = new byte[8192];
            for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                out.write(buffer, 0, count);
            }
            return out.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An object on which no constructor has run. */
    public static <T> T blank(Class<T> type) {
        return blank(type.getName(), type);
    }

    /** The same, of a class that a test cannot name. */
    public static <T> T blank(String className, Class<T> supertype) {
        try {
            Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
            Object instance = factory.getMethod("getReflectionFactory").invoke(null);
            Object constructor = factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                    .invoke(instance, Class.forName(className), Object.class.getConstructor());
            return supertype.cast(((Constructor<?>) constructor).newInstance());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot make a " + className, e);
        }
    }

    /** For a static field, {@code target} is its class. */
    public static Object get(Object target, String field) {
        try {
            return find(target, field).get(target);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void set(Object target, String field, Object value) {
        try {
            find(target, field).set(target, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Gives a static field a value or, if it is final, gives that to what it holds. Returns what undoes this. */
    public static Runnable pin(Class<?> owner, String field, Object value) {
        Object old = get(owner, field);
        if (!Modifier.isFinal(find(owner, field).getModifiers()) && !(old instanceof ThreadLocal)) {
            set(owner, field, value);
            return () -> set(owner, field, old);
        }
        Object content = replaceContent(old, value);
        return old instanceof ThreadLocal ? ((ThreadLocal<?>) old)::remove : () -> replaceContent(old, content);
    }

    /** Returns what undoes any assignment to a static field from now on. */
    public static Runnable keep(Class<?> owner, String field) {
        Object old = get(owner, field);
        return () -> set(owner, field, old);
    }

    /** Returns what the holder had. */
    @SuppressWarnings("unchecked")
    private static Object replaceContent(Object holder, Object content) {
        Object old = null;
        if (holder instanceof ThreadLocal) {
            ((ThreadLocal<Object>) holder).set(content);
        } else if (holder instanceof Map) {
            old = new LinkedHashMap<>((Map<?, ?>) holder);
            ((Map<?, ?>) holder).clear();
            ((Map<Object, Object>) holder).putAll((Map<?, ?>) content);
        } else if (holder instanceof Collection) {
            old = new ArrayList<>((Collection<?>) holder);
            ((Collection<?>) holder).clear();
            ((Collection<Object>) holder).addAll((Collection<?>) content);
        } else if (holder instanceof AtomicInteger) {
            old = ((AtomicInteger) holder).getAndSet((Integer) content);
        } else if (holder instanceof AtomicLong) {
            old = ((AtomicLong) holder).getAndSet((Long) content);
        } else if (holder instanceof AtomicBoolean) {
            old = ((AtomicBoolean) holder).getAndSet((Boolean) content);
        } else {
            old = ((AtomicReference<Object>) holder).getAndSet(content);
        }
        return old;
    }

    private static Field find(Object target, String name) {
        Class<?> start = target instanceof Class ? (Class<?>) target : target.getClass();
        for (Class<?> type = start; type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new IllegalArgumentException(start.getName() + " has no field " + name);
    }
}
