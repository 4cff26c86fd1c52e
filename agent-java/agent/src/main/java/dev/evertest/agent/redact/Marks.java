package dev.evertest.agent.redact;

import dev.evertest.core.instrument.Scope;
import dev.evertest.core.snapshot.Texts;
import dev.evertest.protocol.Change;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The parts of one state that a name or a type marks as secret, with all that can be reached from them. */
final class Marks {
    /** They say nothing of a person, and a stand-in would not be valid. */
    private static final Set<String> IMPERSONAL = Set.of(
            "java.util.Locale",
            "java.util.Currency",
            "java.util.TimeZone",
            "java.time.ZoneId",
            "java.time.ZoneOffset",
            "java.nio.charset.Charset",
            "java.util.regex.Pattern",
            "java.time.Duration",
            "java.time.Period");

    /** The secret strings, and the secret numbers as they would be printed. */
    final Set<String> texts = new HashSet<>();

    private final Set<Value> values = Collections.newSetFromMap(new IdentityHashMap<>());
    private final BitSet nodes = new BitSet();
    private final List<Node> heap;
    private final SensitiveNames names;

    Marks(State state, MethodId method, List<String> parameterNames, SensitiveNames names, List<String> types) {
        this.heap = state.heap.nodes;
        this.names = names;
        for (int i = 0; i < state.arguments.size(); i++) {
            markIfNamed(
                    i < parameterNames.size() ? parameterNames.get(i) : "", method.class_name, state.arguments.get(i));
        }
        if (method.name.startsWith("set") && state.arguments.size() == 1) {
            markIfNamed(method.name, method.class_name, state.arguments.get(0));
        }
        if (state.result != null && !isOwnNode(state.result, state.receiver)) {
            markIfNamed(method.name, method.class_name, state.result);
        }
        for (int index = 0; index < heap.size(); index++) {
            Node node = heap.get(index);
            if (Scope.matches(types, node.type)) {
                mark(new Value.Builder().node(index).build());
            }
            for (Field field : node.fields) {
                markIfNamed(field.name, node.type, field.value);
            }
            boolean pairs = node.kind == Node.Kind.MAP || node.type.equals("java.util.AbstractMap$SimpleEntry");
            for (int i = 0; pairs && i + 1 < node.items.size(); i += 2) {
                Value key = node.items.get(i);
                markIfNamed(
                        key.text != null ? Texts.string(key.text) : key.constant != null ? key.constant.name : "",
                        "",
                        node.items.get(i + 1));
            }
        }
    }

    /**
     * Marks what came into a call from outside, in the heap of its inputs. An answer is secret by the name of its method
     * or of the key asked for, or if the question held a secret, since it may be that secret hashed or wrapped.
     */
    void markAnswer(CollaboratorCall call, Marks ofArguments) {
        for (Change change : call.changes) {
            markIfNamed(change.field, ofArguments.heap.get(change.node).type, change.value);
        }
        if (call.answer == null) {
            return;
        }
        markIfNamed(isFinder(call.method) ? "" : call.method.name, call.method.class_name, call.answer);
        boolean isText =
                call.answer.text != null || (call.answer.node != null && arrayText(heap.get(call.answer.node)) != null);
        for (Value argument : call.arguments.arguments) {
            String text = argument.text == null ? null : Texts.string(argument.text);
            if (isText && (ofArguments.isSecret(argument) || texts.contains(text))) {
                mark(call.answer);
            } else if (text != null) {
                markIfNamed(text, "", call.answer);
            }
        }
    }

    /** Marks a collaborator's arguments by its method's name, as in {@code findByEmail}, or by the key before them. */
    void markArguments(CollaboratorCall call) {
        String name = call.method.name;
        for (Value argument : call.arguments.arguments) {
            if (argument.text != null) {
                markIfNamed(name, call.method.class_name, argument);
                name = Texts.string(argument.text);
            }
        }
    }

    /** In {@code findByEmail} the last word names the argument, not the answer. */
    private static boolean isFinder(MethodId method) {
        return method.name.contains("By");
    }

    boolean isSecret(Value value) {
        return values.contains(value);
    }

    boolean isSecret(int node) {
        return nodes.get(node);
    }

    /** The content of a {@code char[]} or a {@code byte[]}; null for any other node. */
    static String arrayText(Node node) {
        if (node.type.equals("byte[]")) {
            return node.data.string(StandardCharsets.ISO_8859_1);
        }
        if (!node.type.equals("char[]")) {
            return null;
        }
        StringBuilder text = new StringBuilder();
        node.items.forEach(item -> text.append((char) item.char_value.intValue()));
        return text.toString();
    }

    /** A fluent setter returns its receiver, which its name says nothing about. */
    private static boolean isOwnNode(Value result, Value receiver) {
        return result.node != null && result.equals(receiver);
    }

    void markIfNamed(String name, String owner, Value value) {
        if (names.isSensitive(name, owner, value.text == null ? null : Texts.string(value.text))) {
            mark(value);
        }
    }

    private void mark(Value root) {
        Deque<Value> reached = new ArrayDeque<>(List.of(root));
        while (!reached.isEmpty()) {
            Value value = reached.remove();
            values.add(value);
            if (value.text != null) {
                texts.add(Texts.string(value.text));
            } else if (value.long_value != null || value.int_value != null) {
                texts.add(value.long_value != null ? value.long_value.toString() : value.int_value.toString());
            } else if (value.node != null
                    && !nodes.get(value.node)
                    && !IMPERSONAL.contains(heap.get(value.node).type)) {
                Node node = heap.get(value.node);
                nodes.set(value.node);
                String content = arrayText(node);
                if (content != null) {
                    texts.add(content);
                } else {
                    node.fields.forEach(field -> reached.add(field.value));
                    reached.addAll(node.items);
                }
            }
        }
    }
}
