package dev.evertest.core.redact;

import dev.evertest.core.jvm.Backports;
import java.util.Locale;

/** Replaces an escape sequence in a URL, in JSON or in XML with another valid one. */
final class EscapeSequences {
    private EscapeSequences() {}

    static boolean isPunctuation(String escape) {
        if (escape.length() == 2) {
            return true;
        }
        int code = codeOf(escape);
        return !isPartOfCharacter(escape, code)
                && (code > Character.MAX_CODE_POINT || !Tokenizer.isLetterOrDigit(code));
    }

    static String standIn(String escape) {
        int code = codeOf(escape);
        int standIn;
        if (!isPartOfCharacter(escape, code)) {
            standIn = Character.isDigit(code) ? '1' : UnicodeScripts.inScriptOf(code, 'e');
        } else if (code >= Character.MIN_SURROGATE) {
            standIn = code < Character.MIN_LOW_SURROGATE ? 0xd83d : 0xde00;
        } else {
            standIn = code < 0xc0 ? 0xa9 : code < 0xe0 ? 0xc3 : code < 0xf0 ? 0xe4 : 0xf0;
        }
        String digits = digitsOf(escape);
        String written = Integer.toString(standIn, radixOf(escape)).toUpperCase(Locale.ROOT);
        return escape.replace(digits, Backports.repeat("0", Math.max(0, digits.length() - written.length())) + written);
    }

    /** Whether the code is one byte of a UTF-8 sequence, or half a surrogate pair. Its stand-in must have the same role. */
    private static boolean isPartOfCharacter(String escape, int code) {
        return escape.startsWith("%")
                ? code >= 0x80
                : code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE;
    }

    private static int codeOf(String escape) {
        return Integer.parseInt(digitsOf(escape), radixOf(escape));
    }

    private static String digitsOf(String escape) {
        return escape.replaceAll("^(?:%|\\\\u|&#x?)|;", "");
    }

    private static int radixOf(String escape) {
        return escape.startsWith("&#") && !escape.startsWith("&#x") ? 10 : 16;
    }
}
