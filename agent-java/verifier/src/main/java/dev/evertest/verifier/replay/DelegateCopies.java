package dev.evertest.verifier.replay;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.IdentityHashMap;

/**
 * Copies a delegate's fields into the mock in front of it, so that the mock can run the real methods on itself. Other
 * objects hold the mock, and code that compares one of those with {@code this} would not find the delegate equal.
 */
final class DelegateCopies {
    private final IdentityHashMap<Object, Boolean> isCopyByMock = new IdentityHashMap<>();

    /** Copies the fields on the first call. Returns false if the mock is of another type, or a field cannot be set. */
    boolean holdsStateOf(Object mock, Object delegate) {
        return isCopyByMock.computeIfAbsent(mock, it -> delegate.getClass().isInstance(it) && copy(delegate, it));
    }

    private static boolean copy(Object from, Object to) {
        try {
            for (Class<?> type = from.getClass(); type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (Modifier.isStatic(field.getModifiers())) {
                        continue;
                    }
                    if (!field.trySetAccessible()) {
                        return false;
                    }
                    field.set(to, field.get(from));
                }
            }
            return true;
        } catch (IllegalAccessException fieldOfARecord) {
            return false;
        }
    }
}
