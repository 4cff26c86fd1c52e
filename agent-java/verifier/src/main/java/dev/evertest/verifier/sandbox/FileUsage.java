package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Notes which of the project's files a request uses, so that the analyzer knows which edits put its result out of date.
 *
 * <p>A class is initialised only once for many requests. So whoever uses it also uses what its initialiser has run.
 */
public final class FileUsage {
    private static final long FNV_OFFSET = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    private static final Map<String, Integer> NUMBERS = new HashMap<>();
    private static final List<Long> KEYS = new ArrayList<>();

    /** For each class, its supertypes and the classes that its initialiser has used. */
    private static final List<BitSet> IMPLIED = new ArrayList<>();

    /** The initialisers that are running, innermost first. Each is its class's number and the depth around it. */
    private static final Deque<int[]> INITIALIZERS = new ArrayDeque<>();

    private static final BitSet USED = new BitSet();
    private static final Set<String> LASTING = new HashSet<>();
    private static final List<Long> NEW_LASTING = new ArrayList<>();

    /** Spares most calls the lock. It is cleared whenever a use could be news. */
    private static volatile boolean[] isNoted = {};

    static {
        Guard.usageListener = FileUsage::note;
    }

    private FileUsage() {}

    /** Returns the keys of the class files that have been used since the last call. */
    public static synchronized List<Long> takeUsed() {
        List<Long> keys = new ArrayList<>();
        for (BitSet added = (BitSet) USED.clone(); !added.isEmpty(); ) {
            BitSet next = new BitSet();
            added.stream().forEach(number -> next.or(IMPLIED.get(number)));
            next.andNot(USED);
            USED.or(next);
            added = next;
        }
        USED.stream().forEach(number -> keys.add(KEYS.get(number)));
        USED.clear();
        INITIALIZERS.clear();
        isNoted = new boolean[KEYS.size()];
        return keys;
    }

    /** Returns the keys of the files that have been passed to {@link #noteLasting} since the last call. */
    public static synchronized List<Long> takeLasting() {
        List<Long> keys = List.copyOf(NEW_LASTING);
        NEW_LASTING.clear();
        return keys;
    }

    /** Notes a file whose later uses cannot be seen. */
    static synchronized void noteLasting(String path) {
        if (LASTING.add(path)) {
            NEW_LASTING.add(keyOf(path));
        }
    }

    /** Returns the number by which hooks refer to a class, given its internal name. */
    static synchronized int numberOf(String className) {
        return NUMBERS.computeIfAbsent(className, name -> {
            KEYS.add(keyOf(name + ".class"));
            IMPLIED.add(new BitSet());
            return KEYS.size() - 1;
        });
    }

    static synchronized void addSupertype(String className, String supertype) {
        IMPLIED.get(numberOf(className)).set(numberOf(supertype));
    }

    static long keyOf(String path) {
        long hash = FNV_OFFSET;
        for (byte each : path.getBytes(StandardCharsets.UTF_8)) {
            hash = (hash ^ Byte.toUnsignedLong(each)) * FNV_PRIME;
        }
        return hash;
    }

    private static void note(int number) {
        boolean[] noted = isNoted;
        if (number < 0 || number >= noted.length || !noted[number]) {
            noteAnew(number < 0 ? ~number : number, number < 0);
        }
    }

    private static synchronized void noteAnew(int number, boolean beginsInitializer) {
        while (!INITIALIZERS.isEmpty() && INITIALIZERS.peek()[1] >= Guard.initializerDepth) {
            INITIALIZERS.pop();
        }
        INITIALIZERS.forEach(initializer -> IMPLIED.get(initializer[0]).set(number));
        USED.set(number);
        if (beginsInitializer) {
            INITIALIZERS.push(new int[] {number, Guard.initializerDepth});
        }
        if (beginsInitializer || number >= isNoted.length) {
            isNoted = new boolean[KEYS.size()];
        }
        isNoted[number] = true;
    }
}
