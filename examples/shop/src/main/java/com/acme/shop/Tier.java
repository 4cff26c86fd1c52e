package com.acme.shop;

/** A customer's standing in the loyalty programme. */
public enum Tier {
    BASIC,
    SILVER,
    GOLD
}
