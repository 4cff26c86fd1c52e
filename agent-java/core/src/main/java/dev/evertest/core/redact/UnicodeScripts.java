package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Writes a stand-in's letters and digits in the script and the case of those that they replace. */
final class UnicodeScripts {
    /** Each alphabet has 26 letters, which take the places of a to z. */
    private static final Map<Character.UnicodeScript, String> ALPHABETS = Immutable.map(
            Immutable.entry(Character.UnicodeScript.LATIN, "áþçðéøğĥíĵķłæñóåõřšţúûŵöýž"),
            Immutable.entry(Character.UnicodeScript.CYRILLIC, "абцдефгхийклмнопщрстувшжыз"),
            Immutable.entry(Character.UnicodeScript.GREEK, "αβψδεφγηιξκλμνοπώρστυωάχέζ"),
            Immutable.entry(Character.UnicodeScript.HAN, "测试甲乙示丙丁戊例己庚样本辛壬癸子丑寅卯辰巳午未申酉"),
            Immutable.entry(Character.UnicodeScript.HANGUL, "가나다라마바사아자차카타파하거너더러머버서어저처커터"));

    private static final int FIRST_RARE_HAN = 0x20000;
    private static final int BLOCK = 0x80;

    private UnicodeScripts() {}

    /** Returns the counterpart of {@code letter}, which is one of a to z, in the script and case of {@code original}. */
    static int inScriptOf(int original, char letter) {
        int standIn = original < 0x80 ? letter : beyondAscii(original, letter - 'a');
        return Character.isUpperCase(original) ? Character.toUpperCase(standIn) : standIn;
    }

    /** Puts ASCII {@code digits} in the places of a text's digits. */
    static String withDigits(String text, String digits) {
        StringBuilder written = new StringBuilder();
        int next = 0;
        for (int point : text.codePoints().toArray()) {
            int value = Character.digit(point, 10);
            written.appendCodePoint(value < 0 ? point : point - value + digits.charAt(next++) - '0');
        }
        return written.toString();
    }

    private static int beyondAscii(int original, int position) {
        Character.UnicodeScript script = Tokenizer.isNewerThanTheJvm(original)
                ? Character.UnicodeScript.HAN
                : Character.UnicodeScript.of(original);
        if (script == Character.UnicodeScript.INHERITED || changesLengthWithCase(original)) {
            return original;
        }
        if (script == Character.UnicodeScript.HAN && Character.isSupplementaryCodePoint(original)) {
            return FIRST_RARE_HAN + position;
        }
        if (ALPHABETS.containsKey(script) && !Character.isSupplementaryCodePoint(original)) {
            return ALPHABETS.get(script).charAt(position);
        }
        int block = original - original % BLOCK;
        int[] alike = IntStream.range(block, block + BLOCK)
                .filter(point -> Character.getType(point) == Character.getType(original))
                .filter(point -> Character.UnicodeScript.of(point) == script)
                .toArray();
        return alike[position % alike.length];
    }

    /** Letters such as İ and ß stay, because they reveal bugs that no other letter would. */
    private static boolean changesLengthWithCase(int letter) {
        String text = new String(Character.toChars(letter));
        return text.toUpperCase(Locale.ROOT).length() != text.length()
                || text.toLowerCase(Locale.ROOT).length() != text.length();
    }
}
