package dev.evertest.core.redact;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Callback;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Change;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.StaticRead;
import dev.evertest.protocol.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Marks a scenario's values as secret by their names and types, or as kept if the user's options say so. */
final class SensitivityMarker {
    /** In {@code findUserByEmail}, the words before "By" name the result, and those after it name the arguments. */
    private static final Pattern BY = Pattern.compile("(?<=\\p{Ll})By(?=\\p{Lu})");

    private static final Pattern AND = Pattern.compile("(?<=\\p{Ll})(?:And|Or)(?=\\p{Lu})");

    /** Matches the keywords that may follow a property in a query method's name, as in Spring Data's {@code findByEmailLike}. */
    private static final Pattern OPERATOR = Pattern.compile(
            "(?:Is|Not|In|Like|Equals|Between|Before|After|Containing|(?:Start|End)ingWith|(?:Less|Greater)Than(?:Equal)?|IgnoreCase|OrderBy.*)+$");

    /** Matches the descriptor of a method that has a parameter which may hold text. */
    private static final Pattern TAKES_TEXT =
            Pattern.compile("(?:Ljava/lang/(?:String|CharSequence|Object);|\\[[BC]).*\\)");

    final SensitiveNames names;
    private final List<String> types;
    private final List<String> keep;
    private final List<String> keptTypes;

    SensitivityMarker(List<String> names, List<String> types, List<String> keep) {
        this.names = new SensitiveNames(names);
        this.types = types;
        this.keep = keep;
        // A word such as "de" must not keep every object of the packages that start with it.
        this.keptTypes = keep.stream().filter(entry -> entry.contains(".")).collect(Collectors.toList());
    }

    /** Returns the marks of each state in the scenario, by identity. */
    IdentityHashMap<State, SensitivityMarks> mark(Scenario scenario) {
        Capture capture = scenario.capture;
        IdentityHashMap<State, SensitivityMarks> all = new IdentityHashMap<>();
        for (State state : capture.after == null
                ? Immutable.list(capture.before)
                : Immutable.list(capture.before, capture.after)) {
            all.put(state, markCall(state, scenario.behaviour.method, capture.parameter_names));
        }
        SensitivityMarks inputs = all.get(capture.before);
        for (StaticRead read : capture.static_reads) {
            markByName(inputs, read.field, read.class_name, read.value);
        }
        for (CollaboratorCall call : capture.collaborator_calls) {
            SensitivityMarks arguments = markCall(call.arguments, call.method, Collections.emptyList());
            markArguments(arguments, call);
            markAnswer(inputs, call, arguments);
            all.put(call.arguments, arguments);
            markCallbacks(inputs, call, arguments);
        }
        return all;
    }

    private SensitivityMarks markCall(State state, MethodId method, List<String> parameterNames) {
        SensitivityMarks marks = new SensitivityMarks(state);
        String[] subjectAndCriteria = BY.split(method.name, 2);
        String[] criteria = subjectAndCriteria.length < 2 ? new String[0] : AND.split(subjectAndCriteria[1], -1);
        for (int i = 0; i < state.arguments.size(); i++) {
            Value argument = state.arguments.get(i);
            String name = i < parameterNames.size() ? parameterNames.get(i) : "";
            markByName(marks, name, method.class_name, argument);
            if (criteria.length > 0 && isScalarOrList(marks, argument)) {
                String criterion = criteria[Math.min(i, criteria.length - 1)];
                markByName(marks, OPERATOR.matcher(criterion).replaceFirst(""), method.class_name, argument);
            }
            if (i > 0 && names.isLabelledValue(name)) {
                markByName(marks, labelOf(state.arguments.get(i - 1)), "", argument);
            }
        }
        if (method.name.startsWith("set") && state.arguments.size() == 1) {
            markByName(marks, method.name, method.class_name, state.arguments.get(0));
        }
        // A fluent setter returns its receiver, which its name says nothing about.
        if (state.result != null && !(state.result.node != null && state.result.equals(state.receiver))) {
            markByName(marks, subjectAndCriteria[0], method.class_name, state.result);
        }
        for (int index = 0; index < marks.heap.size(); index++) {
            markNode(marks, index);
        }
        return marks;
    }

    private void markNode(SensitivityMarks marks, int index) {
        Node node = marks.heap.get(index);
        if (WatchScope.matches(types, node.type)) {
            marks.markSecret(new Value.Builder().node(index).build());
        }
        if (WatchScope.matches(keptTypes, node.type)) {
            marks.markKept(new Value.Builder().node(index).build());
        }
        for (Field field : node.fields) {
            markByName(marks, field.name, node.type, field.value);
            if (names.isLabelledValue(field.name)) {
                node.fields.stream()
                        .filter(label -> names.isLabel(label.name))
                        .forEach(label -> markByName(marks, labelOf(label.value), "", field.value));
            }
        }
        boolean hasPairs = node.kind == Node.Kind.MAP || node.type.equals("java.util.AbstractMap$SimpleEntry");
        for (int i = 0; i + 1 < node.items.size(); i += hasPairs ? 2 : 1) {
            String label = labelOf(node.items.get(i));
            Value next = node.items.get(i + 1);
            // Outside a map, an item names the next one only in a list of two, or if it is a command-line option.
            boolean isPair = node.items.size() == 2 && !names.isSensitive(labelOf(next), "", null);
            if (hasPairs || (next.text != null && (isPair || label.startsWith("--")))) {
                markByName(marks, label, "", next);
            }
        }
    }

    /** Marks a collaborator's arguments by its method's name, as in {@code checkPin}, or by the key before them. */
    private void markArguments(SensitivityMarks marks, CollaboratorCall call) {
        String name = BY.matcher(call.method.name).find() ? "" : call.method.name;
        for (Value argument : call.arguments.arguments) {
            // The argument of `getEmail` says whose address is wanted, and is not itself an address.
            if (argument.text != null || (!name.startsWith("get") && isScalar(marks, argument))) {
                markByName(marks, name, call.method.class_name, argument);
                name = labelOf(argument);
            }
        }
    }

    /**
     * Marks a collaborator's answer and its changes, which are in the heap of the inputs. An answer is secret by the name
     * of its method or of the key asked for. A text is also secret if an argument was, as it may be a hash of that.
     */
    private void markAnswer(SensitivityMarks inputs, CollaboratorCall call, SensitivityMarks argumentMarks) {
        for (Change change : call.changes) {
            markByName(inputs, change.field, argumentMarks.heap.get(change.node).type, change.value);
        }
        if (call.answer == null) {
            return;
        }
        markByName(inputs, BY.split(call.method.name, 2)[0], call.method.class_name, call.answer);
        boolean isText = isText(inputs, call.answer);
        // A late capture lacks the arguments, so any text among them may have been a secret, or the name of one.
        if (isText
                && call.arguments.arguments.isEmpty()
                && TAKES_TEXT.matcher(call.method.descriptor).find()) {
            inputs.markSecret(call.answer);
        }
        for (Value argument : call.arguments.arguments) {
            String text = argumentMarks.textOf(argument);
            if (isText && (argumentMarks.isSecret(argument) || inputs.secretTexts.contains(text))) {
                inputs.markSecret(call.answer);
            } else if (text != null) {
                markByName(inputs, text, "", call.answer);
            }
        }
    }

    /** What a collaborator hands to a callback, or gets from it, is as secret as an answer of the same call would be. */
    private void markCallbacks(SensitivityMarks inputs, CollaboratorCall call, SensitivityMarks argumentMarks) {
        for (Callback callback : call.callbacks) {
            List<Value> values = new ArrayList<>(callback.arguments);
            values.add(callback.result);
            for (Value value : values) {
                markAnswer(inputs, call.newBuilder().answer(value).build(), argumentMarks);
            }
        }
    }

    /** Marks a value by its name. {@code owner} is the class that has a member of that name, or is empty. */
    private void markByName(SensitivityMarks marks, String name, String owner, Value value) {
        if (name.isEmpty() || value.boolean_value != null || value.constant != null) {
            return;
        }
        if (names.isSensitive(name, owner, value.text == null ? null : TextCodec.string(value.text))) {
            marks.markSecret(value);
        } else if (isKept(name, owner) || (NumberRewriter.isNumber(value) && names.isTime(name))) {
            marks.markKept(value);
        }
    }

    /** Only members can be kept by name. A map's key may be a kept word, but that says nothing about the value under it. */
    private boolean isKept(String name, String owner) {
        return !keep.isEmpty() && !owner.isEmpty() && (keep.contains(name) || keep.contains(owner + "#" + name));
    }

    /** Whether a value is text or bytes, or a future or a sequence that gives such. */
    private static boolean isText(SensitivityMarks marks, Value value) {
        Node node = value.node == null ? null : marks.heap.get(value.node);
        boolean isLazy = node != null && (node.kind == Node.Kind.SEQUENCE || node.type.endsWith("CompletableFuture"));
        return (isLazy ? node.items : Immutable.list(value))
                .stream()
                        .anyMatch(it -> marks.textOf(it) != null
                                || (it.node != null
                                        && marks.heap.get(it.node).data.size() > 0));
    }

    private static String labelOf(Value value) {
        return value.text != null ? TextCodec.string(value.text) : value.constant != null ? value.constant.name : "";
    }

    /** Whether a value is a single datum. A method's name marks only those, as it says nothing of all that an object holds. */
    private static boolean isScalar(SensitivityMarks marks, Value value) {
        Node node = value.node == null ? null : marks.heap.get(value.node);
        return node == null || node.kind == Node.Kind.JDK_VALUE || node.data.size() > 0 || marks.textOf(value) != null;
    }

    private static boolean isScalarOrList(SensitivityMarks marks, Value value) {
        return isScalar(marks, value) || marks.heap.get(value.node).kind != Node.Kind.OBJECT;
    }
}
