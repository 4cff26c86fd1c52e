package dev.evertest.core.instrument;

import java.util.ArrayList;
import java.util.List;

/** A line's {@code throw} statement, or all else on it that can raise an exception. */
public final class ThrowSite {
    public final int line;
    public final boolean explicit;

    final List<String> callees = new ArrayList<>(2);

    ThrowSite(int line, boolean explicit) {
        this.line = line;
        this.explicit = explicit;
    }

    public boolean calls(String methodName) {
        return callees.contains(methodName);
    }
}
