package com.acme;

@Service
final class Ledger {
    int balance(int account) {
        return account * 100;
    }
}
