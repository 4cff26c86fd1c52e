package dev.evertest.agent.redact;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import java.util.ArrayList;
import java.util.HashSet;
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
        List<Scenario> redacted = new ArrayList<>();
        // Backwards, since a call ends after those that it makes, and it is the one that knows the names.
        for (int i = scenarios.size() - 1; i >= 0; i--) {
            try {
                redacted.add(0, redact(scenarios.get(i)));
            } catch (RuntimeException | StackOverflowError error) {
                onError.accept(error);
            }
        }
        return redacted;
    }

    private Scenario redact(Scenario scenario) {
        Capture capture = scenario.capture;
        Set<String> secrets = new HashSet<>(recentSecrets);
        Marks before = marks(scenario, capture.before, secrets);
        Marks after = capture.after == null ? null : marks(scenario, capture.after, secrets);

        Rewriter rewriter = new Rewriter(standIns, secrets);
        Capture.Builder redacted = capture.newBuilder().before(rewriter.state(capture.before, before));
        rewriter.startOutputs();
        if (after != null) {
            redacted.after = rewriter.state(capture.after, after);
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

    private Marks marks(Scenario scenario, State state, Set<String> secrets) {
        Marks marks = new Marks(state, scenario.behaviour.method, scenario.capture.parameter_names, names, types);
        secrets.addAll(marks.texts);
        for (String secret : marks.texts) {
            if (secret.length() >= Rewriter.DISTINCTIVE_LENGTH && secret.length() <= LONGEST_REMEMBERED) {
                recentSecrets.remove(secret);
                recentSecrets.add(secret);
            }
            if (recentSecrets.size() > REMEMBERED) {
                recentSecrets.remove(recentSecrets.iterator().next());
            }
        }
        return marks;
    }
}
