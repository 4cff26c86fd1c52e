package dev.evertest.bootstrap;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;

/**
 * The methods that the patched JDK and the project's instrumented classes call. They refuse harmful actions, shift the
 * clock, and note what a run uses.
 *
 * <p>The guards stop replayed production code from doing harm by accident. They are no defence against code that means
 * harm. The build moves this class into {@code java.lang}, so that the JDK's own classes can see it.
 */
public final class Guard {
    /** The flags O_WRONLY and O_RDWR, which have the same values on Linux and macOS. */
    private static final int OPEN_TO_WRITE = 3;

    /** The value of the private constant {@code RandomAccessFile.O_RDONLY}. */
    private static final int READ_ONLY = 1;

    /** The only folder that code may write to. While it is null, the guards refuse nothing. */
    public static volatile File scratch;

    /** The first action that was refused since this field was last cleared. */
    public static volatile String refusedAction;

    /** Is given each action that is refused, on the thread that has tried it. */
    public static volatile Consumer<String> refusalListener = action -> {};

    /** Tells by its path whether a write may fail as it would on a read-only disk, and let the run go on. */
    public static volatile Predicate<String> isOptionalWrite = path -> false;

    /** Is given the message of each {@link NoClassDefFoundError}. */
    public static volatile Consumer<String> missingClassListener = message -> {};

    /** How many more calls the project's methods may get. It is negative once a run has gone beyond its limit. */
    public static long callsLeft = Long.MAX_VALUE;

    /** Collects the names of the classes that set a thread-local. It is null while no replay asks for them. */
    public static volatile Set<String> threadLocalOwners;

    /** How far the clock that the project sees is ahead of the real one. */
    public static volatile long clockOffsetMillis;

    /** Whether the orders that differ between JVMs, such as that of {@code Set.of}, are reversed. */
    public static volatile boolean reversesOrder;

    /** Collects the names of the instance fields that are read. It is null while no replay asks for them. */
    public static volatile Set<String> fieldsRead;

    /** Is called with {@code "<class> <field>"} before each access to a static field. It is null between runs. */
    public static volatile Consumer<String> staticAccessListener;

    /**
     * How many static initialisers are running. What they do is a class's initial state and not a change, so it is not
     * reported.
     */
    public static int initializerDepth;

    /** Whether a random number has been drawn since this field was last cleared. */
    public static volatile boolean drewRandom;

    /** Is given the number of each project class that runs, or its complement if a static initialiser begins. */
    public static volatile IntConsumer usageListener;

    private Guard() {}

    public static void noteUsage(int classNumber) {
        if (initializerDepth == 0 && --callsLeft < 0) {
            throw new AssertionError("the run does not end");
        }
        usageListener.accept(classNumber);
    }

    public static void noteMissingClass(Object message) {
        missingClassListener.accept(String.valueOf(message));
    }

    public static void noteRefusal(String action) {
        refusedAction = refusedAction == null ? action : refusedAction;
        refusalListener.accept(action);
    }

    public static void noteStaticAccess(String field) {
        Consumer<String> listener = staticAccessListener;
        if (listener != null && initializerDepth == 0) {
            listener.accept(field);
        }
    }

    public static void changeInitializerDepth(int depthChange) {
        initializerDepth += depthChange;
    }

    public static void noteRandomDraw() {
        drewRandom = true;
    }

    public static void noteFieldRead(String field) {
        Set<String> read = fieldsRead;
        if (read != null) {
            read.add(field);
        }
    }

    public static void noteThreadLocalSet(String owner) {
        Set<String> owners = threadLocalOwners;
        if (owners != null && initializerDepth == 0) {
            owners.add(owner);
        }
    }

    /** Fails the calling code if the guards are on. {@code action} completes the sentence "it tried to ...". */
    public static void refuse(String action) throws UnknownHostException {
        if (scratch != null) {
            // The JDK names its font cache after the host. It carries on without that name, but only if the lookup
            // fails with the exception that it expects.
            StackTraceElement[] stack = new Throwable().getStackTrace();
            if (Arrays.stream(stack).anyMatch(frame -> frame.getClassName().equals("sun.font.FcFontConfiguration"))) {
                throw new UnknownHostException(action);
            }
            // Many libraries ask for the machine's own name as they start. A test that depends on the answer fails in
            // the JVM that plays another machine, since there is none.
            if (Arrays.stream(stack).anyMatch(Guard::asksForLocalHost)) {
                if (Boolean.getBoolean("evertest.relocated")) {
                    throw new UnknownHostException(action);
                }
                return;
            }
            noteRefusal(action);
            // This is an Error, so that a retry loop that catches IOException does not spin.
            throw new AssertionError("evertest's verifier does not let code " + action);
        }
    }

    private static boolean asksForLocalHost(StackTraceElement frame) {
        return frame.getClassName().equals("java.net.InetAddress")
                && frame.getMethodName().equals("getLocalHost");
    }

    /** Refuses to create or write a file outside the scratch folder, or only fails if the write is optional. */
    public static void checkWrite(Object path) throws IOException {
        if (isProtected(path) && isOptionalWrite.test(path.toString())) {
            throw new FileNotFoundException(path + " (Read-only file system)");
        }
        checkChange(path);
    }

    /** Refuses to delete or rename a file outside the scratch folder, or to change its attributes. */
    public static void checkChange(Object path) throws UnknownHostException {
        if (isProtected(path)) {
            refuse("write to " + path);
        }
    }

    private static boolean isProtected(Object path) {
        File allowed = scratch;
        return allowed != null
                && path != null
                && !path.toString().equals("/dev/null")
                && !new File(path.toString())
                        .toPath()
                        .toAbsolutePath()
                        .normalize()
                        .startsWith(allowed.toPath());
    }

    /** Checks a call of open(2) or openat(2). The latter has a relative path in bytes, which is never allowed. */
    public static void checkOpen(Object path, int flags) throws IOException {
        if ((flags & OPEN_TO_WRITE) != 0) {
            checkWrite(path instanceof byte[] ? "a file in an open directory" : path);
        }
    }

    public static void checkOpenRandomAccess(Object path, int mode) throws IOException {
        if ((mode & READ_ONLY) == 0) {
            checkWrite(path);
        }
    }

    /** Lets only the JDK's own classes load native code, since the guards cannot see what such code does. */
    public static void checkLoadLibrary(Object caller) throws UnknownHostException {
        ClassLoader loader = caller == null ? null : ((Class<?>) caller).getClassLoader();
        if (loader != null && loader != ClassLoader.getPlatformClassLoader()) {
            refuse("load native code");
        }
    }

    /** Replaces the calls of {@link System#currentTimeMillis}. */
    public static long currentTimeMillis() {
        return System.currentTimeMillis() + clockOffsetMillis;
    }

    public static Instant shiftClock(Instant now) {
        return now.plusMillis(clockOffsetMillis);
    }

    /** Reverses the immutable collections of Java 11, where the sign of a random salt gives their direction. */
    public static int varyOrder(int salt) {
        return reversesOrder ? ~salt : salt;
    }

    /** Reverses the immutable collections of later JDKs, where a flag gives their direction. */
    public static boolean varyOrder(boolean reversed) {
        return reversed ^ reversesOrder;
    }

    /** Reverses, in place, the methods or constructors that reflection has listed. */
    public static void varyOrder(Object[] members) {
        if (reversesOrder) {
            Collections.reverse(Arrays.asList(members));
        }
    }
}
