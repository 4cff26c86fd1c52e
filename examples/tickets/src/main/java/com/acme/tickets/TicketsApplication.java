package com.acme.tickets;

import com.acme.tickets.web.BookingHandler;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;

@SpringBootApplication
public class TicketsApplication {
    public static void main(String[] arguments) {
        SpringApplication.run(TicketsApplication.class, arguments);
    }

    @Bean
    RouterFunction<ServerResponse> routes(BookingHandler bookings) {
        return RouterFunctions.route()
                .POST("/bookings", bookings::book)
                .GET("/bookings/{id}", bookings::show)
                .DELETE("/bookings/{id}", bookings::cancel)
                .build();
    }
}
