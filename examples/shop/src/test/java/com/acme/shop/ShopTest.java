package com.acme.shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import org.junit.jupiter.api.Test;

class ShopTest {
    @Test
    void smallOrderPaysListPrice() {
        Order order = new Order("SKU-1", 2, new BigDecimal("3.00"));
        assertEquals(new BigDecimal("6.00"), new Pricing(10).total(order, Tier.BASIC));
    }

    @Test
    void lightParcelPaysFlatFee() {
        assertEquals(450, Shipping.fee(1_200, false));
    }

    @Test
    void farPlacesTakeLonger() {
        assertEquals(1, Shipping.days(120));
        assertEquals(4, Shipping.days(1_100));
    }

    @Test
    void voucherGivesItsPercent() {
        assertEquals(10, Vouchers.percentOff("AUTUMN-10"));
    }

    @Test
    void purchaseEarnsPoints() {
        LoyaltyAccount account = new LoyaltyAccount(0);
        account.addPurchase(2_550);
        assertEquals(25, account.getPoints());
    }
}
