package dev.evertest.core.instrument;

/** Says why a method cannot safely have probes. */
final class LeftAlone extends Exception {
    private static final long serialVersionUID = 1L;

    LeftAlone(String reason) {
        super(reason, null, false, false);
    }
}
