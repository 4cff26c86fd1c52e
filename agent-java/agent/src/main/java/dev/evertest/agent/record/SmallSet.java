package dev.evertest.agent.record;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A copy-on-write set that never blocks. Each method that has run has several, so size matters: an empty one takes 16
 * bytes, where a concurrent hash set takes 80 and then a table.
 */
@SuppressWarnings("serial")
final class SmallSet<T> extends AtomicReference<List<T>> {
    SmallSet() {
        super(Collections.emptyList());
    }

    /** Returns false if the set already has an equal element. */
    boolean add(T element) {
        while (true) {
            List<T> known = get();
            if (known.contains(element)) {
                return false;
            }
            List<T> more = new ArrayList<>(known);
            more.add(element);
            if (compareAndSet(known, Immutable.listCopy(more))) {
                return true;
            }
        }
    }

    void clear() {
        set(Collections.emptyList());
    }
}
