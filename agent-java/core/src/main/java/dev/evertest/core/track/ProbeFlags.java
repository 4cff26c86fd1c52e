package dev.evertest.core.track;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Jvm;
import java.util.Arrays;
import java.util.BitSet;

/** Changes the {@link Probe#FLAGS} that instrumented code reads. */
public final class ProbeFlags {
    private static final Jvm.AtomicLongs FLAGS = Jvm.CURRENT.atomicView(Probe.FLAGS);

    private ProbeFlags() {}

    /** Makes a method report every call from now on. */
    public static void reportEveryCall(WatchedMethod method) {
        arm(method, true);
        addClaims(method.nestFlag, 1);
    }

    public static void arm(WatchedMethod method, boolean armed) {
        if (!method.isForgotten) {
            FLAGS.set(method.slot + Probe.ARMED, armed ? 1L : 0L);
        }
    }

    /** Arms a method once this many more of its calls have passed. */
    public static void armAfter(WatchedMethod method, int calls) {
        FLAGS.set(method.slot + Probe.ARMED, calls + 1L);
    }

    public static long callsUntilArmed(WatchedMethod method) {
        return Math.max(FLAGS.get(method.slot + Probe.ARMED) - 1, 0);
    }

    /** Changes the number of claims on a flag. While there are any, the methods that check the flag report. */
    public static void addClaims(int flag, long change) {
        FLAGS.add(flag, change);
    }

    public static boolean hasUnseen(WatchedMethod method, long[] branches) {
        for (int i = 0; i < branches.length; i++) {
            if (!Probe.allSeen(branches[i], method.slot + Probe.SEEN + i)) {
                return true;
            }
        }
        return false;
    }

    /** Marks branches as seen. Returns those of them that were not, or null if there are none. */
    public static long[] markSeen(WatchedMethod method, long[] branches) {
        long[] newBranches = null;
        for (int i = 0; i < branches.length; i++) {
            int flag = method.slot + Probe.SEEN + i;
            long unseen = Probe.allSeen(branches[i], flag) ? 0 : branches[i] & ~FLAGS.getAndOr(flag, branches[i]);
            if (unseen != 0) {
                newBranches = newBranches == null ? new long[branches.length] : newBranches;
                newBranches[i] = unseen;
            }
        }
        return newBranches;
    }

    public static BitSet unseen(WatchedMethod method) {
        int first = method.slot + Probe.SEEN;
        BitSet branches = method.allBranches();
        branches.andNot(BitSet.valueOf(Arrays.copyOfRange(Probe.FLAGS, first, first + method.branchWords)));
        return branches;
    }

    /** Marks branches as unseen, so that they are reported again. */
    public static void forget(WatchedMethod method, long[] branches) {
        for (int i = 0; i < branches.length && !method.isForgotten; i++) {
            FLAGS.and(method.slot + Probe.SEEN + i, ~branches[i]);
        }
    }
}
