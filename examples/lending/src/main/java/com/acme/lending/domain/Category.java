package com.acme.lending.domain;

public enum Category {
    FICTION,
    SCIENCE,
    REFERENCE
}
