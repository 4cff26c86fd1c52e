package com.acme.lending.web;

import com.acme.lending.service.LoanService;
import com.acme.lending.service.LoanView;
import com.acme.lending.service.MemberService;
import java.math.BigDecimal;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/loans")
public class LoanController {
    @Autowired
    private LoanService loanService;

    @Autowired
    private MemberService memberService;

    @GetMapping
    public List<LoanView> mine() {
        return loanService.openLoans();
    }

    @PostMapping
    public ResponseEntity<LoanView> borrow(@RequestParam Long bookId) {
        return ResponseEntity.status(HttpStatus.CREATED).body(loanService.borrow(bookId));
    }

    @PostMapping("/{id}/return")
    public LoanView giveBack(@PathVariable Long id) {
        return loanService.giveBack(id);
    }

    @PostMapping("/{id}/renewal")
    public LoanView renew(@PathVariable Long id) {
        return loanService.renew(id);
    }

    @PostMapping("/reminders")
    public Map<String, Integer> remind() {
        return Map.of("sent", loanService.remindOverdue());
    }

    @PostMapping("/payments")
    public ResponseEntity<String> pay(@RequestParam BigDecimal amount, Principal principal) {
        if (amount.signum() <= 0) {
            return ResponseEntity.badRequest().body("The amount must be positive");
        }
        BigDecimal left = memberService.pay(amount);
        return ResponseEntity.ok(left.signum() == 0 ? "Thank you, " + principal.getName() : left + " left to pay");
    }
}
