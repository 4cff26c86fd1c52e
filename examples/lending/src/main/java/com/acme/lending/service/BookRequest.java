package com.acme.lending.service;

import com.acme.lending.domain.Category;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import lombok.Data;

@Data
public class BookRequest {
    @NotNull
    @Pattern(regexp = "\\d{13}")
    private String isbn;

    @NotBlank
    private String title;

    private Category category;

    @Min(1)
    private int copies;
}
