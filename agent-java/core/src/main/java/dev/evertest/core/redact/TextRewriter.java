package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decides for each part of a text whether it stays, and replaces the other parts with stand-ins. */
final class TextRewriter {
    /** What is known of a text before it is read. */
    enum Kind {
        ORDINARY,
        /** A rule has marked the text as secret, so no word of it stays. */
        SECRET,
        /** The text is a regular expression or a format string, in which words of one or two letters are syntax. */
        PATTERN
    }

    /** Matches the scheme of an HTTP authentication or a URL, which stays so that the text can still be parsed. */
    private static final Pattern SCHEME = Pattern.compile("(?i)(?:Bearer|Basic) |(?:http|ws)s?://");

    /** Matches the letters of a date format, such as {@code yyyyMMdd}. */
    private static final Pattern DOUBLED_LETTERS = Pattern.compile("(?:(\\p{Alpha})\\1++){1,8}");

    /** A postcode has five digits, and a phone number at least seven in all its groups. */
    private static final Pattern LONG_NUMBER = Pattern.compile("\\p{Nd}{5}|(?:\\p{Nd}\\P{Nd}*+){7}|\\.\\p{Nd}{4}");

    /** Shorter words are so few that the program knows many by chance. */
    private static final int MIN_DISTINCTIVE_LETTERS = 3;

    private static final int MIN_HEX_KEY_LENGTH = 8;

    private final boolean isStrict;
    private final Predicate<String> isKnown;
    private final Predicate<String> isKeptNumber;
    private final SecretFinder secrets;
    private final TextCache<List<TextFormat.Match>> formats;
    private final StandIns standIns;

    /** Maps each text that is not marked as secret to its result. It is cleared after the phase that only collects. */
    private final Map<String, String> rewritten = new HashMap<>();

    private StandIns.Phase rewrittenIn = StandIns.Phase.COLLECT;

    /** The short words and numbers that stayed in the inputs. */
    private final Vocabulary keptInInputs = new Vocabulary();

    /** {@code isKeptNumber} accepts the digits of the numeric values that stay, so that their copies in text stay too. */
    TextRewriter(
            boolean isStrict,
            Predicate<String> isKnown,
            Predicate<String> isKeptNumber,
            SecretFinder secrets,
            TextCache<List<TextFormat.Match>> formats,
            StandIns standIns) {
        this.isStrict = isStrict;
        this.isKnown = isKnown;
        this.isKeptNumber = isKeptNumber;
        this.secrets = secrets;
        this.formats = formats;
        this.standIns = standIns;
    }

    String rewrite(String text, Kind kind) {
        if (rewrittenIn == StandIns.Phase.COLLECT && standIns.phase() != rewrittenIn) {
            rewritten.clear();
            rewrittenIn = standIns.phase();
        }
        if (kind == Kind.SECRET) {
            return rewritePart(text, kind, true);
        }
        String result = rewritten.get(text);
        if (result == null) {
            result = !isStrict && standIns.mayBeDerived()
                    ? rewritePart(text, Kind.SECRET, true)
                    : rewriteAroundSecrets(text, kind);
            rewritten.put(text, result);
        }
        return result;
    }

    private String rewriteAroundSecrets(String text, Kind kind) {
        BitSet secret = secrets.in(text);
        StringBuilder result = new StringBuilder(text.length());
        for (int start = 0; start < text.length(); ) {
            boolean isSecret = secret.get(start);
            int next = isSecret ? secret.nextClearBit(start) : secret.nextSetBit(start);
            int end = next < 0 ? text.length() : next;
            result.append(rewritePart(
                    text.substring(start, end), isSecret ? Kind.SECRET : kind, end - start == text.length()));
            start = end;
        }
        return result.toString();
    }

    private String rewritePart(String text, Kind kind, boolean isWhole) {
        if (kind != Kind.SECRET && (!isStrict || (text.length() >= MIN_DISTINCTIVE_LETTERS && stays(text, kind)))) {
            return text;
        }
        Matcher scheme = SCHEME.matcher(text);
        int start = scheme.lookingAt() ? scheme.end() : 0;
        StringBuilder result = new StringBuilder(text.length()).append(text, 0, start);
        for (TextFormat.Match match : formats.of(text)) {
            result.append(rewriteTokens(text.substring(start, match.start), kind, false));
            result.append(format(match.format, text.substring(match.start, match.end), kind == Kind.SECRET));
            start = match.end;
        }
        return result.append(rewriteTokens(text.substring(start), kind, isWhole && start == 0))
                .toString();
    }

    private String format(TextFormat format, String text, boolean isSecret) {
        // A known domain stays even in a secret. The program may accept only that domain, and it identifies no one.
        boolean stays = format == TextFormat.DOMAIN
                ? Immutable.list(text.split("[.-]", -1)).stream().allMatch(isKnown)
                : !isSecret && (isKnown.test(text) || FormatStandIns.isKeptUnlessSecret(format, text));
        return stays ? text : standIns.format(format, text, isSecret);
    }

    private String rewriteTokens(String text, Kind kind, boolean isWhole) {
        StringBuilder result = new StringBuilder(text.length());
        for (int start = 0; start < text.length(); ) {
            int end = Tokenizer.tokenEnd(text, start);
            if (end == start) {
                result.append(text.charAt(start++));
                continue;
            }
            int numberEnd = Character.isDigit(text.codePointAt(start)) ? Tokenizer.numberEnd(text, start) : start;
            if (numberEnd >= end) {
                end = numberEnd;
                result.append(number(text.substring(start, end), kind));
            } else {
                result.append(token(text.substring(start, end), kind, isWhole && end - start == text.length()));
            }
            start = end;
        }
        return result.toString();
    }

    private String token(String token, Kind kind, boolean isWhole) {
        if (stays(token, kind)) {
            return token;
        }
        if (token.length() > 2 && token.regionMatches(true, 0, "0x", 0, 2) && Tokenizer.isHex(token.substring(2))) {
            return token.substring(0, 2) + rewriteTokens(token.substring(2), kind, false);
        }
        List<String> pieces = Tokenizer.pieces(token);
        if (looksRandom(token, pieces)) {
            return standIns.replace(token, kind == Kind.SECRET, () -> standIns.formats.key(token));
        }
        StringBuilder result = new StringBuilder();
        for (String piece : pieces) {
            if (Character.isDigit(piece.codePointAt(0))) {
                result.append(number(piece, kind));
            } else {
                boolean isWholeValue = isWhole && pieces.size() == 1;
                result.append(stays(piece, kind) ? piece : standIns.word(piece, kind == Kind.SECRET, isWholeValue));
            }
        }
        return result.toString();
    }

    /** Whether a token looks random. It is then replaced whole, because many of its short pieces would stay by chance. */
    private static boolean looksRandom(String token, List<String> pieces) {
        long letters = token.codePoints().filter(Tokenizer::isLetter).count();
        return (pieces.size() > 2 && letters > 2 && Tokenizer.length(token) < pieces.size() * MIN_DISTINCTIVE_LETTERS)
                || (pieces.size() > 1 && token.length() >= MIN_HEX_KEY_LENGTH && letters > 1 && Tokenizer.isHex(token));
    }

    private boolean stays(String word, Kind kind) {
        if (kind == Kind.SECRET) {
            return false;
        }
        boolean isShort = Tokenizer.length(word) < MIN_DISTINCTIVE_LETTERS;
        if (standIns.mayBeDerived() && (isShort ? !keptInInputs.knows(word) : standIns.words.has(word))) {
            return false;
        }
        boolean stays = isKnown.test(word)
                || (kind == Kind.PATTERN && isShort && word.charAt(0) < 0x80)
                || DOUBLED_LETTERS.matcher(word).matches();
        if (stays && isShort && standIns.phase() == StandIns.Phase.INPUTS) {
            keptInInputs.learn(word);
        }
        return stays;
    }

    private String number(String number, Kind kind) {
        String digits = Tokenizer.digits(number);
        boolean isSecret = kind == Kind.SECRET;
        boolean isShort = !LONG_NUMBER.matcher(number).find();
        boolean stays;
        if (isSecret || (standIns.mayBeDerived() && isShort && !keptInInputs.knows(number))) {
            stays = false;
        } else {
            stays = isShort || isKnown.test(number) || DigitStandIns.isHarmless(digits) || isKeptNumber.test(digits);
        }
        if (stays && standIns.phase() == StandIns.Phase.INPUTS) {
            keptInInputs.learn(number);
        }
        return stays ? number : standIns.number(number, isSecret);
    }
}
