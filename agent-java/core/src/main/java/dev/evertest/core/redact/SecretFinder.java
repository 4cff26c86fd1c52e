package dev.evertest.core.redact;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import okio.ByteString;

/** Finds the secrets within a scenario's texts: copies of the marked values, and text in a sensitive format. */
final class SecretFinder {
    /** A secret that is shorter than this is found in other texts only as a whole word. */
    static final int DISTINCTIVE_LENGTH = 6;

    /** A secret that is shorter than this is replaced only where it was marked. */
    static final int MIN_SEARCHED_LENGTH = 3;

    /** No format of a secret has less text in one piece than {@code pw=}, except for the delimiters in a URL. */
    private static final int MIN_READABLE_RUN = 3;

    private final Set<String> known;
    private final Set<ByteString> knownData;
    private final List<String> folded = new ArrayList<>();
    private final TextCache<BitSet> formats;

    SecretFinder(Set<String> known, Set<ByteString> knownData, TextCache<BitSet> formats) {
        this.known = known;
        this.knownData = knownData;
        this.formats = formats;
        known.stream()
                .filter(secret -> secret.length() >= MIN_SEARCHED_LENGTH)
                .forEach(secret -> folded.add(Tokenizer.fold(secret)));
    }

    /** Whether a number or a date, in its printed form, is a known secret. */
    boolean isKnown(String value) {
        return value.length() > MIN_SEARCHED_LENGTH && known.contains(value);
    }

    /** Whether binary data is a secret or contains one as text, as a serialized object may. */
    boolean isIn(ByteString data) {
        String text = data.utf8();
        return knownData.contains(data)
                || !withKnown(text, new BitSet()).isEmpty()
                || !formats.of(readableRuns(text)).isEmpty();
    }

    /** Returns the positions of the characters that are secret. */
    BitSet in(String text) {
        BitSet secret = withKnown(text, (BitSet) formats.of(text).clone());
        widenToWholeNumbers(text, secret);
        return secret;
    }

    /** Returns the runs of text within binary data, with a zero after each. Searching all the rest for formats would be slow. */
    private static String readableRuns(String data) {
        StringBuilder runs = new StringBuilder();
        for (int start = 0, end = 0; start < data.length(); start = ++end) {
            boolean mayDelimit = false;
            for (; end < data.length() && TextNodes.isReadable(data.charAt(end)); end++) {
                mayDelimit |= data.charAt(end) == ':' || data.charAt(end) == '@';
            }
            if (end - start >= MIN_READABLE_RUN || mayDelimit) {
                runs.append(data, start, end).append('\0');
            }
        }
        return runs.toString();
    }

    /** Adds the positions of the known secrets to {@code secret}, and returns that. */
    private BitSet withKnown(String text, BitSet secret) {
        String haystack = folded.isEmpty() ? text : Tokenizer.fold(text);
        for (String wanted : folded) {
            for (int at = haystack.indexOf(wanted); at >= 0; at = haystack.indexOf(wanted, at + 1)) {
                int end = at + wanted.length();
                if (wanted.length() >= DISTINCTIVE_LENGTH || (isBreak(text, at - 1) && isBreak(text, end))) {
                    secret.set(at, end);
                }
            }
        }
        return secret;
    }

    /** Extends a secret to the whole number around it, because the remaining digits could pass for a short, harmless number. */
    private static void widenToWholeNumbers(String text, BitSet secret) {
        for (int start = 0; !secret.isEmpty() && start < text.length(); start++) {
            int end = start;
            while (end < text.length() && Character.isDigit(text.charAt(end))) {
                end++;
            }
            if (end > start && !secret.get(start, end).isEmpty()) {
                secret.set(start, end);
            }
            start = end;
        }
    }

    private static boolean isBreak(String text, int at) {
        return at < 0 || at >= text.length() || !Character.isLetterOrDigit(text.charAt(at));
    }
}
