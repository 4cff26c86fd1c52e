package com.acme.lending.service;

import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/** Stands where a real service would talk to a mail server. */
@Slf4j
@Component
public class Mailer {
    public void send(String email, String subject) {
        log.info("Sending \"{}\"", subject);
    }
}
