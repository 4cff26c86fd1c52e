package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.Redaction;
import java.util.List;

/** The redaction options that the user has configured. */
public final class RedactOptions {
    final Redaction.Mode mode;

    /** The names and the types whose values are secret, beside the built-in ones. */
    final List<String> names;

    final List<String> types;

    /** The words, fields and types that strict mode may keep. They are still replaced if a rule marks them as secret. */
    final List<String> keep;

    public RedactOptions(Redaction.Mode mode, List<String> names, List<String> types, List<String> keep) {
        this.mode = mode;
        this.names = Immutable.listCopy(names);
        this.types = Immutable.listCopy(types);
        this.keep = Immutable.listCopy(keep);
    }
}
