package findings;

import java.util.Map;
import java.util.function.Function;

final class Lookup {
    final Function<String, String> source;

    /** Fails within {@code this(…)}, in a null check that only javac wrote. */
    Lookup(Map<String, String> values) {
        this(values::get);
    }

    private Lookup(Function<String, String> source) {
        this.source = source;
    }
}
