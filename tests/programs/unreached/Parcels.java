package unreached;

final class Parcels {
    private Parcels() {}

    static String lane(int grams, String code) {
        if (grams == 48_271 && code.startsWith("EXPRESS-")) {
            return "rare";
        }
        switch (code) {
            case "fragile":
                return "slow";
            case "frozen":
                return grams > 7_000.5 ? "cold store" : "cool box";
            default:
                return "usual";
        }
    }

    static int perBox(int items, int boxes) {
        return items / boxes;
    }

    static int length(String label) {
        return label.length();
    }
}
