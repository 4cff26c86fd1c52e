package com.acme.tickets.service;

import com.acme.tickets.domain.Concert;
import com.acme.tickets.domain.ConcertRepository;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

@Service
public class PricingService {
    private static final int GROUP_SIZE = 10;

    private final ConcertRepository concerts;
    private final PaymentClient payments;

    public PricingService(ConcertRepository concerts, PaymentClient payments) {
        this.concerts = concerts;
        this.payments = payments;
    }

    public Mono<Quote> quote(long concertId, int seats) {
        return concerts.findById(concertId)
                .map(concert -> price(concert, seats))
                .flatMap(cents -> payments.fee(cents).map(fee -> new Quote(seats, cents + fee)));
    }

    private static int price(Concert concert, int seats) {
        int full = concert.priceInCents() * seats;
        return seats >= GROUP_SIZE ? full * 9 / 10 : full;
    }
}
