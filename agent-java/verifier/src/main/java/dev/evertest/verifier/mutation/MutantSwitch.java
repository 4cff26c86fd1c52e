package dev.evertest.verifier.mutation;

import com.sun.management.ThreadMXBean;
import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.Mutant;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Tells the project's classes which mutant is on, notes the mutants that a run reaches, and ends a runaway run. */
public final class MutantSwitch {
    static final int NONE = -1;

    /** Allocation is checked this often, because a loop that doubles a string fills the heap in thirty rounds. */
    private static final int STEPS_PER_CHECK = 8;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final List<Mutant> MUTANTS = new ArrayList<>();
    private static final Map<Long, Integer> INDEX_BY_ID = new HashMap<>();

    private static volatile Run run;

    /** One run's mutant and its limits. A step is one visit to the place of any mutant. */
    static final class Run {
        private final int mutant;
        private final long maxSteps;
        private final long maxBytes;
        private final BitSet seen = new BitSet();
        private final List<Integer> reached = new ArrayList<>();
        private long steps;

        Run(int mutant, long maxSteps, long maxBytes) {
            this.mutant = mutant;
            this.maxSteps = maxSteps;
            this.maxBytes = maxBytes;
        }

        long steps() {
            return steps;
        }

        /** Returns the mutants in the order in which a run without any first came to them. */
        synchronized List<Mutant> reached() {
            return reached.stream().map(MutantSwitch::mutantAt).collect(Collectors.toList());
        }

        private boolean step(int index) {
            steps++;
            if (mutant == NONE) {
                note(index);
            } else if (steps > maxSteps || (steps % STEPS_PER_CHECK == 0 && allocatedBytes() > maxBytes)) {
                throw new AssertionError("the mutant does not end");
            }
            return index == mutant;
        }

        private synchronized void note(int index) {
            if (!seen.get(index)) {
                seen.set(index);
                reached.add(index);
            }
        }
    }

    private MutantSwitch() {}

    /** The mutated classes call this. No mutant is on in a static initialiser, whose results would outlast the run. */
    public static boolean isOn(int index) {
        Run current = run;
        return current != null && Guard.initializerDepth == 0 && current.step(index);
    }

    /** Begins a run or, given null, ends it. */
    static void set(Run next) {
        run = next;
    }

    /** Returns how many bytes the calling thread has allocated since it started. */
    static long allocatedBytes() {
        return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    /** Returns the number by which a class asks for this mutant. */
    static synchronized int register(Mutant mutant) {
        return INDEX_BY_ID.computeIfAbsent(mutant.id, id -> {
            MUTANTS.add(mutant);
            return MUTANTS.size() - 1;
        });
    }

    /** Returns a number that no class asks for if the mutant's class has not been loaded. */
    static synchronized int indexOf(long id) {
        return INDEX_BY_ID.getOrDefault(id, Integer.MAX_VALUE);
    }

    private static synchronized Mutant mutantAt(int index) {
        return MUTANTS.get(index);
    }
}
