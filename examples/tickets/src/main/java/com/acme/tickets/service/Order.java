package com.acme.tickets.service;

public record Order(long concertId, String email, int seats) {}
