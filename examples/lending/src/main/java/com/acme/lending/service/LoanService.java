package com.acme.lending.service;

import com.acme.lending.domain.Book;
import com.acme.lending.domain.BookRepository;
import com.acme.lending.domain.Category;
import com.acme.lending.domain.Loan;
import com.acme.lending.domain.LoanRepository;
import com.acme.lending.domain.Member;
import com.acme.lending.domain.Tier;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import lombok.extern.slf4j.Slf4j;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Slf4j
@Service
@Transactional
public class LoanService {
    private static final int MOST_RENEWALS = 2;

    @Autowired
    private LoanRepository loanRepository;

    @Autowired
    private BookRepository bookRepository;

    @Autowired
    private MemberService memberService;

    @Autowired
    private FeePolicy feePolicy;

    @Autowired
    private Mailer mailer;

    @Autowired
    private ApplicationEventPublisher events;

    @Value("${lending.max-open-loans}")
    private int maxOpenLoans;

    public LoanView borrow(Long bookId) {
        Member member = memberService.current();
        if (member.isBlocked() || member.getUnpaidFees().compareTo(BigDecimal.TEN) > 0) {
            throw new RefusedException("This account may not borrow");
        }
        if (member.getLoans().stream().filter(Loan::isOpen).count() >= maxOpenLoans) {
            throw new RefusedException("At most " + maxOpenLoans + " books at a time");
        }
        Book book = bookRepository.findById(bookId).orElseThrow(() -> new NotFoundException("Book", bookId));
        if (book.getCategory() == Category.REFERENCE || book.getAvailable() == 0) {
            throw new RefusedException(book.getTitle() + " cannot be borrowed now");
        }
        book.setAvailable(book.getAvailable() - 1);

        Loan loan = new Loan();
        loan.setBook(book);
        loan.setMember(member);
        loan.setBorrowedOn(LocalDate.now());
        loan.setDueOn(loan.getBorrowedOn().plusWeeks(member.getTier() == Tier.PREMIUM ? 6 : 3));
        loanRepository.save(loan);
        log.info("Loan {} of book {}", loan.getId(), bookId);
        return view(loan, BigDecimal.ZERO);
    }

    public LoanView giveBack(Long loanId) {
        Loan loan = openLoan(loanId);
        loan.setReturnedOn(LocalDate.now());
        Book book = loan.getBook();
        book.setAvailable(book.getAvailable() + 1);
        events.publishEvent(new BookReturned(book.getId(), book.getAvailable()));

        long daysLate = ChronoUnit.DAYS.between(loan.getDueOn(), loan.getReturnedOn());
        if (daysLate <= 0) {
            return view(loan, BigDecimal.ZERO);
        }
        Member member = loan.getMember();
        BigDecimal fee = feePolicy.lateFee(daysLate, member.getTier());
        member.setUnpaidFees(member.getUnpaidFees().add(fee));
        return view(loan, fee);
    }

    public LoanView renew(Long loanId) {
        Loan loan = openLoan(loanId);
        if (loan.getDueOn().isBefore(LocalDate.now())) {
            throw new RefusedException("An overdue loan cannot be renewed");
        }
        if (loan.getRenewals() >= MOST_RENEWALS) {
            throw new RefusedException("A loan can be renewed " + MOST_RENEWALS + " times");
        }
        loan.setRenewals(loan.getRenewals() + 1);
        loan.setDueOn(loan.getDueOn().plusWeeks(2));
        return view(loanRepository.save(loan), BigDecimal.ZERO);
    }

    @Transactional(readOnly = true)
    public List<LoanView> openLoans() {
        return memberService.current().getLoans().stream()
                .filter(Loan::isOpen)
                .map(loan -> view(loan, BigDecimal.ZERO))
                .toList();
    }

    /** Returns how many reminders were sent. */
    public int remindOverdue() {
        int sent = 0;
        for (Loan loan : loanRepository.findByReturnedOnIsNullAndDueOnBefore(LocalDate.now())) {
            if (loan.getMember().getEmail() != null) {
                mailer.send(
                        loan.getMember().getEmail(),
                        "Overdue: " + loan.getBook().getTitle());
                sent++;
            }
        }
        return sent;
    }

    private Loan openLoan(Long id) {
        Loan loan = loanRepository.findById(id).orElseThrow(() -> new NotFoundException("Loan", id));
        if (!loan.isOpen()) {
            throw new RefusedException("The book is back already");
        }
        return loan;
    }

    private static LoanView view(Loan loan, BigDecimal fee) {
        return LoanView.builder()
                .id(loan.getId())
                .title(loan.getBook().getTitle())
                .dueOn(loan.getDueOn())
                .fee(fee)
                .build();
    }
}
