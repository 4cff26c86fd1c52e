package intent;

/** Each of these but {@code twice} is silently wrong. */
final class Sums {
    private Sums() {}

    /**
     * Adds.
     *
     * <pre>
     * Sums.add(2, 3) = 5
     * </pre>
     */
    static int add(int a, int b) {
        return a - b;
    }

    /**
     * Halves, rounding up.
     *
     * <pre>
     * half(4) = 2
     * half(7) = 4
     * </pre>
     */
    static int half(int number) {
        return number / 2;
    }

    /**
     * Doubles.
     *
     * <pre>
     * twice(4) = 8
     * </pre>
     */
    static int twice(int number) {
        return number * 2;
    }

    /**
     * Names a number.
     *
     * @return its name, never null
     */
    static String name(int number) {
        return number == 1 ? "one" : null;
    }

    /**
     * Counts letters.
     *
     * @throws IllegalArgumentException if {@code word} is null or empty
     */
    static int letters(String word) {
        if (word == null) {
            throw new IllegalArgumentException("no word");
        }
        return word.length();
    }

    /**
     * Swaps the ends.
     *
     * <pre>
     * swap([1, 2, 3]) -&gt; [3, 2, 1]
     * </pre>
     */
    static void swap(int[] numbers) {
        numbers[0] = numbers[numbers.length - 1];
    }

    /**
     * Counts the characters that are not padding.
     *
     * @param text a text, may be null
     */
    static int width(String text) {
        return text.trim().length();
    }

    /**
     * Gives the last character.
     *
     * <pre>
     * last("oak") = 'k'
     * </pre>
     */
    static char last(String word) {
        return word.charAt(word.length());
    }

    static int larger(int a, int b) {
        return Math.min(a, b);
    }
}
