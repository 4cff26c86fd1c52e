package dev.evertest.agent.redact;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Change;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.StaticRead;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Replaces secrets and personal data in scenarios before they are sent. It runs on the agent's own thread. */
public final class Redactor {
    private static final int REMEMBERED = 512;
    private static final int LONGEST_REMEMBERED = 512;

    private final List<String> ownNames;
    private final List<String> ownTypes;
    private SensitiveNames names;
    private final List<String> types = new ArrayList<>();
    private final StandIns standIns = new StandIns();
    private final Memo<BitSet> secretForms = new Memo<>(SensitiveText::secretIn);

    /** A password that one method gets by name, the next may get as {@code s}. Oldest first. */
    private final Set<String> recentSecrets = new LinkedHashSet<>();

    public Redactor(List<String> ownNames, List<String> ownTypes) {
        this.ownNames = ownNames;
        this.ownTypes = ownTypes;
        follow(List.of(), List.of());
    }

    /** These replace what the collector added before. The agent's own rules always stay. */
    public void follow(List<String> moreNames, List<String> moreTypes) {
        List<String> allNames = new ArrayList<>(ownNames);
        allNames.addAll(moreNames);
        names = new SensitiveNames(allNames);
        types.clear();
        types.addAll(ownTypes);
        types.addAll(moreTypes);
    }

    /** A scenario that cannot be redacted is left out. */
    public List<Scenario> redact(List<Scenario> scenarios, Consumer<Throwable> onError) {
        // First all the names, since the call that knows a secret's name may come after one that does not.
        IdentityHashMap<Scenario, Map<State, Marks>> marked = new IdentityHashMap<>();
        for (Scenario scenario : scenarios) {
            attempt(() -> marked.put(scenario, marks(scenario)), onError);
        }
        List<Scenario> redacted = new ArrayList<>();
        for (Scenario scenario : scenarios) {
            if (marked.containsKey(scenario)) {
                attempt(() -> redacted.add(redact(scenario, marked.get(scenario))), onError);
            }
        }
        return redacted;
    }

    private static void attempt(Runnable step, Consumer<Throwable> onError) {
        try {
            step.run();
        } catch (RuntimeException | StackOverflowError error) {
            onError.accept(error);
        }
    }

    private Scenario redact(Scenario scenario, Map<State, Marks> marks) {
        Capture capture = scenario.capture;
        Set<String> secrets = new HashSet<>(recentSecrets);
        marks.values().forEach(each -> secrets.addAll(each.texts));
        Rewriter rewriter = new Rewriter(standIns, secretForms, secrets);
        Marks inputs = marks.get(capture.before);
        Capture.Builder redacted = capture.newBuilder().before(rewriter.state(capture.before, inputs));
        redacted.static_reads.replaceAll(
                read -> new StaticRead(read.class_name, read.field, rewriter.value(read.value, inputs)));
        redacted.collaborator_calls.replaceAll(call -> {
            CollaboratorCall.Builder answered = call.newBuilder();
            answered.answer = rewriter.value(call.answer, inputs);
            answered.changes.replaceAll(
                    change -> new Change(change.node, change.field, rewriter.value(change.value, inputs)));
            return answered.build();
        });
        rewriter.startOutputs();
        redacted.collaborator_calls.replaceAll(call -> call.newBuilder()
                .arguments(rewriter.state(call.arguments, marks.get(call.arguments)))
                .build());
        if (capture.after != null) {
            redacted.after = rewriter.state(capture.after, marks.get(capture.after));
        }
        if (capture.failure != null) {
            redacted.failure = capture.failure
                    .newBuilder()
                    .message(rewriter.text(capture.failure.message, false))
                    .build();
        }
        return new Scenario(
                scenario.behaviour,
                redacted.redacted(rewriter.changedAnything()).build());
    }

    /** Of each state in the scenario, by identity. */
    private Map<State, Marks> marks(Scenario scenario) {
        Capture capture = scenario.capture;
        IdentityHashMap<State, Marks> all = new IdentityHashMap<>();
        for (State state : capture.after == null ? List.of(capture.before) : List.of(capture.before, capture.after)) {
            all.put(state, new Marks(state, scenario.behaviour.method, capture.parameter_names, names, types));
        }
        Marks inputs = all.get(capture.before);
        for (StaticRead read : capture.static_reads) {
            inputs.markIfNamed(read.field, read.class_name, read.value);
        }
        for (CollaboratorCall call : capture.collaborator_calls) {
            Marks arguments = new Marks(call.arguments, call.method, List.of(), names, types);
            arguments.markArguments(call);
            inputs.markAnswer(call, arguments);
            all.put(call.arguments, arguments);
        }
        all.values().forEach(marks -> marks.texts.forEach(this::remember));
        return all;
    }

    private void remember(String secret) {
        if (secret.length() >= Rewriter.DISTINCTIVE_LENGTH && secret.length() <= LONGEST_REMEMBERED) {
            recentSecrets.remove(secret);
            recentSecrets.add(secret);
        }
        if (recentSecrets.size() > REMEMBERED) {
            recentSecrets.remove(recentSecrets.iterator().next());
        }
    }
}
