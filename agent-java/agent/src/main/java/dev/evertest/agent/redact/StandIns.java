package dev.evertest.agent.redact;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.time.LocalDate;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.KeyGenerator;
import javax.crypto.Mac;

/**
 * Makes the values that replace secrets. A stand-in has its secret's length and classes of characters, and a card
 * number's stays valid, so that code takes the same path. It is the same for the same secret, under a key that never
 * leaves this JVM.
 */
final class StandIns {
    private static final String[] ALPHABETS = {"0123456789", "aeiou", "bcdfghjklmnpqrstvwxyz"};
    private static final String[] HEX_ALPHABETS = {"0123456789", "abcdef"};
    private static final String OTHER_LETTERS = "äéñöçüå";
    private static final Pattern HEX = Pattern.compile("(?i)[\\da-f-]{16,}+");
    private static final Pattern SCHEME = Pattern.compile("(?i)(?:Bearer|Basic) ");
    private static final int DAYS_SHIFTED = 180;

    private Mac keyed;

    String text(String secret) {
        Matcher scheme = SCHEME.matcher(secret);
        if (scheme.lookingAt()) {
            return scheme.group() + text(secret.substring(scheme.end()));
        }
        String digits = secret.replaceAll("[ -]", "");
        if (digits.chars().allMatch(c -> c >= '0' && c <= '9') && SensitiveText.isCard(digits)) {
            return card(secret, digits);
        }
        boolean isEmail = SensitiveText.EMAIL.matcher(secret).matches();
        int end = isEmail ? secret.lastIndexOf('.') : secret.length();
        String[] alphabets = HEX.matcher(secret).matches() ? HEX_ALPHABETS : ALPHABETS;
        SplittableRandom random = randomFor(secret.toLowerCase(Locale.ROOT));
        StringBuilder standIn = new StringBuilder(secret);
        for (int i = 0; i < end; i++) {
            standIn.setCharAt(i, replace(secret.charAt(i), alphabets, random));
        }
        return standIn.toString();
    }

    /** Keeps the sign and the count of digits, and stays below {@code most}. */
    long number(long secret, long most) {
        if (secret == 0 || secret == Long.MIN_VALUE) {
            return secret;
        }
        String digits = Long.toString(Math.abs(secret));
        long standIn = Long.parseUnsignedLong(text(digits).replaceFirst("^0", "1"));
        return Long.signum(secret) * (standIn < 0 || standIn > most ? Long.remainderUnsigned(standIn, most) : standIn);
    }

    /** A date within half a year, so that an age stays about the same. */
    LocalDate date(LocalDate secret) {
        SplittableRandom random = randomFor(secret.toString());
        return secret.plusDays(random.nextLong(1, DAYS_SHIFTED) * (random.nextBoolean() ? 1 : -1));
    }

    byte[] bytes(String secret) {
        byte[] standIn = new byte[secret.length()];
        randomFor(secret).nextBytes(standIn);
        return standIn;
    }

    private String card(String written, String digits) {
        SplittableRandom random = randomFor(digits);
        // The first two digits name only the network.
        StringBuilder number = new StringBuilder(digits.substring(0, 2));
        while (number.length() < digits.length() - 1) {
            number.append(random.nextInt(10));
        }
        number.append((10 - SensitiveText.luhnSum(number + "0") % 10) % 10);
        for (int i = 0; i < written.length(); i++) {
            if (!Character.isDigit(written.charAt(i))) {
                number.insert(i, written.charAt(i));
            }
        }
        return number.toString();
    }

    private static char replace(char secret, String[] alphabets, SplittableRandom random) {
        if (Character.isLowSurrogate(secret)) {
            return (char) (Character.MIN_LOW_SURROGATE + random.nextInt(64));
        }
        if (!Character.isLetterOrDigit(secret)) {
            return secret;
        }
        String alphabet = OTHER_LETTERS;
        for (String candidate : alphabets) {
            if (candidate.indexOf(Character.toLowerCase(secret)) >= 0) {
                alphabet = candidate;
            }
        }
        char standIn = alphabet.charAt(random.nextInt(alphabet.length()));
        return Character.isUpperCase(secret) ? Character.toUpperCase(standIn) : standIn;
    }

    private SplittableRandom randomFor(String secret) {
        if (keyed == null) {
            // Not before it is needed: this starts the security providers, which the application may configure.
            try {
                Mac mac = Mac.getInstance("HmacSHA256");
                mac.init(KeyGenerator.getInstance("HmacSHA256").generateKey());
                keyed = mac;
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("no key for stand-ins", e);
            }
        }
        return new SplittableRandom(ByteBuffer.wrap(keyed.doFinal(secret.getBytes(StandardCharsets.UTF_8)))
                .getLong());
    }
}
