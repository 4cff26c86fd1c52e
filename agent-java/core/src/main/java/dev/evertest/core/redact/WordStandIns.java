package dev.evertest.core.redact;

import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Chooses the made-up words of one scenario. Different words get different stand-ins, in the same alphabetical order
 * while the list lasts, and a part of a word gets that part of its stand-in.
 */
final class WordStandIns {
    /** There is one row for each length, from two letters on, and each row is in alphabetical order. */
    private static final List<String> PLACEHOLDERS = Immutable.list(
            "ba bo du fu ka lu mo pi qu xy zo",
            "bar baz foo qux xyz zed",
            "acme beta demo fake kilo mock test zulu",
            "alpha bravo delta dummy gamma ipsum lorem omega sigma tango",
            "foobar lambda madeup sample tester unreal",
            "example fiction foxtrot nowhere pretend someone testing",
            "anywhere demotext fakename invented mockword specimen testdata",
            "demoville fictional imaginary pretended something synthetic testville",
            "exampleton fictitious loremipsum madeupname sampletext testington",
            "examplename madeupville placeholder sampleville",
            "exampleville hypothetical madeupsample placeholders",
            "examplesample imaginaryname madeupexample",
            "fictionalplace imaginaryvalue sampleanywhere",
            "fictitiousvalue placeholdertext",
            "hypotheticalname placeholdervalue",
            "placeholdersample",
            "placeholderexample");

    private static final String FILLER = "examplesampletext";
    private static final String HEX_LETTERS = "abcdef";
    private static final String LETTERS = "xyzabcdefghijklmnopqrstuvw";
    private static final String CONSONANTS = "bdfgklmnprstvz";
    private static final String VOWELS = "aeiou";

    /** Each letter of a word of syllables multiplies their number by at least this. */
    private static final int SYLLABLE_BASE = 8;

    private static final int NUMBERED_LETTERS = 8;
    private static final int MIN_PART_LENGTH = 3;

    /** Looking for words within other words takes quadratic time, so only this many letters are searched. */
    private static final int MAX_SEARCHED_LETTERS = 4_000;

    private final Predicate<String> isKnown;
    private final Set<String> collected = new TreeSet<>();
    private final Set<String> wholeValues = new HashSet<>();
    private final Map<String, String> chosen = new HashMap<>();
    private final Set<String> taken = new HashSet<>();

    /** How many numbered words have been tried, by their length, which is negative for those in hex. */
    private final Map<Integer, Integer> tried = new HashMap<>();

    /** This buffer and {@link #standIns} are aligned, so a part of a word maps to the same part of its stand-in. */
    private final StringBuilder originals = new StringBuilder();

    private final StringBuilder standIns = new StringBuilder();

    /** Stand-ins avoid the words that {@code isKnown} accepts, because the program might branch on those. */
    WordStandIns(Predicate<String> isKnown) {
        this.isKnown = isKnown;
    }

    void collect(String word, boolean isWholeValue) {
        collected.add(Tokenizer.fold(word));
        if (isWholeValue) {
            wholeValues.add(Tokenizer.fold(word));
        }
    }

    /** Chooses the stand-ins for all collected words together, so that they keep their order. */
    void choose() {
        List<String> parts = new ArrayList<>();
        String all = String.join(" ", collected);
        String previous = "";
        for (String word : collected) {
            if (mayBePart(word) && all.length() < MAX_SEARCHED_LETTERS && all.indexOf(word) != all.lastIndexOf(word)) {
                parts.add(word);
            } else {
                previous = assign(word, nextUnused(word, previous));
            }
        }
        parts.sort(Comparator.comparing(String::length).reversed());
        parts.forEach(this::lowerCaseFor);
    }

    boolean has(String word) {
        return chosen.containsKey(Tokenizer.fold(word));
    }

    /** The stand-in has the word's length, capitals and scripts. */
    String of(String word) {
        String letters = lowerCaseFor(Tokenizer.fold(word));
        StringBuilder standIn = new StringBuilder();
        for (int at = 0; at < word.length(); at += Character.charCount(word.codePointAt(at))) {
            standIn.appendCodePoint(UnicodeScripts.inScriptOf(word.codePointAt(at), letters.charAt(at)));
        }
        return standIn.toString();
    }

    /** Returns a word of this length that stands for nothing else. */
    String another(int length) {
        String word = nextUnused(Backports.repeat("x", length), "");
        taken.add(word);
        return word;
    }

    private String lowerCaseFor(String word) {
        if (chosen.containsKey(word)) {
            return chosen.get(word);
        }
        int at = mayBePart(word) ? originals.indexOf(word) : -1;
        String part = at < 0 ? null : standIns.substring(at, at + word.length());
        return assign(word, part != null && isFree(part) ? part : nextUnused(word, ""));
    }

    private boolean mayBePart(String word) {
        return word.length() >= MIN_PART_LENGTH || wholeValues.contains(word);
    }

    private String assign(String word, String standIn) {
        chosen.put(word, standIn);
        taken.add(standIn);
        if (originals.length() < MAX_SEARCHED_LETTERS) {
            originals.append(word).append(' ');
            standIns.append(standIn).append(' ');
        }
        return standIn;
    }

    private boolean isFree(String standIn) {
        return !taken.contains(standIn) && !isKnown.test(standIn);
    }

    private String nextUnused(String word, String previous) {
        int length = word.length();
        // A word of hex digits may be parsed as a number, so its stand-in must be hex too.
        boolean isHex = Tokenizer.isHex(word);
        if (!isHex && length > 1 && length - 2 < PLACEHOLDERS.size()) {
            String listed = Immutable.list(PLACEHOLDERS.get(length - 2).split(" ", -1)).stream()
                    .filter(this::isFree)
                    .min(Comparator.comparing(placeholder -> placeholder.compareTo(previous) < 0))
                    .orElse(null);
            if (listed != null) {
                return listed;
            }
        }
        String alphabet = isHex ? HEX_LETTERS : length <= MIN_PART_LENGTH ? LETTERS : null;
        double possible = Math.pow(alphabet == null ? SYLLABLE_BASE : alphabet.length(), length);
        while (true) {
            int number = tried.merge(isHex ? -length : length, 1, Integer::sum) - 1;
            String numbered = numbered(number, length, alphabet);
            // Once the free words of this length run out, known words are used, and after those a stand-in is reused.
            if (number >= 2 * possible || (number >= possible ? taken.add(numbered) : isFree(numbered))) {
                return numbered;
            }
        }
    }

    /** Spells a number as a word. Without an alphabet the word is made of syllables, after a filler if it is long. */
    private static String numbered(int number, int length, String alphabet) {
        char[] word = new char[length];
        int rest = number;
        for (int i = length - 1; i >= 0; i--) {
            if (alphabet != null) {
                word[i] = alphabet.charAt((rest + i) % alphabet.length());
                rest /= alphabet.length();
            } else if (length - i > NUMBERED_LETTERS || (rest == 0 && length > FILLER.length() / 2)) {
                word[i] = FILLER.charAt(i % FILLER.length());
            } else {
                String letters = i % 2 == 0 ? CONSONANTS : VOWELS;
                word[i] = letters.charAt((rest + i) % letters.length());
                rest /= letters.length();
            }
        }
        return new String(word);
    }
}
