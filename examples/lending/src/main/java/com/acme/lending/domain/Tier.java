package com.acme.lending.domain;

public enum Tier {
    STANDARD,
    PREMIUM
}
