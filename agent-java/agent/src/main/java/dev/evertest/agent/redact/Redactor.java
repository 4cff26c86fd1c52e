package dev.evertest.agent.redact;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Replaces secrets and personal data in scenarios before they are sent. It runs on the agent's own thread. */
public final class Redactor {
    private static final int REMEMBERED = 512;
    private static final int LONGEST_REMEMBERED = 512;

    private final SensitiveNames names = new SensitiveNames();
    private final List<String> types = new ArrayList<>();
    private final StandIns standIns = new StandIns();

    /** A password that one method gets by name, the next may get as {@code s}. Oldest first. */
    private final Set<String> recentSecrets = new LinkedHashSet<>();

    public Redactor(List<String> ownNames, List<String> ownTypes) {
        add(ownNames, ownTypes);
    }

    /** Nothing is ever taken away. */
    public void add(List<String> moreNames, List<String> moreTypes) {
        names.add(moreNames);
        moreTypes.stream().filter(type -> !types.contains(type)).forEach(types::add);
    }

    /** A scenario that cannot be redacted is left out. */
    public List<Scenario> redact(List<Scenario> scenarios, Consumer<Throwable> onError) {
        // First all the names, since the call that knows a secret's name may come after one that does not.
        IdentityHashMap<Scenario, List<Marks>> marked = new IdentityHashMap<>();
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

    private Scenario redact(Scenario scenario, List<Marks> marks) {
        Capture capture = scenario.capture;
        Set<String> secrets = new HashSet<>(recentSecrets);
        marks.forEach(each -> secrets.addAll(each.texts));

        Rewriter rewriter = new Rewriter(standIns, secrets);
        Capture.Builder redacted = capture.newBuilder().before(rewriter.state(capture.before, marks.get(0)));
        rewriter.startOutputs();
        if (capture.after != null) {
            redacted.after = rewriter.state(capture.after, marks.get(1));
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

    /** Of the state before the call and, if there is one, of the state after it. */
    private List<Marks> marks(Scenario scenario) {
        Capture capture = scenario.capture;
        List<Marks> all = new ArrayList<>();
        for (State state : capture.after == null ? List.of(capture.before) : List.of(capture.before, capture.after)) {
            Marks marks = new Marks(state, scenario.behaviour.method, capture.parameter_names, names, types);
            marks.texts.forEach(this::remember);
            all.add(marks);
        }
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
