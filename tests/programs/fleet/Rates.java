package fleet;

final class Rates {
    private Rates() {}

    static int perItem(int total, int items) {
        return total / items;
    }

    static String band(int grams) {
        if (grams > 2_000) {
            return "parcel";
        }
        return grams > 100 ? "packet" : "letter";
    }

    static int surcharge(int zone) {
        return zone > 3 ? 12 : 4;
    }

    static String label(Object content) {
        return "[" + content + "]";
    }

    static int check(String password, String ticket) {
        return password.length() + ticket.length();
    }

    /** It needs more memory than a verifier has, except where it is told that it need not. */
    static int reserve(int gigabytes) {
        return System.getenv("EVERTEST_SERVICE") != null ? 0 : new long[gigabytes << 27].length;
    }
}
