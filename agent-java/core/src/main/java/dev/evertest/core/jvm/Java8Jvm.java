package dev.evertest.core.jvm;

import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;

/** Java 8 lets reflection reach all of the JDK, and its private fields no longer change. */
final class Java8Jvm implements Jvm {
    /** Java 8 has HotSpot's hints in another package. */
    private static final Map<String, String> HINTS = Immutable.map(
            Immutable.entry("jdk/internal/vm/annotation/ForceInline", "java/lang/invoke/ForceInline"),
            Immutable.entry("jdk/internal/vm/annotation/DontInline", "java/lang/invoke/DontInline"),
            Immutable.entry("jdk/internal/vm/annotation/Hidden", "java/lang/invoke/LambdaForm$Hidden"));

    private static final Pattern JDK_EXTENSION =
            Pattern.compile("(?:sun|jdk|javafx|com[./]sun[./](?:crypto|glass|java|javafx|nio|prism))[./]");

    private final Field defaultDomain = field(ClassLoader.class, "defaultDomain");
    private final ClassLoader extensions = outermost(ClassLoader.getSystemClassLoader());

    @Override
    public void defineInJavaLang(byte[] classFile) throws ReflectiveOperationException {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(classFile).accept(new ClassRemapper(writer, new SimpleRemapper(Opcodes.ASM9, HINTS)), 0);
        byte[] bytes = writer.toByteArray();
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Class<?>[] parameters = {
            String.class, byte[].class, int.class, int.class, ClassLoader.class, ProtectionDomain.class
        };
        unsafe.getMethod("defineClass", parameters)
                .invoke(field(unsafe, "theUnsafe").get(null), null, bytes, 0, bytes.length, null, null);
    }

    @Override
    public void open(Instrumentation instrumentation, Class<?> type) {}

    @Override
    public boolean tryToAccess(Field field) {
        try {
            field.setAccessible(true);
            return true;
        } catch (SecurityException refused) {
            return false;
        }
    }

    @Override
    public MethodHandles.Lookup lookupIn(Class<?> type) throws ReflectiveOperationException {
        return (MethodHandles.Lookup)
                field(MethodHandles.Lookup.class, "IMPL_LOOKUP").get(null);
    }

    /** Some applications put their own libraries, or all their code, among the JDK's extensions. */
    @Override
    public boolean isJdkClass(ClassLoader loader, String name) {
        return loader == null
                || (loader == extensions && JDK_EXTENSION.matcher(name).lookingAt());
    }

    /** Java 8's own method knows only javac's names. It misses Kotlin's anonymous classes, and throws on some. */
    @Override
    public boolean isAnonymous(Class<?> type) {
        String name = type.getName();
        int start = name.length();
        while (start > 0 && Character.isDigit(name.charAt(start - 1))) {
            start--;
        }
        return start < name.length() && name.startsWith("$", start - 1);
    }

    @Override
    public Object keyOf(ClassLoader loader) {
        try {
            return defaultDomain.get(loader);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The JVM keeps only the innermost 1,024 frames by default, which is more than any caller tells apart. */
    @Override
    public <T> T walkStack(Function<Stream<Frame>, T> function) {
        return function.apply(Arrays.stream(new Throwable().getStackTrace())
                .filter(frame -> !isReflection(frame.getClassName()))
                .map(Element::new));
    }

    @Override
    public AtomicLongs atomicView(long[] array) {
        AtomicLongArray view = new AtomicLongArray(0);
        try {
            field(AtomicLongArray.class, "array").set(view, array);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
        return new ArrayView(view);
    }

    @Override
    public Thread newThread(ThreadGroup group, Runnable work, String name) {
        return new Thread(group, work, name);
    }

    @Override
    public void onSpinWait() {}

    private static boolean isReflection(String className) {
        return className.startsWith("sun.reflect.")
                || className.equals("java.lang.reflect.Method")
                || className.equals("java.lang.reflect.Constructor");
    }

    private static ClassLoader outermost(ClassLoader loader) {
        return loader.getParent() == null ? loader : outermost(loader.getParent());
    }

    private static Field field(Class<?> owner, String name) {
        try {
            Field field = owner.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new IllegalStateException("this Java 8 is built differently from OpenJDK", e);
        }
    }

    private static final class Element implements Frame {
        private final StackTraceElement element;

        Element(StackTraceElement element) {
            this.element = element;
        }

        @Override
        public String className() {
            return element.getClassName();
        }

        @Override
        public String methodName() {
            return element.getMethodName();
        }

        @Override
        public String fileName() {
            return element.getFileName();
        }

        @Override
        public int line() {
            return element.getLineNumber();
        }
    }

    /** It uses no lambda, since the first use of one takes far more stack than a probe may have left. */
    private static final class ArrayView implements AtomicLongs {
        private final AtomicLongArray array;

        ArrayView(AtomicLongArray array) {
            this.array = array;
        }

        @Override
        public long get(int index) {
            return array.get(index);
        }

        @Override
        public void set(int index, long value) {
            array.set(index, value);
        }

        @Override
        public void add(int index, long change) {
            array.addAndGet(index, change);
        }

        @Override
        public long getAndOr(int index, long bits) {
            long old;
            do {
                old = array.get(index);
            } while (!array.compareAndSet(index, old, old | bits));
            return old;
        }

        @Override
        public void and(int index, long bits) {
            long old;
            do {
                old = array.get(index);
            } while (!array.compareAndSet(index, old, old & bits));
        }
    }
}
