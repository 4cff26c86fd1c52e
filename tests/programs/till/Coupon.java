package till;

public final class Coupon {
    private final int percent;

    public Coupon(int percent) {
        this.percent = percent;
    }

    public int apply(int amount) {
        return amount - amount * percent / 100;
    }

    public String code() {
        return percent == 0 ? null : "OFF" + percent;
    }
}
