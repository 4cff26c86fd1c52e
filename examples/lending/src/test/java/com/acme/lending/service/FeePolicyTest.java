package com.acme.lending.service;

import static org.assertj.core.api.Assertions.assertThat;

import com.acme.lending.domain.Tier;
import org.junit.jupiter.api.Test;

class FeePolicyTest {
    @Test
    void eachLateDayCostsAQuarter() {
        assertThat(new FeePolicy().lateFee(4, Tier.STANDARD)).isEqualByComparingTo("1.00");
    }
}
