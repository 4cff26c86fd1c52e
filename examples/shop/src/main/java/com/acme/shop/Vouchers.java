package com.acme.shop;

/** Reads the codes that customers type at the checkout. */
public final class Vouchers {
    private static final int LARGEST_PERCENT = 30;

    private Vouchers() {}

    /** Returns the discount of a code such as {@code SPRING-15}, or 0 if the code gives none. */
    public static int percentOff(String code) {
        int dash = code.indexOf('-');
        if (dash < 0) {
            return 0;
        }
        return Math.min(Integer.parseInt(code.substring(dash + 1)), LARGEST_PERCENT);
    }
}
