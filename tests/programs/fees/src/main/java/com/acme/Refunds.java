package com.acme;

import java.util.Objects;

class Refunds {
    private final Ledger ledger;

    Refunds(Ledger ledger) {
        this.ledger = Objects.requireNonNull(ledger);
    }

    int refund(int account) {
        return ledger.balance(account) / 2;
    }
}
