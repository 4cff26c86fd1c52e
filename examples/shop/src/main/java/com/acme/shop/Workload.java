package com.acme.shop;

import java.math.BigDecimal;
import java.util.Random;

/** Plays production: 100,000 checkouts, or as many as the argument says. */
public final class Workload {
    private static final String[] CODES = {"WELCOME", "SPRING-15", "VIP-40", "NEWSLETTER"};

    private Workload() {}

    public static void main(String[] arguments) {
        int checkouts = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 100_000;
        Random random = new Random(7);
        Pricing pricing = new Pricing(10);
        long revenue = 0;
        int failed = 0;
        for (int i = 0; i < checkouts; i++) {
            // One customer types a code with two dashes in it.
            String code = i == 73_412 ? "BLACK-FRIDAY-20" : CODES[random.nextInt(CODES.length)];
            Order order = new Order("SKU-" + random.nextInt(40), random.nextInt(14), new BigDecimal("4.50"));
            try {
                LoyaltyAccount account = new LoyaltyAccount(random.nextInt(1_200));
                account.addPurchase(100 * random.nextInt(90));
                int percent = 100 - Vouchers.percentOff(code);
                long cents = pricing.total(order, account.getTier())
                        .movePointRight(2)
                        .longValue();
                boolean express = Shipping.days(1 + random.nextInt(900)) > 1 && random.nextInt(4) == 0;
                revenue += cents * percent / 100 + Shipping.fee(250 * order.getQuantity(), express);
            } catch (RuntimeException e) {
                failed++;
            }
        }
        System.out.println(checkouts + " checkouts, " + failed + " refused or failed, revenue " + revenue / 100);
    }
}
