package com.acme.tickets.web;

import com.acme.tickets.service.BookingService;
import com.acme.tickets.service.Order;
import com.acme.tickets.service.RefusedException;
import java.net.URI;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;

@Component
public class BookingHandler {
    private final BookingService bookings;

    public BookingHandler(BookingService bookings) {
        this.bookings = bookings;
    }

    public Mono<ServerResponse> book(ServerRequest request) {
        return request.bodyToMono(Order.class)
                .flatMap(bookings::book)
                .flatMap(booking -> ServerResponse.created(URI.create("/bookings/" + booking.id()))
                        .bodyValue(booking))
                .onErrorResume(
                        RefusedException.class,
                        refusal -> ServerResponse.status(HttpStatus.CONFLICT).bodyValue(refusal.getMessage()));
    }

    public Mono<ServerResponse> show(ServerRequest request) {
        return bookings.find(Long.parseLong(request.pathVariable("id")))
                .flatMap(booking -> ServerResponse.ok().bodyValue(booking))
                .switchIfEmpty(ServerResponse.notFound().build());
    }

    public Mono<ServerResponse> cancel(ServerRequest request) {
        return bookings.cancel(Long.parseLong(request.pathVariable("id")))
                .flatMap(cents -> ServerResponse.ok().bodyValue("Refunded " + cents + " cents"))
                .switchIfEmpty(ServerResponse.notFound().build());
    }
}
