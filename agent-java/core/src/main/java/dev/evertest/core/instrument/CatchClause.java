package dev.evertest.core.instrument;

import java.util.Set;

/** A caught type, and the lines with a call that it guards. */
final class CatchClause {
    final String type;
    final Set<Integer> lines;

    CatchClause(String type, Set<Integer> lines) {
        this.type = type;
        this.lines = Set.copyOf(lines);
    }
}
