package dev.evertest.core.redact;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits text into tokens and their pieces, in any script.
 *
 * <p>A <em>token</em> is a run of letters and digits, such as {@code orderLine12}. Its <em>pieces</em> are its words and
 * digit runs: {@code order}, {@code Line} and {@code 12}. All that lies between tokens is punctuation.
 */
final class Tokenizer {
    /** Matches what people put between the groups of a number. */
    static final String DIGIT_GAP = "[\\p{Pd}\\p{Zs}\u2212./_'’·()]{1,3}";

    /** A comma joins groups only as in {@code 1,234,567} and {@code 12,34,567}. Any other one separates a list. */
    private static final Pattern NUMBER = Pattern.compile(
            "\\p{Nd}++(?:(?:" + DIGIT_GAP + "|,(?=(?:\\p{Nd}{2},){0,3}\\p{Nd}{3}(?!\\p{Nd})))\\p{Nd}++)*+");

    private static final int FIRST_BRAILLE = 0x2801;
    private static final int LAST_BRAILLE = 0x28ff;

    private Tokenizer() {}

    static boolean isLetter(int point) {
        if (point < 0x80) {
            return (point | ' ') >= 'a' && (point | ' ') <= 'z';
        }
        int type = Character.getType(point);
        return Character.isAlphabetic(point)
                || isNewerThanTheJvm(point)
                || type == Character.NON_SPACING_MARK
                || type == Character.COMBINING_SPACING_MARK
                || (point >= FIRST_BRAILLE && point <= LAST_BRAILLE);
    }

    /** A character that this JVM's version of Unicode lacks may well be a letter, as Georgia's capitals are for Java 8. */
    static boolean isNewerThanTheJvm(int point) {
        // The last two of each plane are never assigned, and programs use them as markers.
        return Character.getType(point) == Character.UNASSIGNED && (point & 0xfffe) != 0xfffe;
    }

    static boolean isLetterOrDigit(int point) {
        return isLetter(point) || Character.isDigit(point);
    }

    /** Returns {@code start} if no token starts there. */
    static int tokenEnd(String text, int start) {
        int end = start;
        while (end < text.length() && isLetterOrDigit(text.codePointAt(end))) {
            end += Character.charCount(text.codePointAt(end));
        }
        return end;
    }

    /** Finds the end of digit runs that are written as one number, as in {@code (608) 555-0173}. */
    static int numberEnd(String text, int start) {
        Matcher number = NUMBER.matcher(text).region(start, text.length());
        return number.lookingAt() ? number.end() : start;
    }

    static List<String> pieces(String token) {
        List<String> pieces = new ArrayList<>(2);
        int start = 0;
        for (int at = 0, previous = 0; at < token.length(); at += Character.charCount(previous)) {
            int point = token.codePointAt(at);
            boolean endsAcronym = at + 1 < token.length() && Character.isLowerCase(token.charAt(at + 1));
            boolean startsWord = Character.isUpperCase(point) && (!Character.isUpperCase(previous) || endsAcronym);
            if (at > 0 && (startsWord || Character.isDigit(point) != Character.isDigit(previous))) {
                pieces.add(token.substring(start, at));
                start = at;
            }
            previous = point;
        }
        pieces.add(token.substring(start));
        return pieces;
    }

    /** Returns the digits of a text, as ASCII. */
    static String digits(String text) {
        StringBuilder digits = new StringBuilder();
        text.codePoints().filter(Character::isDigit).forEach(digit -> digits.append(Character.digit(digit, 10)));
        return digits.toString();
    }

    /** Converts to lower case. Unlike {@code String.toLowerCase}, it never changes the length, so positions stay valid. */
    static String fold(String text) {
        char[] folded = text.toCharArray();
        for (int i = 0; i < folded.length; i++) {
            folded[i] = Character.toLowerCase(folded[i]);
        }
        return new String(folded);
    }

    static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    static boolean isHex(String text) {
        return text.chars().allMatch(c -> c < 0x80 && Character.digit(c, 16) >= 0);
    }
}
