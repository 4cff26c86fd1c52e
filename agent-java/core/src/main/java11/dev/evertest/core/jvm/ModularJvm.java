package dev.evertest.core.jvm;

import java.lang.StackWalker.StackFrame;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Java 11 and later. */
final class ModularJvm implements Jvm {
    private final StackWalker walker = StackWalker.getInstance();
    private final ClassLoader platform = ClassLoader.getPlatformClassLoader();

    @Override
    public void defineInJavaLang(byte[] classFile) throws ReflectiveOperationException {
        lookupIn(Object.class).defineClass(classFile);
    }

    @Override
    public void open(Instrumentation instrumentation, Class<?> type) {
        // A package that counts as open is opened too. Up to Java 15 the JDK's do, but using them prints a warning.
        if (type.getModule().isNamed()) {
            Map<String, Set<Module>> opens = Map.of(type.getPackageName(), Set.of(Jvm.class.getModule()));
            instrumentation.redefineModule(type.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
        }
    }

    @Override
    public boolean tryToAccess(Field field) {
        return field.trySetAccessible();
    }

    @Override
    public MethodHandles.Lookup lookupIn(Class<?> type) throws IllegalAccessException {
        return MethodHandles.privateLookupIn(type, MethodHandles.lookup());
    }

    @Override
    public boolean isJdkClass(ClassLoader loader, String name) {
        return loader == null || loader == platform;
    }

    @Override
    public boolean isAnonymous(Class<?> type) {
        return type.isAnonymousClass();
    }

    @Override
    public Object keyOf(ClassLoader loader) {
        return loader.getUnnamedModule();
    }

    @Override
    public <T> T walkStack(Function<Stream<Frame>, T> function) {
        return walker.walk(frames -> function.apply(frames.map(WalkedFrame::new)));
    }

    @Override
    public AtomicLongs atomicView(long[] array) {
        return new ArrayView(array);
    }

    @Override
    public Thread newThread(ThreadGroup group, Runnable work, String name) {
        return new Thread(group, work, name, 0, false);
    }

    @Override
    public void onSpinWait() {
        Thread.onSpinWait();
    }

    private static final class WalkedFrame implements Frame {
        private final StackFrame frame;

        WalkedFrame(StackFrame frame) {
            this.frame = frame;
        }

        @Override
        public String className() {
            return frame.getClassName();
        }

        @Override
        public String methodName() {
            return frame.getMethodName();
        }

        @Override
        public String fileName() {
            return frame.getFileName();
        }

        @Override
        public int line() {
            return frame.getLineNumber();
        }
    }

    private static final class ArrayView implements AtomicLongs {
        private static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(long[].class);

        private final long[] array;

        ArrayView(long[] array) {
            this.array = array;
        }

        @Override
        public long get(int index) {
            return (long) ELEMENT.getVolatile(array, index);
        }

        @Override
        public void set(int index, long value) {
            ELEMENT.setVolatile(array, index, value);
        }

        @Override
        public void add(int index, long change) {
            long unused = (long) ELEMENT.getAndAdd(array, index, change);
        }

        @Override
        public long getAndOr(int index, long bits) {
            return (long) ELEMENT.getAndBitwiseOr(array, index, bits);
        }

        @Override
        public void and(int index, long bits) {
            long unused = (long) ELEMENT.getAndBitwiseAnd(array, index, bits);
        }
    }
}
