package com.acme.shop;

/** The carrier's rates. */
public final class Shipping {
    private Shipping() {}

    /** Returns the fee in cents. Heavy parcels pay by weight, and express doubles it. */
    public static int fee(int grams, boolean express) {
        int cents = grams > 2_000 ? 900 + grams / 100 : 450;
        return express ? 2 * cents : cents;
    }

    /** Returns the days that delivery takes. */
    public static int days(int kilometres) {
        return kilometres > 500 ? 2 + kilometres / 500 : 1;
    }
}
