package com.acme;

import java.lang.reflect.Field;

final class Main {
    private Main() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Fees fees = new Fees();
        Field rates = Fees.class.getDeclaredField("rates");
        rates.setAccessible(true);
        rates.set(fees, (RateClient) zone -> zone + 1);
        System.out.println(fees.quote(2, 40) + " " + Fees.due(3) + " " + Fees.perItem(12, 4));
        System.out.println(new Refunds(new Ledger(7_331)).refund(4));
        try {
            fees.quote(2, 0);
        } catch (IllegalArgumentException refused) {
            new Thread(() -> Fees.perItem(1, 0)).start();
        }
    }
}
