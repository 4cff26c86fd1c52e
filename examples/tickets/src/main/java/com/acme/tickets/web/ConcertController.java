package com.acme.tickets.web;

import com.acme.tickets.domain.Concert;
import com.acme.tickets.service.ConcertService;
import com.acme.tickets.service.PricingService;
import com.acme.tickets.service.Quote;
import com.acme.tickets.service.RefusedException;
import com.acme.tickets.service.ReportService;
import com.acme.tickets.service.Sales;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@RestController
@RequestMapping("/concerts")
public class ConcertController {
    private static final int MOST_SEATS = 5;

    private final ConcertService concerts;
    private final PricingService pricing;
    private final ReportService reports;

    public ConcertController(ConcertService concerts, PricingService pricing, ReportService reports) {
        this.concerts = concerts;
        this.pricing = pricing;
        this.reports = reports;
    }

    @GetMapping
    public Mono<List<String>> titles(@RequestParam(defaultValue = "") String title) {
        return concerts.onSale(title).map(Concert::title).collectList();
    }

    @GetMapping("/nearly-sold-out")
    public Mono<List<String>> nearlySoldOut() {
        return reports.nearlySoldOut(MOST_SEATS).collectList();
    }

    @PostMapping
    public Mono<ResponseEntity<Concert>> announce(@RequestBody Mono<Concert> draft) {
        return concerts.announce(draft)
                .map(concert -> ResponseEntity.status(HttpStatus.CREATED).body(concert));
    }

    @GetMapping("/{id}/quote")
    public Mono<ResponseEntity<Quote>> quote(@PathVariable long id, @RequestParam int seats) {
        return pricing.quote(id, seats)
                .map(ResponseEntity::ok)
                .defaultIfEmpty(ResponseEntity.notFound().build());
    }

    @GetMapping("/{id}/aisle-seats")
    public Mono<List<String>> aisleSeats(@PathVariable long id, @RequestParam int count) {
        return concerts.aisleSeats(id, Math.min(count, MOST_SEATS)).collectList();
    }

    @GetMapping("/{id}/sales")
    public Mono<Sales> sales(@PathVariable long id) {
        return concerts.sales(id);
    }

    @ExceptionHandler
    public ProblemDetail refused(RefusedException refusal) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, refusal.getMessage());
    }
}
