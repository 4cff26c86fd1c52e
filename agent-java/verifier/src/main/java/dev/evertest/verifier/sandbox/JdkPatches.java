package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;

/**
 * Rewrites the JDK's classes so that they ask the {@link Guard} before they end the JVM, start a process, use the
 * network or change a file. A security manager could do the same, but Java 24 no longer has one.
 */
public final class JdkPatches implements ClassFileTransformer {
    private static final String GUARD = Type.getInternalName(Guard.class);
    private static final String FILE = "java/io/File";
    private static final String UNIX_DISPATCHER = "sun/nio/fs/UnixNativeDispatcher";

    private static final Set<String> PATH_TYPES = Set.of("java.io.File", "java.nio.file.Path", "sun.nio.fs.UnixPath");

    /** The verifier refuses to start on a JDK in which one of these methods cannot be patched. */
    private static final Set<String> ESSENTIAL_METHODS = Set.of(
            "java/lang/Runtime#exit",
            "java/lang/Runtime#halt",
            "java/lang/ProcessImpl#start",
            "java/net/Socket#connect",
            "sun/nio/ch/Net#connect",
            "java/io/FileOutputStream#open",
            "java/io/RandomAccessFile#open",
            FILE + "#delete",
            UNIX_DISPATCHER + "#open",
            UNIX_DISPATCHER + "#unlink");

    /** All of {@code java.time} gets the present instant from one method, which has moved in Java 17. */
    private static final boolean HAS_CURRENT_INSTANT = Runtime.version().feature() >= 17;

    private static final String CLOCK_CLASS = HAS_CURRENT_INSTANT ? "java/time/Clock" : "java/time/Clock$SystemClock";
    private static final String CLOCK_METHOD = HAS_CURRENT_INSTANT ? "currentInstant" : "instant";

    /** The JDK's classes that read the clock, or the random salt that orders {@code Set.of} and {@code Map.of}. */
    private static final Set<String> CLOCK_AND_SALT_READERS = Set.of(
            "java/time/Clock",
            "java/time/Clock$SystemClock",
            "java/time/Clock$SystemInstantSource",
            "java/util/Date",
            "java/util/GregorianCalendar",
            "sun/util/locale/provider/CalendarProviderImpl",
            "java/util/ImmutableCollections$Set12$1",
            "java/util/ImmutableCollections$SetN$SetNIterator",
            "java/util/ImmutableCollections$MapN$MapNIterator");

    /** For each {@code class#method}, a writer of the code to put at its start. It is given the parameters' types. */
    private final Map<String, BiConsumer<GeneratorAdapter, Type[]>> checks = new HashMap<>();

    private final Set<String> classesToPatch = new TreeSet<>(CLOCK_AND_SALT_READERS);
    private final Set<String> patchedMethods = ConcurrentHashMap.newKeySet();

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
        refuse("change files through links or handles", UNIX_DISPATCHER, "link symlink unlinkat renameat");
        for (String source :
                List.of("java/util/Random", "java/util/concurrent/ThreadLocalRandom", "java/security/SecureRandom")) {
            addCheck(
                    source,
                    "next nextSeed nextBytes",
                    (code, parameters) ->
                            code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "noteRandomDraw", "()V", false));
        }
        addCheck(
                "java/lang/Runtime",
                "load0 loadLibrary0",
                (code, parameters) -> callGuard(code, "checkLoadLibrary", 0));
        addCheck("java/lang/NoClassDefFoundError", "<init>", (code, parameters) -> {
            if (parameters.length == 1) {
                callGuard(code, "noteMissingClass", 0);
            }
        });
        addCheck("java/io/FileOutputStream", "open", (code, parameters) -> callGuard(code, "checkWrite", 0));
        addCheck(
                "java/io/RandomAccessFile",
                "open",
                (code, parameters) -> callGuard(code, "checkOpenRandomAccess", 0, 1));
        addCheck(UNIX_DISPATCHER, "open", (code, parameters) -> callGuard(code, "checkOpen", 0, 1));
        addCheck(UNIX_DISPATCHER, "openat", (code, parameters) -> callGuard(code, "checkOpen", 1, 2));
        checkPaths("checkWrite", UNIX_DISPATCHER, "mkdir");
        checkPaths("checkWrite", FILE, "createTempFile createNewFile mkdir");
        checkPaths(
                "checkChange",
                UNIX_DISPATCHER,
                "unlink rename rmdir mknod chmod fchmodat chown lchown utimes lutimes utimensat");
        checkPaths(
                "checkChange",
                FILE,
                "delete renameTo setLastModified setReadOnly setWritable setReadable setExecutable");
        // These two give up before the system call if the file is missing, which it may not be in the user's build.
        checkPaths("checkChange", "sun/nio/fs/UnixFileSystemProvider", "implDelete move");
    }

    /** Patches this JVM. Throws {@link IllegalStateException} if an essential patch does not fit its JDK. */
    public static void apply(Instrumentation instrumentation) throws UnmodifiableClassException {
        JdkPatches patches = new JdkPatches();
        List<Class<?>> present = new ArrayList<>();
        for (String name : patches.classesToPatch) {
            Class<?> type = Class.forName(Object.class.getModule(), name.replace('/', '.'));
            if (type != null) {
                present.add(type);
            }
        }
        instrumentation.addTransformer(patches, true);
        instrumentation.retransformClasses(present.toArray(new Class<?>[0]));
        if (!patches.patchedMethods.containsAll(ESSENTIAL_METHODS)) {
            Set<String> missing = new TreeSet<>(ESSENTIAL_METHODS);
            missing.removeAll(patches.patchedMethods);
            throw new IllegalStateException("replays cannot be guarded on this JDK: no " + missing);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] classFile) {
        return loader == null && name != null && classesToPatch.contains(name) ? patch(classFile, name) : null;
    }

    private byte[] patch(byte[] classFile, String className) {
        return MethodRewriter.rewrite(classFile, (next, access, name, descriptor) -> {
            BiConsumer<GeneratorAdapter, Type[]> check = checks.get(className + "#" + name);
            if (check == null) {
                boolean returnsNow = className.equals(CLOCK_CLASS) && name.equals(CLOCK_METHOD);
                return CLOCK_AND_SALT_READERS.contains(className) ? new ClockAndOrderHooks(next, returnsNow) : next;
            }
            return new MethodVisitor(Opcodes.ASM9, next) {
                @Override
                public void visitCode() {
                    super.visitCode();
                    check.accept(
                            new GeneratorAdapter(next, access, name, descriptor), Type.getArgumentTypes(descriptor));
                    patchedMethods.add(className + "#" + name);
                }
            };
        });
    }

    /** Makes the named methods always refuse. {@code methods} is a list with spaces between the names. */
    private void refuse(String action, String className, String methods) {
        addCheck(className, methods, (code, parameters) -> {
            code.push(action);
            code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "refuse", "(Ljava/lang/String;)V", false);
        });
    }

    /** Puts a check at the start of every overload of the named methods, where this JDK has them. */
    private void addCheck(String className, String methods, BiConsumer<GeneratorAdapter, Type[]> check) {
        classesToPatch.add(className);
        for (String method : methods.split(" ", -1)) {
            checks.put(className + "#" + method, check);
        }
    }

    /** Makes the named methods pass each file or path that they are given to the guard, their receiver included. */
    private void checkPaths(String guardMethod, String className, String methods) {
        addCheck(className, methods, (code, parameters) -> {
            if (className.equals(FILE) && (code.getAccess() & Opcodes.ACC_STATIC) == 0) {
                code.loadThis();
                code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, guardMethod, "(Ljava/lang/Object;)V", false);
            }
            for (int i = 0; i < parameters.length; i++) {
                if (PATH_TYPES.contains(parameters[i].getClassName())) {
                    callGuard(code, guardMethod, i);
                }
            }
        });
    }

    /** Calls the guard with the parameters at these positions: an object, and optionally an int. */
    private static void callGuard(GeneratorAdapter code, String guardMethod, int... parameters) {
        for (int parameter : parameters) {
            code.loadArg(parameter);
        }
        String descriptor = parameters.length == 1 ? "(Ljava/lang/Object;)V" : "(Ljava/lang/Object;I)V";
        code.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, guardMethod, descriptor, false);
    }
}
