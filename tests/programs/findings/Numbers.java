package findings;

import java.util.Objects;

public final class Numbers {
    private Numbers() {}

    public static int ratio(int part, int whole) {
        return part / whole;
    }

    /** Throwing the exception again does not make it intended. */
    public static int retry(String text) {
        try {
            return Integer.parseInt(text);
        } catch (RuntimeException e) {
            System.out.println("not a number");
            throw e;
        }
    }

    /**
     * Reads a text such as {@code 15%}.
     *
     * @throws NumberFormatException if it is not one
     */
    static int percent(String text) {
        if (text.isBlank()) {
            throw new NumberFormatException(text);
        }
        return text.charAt(text.length() - 2) - '0';
    }

    enum Unit {
        GRAM
    }

    /** The generated {@code valueOf} is in the project, but it is the JDK that rejects the name. */
    static Unit unit(String name) {
        return Unit.valueOf(name.strip());
    }

    static int depth(int level) {
        return level == 0 ? 0 : 1 + depth(level - 2);
    }

    /**
     * Reads a number.
     *
     * @throws IllegalArgumentException if it is none
     */
    static long documented(String text) {
        return Long.parseLong(text);
    }

    static int checked(String text) {
        return Objects.requireNonNull(text).length();
    }

    static void refuse(int amount) {
        if (amount > 0) {
            throw new UnsupportedOperationException("not for " + amount);
        }
    }

    static double lenient(String text) {
        try {
            return strict(text);
        } catch (NumberFormatException e) {
            return Double.NaN;
        }
    }

    static double strict(String text) {
        return Double.parseDouble(text);
    }
}
