package com.acme.lending.service;

import com.acme.lending.domain.Book;
import com.acme.lending.domain.Category;

public record BookView(Long id, String title, Category category, int available) {
    static BookView of(Book book) {
        return new BookView(book.getId(), book.getTitle(), book.getCategory(), book.getAvailable());
    }
}
