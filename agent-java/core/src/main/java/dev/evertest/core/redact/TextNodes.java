package dev.evertest.core.redact;

import dev.evertest.protocol.Node;
import dev.evertest.protocol.Value;
import java.util.ArrayList;
import java.util.List;
import okio.ByteString;

/** Reads the text in nodes that hold it as characters or as bytes. */
final class TextNodes {
    private TextNodes() {}

    /** Returns the text in a {@code char[]}, a list of characters or UTF-8 bytes, or null for any other node. */
    static String textOf(Node node) {
        if (node.data.size() > 0) {
            return textOf(node.data);
        }
        boolean isSequence = node.kind == Node.Kind.ARRAY || node.kind == Node.Kind.LIST;
        if (!isSequence || node.items.isEmpty() || node.items.get(0).char_value == null) {
            return null;
        }
        char[] text = new char[node.items.size()];
        for (int i = 0; i < text.length; i++) {
            Integer unit = node.items.get(i).char_value;
            if (unit == null) {
                return null;
            }
            text[i] = (char) unit.intValue();
        }
        return new String(text);
    }

    static List<Value> characters(String text) {
        List<Value> items = new ArrayList<>(text.length());
        text.chars()
                .forEach(unit -> items.add(new Value.Builder().char_value(unit).build()));
        return items;
    }

    /** Allows zeros only at the end, as a buffer's unused room. Elsewhere they mean an encoding, such as UTF-16, that hides words. */
    private static String textOf(ByteString data) {
        String text = data.utf8();
        int used = text.length();
        while (used > 0 && text.charAt(used - 1) == 0) {
            used--;
        }
        for (int i = 0; i < used; i++) {
            if (!isReadable(text.charAt(i))) {
                return null;
            }
        }
        return text;
    }

    /** Whether a character of decoded bytes is one that text has. */
    static boolean isReadable(char c) {
        return c != '\ufffd' && (c >= ' ' || Character.isWhitespace(c));
    }
}
