package dev.evertest.core.redact;

import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Immutable;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Chooses one scenario's stand-ins for addresses, dates, identifiers and keys. Each is valid in the format that
 * it replaces, and is made from a counter. Domains and addresses are from the ranges that RFC 2606, 3849, 5737 and 7042
 * reserve for examples.
 */
final class FormatStandIns {
    /** A date that is more than this many years ago may be a date of birth. */
    private static final int RECENT_YEARS = 10;

    private static final Pattern RESERVED_DOMAIN =
            Pattern.compile("(?i)example\\.(?:com|net|org)|.*\\.(?:test|example|invalid)");
    private static final Pattern NON_IDENTIFYING_ADDRESS =
            Pattern.compile("(?:127|255|0)(?:\\.\\d+){3}|[0:]+[01]|[0-]+");
    private static final Pattern PRIVATE_NETWORK = Pattern.compile("10\\.|192\\.168\\.|172\\.(?:1[6-9]|2\\d|3[01])\\.");
    private static final List<String> EXAMPLE_NETWORKS = Immutable.list("192.0.2.", "203.0.113.", "198.51.100.");
    private static final List<String> EXAMPLE_DOMAINS = Immutable.list("example.com", "example.org", "example.net");
    private static final int HOSTS = 254;

    /** The stand-in for a longer key does not even keep the positions of its digits. */
    private static final int MAX_SHAPED_KEY_LENGTH = 15;

    private final WordStandIns words;
    private final Map<String, Integer> numbers = new HashMap<>();
    private final Map<String, Integer> counts = new HashMap<>();
    private final Map<String, String> chosen = new HashMap<>();

    FormatStandIns(WordStandIns words) {
        this.words = words;
    }

    /** Whether a text may stay unless a rule marks it as secret, as a recent date or a duration may. */
    static boolean isKeptUnlessSecret(TextFormat format, String text) {
        if (format.isDate()) {
            int year = Integer.parseInt(format.parse(text).group("year"));
            int now = LocalDate.now(ZoneOffset.UTC).getYear();
            return year < 100
                    ? Math.abs(year - now % 100) <= RECENT_YEARS
                    : year >= now - RECENT_YEARS || text.startsWith("1970-01-01");
        }
        return format == TextFormat.DURATION;
    }

    /** Whether a text may stay even in a secret, as a reserved domain or the loopback address may. */
    static boolean isAlwaysKept(TextFormat format, String text) {
        if (format == TextFormat.ESCAPE) {
            return EscapeSequences.isPunctuation(text);
        }
        return (format == TextFormat.DOMAIN ? RESERVED_DOMAIN : NON_IDENTIFYING_ADDRESS)
                .matcher(text)
                .matches();
    }

    String of(TextFormat format, String text) {
        switch (format) {
            case UUID:
                return uuid(text);
            case HEX_PAIRS:
                return hexPairs(text);
            case IPV4:
                return chosen.computeIfAbsent(text, this::ipv4);
            case IPV6:
                return ipv6(text);
            case DURATION:
                return text.replaceAll("\\d", "1");
            case IBAN:
                return iban(text);
            case DOMAIN:
                return domain(text);
            case ESCAPE:
                return EscapeSequences.standIn(text);
            default:
                return date(format.parse(text), text);
        }
    }

    /** Returns the stand-in for a token that is not a word, such as a key or a passport number. Hex stays hex. */
    String key(String token) {
        int number = numberOf("key", Tokenizer.fold(token));
        int[] shape = token.codePoints().toArray();
        int[] kinds = token.codePoints()
                .map(point -> Character.isDigit(point) ? '0' : Character.isUpperCase(point) ? 'A' : 'a')
                .distinct()
                .sorted()
                .toArray();
        StringBuilder key = new StringBuilder();
        for (int i = 0, rest = number; i < shape.length; i++) {
            int like = shape.length > MAX_SHAPED_KEY_LENGTH ? kinds[kinds.length - 1 - i % kinds.length] : shape[i];
            String alphabet = Character.isDigit(like) ? "1234567890" : "abcdef";
            char next = alphabet.charAt((rest + i / kinds.length) % alphabet.length());
            key.appendCodePoint(Character.isDigit(like) ? next : UnicodeScripts.inScriptOf(like, next));
            rest /= alphabet.length();
        }
        return key.toString();
    }

    /** Numbers the distinct texts of one kind from zero, in the order in which they are first seen. */
    private int numberOf(String kind, String text) {
        return numbers.computeIfAbsent(kind + " " + text, first -> counts.merge(kind, 1, Integer::sum) - 1);
    }

    private String uuid(String text) {
        char version = text.charAt(14);
        int number = numberOf("uuid", Tokenizer.fold(text)) + 1;
        return inCaseOf(text, "00000000-0000-" + version + "000-a000-" + padded(number, 12));
    }

    private String hexPairs(String text) {
        String digits = text.replaceAll("[:-]", "");
        String number = Integer.toHexString(0x5301 + numberOf("pairs", Tokenizer.fold(digits)));
        String pairs = "00005e" + Backports.repeat("0", digits.length() - 6 - number.length()) + number;
        return inCaseOf(text, pairs.replaceAll("..(?!$)", "$0" + text.charAt(2)));
    }

    /** An address in a private network stays in it, since code often asks that. */
    private String ipv4(String text) {
        int number = numberOf("ipv4", text);
        Matcher network = PRIVATE_NETWORK.matcher(text);
        if (network.lookingAt()) {
            String start = text.startsWith("10.") ? "10.0." : text.startsWith("172.") ? "172.16." : network.group();
            return start + number / HOSTS % HOSTS + "." + (1 + number % HOSTS);
        }
        String best = null;
        for (String example : EXAMPLE_NETWORKS) {
            for (int host = 1; host <= HOSTS; host++) {
                String address = example + host;
                boolean isBetter = best == null
                        || Math.abs(address.length() - text.length()) < Math.abs(best.length() - text.length());
                best = isBetter && !chosen.containsValue(address) ? address : best;
            }
        }
        // There are only 762 such addresses. Any further ones are from the range that is reserved for benchmarks.
        return best != null ? best : "198.18." + number / HOSTS % HOSTS + "." + (1 + number % HOSTS);
    }

    private String ipv6(String text) {
        String network = Tokenizer.fold(text).startsWith("fe80:") ? "fe80:0" : "2001:db8";
        String zeros = text.contains("::") ? "::" : ":0:0:0:0:0:";
        return inCaseOf(text, network + zeros + Integer.toHexString(1 + numberOf("ipv6", Tokenizer.fold(text))));
    }

    /** The stand-in keeps the country, and its check digits are valid only if the original's were. */
    private String iban(String text) {
        String compact = text.replace(" ", "");
        String account = compact.substring(0, 2) + "00"
                + compact.substring(4).replaceAll("\\d", "0").replaceAll("[A-Z]", "X");
        String number = Integer.toString(1 + numberOf("iban", compact));
        account = account.substring(0, account.length() - number.length()) + number;
        int check = remainder(compact) == 1 ? 98 - remainder(account) : remainder(account) == 1 ? 1 : 0;
        StringBuilder standIn = new StringBuilder(account).replace(2, 4, padded(check, 2));
        for (int space = text.indexOf(' '); space >= 0; space = text.indexOf(' ', space + 1)) {
            standIn.insert(space, ' ');
        }
        return standIn.toString();
    }

    private static int remainder(String iban) {
        int remainder = 0;
        for (char each : (iban.substring(4) + iban.substring(0, 4)).toCharArray()) {
            int value = Character.digit(each, Character.MAX_RADIX);
            remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
        }
        return remainder;
    }

    private String domain(String text) {
        String domain = chosen.computeIfAbsent(
                Tokenizer.fold(text),
                first -> EXAMPLE_DOMAINS.stream()
                        .filter(example -> example.length() == text.length() && !chosen.containsValue(example))
                        .findFirst()
                        .orElseGet(() -> words.another(Math.max(1, text.length() - ".test".length())) + ".test"));
        boolean isCapitalised = Character.isUpperCase(text.charAt(0));
        return inCaseOf(text, isCapitalised ? Character.toUpperCase(domain.charAt(0)) + domain.substring(1) : domain);
    }

    /** The year and the time stay. The day and the month are both at most 12, so the date is valid either way round. */
    private String date(Matcher parts, String text) {
        String year = parts.group("year");
        int number = numberOf(year, Tokenizer.fold(parts.group("month") + " " + parts.group("day")));
        String month = parts.group("month");
        String day = padded(1 + number % 12, parts.group("day").length());
        month = Character.isDigit(month.charAt(0))
                ? padded(6 + number / 12 % 7, month.length())
                : inCaseOf(month, month.length() > 3 ? "June" : "Jun");
        StringBuilder date = new StringBuilder(text);
        for (String group : parts.start("day") > parts.start("month")
                ? Immutable.list("day", "month")
                : Immutable.list("month", "day")) {
            date.replace(parts.start(group), parts.end(group), group.equals("day") ? day : month);
        }
        return date.toString();
    }

    /** Pads with zeros by hand, because {@code String.format} would start the JDK's locale providers, which the application may still configure. */
    private static String padded(int number, int width) {
        return Backports.repeat(
                        "0", Math.max(0, width - Integer.toString(number).length()))
                + number;
    }

    private static String inCaseOf(String original, String standIn) {
        boolean isUpperCase = original.chars().anyMatch(Character::isUpperCase)
                && original.chars().noneMatch(Character::isLowerCase);
        return isUpperCase ? standIn.toUpperCase(Locale.ROOT) : standIn;
    }
}
