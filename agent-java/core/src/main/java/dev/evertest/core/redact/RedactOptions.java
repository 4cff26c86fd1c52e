package dev.evertest.core.redact;

import dev.evertest.protocol.Redaction;
import java.util.List;

/** What the owner has chosen for redaction. */
public final class RedactOptions {
    final Redaction.Mode mode;

    /** The names and the types whose values are secret, beside the built-in ones. */
    final List<String> names;

    final List<String> types;

    /** The words, fields and types that are harmless. The rules still hold for them. */
    final List<String> keep;

    public RedactOptions(Redaction.Mode mode, List<String> names, List<String> types, List<String> keep) {
        this.mode = mode;
        this.names = List.copyOf(names);
        this.types = List.copyOf(types);
        this.keep = List.copyOf(keep);
    }
}
