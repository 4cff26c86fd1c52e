package com.acme.lending.service;

import com.acme.lending.domain.Book;
import com.acme.lending.domain.BookRepository;
import com.acme.lending.domain.Category;
import com.acme.lending.domain.LoanRepository;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
@Transactional
public class CatalogService {
    @Autowired
    private BookRepository bookRepository;

    @Autowired
    private LoanRepository loanRepository;

    @Autowired
    private BookMapper bookMapper;

    @Transactional(readOnly = true)
    public Page<BookView> search(String title, Pageable pageable) {
        Page<Book> books = title == null || title.isBlank()
                ? bookRepository.findAll(pageable)
                : bookRepository.findByTitleContainingIgnoreCase(title.trim(), pageable);
        return books.map(bookMapper::toView);
    }

    public Optional<BookView> find(Long id) {
        return bookRepository.findById(id).map(bookMapper::toView);
    }

    public BookView add(BookRequest request) {
        Book book = Book.builder()
                .isbn(request.getIsbn())
                .title(request.getTitle().trim())
                .category(request.getCategory() == null ? Category.FICTION : request.getCategory())
                .copies(request.getCopies())
                .available(request.getCopies())
                .build();
        try {
            return bookMapper.toView(bookRepository.saveAndFlush(book));
        } catch (DataIntegrityViolationException e) {
            throw new RefusedException("ISBN " + request.getIsbn() + " is in the catalog already");
        }
    }

    public BookView restock(Long id, int change) {
        Book book = bookRepository.findById(id).orElseThrow(() -> new NotFoundException("Book", id));
        if (book.getAvailable() + change < 0) {
            throw new RefusedException("Copies that are on loan cannot be written off");
        }
        book.setCopies(book.getCopies() + change);
        book.setAvailable(book.getAvailable() + change);
        return bookMapper.toView(book);
    }

    public void remove(Long id) {
        if (loanRepository.existsByBookId(id)) {
            throw new RefusedException("A book that has been lent stays in the catalog");
        }
        bookRepository.deleteById(id);
    }
}
