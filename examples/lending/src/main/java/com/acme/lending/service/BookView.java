package com.acme.lending.service;

import com.acme.lending.domain.Category;

public record BookView(Long id, String title, Category category, int available) {}
