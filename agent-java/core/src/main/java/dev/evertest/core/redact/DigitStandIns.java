package dev.evertest.core.redact;

import java.math.BigInteger;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Chooses the made-up numbers of one scenario, as strings of digits.
 *
 * <p>A stand-in has the same length and, unless it is for a secret, the same first digit. Numbers keep their order, and
 * those that are close keep their distance. A check digit that was right stays right, and one that was wrong stays wrong.
 */
final class DigitStandIns {
    private static final String PATTERN = "2345678901";
    private static final Pattern ROUND = Pattern.compile("0*+\\d{0,3}+0*+");

    /** Longer numbers are not worth the arithmetic. */
    private static final int LONGEST_COMPUTED = 40;

    private static final int LONGEST_KEPT_GAP = 4;
    private static final int STEP = 111;
    private static final int MOST_TRIES = 2_000;
    private static final int SEARCHED_DIGITS = 4_000;

    /** Each with whether it is a secret, the smallest first. */
    private final Map<String, Boolean> announced =
            new TreeMap<>(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));

    private final Map<String, String> chosen = new HashMap<>();
    private final Set<String> taken = new HashSet<>();

    /** The offset from the pattern that was last used, for each start and length. */
    private final Map<String, Long> offsets = new HashMap<>();

    /** The numbers so far and their stand-ins, position by position. */
    private final StringBuilder originals = new StringBuilder();

    private final StringBuilder standIns = new StringBuilder();

    /** Whether a number is as harmless as a short one: it is round, one digit repeated, or next to a power of two. */
    static boolean isPlain(String digits) {
        if (ROUND.matcher(digits).matches() || digits.chars().allMatch(c -> c == digits.charAt(0))) {
            return true;
        }
        if (digits.length() > LONGEST_COMPUTED) {
            return false;
        }
        BigInteger number = new BigInteger(digits);
        for (int distance = -2; distance <= 2; distance++) {
            if (number.add(BigInteger.valueOf(distance)).bitCount() == 1) {
                return true;
            }
        }
        return false;
    }

    void announce(String digits, boolean isSecret) {
        announced.merge(digits, isSecret, Boolean::logicalOr);
    }

    /** Chooses for all announced numbers together. */
    void choose() {
        String previous = "";
        for (Map.Entry<String, Boolean> each : announced.entrySet()) {
            assign(each.getKey(), unused(each.getKey(), each.getValue(), gap(previous, each.getKey())));
            previous = each.getKey();
        }
    }

    /** Whether these digits are all or a part of a number that has a stand-in. */
    boolean has(String digits) {
        return chosen.containsKey(digits) || (digits.length() > 2 && originals.indexOf(digits) >= 0);
    }

    String of(String digits, boolean isSecret) {
        if (!chosen.containsKey(digits)) {
            int at = digits.length() > 2 ? originals.indexOf(digits) : -1;
            assign(digits, at < 0 ? unused(digits, isSecret, STEP) : standIns.substring(at, at + digits.length()));
        }
        return chosen.get(digits);
    }

    private void assign(String digits, String standIn) {
        chosen.put(digits, standIn);
        taken.add(standIn);
        if (originals.length() < SEARCHED_DIGITS) {
            originals.append(digits).append(' ');
            standIns.append(standIn).append(' ');
        }
    }

    /** The distance is kept only if it is itself a short number, and small beside the two. */
    private static long gap(String lower, String higher) {
        int free = Math.min(LONGEST_KEPT_GAP, higher.length() - 3);
        if (lower.length() != higher.length() || higher.length() > LONGEST_COMPUTED) {
            return STEP;
        }
        BigInteger gap = new BigInteger(higher).subtract(new BigInteger(lower));
        return gap.toString().length() <= free ? gap.longValue() : higher.length() > LONGEST_KEPT_GAP ? STEP : 1;
    }

    private String unused(String digits, boolean isSecret, long gap) {
        String start = startOf(digits, isSecret);
        String kind = start + " " + digits.length();
        long offset = offsets.containsKey(kind) ? offsets.get(kind) + gap : 0;
        String standIn = numbered(start, digits.length(), offset);
        for (int i = 0; i < MOST_TRIES && (taken.contains(standIn) || checks(standIn) != checks(digits)); i++) {
            standIn = numbered(start, digits.length(), ++offset);
        }
        offsets.put(kind, offset);
        return standIn;
    }

    private static String startOf(String digits, boolean isSecret) {
        if (digits.length() == 1) {
            return digits.equals("0") ? "0" : "";
        }
        if (SensitiveText.isCard(digits)) {
            // The first two digits name only the network.
            return digits.substring(0, 2);
        }
        if (digits.length() == 13 && (digits.startsWith("978") || digits.startsWith("979"))) {
            // Every ISBN starts so.
            return digits.substring(0, 3);
        }
        String first = isSecret && digits.charAt(0) != '0' ? "1" : digits.substring(0, 1);
        boolean isNearLimit =
                first.equals("2") ? fits(digits, Integer.MAX_VALUE) : first.equals("9") && fits(digits, Long.MAX_VALUE);
        return isNearLimit ? first + "0" : first;
    }

    private static boolean fits(String digits, long limit) {
        return digits.length() == Long.toString(limit).length() && digits.compareTo(Long.toString(limit)) <= 0;
    }

    private static String numbered(String start, int length, long offset) {
        if (length == 1) {
            return start.isEmpty() ? Long.toString(1 + offset % 9) : start;
        }
        char[] digits = new char[length];
        start.getChars(0, start.length(), digits, 0);
        long carry = offset;
        for (int i = length - 1; i >= start.length(); i--) {
            carry += PATTERN.charAt((i - 1) % PATTERN.length()) - '0';
            digits[i] = (char) ('0' + carry % 10);
            carry /= 10;
        }
        return new String(digits);
    }

    /** Tells which check digits a number passes: 1 for that of a card, and 2 for that of an ISBN or a bar code. */
    private static int checks(String digits) {
        if (digits.length() < 13 || digits.length() > 19) {
            return 0;
        }
        int barCode = 0;
        for (int i = 0; i < digits.length(); i++) {
            barCode += (digits.charAt(i) - '0') * (i % 2 * 2 + 1);
        }
        return (SensitiveText.isCard(digits) ? 1 : 0) | (digits.length() == 13 && barCode % 10 == 0 ? 2 : 0);
    }
}
