package com.acme.tickets.service;

import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Flux;

@Service
public class ReportService {
    private final DatabaseClient database;

    public ReportService(DatabaseClient database) {
        this.database = database;
    }

    /** Emits a line for each concert that has at most this many free seats. */
    public Flux<String> nearlySoldOut(int seats) {
        return database.sql("select title, free_seats from concert where free_seats <= :seats order by id")
                .bind("seats", seats)
                .map(row -> row.get("title", String.class) + ": " + row.get("free_seats", Integer.class) + " left")
                .all();
    }
}
