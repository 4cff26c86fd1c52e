package com.acme.tickets.domain;

import org.springframework.data.repository.reactive.ReactiveCrudRepository;
import reactor.core.publisher.Flux;

public interface BookingRepository extends ReactiveCrudRepository<Booking, Long> {
    Flux<Booking> findByConcertId(long concertId);
}
