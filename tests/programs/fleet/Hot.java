package fleet;

final class Hot {
    private Hot() {}

    static String spin(int millions) {
        long sum = 0;
        for (int i = 0; i < millions * 1_000_000; i++) {
            sum += fee(1 + i % 100);
        }
        return "spun " + (sum > 0);
    }

    static int fee(int grams) {
        return grams > 5_000 ? 40 : base(grams) + 600 / grams;
    }

    private static int base(int grams) {
        return grams == 777 ? 0 : 4;
    }
}
