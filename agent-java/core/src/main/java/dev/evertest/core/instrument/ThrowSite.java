package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A place where an exception can arise: either a line's {@code throw} statement, or everything else on that line. */
public final class ThrowSite {
    public final int line;
    public final boolean explicit;

    private List<String> callees = Collections.emptyList();

    ThrowSite(int line, boolean explicit) {
        this.line = line;
        this.explicit = explicit;
    }

    void addCallee(String methodName) {
        if (!calls(methodName)) {
            List<String> more = new ArrayList<>(callees);
            more.add(methodName.intern());
            callees = Immutable.listCopy(more);
        }
    }

    public boolean calls(String methodName) {
        return callees.contains(methodName);
    }
}
