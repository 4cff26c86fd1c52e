package dev.evertest.core.snapshot;

import dev.evertest.protocol.Limits;
import java.util.ArrayList;
import java.util.List;

/**
 * Limits what a snapshot reads far from the call. An object is <em>far</em> if it takes two or more fields to get to it
 * from a root: the receiver, an argument, the result or an answer. Most of what a call can reach is far, such as
 * caches and lookup tables, and the call reads little of that.
 */
final class FarObjects {
    private static final int MIN_DISTANCE = 2;

    /** The far objects of one root get this fraction of a scenario's bytes. */
    private static final int BYTES_DIVISOR = 16;

    /** A far collection or array gets this fraction of the elements that a near one gets. */
    private static final int ELEMENTS_DIVISOR = 10;

    private final Limits limits;
    private final List<ObjectCopy> trimmed = new ArrayList<>(0);
    private boolean isLimited;

    FarObjects(Limits limits, boolean isLimited) {
        this.limits = limits;
        this.isLimited = isLimited;
    }

    boolean isLimited() {
        return isLimited;
    }

    boolean hasRoomFor(ObjectCopy copy) {
        return !appliesTo(copy) || copy.root.farBytes < limits.scenario_bytes / BYTES_DIVISOR;
    }

    int maxElements(ObjectCopy copy) {
        return appliesTo(copy) ? (limits.elements + ELEMENTS_DIVISOR - 1) / ELEMENTS_DIVISOR : limits.elements;
    }

    void noteRead(ObjectCopy copy, int bytes) {
        if (appliesTo(copy)) {
            copy.root.farBytes += bytes;
            if (copy.cut) {
                trimmed.add(copy);
            }
        }
    }

    /** Makes a copy a root if it was cut for being far. Returns whether it was, and so must be read again. */
    boolean makeRoot(ObjectCopy copy) {
        boolean wasTrimmed = copy.cut && trimmed.remove(copy);
        if (wasTrimmed) {
            copy.root = copy;
            copy.distance = 0;
        }
        return wasTrimmed;
    }

    /** Ends the limits, and returns the copies that must be read again. */
    List<ObjectCopy> lift() {
        isLimited = false;
        List<ObjectCopy> unread = new ArrayList<>(trimmed);
        trimmed.clear();
        return unread;
    }

    private boolean appliesTo(ObjectCopy copy) {
        return isLimited && copy.distance >= MIN_DISTANCE;
    }
}
