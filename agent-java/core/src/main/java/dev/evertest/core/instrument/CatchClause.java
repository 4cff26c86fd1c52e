package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.Set;

/** Pairs a caught type with the lines in its {@code try} block that make a call. */
final class CatchClause {
    final String type;
    final Set<Integer> lines;

    CatchClause(String type, Set<Integer> lines) {
        this.type = type;
        this.lines = Immutable.setCopy(lines);
    }
}
