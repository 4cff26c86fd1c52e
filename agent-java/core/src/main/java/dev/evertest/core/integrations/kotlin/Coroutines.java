package dev.evertest.core.integrations.kotlin;

import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.jvm.Jvm;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Reads the state of Kotlin's suspend functions. Such a function's last argument is a <em>continuation</em>. When the
 * function must wait, it returns a marker, and is later called again with its own <em>state machine</em> as that argument.
 */
public final class Coroutines {
    public static final String CONTINUATION = "kotlin.coroutines.Continuation";

    private static final String DESCRIPTOR_END = "Lkotlin/coroutines/Continuation;)Ljava/lang/Object;";
    private static final Set<String> READ_FIELDS = Immutable.set("label", "result", "completion", "exception");

    private static final ClassValue<Map<String, Field>> FIELDS = new ClassValue<Map<String, Field>>() {
        @Override
        protected Map<String, Field> computeValue(Class<?> type) {
            Map<String, Field> fields = new HashMap<>();
            for (Class<?> at = type; at != Object.class; at = at.getSuperclass()) {
                for (Field field : at.getDeclaredFields()) {
                    if (READ_FIELDS.contains(field.getName()) && Jvm.CURRENT.tryToAccess(field)) {
                        fields.put(field.getName(), field);
                    }
                }
            }
            return fields;
        }
    };

    private Coroutines() {}

    public static boolean isSuspendFunction(String descriptor) {
        return descriptor.endsWith(DESCRIPTOR_END);
    }

    /** Whether a result is the marker that says that the real one comes later. */
    public static boolean isSuspended(Object result) {
        return result instanceof Enum
                && ((Enum<?>) result).name().equals("COROUTINE_SUSPENDED")
                && result.getClass().getName().startsWith("kotlin.");
    }

    /** Whether a continuation is the state machine of this function, as it is when the function is called again. */
    public static boolean isMachineOf(Object continuation, String className, String methodName) {
        // A machine's name has the function's name as the source has it, without what the compiler adds.
        String prefix =
                className.replace("$DefaultImpls", "") + "$" + methodName.split("[-$]", 2)[0] + "$";
        return continuation != null
                && continuation.getClass().getName().startsWith(prefix)
                && FIELDS.get(continuation.getClass()).containsKey("result");
    }

    /** Whether a call that is beginning with this continuation only goes on after a wait. */
    public static boolean isResuming(Object continuation) {
        Object label = read(continuation, "label");
        return label instanceof Integer && (Integer) label < 0;
    }

    /** Returns the continuation with which a machine's function was first called, or null. */
    public static Object callerOf(Object machine) {
        return read(machine, "completion");
    }

    /** Returns what a resuming machine has waited for. */
    public static Object resultOf(Object machine) {
        return read(machine, "result");
    }

    /** Returns the exception that such a result stands for, or null. */
    public static Throwable failureOf(Object result) {
        boolean hasFailed = result != null && result.getClass().getName().equals("kotlin.Result$Failure");
        return hasFailed ? (Throwable) read(result, "exception") : null;
    }

    private static Object read(Object object, String name) {
        Field field = object == null ? null : FIELDS.get(object.getClass()).get(name);
        try {
            return field == null ? null : field.get(object);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
