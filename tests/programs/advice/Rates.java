package advice;

/** The tests leave it unwatched. */
final class Rates {
    private Rates() {}

    static int checked(int words) {
        return 100 / words;
    }
}
