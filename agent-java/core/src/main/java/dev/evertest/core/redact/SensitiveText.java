package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds secrets and personal data in free text by their format. No pattern backtracks over more than a bounded run. */
final class SensitiveText {
    private static final Pattern EMAIL = Pattern.compile(
            "(?<![\\p{L}\\d._%+-])([\\p{L}\\d._%+'-]{1,64}(?:@|%40)[\\p{L}\\d.-]{1,255}\\.\\p{L}{2,24})");

    private static final Pattern CARD = Pattern.compile("(?<!\\d)(?=([2-6](?:[\\p{Pd}\\p{Zs}]{0,3}\\d){12,18}))");

    /** Group 1 of each pattern is the secret. Every match contains one of the strings in the key, which are faster to look for. */
    private static final Map<List<String>, Pattern> SECRET_PATTERNS = Immutable.map(
            Immutable.entry(Immutable.list("@", "%40"), EMAIL),
            Immutable.entry(
                    Immutable.list("-----BEGIN "),
                    Pattern.compile("(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(.*?)(?:-----END|\\z)")),
            Immutable.entry(
                    Immutable.list("eyJ"), Pattern.compile("(?<![\\w-])(eyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]*+)")),
            Immutable.entry(
                    Immutable.list("Bearer ", "Basic "),
                    Pattern.compile("\\b(?:Bearer|Basic) ((?![a-z]++\\b)[\\w.~+/=-]{8,}+)")),
            Immutable.entry(
                    Immutable.list("IA", "_", "-"),
                    Pattern.compile(
                            "\\b((?:AKIA|ASIA)[A-Z\\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-)[\\w-]{16,}+)")),
            Immutable.entry(Immutable.list("://"), Pattern.compile("://[^/\\s:@]{1,64}:([^/\\s@]{1,256})@")),
            Immutable.entry(
                    Immutable.list("=", ":"),
                    Pattern.compile(
                            "(?i)(?:password|passwd|pwd|secret|token|api[_-]?key)[\"']?\\s{0,3}[=:]\\s{0,3}[\"']?([^\\s\"'&,;]++)")),
            Immutable.entry(
                    Immutable.list("+"),
                    Pattern.compile("(?<![\\w+])(\\+\\d(?:[\\p{Pd}\\p{Zs}()]{0,3}\\d){8,14})(?!\\d)")));

    /** A text in one of these formats identifies a device or an account. */
    private static final List<TextFormat> ADDRESSES =
            Immutable.list(TextFormat.IPV4, TextFormat.IPV6, TextFormat.HEX_PAIRS, TextFormat.IBAN);

    private static final Pattern HEX_KEY =
            Pattern.compile("(?<!\\p{Alnum})(?=\\d{0,64}+\\p{Alpha})\\p{XDigit}{24,}+(?!\\p{Alnum})");

    private static final Pattern LONG_WORD = Pattern.compile("[A-Za-z\\d+/_-]{20,}+");

    private SensitiveText() {}

    /** Returns the positions of the characters that are secret. */
    static BitSet findSecrets(String text, SensitiveNames names) {
        BitSet secret = NamedValues.findSecrets(text, names);
        for (TextFormat format : ADDRESSES) {
            format.findIn(text).forEach(match -> secret.set(match.start, match.end));
        }
        for (Matcher match = HEX_KEY.matcher(text); match.find(); ) {
            secret.set(match.start(), match.end());
        }
        SECRET_PATTERNS.forEach((quickChecks, pattern) -> {
            if (hasAny(text, quickChecks)) {
                for (Matcher match = pattern.matcher(text); match.find(); ) {
                    secret.set(match.start(1), match.end(1));
                }
            }
        });
        for (Matcher match = CARD.matcher(text); match.find(); ) {
            markCard(text, match.start(1), match.end(1), secret);
        }
        for (Matcher match = LONG_WORD.matcher(text); match.find(); ) {
            if (looksRandom(match.group())) {
                secret.set(match.start(), match.end());
            }
        }
        return secret;
    }

    private static boolean hasAny(String text, List<String> quickChecks) {
        for (String quickCheck : quickChecks) {
            if (text.contains(quickCheck)) {
                return true;
            }
        }
        return false;
    }

    static boolean isCard(String digits) {
        return digits.length() >= 13
                && digits.length() <= 19
                && digits.charAt(0) >= '2'
                && digits.charAt(0) <= '6'
                && luhnSum(digits) % 10 == 0;
    }

    private static int luhnSum(CharSequence digits) {
        int sum = 0;
        for (int i = 0; i < digits.length(); i++) {
            int digit = (digits.charAt(digits.length() - 1 - i) - '0') << (i % 2);
            sum += digit > 9 ? digit - 9 : digit;
        }
        return sum;
    }

    /** Marks the longest valid card number. An expiry date or an amount may follow it with only a space between. */
    private static void markCard(String text, int start, int longestEnd, BitSet secret) {
        for (int end = longestEnd; end > start; end--) {
            boolean endsGroup = Character.isDigit(text.charAt(end - 1))
                    && (end == text.length() || !Character.isDigit(text.charAt(end)));
            if (endsGroup && isCard(text.substring(start, end).replaceAll("\\D", ""))) {
                secret.set(start, end);
                return;
            }
        }
    }

    /** A key changes between capitals, small letters and digits far more often than an identifier does. */
    private static boolean looksRandom(String word) {
        int changes = 0;
        int kinds = 0;
        int previous = 0;
        for (int i = 0; i < word.length(); i++) {
            char c = word.charAt(i);
            int kind =
                    Character.isUpperCase(c) ? 1 : Character.isLowerCase(c) ? 2 : Character.isDigit(c) ? 4 : previous;
            changes += kind == previous ? 0 : 1;
            kinds |= kind;
            previous = kind;
        }
        return kinds == 7 && changes * 100 >= word.length() * 45;
    }
}
