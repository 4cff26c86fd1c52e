package com.acme;

@Service
final class Ledger {
    private final int cents;

    Ledger(int cents) {
        this.cents = cents;
    }

    int balance(int account) {
        return account * cents;
    }
}
