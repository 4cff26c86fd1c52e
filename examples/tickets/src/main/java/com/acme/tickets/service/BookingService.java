package com.acme.tickets.service;

import com.acme.tickets.domain.Booking;
import com.acme.tickets.domain.BookingRepository;
import com.acme.tickets.domain.Concert;
import com.acme.tickets.domain.ConcertRepository;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

@Service
@Transactional
public class BookingService {
    private final ConcertRepository concerts;
    private final BookingRepository bookings;
    private final PricingService pricing;
    private final PaymentClient payments;

    public BookingService(
            ConcertRepository concerts, BookingRepository bookings, PricingService pricing, PaymentClient payments) {
        this.concerts = concerts;
        this.bookings = bookings;
        this.pricing = pricing;
        this.payments = payments;
    }

    public Mono<Booking> book(Order order) {
        if (order.seats() < 1) {
            return Mono.error(new RefusedException("A booking needs a seat"));
        }
        return concerts.findById(order.concertId())
                .filter(concert -> !concert.cancelled())
                .switchIfEmpty(Mono.error(() -> new RefusedException("This concert is not on sale")))
                .flatMap(concert -> reserve(concert, order.seats()))
                .flatMap(concert -> pricing.quote(concert.id(), order.seats()))
                .flatMap(quote -> pay(order, quote));
    }

    public Mono<Booking> find(long id) {
        return bookings.findById(id);
    }

    /** Emits the amount that is paid back, which is four fifths of the price. */
    public Mono<Integer> cancel(long id) {
        return bookings.findById(id).flatMap(booking -> {
            int cents = booking.paidInCents() * 4 / 5;
            return concerts.findById(booking.concertId())
                    .map(concert -> concert.withFreeSeats(concert.freeSeats() + booking.seats()))
                    .flatMap(concerts::save)
                    .then(bookings.delete(booking))
                    .then(payments.refund(booking.email(), cents))
                    .thenReturn(cents);
        });
    }

    private Mono<Concert> reserve(Concert concert, int seats) {
        if (seats > concert.freeSeats()) {
            return Mono.error(new RefusedException("Only " + concert.freeSeats() + " seats are left"));
        }
        return concerts.save(concert.withFreeSeats(concert.freeSeats() - seats));
    }

    private Mono<Booking> pay(Order order, Quote quote) {
        return payments.charge(order.email(), quote.cents())
                .flatMap(isPaid -> isPaid
                        ? bookings.save(
                                new Booking(null, order.concertId(), order.email(), order.seats(), quote.cents()))
                        : Mono.error(new RefusedException("The payment was declined")));
    }
}
