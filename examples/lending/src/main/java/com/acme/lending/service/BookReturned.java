package com.acme.lending.service;

public record BookReturned(Long bookId, int available) {}
