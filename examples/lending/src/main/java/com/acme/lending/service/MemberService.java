package com.acme.lending.service;

import com.acme.lending.domain.Member;
import com.acme.lending.domain.MemberRepository;
import java.math.BigDecimal;
import lombok.RequiredArgsConstructor;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
@Transactional
@RequiredArgsConstructor
public class MemberService {
    private final MemberRepository memberRepository;

    public Member current() {
        Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
        String login = authentication.getName();
        return memberRepository.findByLogin(login).orElseThrow(() -> new NotFoundException("Member", login));
    }

    /** Returns what is still to pay. */
    public BigDecimal pay(BigDecimal amount) {
        Member member = current();
        if (amount.compareTo(member.getUnpaidFees()) > 0) {
            throw new RefusedException("Only " + member.getUnpaidFees() + " is owed");
        }
        member.setUnpaidFees(member.getUnpaidFees().subtract(amount));
        return member.getUnpaidFees();
    }
}
