package intent;

final class Tally {
    private int total;
    private int resets;

    void add(int amount) {
        total += amount;
    }

    void reset() {
        total = 0;
        resets++;
    }

    int getTotal() {
        return total;
    }

    int getResets() {
        return resets;
    }
}
