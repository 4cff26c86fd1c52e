package till;

import java.util.ArrayList;
import java.util.List;

public class Till {
    public static final int MOST_ITEMS = 9;

    private final List<Integer> prices = new ArrayList<>();
    private final Ledger ledger;

    public Till(Ledger ledger) {
        this.ledger = ledger;
    }

    public void add(int price, int times) {
        for (int i = 0; i < times; i++) {
            prices.add(price);
        }
    }

    public int total() {
        int sum = 0;
        for (int price : prices) {
            sum += price;
        }
        return ledger.rounded(sum);
    }

    public String receipt(String title, boolean loud) {
        return title + ": " + prices.size() + " items";
    }

    public static int tax(int amount) {
        return amount * 20 / 100;
    }

    public static int change(int paid, int due) {
        return paid - due;
    }

    public static String greet(String name) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("no name");
        }
        return "Hello, " + name;
    }

    public static boolean isLarge(int amount) {
        return amount > 100;
    }

    public static int tip(int amount) {
        return share(amount, 10);
    }

    public static int share(int amount, int percent) {
        return amount * percent / 100;
    }
}
