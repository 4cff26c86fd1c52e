package com.acme.lending.service;

import com.acme.lending.domain.Book;
import org.springframework.stereotype.Component;

@Component
public class BookMapper {
    public BookView toView(Book book) {
        return new BookView(book.getId(), book.getTitle(), book.getCategory(), book.getAvailable());
    }
}
