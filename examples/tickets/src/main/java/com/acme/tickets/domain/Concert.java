package com.acme.tickets.domain;

import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;

@Table("CONCERT")
public record Concert(@Id Long id, String title, int priceInCents, int freeSeats, boolean cancelled) {
    public Concert withFreeSeats(int seats) {
        return new Concert(id, title, priceInCents, seats, cancelled);
    }
}
