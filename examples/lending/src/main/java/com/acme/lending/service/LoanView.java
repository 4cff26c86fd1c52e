package com.acme.lending.service;

import java.math.BigDecimal;
import java.time.LocalDate;
import lombok.Builder;
import lombok.Data;

@Data
@Builder
public class LoanView {
    private Long id;
    private String title;
    private LocalDate dueOn;
    private BigDecimal fee;
}
