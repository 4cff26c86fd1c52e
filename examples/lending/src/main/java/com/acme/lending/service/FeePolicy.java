package com.acme.lending.service;

import com.acme.lending.domain.Tier;
import java.math.BigDecimal;
import org.springframework.stereotype.Component;

@Component
public class FeePolicy {
    private static final BigDecimal DAILY = new BigDecimal("0.25");
    private static final BigDecimal MOST = new BigDecimal("15.00");

    public BigDecimal lateFee(long daysLate, Tier tier) {
        long charged = tier == Tier.PREMIUM ? daysLate - 7 : daysLate;
        if (charged <= 0) {
            return BigDecimal.ZERO;
        }
        return DAILY.multiply(BigDecimal.valueOf(charged)).min(MOST);
    }
}
