package com.acme.lending.domain;

import java.time.LocalDate;
import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;

public interface LoanRepository extends JpaRepository<Loan, Long> {
    boolean existsByBookId(Long bookId);

    List<Loan> findByReturnedOnIsNullAndDueOnBefore(LocalDate date);
}
