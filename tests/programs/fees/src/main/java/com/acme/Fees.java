package com.acme;

import java.time.LocalDate;
import java.time.ZoneOffset;

public class Fees {
    @Inject
    private RateClient rates;

    static int perItem(int total, int items) {
        return total / items;
    }

    static LocalDate due(int days) {
        return LocalDate.now(ZoneOffset.UTC).plusDays(days);
    }

    long quote(int zone, int grams) {
        if (grams <= 0) {
            throw new IllegalArgumentException("no weight");
        }
        long cents = rates.centsPerGram(zone) * (long) grams;
        rates.charged(zone, cents);
        return cents;
    }
}
