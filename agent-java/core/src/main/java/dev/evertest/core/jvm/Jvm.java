package dev.evertest.core.jvm;

import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What the agent must do differently on Java 8 and on a JVM with modules. The implementation for the latter is in {@code
 * src/main/java11}, which is compiled for Java 11.
 */
public interface Jvm {
    /** The major version, such as 8 or 17. */
    int VERSION =
            Integer.parseInt(System.getProperty("java.specification.version").replace("1.8", "8"));

    Jvm CURRENT = VERSION == 8 ? new Java8Jvm() : modular();

    /** One frame of a stack. */
    interface Frame {
        String className();

        String methodName();

        String fileName();

        /** Is negative if the line is not known. */
        int line();
    }

    /** Atomic and volatile operations on the elements of one array. */
    interface AtomicLongs {
        long get(int index);

        void set(int index, long value);

        void add(int index, long change);

        long getAndOr(int index, long bits);

        void and(int index, long bits);
    }

    /** Defines a class of the package {@code java.lang}, which must have been opened. */
    void defineInJavaLang(byte[] classFile) throws ReflectiveOperationException;

    /** Opens a class's package to our own module, and to no other. */
    void open(Instrumentation instrumentation, Class<?> type);

    /** Returns false if the field's package is not open to us. */
    boolean tryToAccess(Field field);

    /** The class's package must have been opened. */
    MethodHandles.Lookup lookupIn(Class<?> type) throws ReflectiveOperationException;

    /** Whether a class of this loader is the JDK's own. Its name may have dots or slashes. */
    boolean isJdkClass(ClassLoader loader, String name);

    boolean isAnonymous(Class<?> type);

    /** Returns an object that lives as long as a loader, and whose {@code hashCode} is no application code. */
    Object keyOf(ClassLoader loader);

    /** Gives a function the current thread's frames, the innermost first, without those of reflection. */
    <T> T walkStack(Function<Stream<Frame>, T> function);

    AtomicLongs atomicView(long[] array);

    /** Makes a thread that, where the JVM allows it, inherits no thread-local from the current one. */
    Thread newThread(ThreadGroup group, Runnable work, String name);

    void onSpinWait();

    /** Loads the implementation by its name, since this file is compiled before it. */
    static Jvm modular() {
        try {
            Class<?> type = Class.forName("dev.evertest.core.jvm.ModularJvm");
            return type.asSubclass(Jvm.class).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
