package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;

/** Makes the JDK ask the {@link Guard}. The security manager would do, but Java 24 no longer has one. */
final class JdkPatches implements ClassFileTransformer {
    static final String GUARD = Type.getInternalName(Guard.class);
    private static final String UNIX = "sun/nio/fs/UnixNativeDispatcher";

    /** A JDK in which one of these cannot be patched is refused. */
    private static final Set<String> ESSENTIAL = Set.of(
            "java/lang/Runtime#exit",
            "java/lang/Runtime#halt",
            "java/lang/ProcessImpl#start",
            "java/net/Socket#connect",
            "sun/nio/ch/Net#connect",
            "java/io/FileOutputStream#open",
            "java/io/RandomAccessFile#open",
            "java/io/File#delete",
            UNIX + "#open",
            UNIX + "#unlink");

    private static final Set<String> READS_CLOCK_OR_SALT = Set.of(
            "java/time/Clock$SystemClock",
            "java/time/Clock$SystemInstantSource",
            "java/util/Date",
            "java/util/GregorianCalendar",
            "sun/util/locale/provider/CalendarProviderImpl",
            "java/util/ImmutableCollections$Set12$1",
            "java/util/ImmutableCollections$SetN$SetNIterator",
            "java/util/ImmutableCollections$MapN$MapNIterator");

    /** The order of what they list differs from one JVM to the next. */
    private static final Set<String> IN_NO_ORDER =
            Set.of("getMethods", "getDeclaredMethods", "getConstructors", "getDeclaredConstructors");

    /** By class and method: the code to put first, given the method's parameters. */
    private final Map<String, BiConsumer<GeneratorAdapter, Type[]>> checks = new HashMap<>();

    private final Set<String> classes = new TreeSet<>(READS_CLOCK_OR_SALT);
    private final Set<String> patched = ConcurrentHashMap.newKeySet();

    private JdkPatches() {
        refuse("end the JVM", "java/lang/Runtime", "exit halt");
        refuse("start a process", "java/lang/ProcessImpl", "start");
        refuse("end a process", "java/lang/ProcessHandleImpl", "destroyProcess");
        refuse("use the network", "java/net/Socket", "connect");
        refuse("use the network", "java/net/ServerSocket", "bind");
        refuse("use the network", "java/net/DatagramSocket", "bind connect send");
        refuse(
                "use the network",
                "java/net/InetAddress",
                "getAddressesFromNameService getHostFromNameService isReachable");
        refuse("use the network", "sun/nio/ch/Net", "bind connect");
        refuse("use the network", "sun/nio/ch/UnixDomainSockets", "bind connect");
        refuse("change files through links or handles", UNIX, "link symlink unlinkat renameat");
        for (String source :
                List.of("java/util/Random", "java/util/concurrent/ThreadLocalRandom", "java/security/SecureRandom")) {
            check(
                    source,
                    "next nextSeed nextBytes",
                    (code, parameters) -> code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "draw", "()V", false));
        }
        check("java/lang/Runtime", "load0 loadLibrary0", (code, parameters) -> pass(code, "loadLibrary", 0));
        check("java/io/FileOutputStream", "open", (code, parameters) -> pass(code, "write", 0));
        check("java/io/RandomAccessFile", "open", (code, parameters) -> pass(code, "openRandomAccess", 0, 1));
        check(UNIX, "open", (code, parameters) -> pass(code, "open", 0, 1));
        check(UNIX, "openat", (code, parameters) -> pass(code, "open", 1, 2));
        check(
                UNIX,
                "unlink rename mkdir rmdir mknod chmod fchmodat chown lchown utimes lutimes utimensat",
                JdkPatches::checkPaths);
        check("java/io/File", "createTempFile", JdkPatches::checkPaths);
        check(
                "java/io/File",
                "delete createNewFile mkdir renameTo setLastModified setReadOnly setWritable setReadable setExecutable",
                (code, parameters) -> {
                    code.loadThis();
                    code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "write", "(Ljava/lang/Object;)V", false);
                    checkPaths(code, parameters);
                });
    }

    static void apply(Instrumentation instrumentation) throws UnmodifiableClassException {
        JdkPatches patches = new JdkPatches();
        List<Class<?>> present = new ArrayList<>();
        for (String name : patches.classes) {
            Class<?> type = Class.forName(Object.class.getModule(), name.replace('/', '.'));
            if (type != null) {
                present.add(type);
            }
        }
        instrumentation.addTransformer(patches, true);
        instrumentation.retransformClasses(present.toArray(new Class<?>[0]));
        if (!patches.patched.containsAll(ESSENTIAL)) {
            Set<String> missing = new TreeSet<>(ESSENTIAL);
            missing.removeAll(patches.patched);
            throw new IllegalStateException("replays cannot be guarded on this JDK: no " + missing);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] classFile) {
        return loader == null && name != null && classes.contains(name) ? patch(classFile, name) : null;
    }

    /** Makes a class of the project follow the guard's clock and order. */
    static byte[] withVariations(byte[] classFile) {
        String names = new String(classFile, StandardCharsets.ISO_8859_1);
        if (!names.contains("currentTimeMillis") && IN_NO_ORDER.stream().noneMatch(names::contains)) {
            return classFile;
        }
        return rewrite(classFile, (next, access, name, descriptor) -> new ClockAndOrder(next, false));
    }

    private byte[] patch(byte[] classFile, String className) {
        return rewrite(classFile, (next, access, name, descriptor) -> {
            BiConsumer<GeneratorAdapter, Type[]> check = checks.get(className + "#" + name);
            if (check == null) {
                boolean givesNow = className.startsWith("java/time/") && name.equals("instant");
                return READS_CLOCK_OR_SALT.contains(className) ? new ClockAndOrder(next, givesNow) : next;
            }
            return new MethodVisitor(Opcodes.ASM9, next) {
                @Override
                public void visitCode() {
                    super.visitCode();
                    check.accept(
                            new GeneratorAdapter(next, access, name, descriptor), Type.getArgumentTypes(descriptor));
                    patched.add(className + "#" + name);
                }
            };
        });
    }

    interface MethodPatch {
        MethodVisitor wrap(MethodVisitor next, int access, String name, String descriptor);
    }

    static byte[] rewrite(byte[] classFile, MethodPatch patch) {
        ClassReader reader = new ClassReader(classFile);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        reader.accept(
                new ClassVisitor(Opcodes.ASM9, writer) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String descriptor, String signature, String[] exceptions) {
                        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
                        return patch.wrap(next, access, name, descriptor);
                    }
                },
                0);
        return writer.toByteArray();
    }

    private void refuse(String action, String className, String methods) {
        check(className, methods, (code, parameters) -> {
            code.push(action);
            code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "refuse", "(Ljava/lang/String;)V", false);
        });
    }

    private void check(String className, String methods, BiConsumer<GeneratorAdapter, Type[]> check) {
        classes.add(className);
        for (String method : methods.split(" ", -1)) {
            checks.put(className + "#" + method, check);
        }
    }

    private static void checkPaths(GeneratorAdapter code, Type[] parameters) {
        for (int i = 0; i < parameters.length; i++) {
            if (Set.of("java.io.File", "sun.nio.fs.UnixPath").contains(parameters[i].getClassName())) {
                pass(code, "write", i);
            }
        }
    }

    /** Calls the guard with an object parameter, and perhaps an int. */
    private static void pass(GeneratorAdapter code, String guardMethod, int... parameters) {
        for (int parameter : parameters) {
            code.loadArg(parameter);
        }
        String descriptor = parameters.length == 1 ? "(Ljava/lang/Object;)V" : "(Ljava/lang/Object;I)V";
        code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, guardMethod, descriptor, false);
    }

    private static final class ClockAndOrder extends MethodVisitor {
        private final boolean givesNow;

        ClockAndOrder(MethodVisitor next, boolean givesNow) {
            super(Opcodes.ASM9, next);
            this.givesNow = givesNow;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            boolean clock = owner.equals("java/lang/System") && name.equals("currentTimeMillis");
            super.visitMethodInsn(opcode, clock ? GUARD : owner, name, descriptor, isInterface);
            if (owner.equals("java/lang/Class") && IN_NO_ORDER.contains(name)) {
                super.visitInsn(Opcodes.DUP);
                super.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "reverse", "([Ljava/lang/Object;)V", false);
            }
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            super.visitFieldInsn(opcode, owner, name, descriptor);
            if (owner.equals("java/util/ImmutableCollections") && (name.equals("REVERSE") || name.equals("SALT"))) {
                super.visitMethodInsn(
                        Opcodes.INVOKESTATIC, GUARD, "reverse", "(" + descriptor + ")" + descriptor, false);
            }
        }

        @Override
        public void visitInsn(int opcode) {
            if (givesNow && opcode == Opcodes.ARETURN) {
                super.visitMethodInsn(
                        Opcodes.INVOKESTATIC, GUARD, "shift", "(Ljava/time/Instant;)Ljava/time/Instant;", false);
            }
            super.visitInsn(opcode);
        }
    }
}
