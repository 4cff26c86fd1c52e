package unreached;

final class Locker {
    private int parcels;
    private boolean sealed;

    void put() {
        parcels++;
    }

    void seal() {
        sealed = parcels > 1;
    }

    String state() {
        return sealed ? "sealed" : "open";
    }
}
