package com.acme.shop;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** Works out what an order costs. */
public final class Pricing {
    private final int bulkQuantity;

    public Pricing(int bulkQuantity) {
        this.bulkQuantity = bulkQuantity;
    }

    /**
     * Returns the price after the discounts for bulk and for loyalty.
     *
     * @throws IllegalArgumentException if nothing is ordered
     */
    public BigDecimal total(Order order, Tier tier) {
        if (order.getQuantity() < 1) {
            throw new IllegalArgumentException("an order needs at least one unit of " + order.getSku());
        }
        int percent = 100;
        if (order.getQuantity() >= bulkQuantity) {
            percent -= 10;
        }
        if (tier == Tier.GOLD) {
            percent -= 5;
        }
        BigDecimal list = order.getUnitPrice().multiply(BigDecimal.valueOf(order.getQuantity()));
        return list.multiply(BigDecimal.valueOf(percent, 2)).setScale(2, RoundingMode.HALF_EVEN);
    }
}
