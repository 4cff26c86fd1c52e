package fleet;

final class Hot {
    private Hot() {}

    static int fee(int grams) {
        return grams > 5_000 ? 40 : base(grams) + 600 / grams;
    }

    private static int base(int grams) {
        return grams == 777 ? 0 : 4;
    }
}
