package privacy;

import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.StringTokenizer;

final class Desk {
    static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    static String lastVisitor;

    private final NoteRepository notes;

    Desk(NoteRepository notes) {
        this.notes = notes;
    }

    String look(String key) {
        return key + ": " + notes.find(key);
    }

    static String queue(String comment) {
        return comment.toLowerCase(Locale.ROOT).contains("refund") ? "billing: " + comment : "general";
    }

    static String letters(char[] first, StringBuilder second) {
        return second.append(first).toString();
    }

    static int bytes(byte[] first, ByteBuffer second) {
        return first.length + second.remaining();
    }

    static String places(URI link, Path file) {
        return link.getHost() + " " + file.getFileName();
    }

    static String keys(Map<String, Long> counts) {
        return counts.toString();
    }

    static String visitor() {
        return TENANT.get() + "/" + lastVisitor;
    }

    /** Its second argument cannot be recorded, so a model is asked for its test. */
    static String parts(String line, StringTokenizer words) {
        return words.countTokens() > 0 ? line : "";
    }

    @SuppressWarnings("DoNotCallSuggester") // Its refusal is what gets a test.
    static void refuse(Exception reason) {
        throw new IllegalArgumentException("refused: " + reason.getMessage(), reason);
    }

    static int crash(String count) {
        return count.split("-", -1)[1].length();
    }
}
