package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import okio.ByteString;

/** Records which values of one state are secret, and which the user keeps. A mark extends to all that a value refers to. */
final class SensitivityMarks {
    /** The secret strings, and the secret numbers as they would be printed. */
    final Set<String> secretTexts = new HashSet<>();

    final Set<ByteString> secretData = new HashSet<>();
    final Set<String> keptTexts = new HashSet<>();
    final Set<String> keptNumbers = new HashSet<>();
    final List<Node> heap;

    private final Set<Value> secretValues = Collections.newSetFromMap(new IdentityHashMap<>());
    private final BitSet secretNodes = new BitSet();
    private final BitSet keptNodes = new BitSet();

    SensitivityMarks(State state) {
        this.heap = state.heap.nodes;
    }

    boolean isSecret(Value value) {
        return !secretValues.isEmpty() && secretValues.contains(value);
    }

    boolean isSecret(int node) {
        return secretNodes.get(node);
    }

    boolean isKept(int node) {
        return keptNodes.get(node);
    }

    /** Returns a string, or the text that an array of characters or bytes holds. Returns null for any other value. */
    String textOf(Value value) {
        return value.text != null
                ? TextCodec.string(value.text)
                : value.node != null ? TextNodes.textOf(heap.get(value.node)) : null;
    }

    void markSecret(Value root) {
        IntPredicate mayBePersonal = node -> JdkTypes.contentOf(heap.get(node).type) == JdkTypes.Content.ANY
                || JdkTypes.contentOf(heap.get(node).type) == JdkTypes.Content.TIME;
        visit(root, secretNodes, mayBePersonal, value -> {
            secretValues.add(value);
            addIfPresent(secretTexts, textOf(value));
            addIfPresent(secretTexts, NumberRewriter.printed(value));
            if (value.node != null && heap.get(value.node).data.size() > 0) {
                secretData.add(heap.get(value.node).data);
            }
        });
    }

    void markKept(Value root) {
        visit(root, keptNodes, node -> true, value -> {
            addIfPresent(keptTexts, textOf(value));
            addIfPresent(keptNumbers, NumberRewriter.printed(value));
        });
    }

    private void visit(Value root, BitSet visited, IntPredicate isEntered, Consumer<Value> visitor) {
        Deque<Value> reached = new ArrayDeque<>(Immutable.list(root));
        while (!reached.isEmpty()) {
            Value value = reached.remove();
            if (value.node == null) {
                visitor.accept(value);
            } else if (!visited.get(value.node) && isEntered.test(value.node)) {
                visited.set(value.node);
                visitor.accept(value);
                heap.get(value.node).fields.forEach(field -> reached.add(field.value));
                reached.addAll(heap.get(value.node).items);
            }
        }
    }

    private static void addIfPresent(Set<String> texts, String text) {
        if (text != null) {
            texts.add(text);
        }
    }
}
