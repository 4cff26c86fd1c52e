package dev.evertest.core.redact;

import dev.evertest.core.redact.TextRewriter.Kind;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Change;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.Failure;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.Heap;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.Redaction;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Text;
import dev.evertest.protocol.Value;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import okio.ByteString;

/** Goes through every value of one capture, and hands each to the rewriter for its kind. */
@SuppressWarnings("ReferenceEquality") // Each step returns the very object that it was given if that stays.
final class CaptureRewriter {
    private final Redaction rules;
    private final Predicate<String> isKnown;
    private final Map<State, SensitivityMarks> marks;
    private final SecretFinder secrets;
    private final StandIns standIns;
    private final NumberRewriter numbers;
    private final TextRewriter texts;
    private final TimeRewriter times;
    private final Set<ByteString> keptData = new HashSet<>();

    /** {@code marks} maps each of the capture's states, by identity, to its marks. */
    CaptureRewriter(
            Redaction rules,
            Predicate<String> isKnown,
            SecretFinder secrets,
            TextCache<List<TextFormat.Match>> formats,
            Map<State, SensitivityMarks> marks) {
        boolean isStrict = rules.mode == Redaction.Mode.STRICT;
        this.rules = rules;
        this.isKnown = isKnown;
        this.marks = marks;
        this.secrets = secrets;
        this.standIns = new StandIns(isKnown);
        this.numbers = new NumberRewriter(isStrict, isKnown, secrets, standIns);
        this.texts = new TextRewriter(isStrict, isKnown, numbers::isKept, secrets, formats, standIns);
        this.times = new TimeRewriter(isStrict, secrets, standIns);
        marks.values().forEach(each -> each.keptNumbers.forEach(numbers::keep));
    }

    Capture rewrite(Capture capture) {
        // The first pass only collects the inputs, so its result is discarded.
        rewriteInputs(capture);
        standIns.start(StandIns.Phase.INPUTS);
        Capture.Builder redacted = rewriteInputs(capture);
        standIns.start(StandIns.Phase.OUTPUTS);
        redacted.collaborator_calls.replaceAll(
                call -> call.newBuilder().arguments(state(call.arguments)).build());
        redacted.after = state(capture.after);
        if (capture.failure != null && capture.failure.message != null) {
            redacted.failure = capture.failure
                    .newBuilder()
                    .message(message(capture.failure))
                    .build();
        }
        return redacted.redacted(capture.redacted || standIns.isAnyUsed())
                .redaction(standIns.describe(rules, capture.redaction))
                .build();
    }

    private Capture.Builder rewriteInputs(Capture capture) {
        SensitivityMarks marked = marks.get(capture.before);
        Capture.Builder redacted = capture.newBuilder().before(state(capture.before));
        redacted.static_reads.replaceAll(
                read -> read.newBuilder().value(value(read.value, marked)).build());
        redacted.collaborator_calls.replaceAll(call -> {
            CollaboratorCall.Builder answered = call.newBuilder();
            answered.answer = value(call.answer, marked);
            answered.thrown = value(call.thrown, marked);
            answered.changes.replaceAll(change -> new Change(change.node, change.field, value(change.value, marked)));
            answered.callbacks.replaceAll(callback -> callback.newBuilder()
                    .arguments(values(callback.arguments, marked))
                    .result(value(callback.result, marked))
                    .build());
            return answered.build();
        });
        return redacted;
    }

    private Text message(Failure failure) {
        String message = TextCodec.string(failure.message);
        int wording = JdkMessages.wordingLength(failure);
        return TextCodec.of(
                message.substring(0, wording) + texts.rewrite(message.substring(wording), Kind.ORDINARY),
                failure.message.cut);
    }

    private State state(State state) {
        if (state == null) {
            return null;
        }
        SensitivityMarks marked = marks.get(state);
        List<Node> nodes = new ArrayList<>();
        for (Node node : state.heap.nodes) {
            nodes.add(node(node, nodes.size(), marked));
        }
        return new State(
                new Heap(nodes),
                value(state.receiver, marked),
                values(state.arguments, marked),
                value(state.result, marked));
    }

    /** Returns the node itself if nothing in it changes. That is true of most nodes, and copying them would be slow. */
    private Node node(Node node, int index, SensitivityMarks marked) {
        boolean isSecret = marked.isSecret(index);
        List<Value> items = node.items;
        ByteString data = node.data;
        String content = TextNodes.textOf(node);
        if (content != null) {
            String text = texts.rewrite(content, isSecret ? Kind.SECRET : Kind.ORDINARY);
            if (!text.equals(content)) {
                items = node.items.isEmpty() ? items : TextNodes.characters(text);
                data = node.items.isEmpty() ? ByteString.encodeUtf8(text) : data;
            }
        } else if (data.size() > 0) {
            data = rewriteBytes(data, isSecret, marked.isKept(index));
        } else if (node.kind == Node.Kind.JDK_VALUE && !items.isEmpty()) {
            items = rewriteParts(node, isSecret, marked.isKept(index), marked);
        } else {
            items = values(items, marked);
        }
        List<Field> fields = fields(node.fields, marked);
        if (items == node.items && data == node.data && fields == node.fields) {
            return node;
        }
        Integer length = node.length == null ? null : Math.max(node.length, items.size() + data.size());
        return node.newBuilder()
                .items(items)
                .data(data)
                .fields(fields)
                .length(length)
                .build();
    }

    private ByteString rewriteBytes(ByteString data, boolean isSecret, boolean isKept) {
        boolean isDenied = rules.mode == Redaction.Mode.STRICT
                ? data.size() > BinaryStandIns.MAX_KEPT_BYTES
                        && !isKept
                        && !isKnown.test(data.string(StandardCharsets.ISO_8859_1))
                : standIns.mayBeDerived() && !keptData.contains(data);
        if (isSecret || isDenied || secrets.isIn(data)) {
            return standIns.bytes(data, isSecret);
        }
        keptData.add(data);
        return data;
    }

    private List<Value> rewriteParts(Node node, boolean isSecret, boolean isKept, SensitivityMarks marked) {
        List<Value> parts = new ArrayList<>(node.items);
        Value first = parts.get(0);
        switch (JdkTypes.contentOf(node.type)) {
            case IMPERSONAL:
                return parts;
            case TIME:
                parts.set(0, isKept && !isSecret ? first : times.rewrite(node.type, first, isSecret));
                return parts;
            case PATTERN:
                parts.set(
                        0,
                        first.newBuilder().text(text(first.text, Kind.PATTERN)).build());
                return parts;
            default:
                return values(parts, marked);
        }
    }

    /** This and the next method return the list itself if no element changes. */
    private List<Value> values(List<Value> values, SensitivityMarks marked) {
        List<Value> rewritten = values;
        for (int i = 0, size = values.size(); i < size; i++) {
            Value original = values.get(i);
            Value value = value(original, marked);
            if (value != original) {
                rewritten = rewritten == values ? new ArrayList<>(values) : rewritten;
                rewritten.set(i, value);
            }
        }
        return rewritten;
    }

    private List<Field> fields(List<Field> fields, SensitivityMarks marked) {
        List<Field> rewritten = fields;
        for (int i = 0, size = fields.size(); i < size; i++) {
            Field field = fields.get(i);
            Value value = value(field.value, marked);
            if (value != field.value) {
                rewritten = rewritten == fields ? new ArrayList<>(fields) : rewritten;
                rewritten.set(i, new Field(field.name, value));
            }
        }
        return rewritten;
    }

    private Value value(Value value, SensitivityMarks marked) {
        if (value == null || value.node != null || value.boolean_value != null) {
            return value;
        }
        Kind kind = marked.isSecret(value) ? Kind.SECRET : Kind.ORDINARY;
        if (value.text != null) {
            Text text = text(value.text, kind);
            return text == value.text ? value : new Value.Builder().text(text).build();
        }
        if (value.char_value != null) {
            String text = texts.rewrite(String.valueOf((char) value.char_value.intValue()), kind);
            return TextNodes.characters(text).get(0);
        }
        return numbers.rewrite(value, kind == Kind.SECRET);
    }

    private Text text(Text text, Kind kind) {
        if (text == null) {
            return null;
        }
        String original = TextCodec.string(text);
        String rewritten = texts.rewrite(original, kind);
        return rewritten.equals(original) ? text : TextCodec.of(rewritten, text.cut);
    }
}
