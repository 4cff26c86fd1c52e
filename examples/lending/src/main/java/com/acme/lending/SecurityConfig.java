package com.acme.lending;

import java.util.stream.Stream;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** For trying the example only: each member's password is their login. */
@Configuration
public class SecurityConfig {
    @Bean
    SecurityFilterChain filterChain(HttpSecurity http) {
        return http.csrf(csrf -> csrf.disable())
                .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    UserDetailsService users() {
        // Only the lookup, or Spring would turn each password into a bcrypt hash, which takes 0.1 s a request.
        return new InMemoryUserDetailsManager(Stream.of("reader", "scholar", "debtor", "banned", "visitor")
                .map(login ->
                        User.withUsername(login).password("{noop}" + login).build())
                .toList())::loadUserByUsername;
    }
}
