package com.acme.tickets.service;

public record Sales(int seats, int centsPerSeat) {}
