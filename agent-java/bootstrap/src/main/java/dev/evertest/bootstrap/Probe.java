package dev.evertest.bootstrap;

import dev.evertest.hints.DontInline;
import dev.evertest.hints.ForceInline;

/**
 * The checks that every call of a watched method runs. They allocate nothing, and write nothing outside the short times
 * in which a method is sampled.
 *
 * <p>Each watched method owns a range of {@link #FLAGS} that starts at its <em>slot</em>. The range holds whether the
 * method is <em>armed</em>, which means that its calls report their entry; how many captures under way
 * need it to report every exit, which are its <em>claims</em>; and the branches seen so far, 64 to a word.
 * The reads are not volatile, since a stale one costs only a
 * needless report or a missed sample.
 */
public final class Probe {
    /** This and the next two constants are offsets from a method's slot. */
    public static final int ARMED = 0;

    public static final int EXIT_CLAIMS = 1;
    public static final int SEEN = 2;

    /**
     * This and the next flag belong to no method. This one counts the calls, in all threads, that log their
     * interactions.
     */
    public static final int OPEN_LOG_COUNT = 0;

    /** Counts the captured calls that have given a collaborator a function which is no {@link TiedLambda}, or
     * are of a suspend function.
     */
    public static final int AWAITED_CALLBACK_COUNT = 1;

    /** This many elements are left for the array's header, so that it fills whole heap regions and starts no other. */
    private static final int HEADER = 8;

    /** The size is fixed, so that the compiler drops the bounds checks. From 256 MiB of heap, 170,000 methods fit. */
    @SuppressWarnings("MutablePublicArray")
    public static final long[] FLAGS =
            new long[(int) Math.min(Runtime.getRuntime().maxMemory() / 64 / Long.BYTES, 1 << 19) - HEADER];

    static volatile ProbeListener listener;

    private Probe() {}

    public static void listen(ProbeListener next) {
        listener = next;
    }

    /**
     * Tells whether a call should report its entry. The flag is 0 for no and 1 for yes. A higher value counts calls
     * down to 1, which measures their rate.
     */
    @ForceInline
    public static boolean isArmed(int slot) {
        long flag = FLAGS[slot + ARMED];
        if (flag > 1) {
            FLAGS[slot + ARMED] = flag - 1;
        }
        return flag == 1;
    }

    /** Tells whether a suspend function, or a method that may be a collaborator's callback, should report its entry. */
    @ForceInline
    public static boolean awaitsCallbacks() {
        return FLAGS[AWAITED_CALLBACK_COUNT] != 0;
    }

    /**
     * Tells whether a return needs no report, because the call is not open, took no unseen branch, and nobody claims
     * its exit. {@code entry} is null or the result of {@link CallReport#entered}.
     */
    @ForceInline
    public static boolean canSkipReport(Object entry, long branches, int slot, int claimsFlag) {
        return entry == null && ((branches & ~FLAGS[slot + SEEN]) | FLAGS[claimsFlag]) == 0;
    }

    /** Recursive methods call this and the next variant, since an inlined check makes each compiled frame larger. */
    @DontInline
    public static boolean isArmedInRecursion(int slot) {
        return isArmed(slot);
    }

    @DontInline
    public static boolean canSkipReportInRecursion(Object entry, long branches, int slot, int claimsFlag) {
        return canSkipReport(entry, branches, slot, claimsFlag);
    }

    /**
     * Tells whether all branches in one word have been seen. A method with many branches asks for each further word.
     */
    @ForceInline
    public static boolean allSeen(long branches, int flag) {
        return (branches & ~FLAGS[flag]) == 0;
    }
}
