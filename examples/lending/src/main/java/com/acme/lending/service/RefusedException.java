package com.acme.lending.service;

public class RefusedException extends RuntimeException {
    public RefusedException(String reason) {
        super(reason);
    }
}
