package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the values in a text that stand beside a sensitive name, as in JSON, XML, a query or a line of a log. */
final class NamedValues {
    private static final String NAME = "(?<name>[\\p{L}_][\\p{L}\\d_.-]{0,63}+)";
    private static final String QUOTE = "\\\\{0,3}[\"']";

    /** Each pattern matches a name, and ends where the value for that name starts. */
    private static final List<Pattern> NAME_PATTERNS = Immutable.list(
            // password=x, "password": "x" and password: x
            Pattern.compile("(?<![\\p{L}\\d_.-])" + NAME + "(?:" + QUOTE + ")?\\s{0,3}(?:=|:(?!//))\\s{0,3}+"),
            // <password>x</password>
            Pattern.compile("<(?:\\w{1,32}:)?" + NAME + "(?:\\s[^<>]{0,200}+)?(?<!/)>"),
            // {"name": "password", "value": "x"} and <param name="password" value="x"/>
            Pattern.compile(QUOTE + NAME + QUOTE + "[^{}<>]{0,80}?\\bvalue(?:" + QUOTE + ")?\\s{0,3}[=:]\\s{0,3}+"),
            // <entry key="password">x</entry>
            Pattern.compile("=" + QUOTE + NAME + QUOTE + "[^<>]{0,80}+(?<!/)>"),
            // <name>password</name><value>x</value>
            Pattern.compile(">" + NAME + "</\\w{1,32}>\\s{0,80}+<value>"));

    private static final Pattern UNQUOTED = Pattern.compile("(?:(?:Bearer|Basic) )?[^\\s\"'&,;<>{}\\[\\])]++");
    private static final Pattern ELEMENT_TEXT = Pattern.compile("(?s)<!\\[CDATA\\[(.*?)(?:]]>|\\z)|([^<]*+)");
    private static final List<String> LITERALS = Immutable.list("null", "true", "false");

    private NamedValues() {}

    /** Returns the positions of the characters that are secret. */
    static BitSet findSecrets(String text, SensitiveNames names) {
        BitSet secret = new BitSet();
        if (text.indexOf('=') < 0 && text.indexOf(':') < 0 && text.indexOf('>') < 0) {
            return secret;
        }
        for (Pattern namePattern : NAME_PATTERNS) {
            Matcher found = namePattern.matcher(text);
            for (int from = 0; found.find(from); from = found.end("name")) {
                if (!secret.get(found.end()) && names.isSensitive(found.group("name"), "", null)) {
                    markValue(text, found.end(), secret);
                }
            }
        }
        return secret;
    }

    private static void markValue(String text, int start, BitSet secret) {
        if (text.charAt(start - 1) == '>') {
            Matcher content = ELEMENT_TEXT.matcher(text).region(start, text.length());
            int group = content.lookingAt() && content.start(1) >= 0 ? 1 : 2;
            secret.set(content.start(group), content.end(group));
            return;
        }
        int opening = start;
        while (opening < text.length() && text.charAt(opening) == '\\') {
            opening++;
        }
        if (text.startsWith("\"", opening) || text.startsWith("'", opening)) {
            secret.set(opening + 1, closingQuote(text, opening + 1, text.substring(start, opening + 1)));
            return;
        }
        Matcher value = UNQUOTED.matcher(text).region(start, text.length());
        if (value.lookingAt() && !LITERALS.contains(value.group())) {
            secret.set(start, value.end());
        }
    }

    /** Returns the position of the closing quote. {@code quote} starts with backslashes if the text is nested in a string. */
    private static int closingQuote(String text, int start, String quote) {
        for (int at = start; at < text.length(); at++) {
            if (text.startsWith(quote, at)) {
                return at;
            }
            at += text.charAt(at) == '\\' ? 1 : 0;
        }
        return text.length();
    }
}
