package dev.evertest.agent.redact;

import dev.evertest.core.snapshot.Texts;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.Heap;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Text;
import dev.evertest.protocol.Value;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okio.ByteString;

/** Puts stand-ins in one scenario. */
final class Rewriter {
    private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d(?=T|$)");
    private static final Pattern PRINTABLE = Pattern.compile("[\\p{Print}\\s]*+");

    /** A shorter secret is replaced only where it is a whole word, and a much shorter one only in its own place. */
    static final int DISTINCTIVE_LENGTH = 6;

    private static final int SHORTEST = 3;

    private final StandIns standIns;
    private final Memo<BitSet> secretForms;
    private final Collection<String> secrets;

    /** What each input text became. */
    private final Map<String, String> inputs = new HashMap<>();

    private boolean inOutputs;
    private boolean inputsChanged;
    private boolean changed;

    Rewriter(StandIns standIns, Memo<BitSet> secretForms, Collection<String> secrets) {
        this.secretForms = secretForms;
        this.standIns = standIns;
        this.secrets = secrets;
    }

    boolean changedAnything() {
        return changed;
    }

    /**
     * From here on, if an input was redacted, all text that was no input is replaced too: it may be a secret encoded or
     * cut up. Nothing is lost, because such a test takes its expected values from a replay.
     */
    void startOutputs() {
        inOutputs = true;
        inputsChanged = changed;
    }

    State state(State state, Marks marks) {
        List<Node> nodes = new ArrayList<>();
        for (Node node : state.heap.nodes) {
            nodes.add(node(node, marks.isSecret(nodes.size()), marks));
        }
        return new State(
                new Heap(nodes),
                value(state.receiver, marks),
                values(state.arguments, marks),
                value(state.result, marks));
    }

    Text text(Text text, boolean secret) {
        return text == null ? null : Texts.of(string(Texts.string(text), secret), text.cut);
    }

    private Node node(Node node, boolean secret, Marks marks) {
        Node.Builder rewritten = node.newBuilder();
        String content = Marks.arrayText(node);
        if (node.type.equals("byte[]")) {
            boolean binary = !PRINTABLE.matcher(content).matches();
            String text = string(content, secret);
            boolean whole = binary && (secret || (inputsChanged && !inputs.containsKey(content)));
            changed |= whole;
            rewritten.data =
                    ByteString.of(whole ? standIns.bytes(content) : text.getBytes(StandardCharsets.ISO_8859_1));
        } else if (content != null) {
            String text = string(content, secret);
            for (int i = 0; i < text.length(); i++) {
                if (text.charAt(i) != content.charAt(i)) {
                    rewritten.items.set(
                            i,
                            new Value.Builder().char_value((int) text.charAt(i)).build());
                }
            }
        } else if (secret && (node.type.endsWith(".Date") || node.type.endsWith("Calendar")) && !node.items.isEmpty()) {
            rewritten.items.set(0, shifted(node.items.get(0)));
        } else {
            rewritten.items = values(node.items, marks);
            rewritten.fields.replaceAll(field -> new Field(field.name, value(field.value, marks)));
        }
        return rewritten.build();
    }

    private Value shifted(Value millis) {
        if (millis.long_value == null) {
            return millis;
        }
        changed = true;
        long day = Math.floorDiv(millis.long_value, TimeUnit.DAYS.toMillis(1));
        long days = standIns.date(LocalDate.ofEpochDay(day)).toEpochDay() - day;
        return new Value.Builder()
                .long_value(millis.long_value + TimeUnit.DAYS.toMillis(days))
                .build();
    }

    private List<Value> values(List<Value> values, Marks marks) {
        List<Value> rewritten = new ArrayList<>(values);
        rewritten.replaceAll(value -> value(value, marks));
        return rewritten;
    }

    Value value(Value value, Marks marks) {
        if (value == null || value.node != null) {
            return value;
        }
        boolean secret = marks.isSecret(value);
        Value.Builder rewritten = value.newBuilder();
        if (value.text != null) {
            rewritten.text = text(value.text, secret);
        } else if (value.long_value != null) {
            rewritten.long_value = number(value.long_value, Long.MAX_VALUE, secret);
        } else if (value.int_value != null) {
            rewritten.int_value = (int) number(value.int_value, Integer.MAX_VALUE, secret);
        } else if (value.short_value != null) {
            rewritten.short_value = (int) number(value.short_value, Short.MAX_VALUE, secret);
        } else if (value.double_value != null && secret) {
            // Coordinates, say.
            rewritten.double_value = Math.rint(value.double_value);
            changed |= !rewritten.double_value.equals(value.double_value);
        }
        return rewritten.build();
    }

    private long number(long number, long most, boolean secret) {
        String digits = Long.toString(number);
        boolean known = digits.length() > SHORTEST && (secrets.contains(digits) || SensitiveText.isCard(digits));
        long standIn = secret || known ? standIns.number(number, most) : number;
        changed |= standIn != number;
        return standIn;
    }

    private String string(String text, boolean secret) {
        if (!secret && inputs.containsKey(text)) {
            return inputs.get(text);
        }
        String rewritten = secret || inputsChanged ? whole(text) : parts(text);
        changed |= !rewritten.equals(text);
        if (!inOutputs && (!secret || text.length() >= SHORTEST)) {
            inputs.put(text, rewritten);
        }
        return rewritten;
    }

    private String whole(String secret) {
        Matcher date = ISO_DATE.matcher(secret);
        if (date.lookingAt()) {
            try {
                return standIns.date(LocalDate.parse(date.group())) + secret.substring(date.end());
            } catch (java.time.DateTimeException notADate) {
                return standIns.text(secret);
            }
        }
        return standIns.text(secret);
    }

    private String parts(String text) {
        BitSet secret = (BitSet) secretForms.of(text).clone();
        String folded = secrets.isEmpty() ? text : fold(text);
        for (String known : secrets) {
            String wanted = known.length() < SHORTEST || known.length() > text.length() ? null : fold(known);
            for (int at = wanted == null ? -1 : folded.indexOf(wanted); at >= 0; at = folded.indexOf(wanted, at + 1)) {
                int end = at + wanted.length();
                if (wanted.length() >= DISTINCTIVE_LENGTH || (isBreak(text, at - 1) && isBreak(text, end))) {
                    secret.set(at, end);
                }
            }
        }
        StringBuilder rewritten = new StringBuilder(text);
        for (int start = secret.nextSetBit(0); start >= 0; start = secret.nextSetBit(secret.nextClearBit(start))) {
            int end = secret.nextClearBit(start);
            rewritten.replace(start, end, whole(text.substring(start, end)));
        }
        return rewritten.toString();
    }

    /** Unlike {@code toLowerCase}, this keeps every position. */
    private static String fold(String text) {
        char[] folded = text.toCharArray();
        for (int i = 0; i < folded.length; i++) {
            folded[i] = Character.toLowerCase(folded[i]);
        }
        return new String(folded);
    }

    private static boolean isBreak(String text, int at) {
        return at < 0 || at >= text.length() || !Character.isLetterOrDigit(text.charAt(at));
    }
}
