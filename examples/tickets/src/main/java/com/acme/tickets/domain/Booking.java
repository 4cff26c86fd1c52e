package com.acme.tickets.domain;

import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;

@Table("BOOKING")
public record Booking(@Id Long id, long concertId, String email, int seats, int paidInCents) {}
