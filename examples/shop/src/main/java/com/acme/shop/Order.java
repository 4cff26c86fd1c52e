package com.acme.shop;

import java.math.BigDecimal;

/** Some units of one product. */
public final class Order {
    private final String sku;
    private final int quantity;
    private final BigDecimal unitPrice;

    public Order(String sku, int quantity, BigDecimal unitPrice) {
        this.sku = sku;
        this.quantity = quantity;
        this.unitPrice = unitPrice;
    }

    public String getSku() {
        return sku;
    }

    public int getQuantity() {
        return quantity;
    }

    public BigDecimal getUnitPrice() {
        return unitPrice;
    }
}
