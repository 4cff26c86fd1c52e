package com.acme.tickets.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import com.acme.tickets.domain.Concert;
import com.acme.tickets.domain.ConcertRepository;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class PricingServiceTest {
    @Test
    void aQuoteIncludesTheProvidersFee() {
        ConcertRepository concerts = mock();
        when(concerts.findById(1L)).thenReturn(Mono.just(new Concert(1L, "Recital", 1000, 50, false)));

        StepVerifier.create(new PricingService(concerts, new PaymentClient(Duration.ZERO)).quote(1, 2))
                .assertNext(quote -> assertThat(quote.cents()).isEqualTo(2050))
                .verifyComplete();
    }
}
