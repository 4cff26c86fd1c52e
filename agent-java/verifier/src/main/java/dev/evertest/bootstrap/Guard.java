package dev.evertest.bootstrap;

import java.io.File;
import java.net.UnknownHostException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What the patched JDK and project call. It stops replayed production code from doing harm by accident; it is no sandbox for
 * code that means harm.
 */
public final class Guard {
    /** O_WRONLY and O_RDWR, on Linux and macOS alike. */
    private static final int OPEN_TO_WRITE = 3;

    /** RandomAccessFile.O_RDONLY. */
    private static final int READ_ONLY = 1;

    /** The one folder that may be written to. Null turns the guards off. */
    public static volatile File scratch;

    /** The first thing refused since this was last cleared. */
    public static volatile String refused;

    public static volatile long millisAhead;
    public static volatile boolean reversedSets;

    /** The names of the fields that have been read. Null while nobody asks. */
    public static volatile Set<String> fieldsRead;

    /** Told the class and name of a static field, with a space between, before it is used. Null while nobody asks. */
    public static volatile Consumer<String> onStatic;

    /** How many class initialisers are running. What they do is a class's first state, and no change to it. */
    public static int initialising;

    /** A random number has been drawn since this was last cleared. */
    public static volatile boolean chance;

    private Guard() {}

    public static void useStatic(String field) {
        Consumer<String> listener = onStatic;
        if (listener != null && initialising == 0) {
            listener.accept(field);
        }
    }

    public static void initialise(int depthChange) {
        initialising += depthChange;
    }

    public static void draw() {
        chance = true;
    }

    public static void read(String field) {
        Set<String> read = fieldsRead;
        if (read != null) {
            read.add(field);
        }
    }

    public static void refuse(String action) throws UnknownHostException {
        if (scratch != null) {
            // The JDK caches the machine's fonts under its host name. It does without, given an exception that it
            // expects.
            if (Arrays.stream(new Throwable().getStackTrace())
                    .anyMatch(frame -> frame.getClassName().equals("sun.font.FcFontConfiguration"))) {
                throw new UnknownHostException(action);
            }
            refused = refused == null ? action : refused;
            // An Error, so that a retry loop around an IOException does not spin.
            throw new AssertionError("evertest's verifier does not let code " + action);
        }
    }

    public static void write(Object path) throws UnknownHostException {
        File allowed = scratch;
        if (allowed != null && path != null && !path.toString().equals("/dev/null")) {
            if (!new File(path.toString()).toPath().toAbsolutePath().normalize().startsWith(allowed.toPath())) {
                refuse("write to " + path);
            }
        }
    }

    public static void open(Object path, int flags) throws UnknownHostException {
        if ((flags & OPEN_TO_WRITE) != 0) {
            write(path instanceof byte[] ? "a file in an open directory" : path);
        }
    }

    public static void openRandomAccess(Object path, int mode) throws UnknownHostException {
        if ((mode & READ_ONLY) == 0) {
            write(path);
        }
    }

    public static void loadLibrary(Object caller) throws UnknownHostException {
        ClassLoader loader = caller == null ? null : ((Class<?>) caller).getClassLoader();
        if (loader != null && loader != ClassLoader.getPlatformClassLoader()) {
            refuse("load native code");
        }
    }

    public static long currentTimeMillis() {
        return System.currentTimeMillis() + millisAhead;
    }

    public static Instant shift(Instant now) {
        return now.plusMillis(millisAhead);
    }

    /** In Java 11 the sign of the salt gives the direction. */
    public static int reverse(int salt) {
        return reversedSets ? ~salt : salt;
    }

    public static boolean reverse(boolean reversed) {
        return reversed ^ reversedSets;
    }

    public static void reverse(Object[] members) {
        if (reversedSets) {
            Collections.reverse(Arrays.asList(members));
        }
    }
}
