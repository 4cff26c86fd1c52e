package com.acme;

public interface RateClient {
    int centsPerGram(int zone);

    default void charged(int zone, long cents) {}
}
