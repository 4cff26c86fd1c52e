package com.acme.tickets.service;

import com.acme.tickets.domain.Booking;
import com.acme.tickets.domain.BookingRepository;
import com.acme.tickets.domain.Concert;
import com.acme.tickets.domain.ConcertRepository;
import java.util.Comparator;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Service
public class ConcertService {
    private static final int SEATS_PER_ROW = 20;

    private final ConcertRepository concerts;
    private final BookingRepository bookings;
    private final SeatingClient seating;

    public ConcertService(ConcertRepository concerts, BookingRepository bookings, SeatingClient seating) {
        this.concerts = concerts;
        this.bookings = bookings;
        this.seating = seating;
    }

    /** Returns the concerts that can still be booked, the cheapest first. */
    public Flux<Concert> onSale(String title) {
        Flux<Concert> found = title.isBlank() ? concerts.findAll() : concerts.findByTitleContainingIgnoreCase(title);
        return found.filter(concert -> !concert.cancelled() && concert.freeSeats() > 0)
                .sort(Comparator.comparingInt(Concert::priceInCents));
    }

    public Mono<Concert> announce(Mono<Concert> draft) {
        return draft.flatMap(concert -> concert.priceInCents() < 0
                ? Mono.error(new RefusedException("A price cannot be negative"))
                : concerts.save(concert));
    }

    public Flux<String> aisleSeats(long concertId, int count) {
        return seating.freeSeats(concertId)
                .limitRate(16)
                .filter(seat -> seat % SEATS_PER_ROW == 1)
                .map(seat -> "Row " + (seat / SEATS_PER_ROW + 1))
                .take(count);
    }

    public Mono<Sales> sales(long concertId) {
        return bookings.findByConcertId(concertId).collectList().map(all -> {
            int seats = all.stream().mapToInt(Booking::seats).sum();
            int cents = all.stream().mapToInt(Booking::paidInCents).sum();
            // This bug is planted: a concert without bookings makes it divide by zero.
            return new Sales(seats, cents / seats);
        });
    }
}
