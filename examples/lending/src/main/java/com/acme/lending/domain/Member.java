package com.acme.lending.domain;

import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import lombok.Getter;
import lombok.Setter;

@Entity
@Getter
@Setter
public class Member {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    private String login;
    private String fullName;
    private String email;

    @Enumerated(EnumType.STRING)
    private Tier tier;

    private boolean blocked;
    private BigDecimal unpaidFees = BigDecimal.ZERO;

    @OneToMany(mappedBy = "member")
    private List<Loan> loans = new ArrayList<>();
}
