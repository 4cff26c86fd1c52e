package dev.evertest.core;

/**
 * Overflows the stack early and harmlessly if it is nearly full. An overflow in the middle of a capture could hit a
 * class initialiser, and that class would then be broken for the application too.
 */
public final class StackReserve {
    private static final int BOOKKEEPING_FRAMES = 48;

    /** Loading a class takes the most stack, and the JVM prints an error if that overflows within a transformer. */
    private static final int CAPTURE_FRAMES = 1_024;

    private StackReserve() {}

    /** Initialises classes in advance that are later used without a check of the stack. */
    public static void initialize(Class<?>... classes) {
        for (Class<?> type : classes) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** Throws a StackOverflowError unless the stack has room to update counters and tables. */
    public static void forBookkeeping() {
        long unused = descend(BOOKKEEPING_FRAMES, 1, 2, 3, 4, 5, 6);
    }

    /** Throws a StackOverflowError unless the stack has room to take a snapshot and to load classes. */
    public static void forCapture() {
        long unused = descend(CAPTURE_FRAMES, 1, 2, 3, 4, 5, 6);
    }

    /** The arguments are needed after the call, so each frame has to hold them. */
    private static long descend(int frames, long a, long b, long c, long d, long e, long f) {
        return frames == 0 ? a : descend(frames - 1, b, c, d, e, f, a + frames) * a ^ b * c ^ d * e ^ f;
    }
}
