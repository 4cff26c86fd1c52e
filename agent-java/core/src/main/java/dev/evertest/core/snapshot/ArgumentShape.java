package dev.evertest.core.snapshot;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.integrations.jdk.JdkCollections;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.jvm.Jvm;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.objectweb.asm.Type;

/**
 * Sorts an argument into one of a few equivalence classes, such as null, empty or negative. It ignores the classes of
 * proxies, mocks and collections, because those differ between production and tests.
 */
public final class ArgumentShape {
    private static final int MAX_SCANNED_CHARACTERS = 128;

    private static final Type CONTINUATION = Type.getObjectType(Coroutines.CONTINUATION.replace('.', '/'));

    /** A text's shape has one of these codes for each of: letters, digits, white space, punctuation and other characters. */
    private static final String CHARACTER_CLASSES = "adwpu";

    /** The index has one bit for each character class, so finding a shape allocates nothing. */
    private static final String[] TEXT_SHAPES = new String[1 << CHARACTER_CLASSES.length()];

    static {
        for (int classes = 0; classes < TEXT_SHAPES.length; classes++) {
            StringBuilder shape = new StringBuilder("text:");
            for (int i = 0; i < CHARACTER_CLASSES.length(); i++) {
                if ((classes >> i & 1) != 0) {
                    shape.append(CHARACTER_CLASSES.charAt(i));
                }
            }
            TEXT_SHAPES[classes] = classes == 0 ? "empty" : shape.toString();
        }
    }

    private ArgumentShape() {}

    public static String of(Object value, Type declared) {
        if (value == null || declared.equals(CONTINUATION)) {
            return "null";
        }
        Class<?> type = value.getClass();
        if (value instanceof String || value instanceof Character) {
            return textShape(value.toString());
        }
        if (value instanceof Boolean) {
            return value.toString();
        }
        if (value instanceof Enum) {
            return "enum:" + ((Enum<?>) value).name();
        }
        if (type.isArray()) {
            return Array.getLength(value) == 0 ? "empty" : "some";
        }
        if (value instanceof Collection || value instanceof Map) {
            return Boolean.TRUE.equals(JdkCollections.isEmpty(value)) ? "empty" : "some";
        }
        if (value instanceof Optional) {
            return ((Optional<?>) value).isPresent() ? "some" : "empty";
        }
        if (type == BigDecimal.class) {
            return numberShape(((BigDecimal) value).signum());
        }
        if (value instanceof Number && type.getName().startsWith("java.lang.")) {
            return numberShape(((Number) value).doubleValue());
        }
        boolean hasUninformativeClass = type.isSynthetic()
                || FieldReader.isJdk(type)
                || WatchScope.isGenerated(type.getName())
                || type.getName().equals(declared.getClassName())
                || Jvm.CURRENT.isAnonymous(type);
        return hasUninformativeClass ? "some" : "type:" + type.getName();
    }

    private static String numberShape(double number) {
        if (!Double.isFinite(number)) {
            return Double.isNaN(number) ? "nan" : "infinite";
        }
        return number == 0 ? "zero" : number < 0 ? "negative" : "positive";
    }

    private static String textShape(String text) {
        int classes = 0;
        for (int i = 0; i < text.length() && i < MAX_SCANNED_CHARACTERS; i++) {
            char c = text.charAt(i);
            if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
                classes |= 4;
            } else if (c < ' ' || c > '~') {
                classes |= 16;
            } else {
                classes |= Character.isLetter(c) ? 1 : Character.isDigit(c) ? 2 : 8;
            }
        }
        return TEXT_SHAPES[classes];
    }
}
