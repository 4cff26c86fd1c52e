package com.acme.tickets.domain;

import org.springframework.data.repository.reactive.ReactiveCrudRepository;
import reactor.core.publisher.Flux;

public interface ConcertRepository extends ReactiveCrudRepository<Concert, Long> {
    Flux<Concert> findByTitleContainingIgnoreCase(String part);
}
