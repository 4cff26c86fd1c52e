package com.acme.tickets.service;

public record Quote(int seats, int cents) {}
