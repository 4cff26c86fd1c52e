package com.acme.tickets.service;

import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Mono;

/** Stands in for a payment provider, which answers late and on a thread of its own. */
@Component
public class PaymentClient {
    private static final int LIMIT_IN_CENTS = 50_000;

    private final Duration latency;

    public PaymentClient(@Value("${tickets.payment-latency}") Duration latency) {
        this.latency = latency;
    }

    public Mono<Integer> fee(int cents) {
        return Mono.just(30 + cents / 100).delayElement(latency);
    }

    public Mono<Boolean> charge(String email, int cents) {
        return Mono.just(cents <= LIMIT_IN_CENTS).delayElement(latency);
    }

    public Mono<Void> refund(String email, int cents) {
        return Mono.delay(latency).then();
    }
}
