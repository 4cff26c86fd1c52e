package com.acme.tickets.service;

import java.util.logging.Level;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SignalType;

/** Stands in for a hall's own system. The log category {@code tickets.demand} shows how many seats it is asked for. */
@Component
public class SeatingClient {
    public Flux<Integer> freeSeats(long concertId) {
        return Flux.range(1, 10_000).log("tickets.demand", Level.FINE, SignalType.REQUEST, SignalType.CANCEL);
    }
}
