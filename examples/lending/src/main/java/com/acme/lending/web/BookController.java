package com.acme.lending.web;

import com.acme.lending.service.BookRequest;
import com.acme.lending.service.BookView;
import com.acme.lending.service.CatalogService;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.web.PageableDefault;
import org.springframework.http.ResponseEntity;
import org.springframework.validation.BindingResult;
import org.springframework.validation.FieldError;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/books")
public class BookController {
    @Autowired
    private CatalogService catalogService;

    @GetMapping
    public ResponseEntity<List<BookView>> search(
            @RequestParam(required = false) String title, @PageableDefault(size = 3) Pageable pageable) {
        Page<BookView> page = catalogService.search(title, pageable);
        if (page.isEmpty()) {
            return ResponseEntity.noContent().build();
        }
        return ResponseEntity.ok()
                .header("X-Total-Count", String.valueOf(page.getTotalElements()))
                .body(page.getContent());
    }

    @GetMapping("/{id}")
    public ResponseEntity<BookView> find(@PathVariable Long id) {
        return catalogService
                .find(id)
                .map(ResponseEntity::ok)
                .orElseGet(() -> ResponseEntity.notFound().build());
    }

    @PostMapping
    public ResponseEntity<?> add(
            @Valid @RequestBody BookRequest request, BindingResult binding, HttpServletRequest http) {
        if (binding.hasErrors()) {
            Map<String, String> errors = new TreeMap<>();
            for (FieldError error : binding.getFieldErrors()) {
                errors.put(error.getField(), error.getDefaultMessage());
            }
            return ResponseEntity.badRequest().body(errors);
        }
        BookView book = catalogService.add(request);
        return ResponseEntity.created(URI.create(http.getRequestURI() + "/" + book.id()))
                .body(book);
    }

    @PatchMapping("/{id}")
    public BookView restock(@PathVariable Long id, @RequestParam int change) {
        return catalogService.restock(id, change);
    }

    @DeleteMapping("/{id}")
    public ResponseEntity<Void> remove(@PathVariable Long id) {
        catalogService.remove(id);
        return ResponseEntity.noContent().build();
    }
}
