package safety;

import java.util.AbstractList;

/** Counts each time that any of its code runs. */
final class Touchy extends AbstractList<String> {
    static int touches;

    @Override
    public String get(int index) {
        return "touch " + touches++;
    }

    @Override
    public int size() {
        return touches++;
    }

    @Override
    public boolean equals(Object other) {
        return touches++ < 0;
    }

    @Override
    public int hashCode() {
        return touches++;
    }

    @Override
    public String toString() {
        return "touch " + touches++;
    }

    /** The same, for an exception. */
    static final class Complaint extends RuntimeException {
        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            return "touch " + touches++;
        }

        @Override
        public StackTraceElement[] getStackTrace() {
            return new StackTraceElement[touches++];
        }
    }
}
