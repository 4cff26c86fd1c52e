package dev.evertest.verifier.describe;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.objectweb.asm.tree.ClassNode;

/** Kotlin numbers the lines of an inlined function past the end of the file. Its source map tells where each was called. */
final class InlinedLines {
    private static final String SECTION = "*S KotlinDebug";

    /** Matches an entry such as {@code 28#1:42,2}, which says that the two lines from 42 on come from a call on line 28. */
    private static final Pattern ENTRY =
            Pattern.compile("(?m)^(?<call>\\d{1,5})#\\d+:(?<first>\\d{1,5})(?:,(?<count>\\d{1,5}))?$");

    private InlinedLines() {}

    /** Returns the line of the class's own source that a line of its bytecode stands for. */
    static int inSource(ClassNode type, int line) {
        int section = type.sourceDebug == null ? -1 : type.sourceDebug.indexOf(SECTION);
        Matcher entry = ENTRY.matcher(section < 0 ? "" : type.sourceDebug.substring(section));
        while (entry.find()) {
            int first = Integer.parseInt(entry.group("first"));
            int count = entry.group("count") == null ? 1 : Integer.parseInt(entry.group("count"));
            if (line >= first && line < first + count) {
                return Integer.parseInt(entry.group("call"));
            }
        }
        return line;
    }
}
