package com.acme.lending.service;

public class NotFoundException extends RuntimeException {
    public NotFoundException(String what, Object key) {
        super(what + " " + key + " does not exist");
    }
}
