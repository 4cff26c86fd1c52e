package dev.evertest.core.redact;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Field;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.Redaction;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import dev.evertest.protocol.WhyNoValues;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import okio.ByteString;

/**
 * Replaces secrets and personal data in scenarios. The agent runs it before a scenario is sent, and the verifier on one
 * that was stored with weaker redaction. Only one thread may use it.
 */
public final class Redactor {
    private static final int MAX_RECENT_SECRETS = 512;
    private static final int MAX_RECENT_SECRET_LENGTH = 512;

    private final RedactOptions options;
    private final Vocabulary vocabulary;

    /** Looking a name up adds it to the vocabulary. The cache saves doing that again. */
    private final TextCache<Boolean> identifiers;

    private final TextCache<List<TextFormat.Match>> formats = new TextCache<>(TextFormat::findAll);

    /** The mode and the added names and types that are in force. Each capture reports them. */
    private Redaction rules;

    private SensitivityMarker marker;
    private TextCache<BitSet> secretsByFormat;

    /** Recent secrets, oldest first. What one method gets as {@code password}, the next may get as {@code s}. */
    private final Set<String> recentSecrets = new LinkedHashSet<>();

    public Redactor(RedactOptions options, Vocabulary vocabulary) {
        this.options = options;
        this.vocabulary = vocabulary;
        this.identifiers = new TextCache<>(name -> {
            vocabulary.learn(name);
            return true;
        });
        options.keep.forEach(vocabulary::learn);
        follow(Redaction.Mode.UNKNOWN, Collections.emptyList(), Collections.emptyList());
    }

    /** Applies the collector's rules in place of its earlier ones. They can only add to the agent's own options. */
    public void follow(Redaction.Mode requestedMode, List<String> moreNames, List<String> moreTypes) {
        rules = new Redaction.Builder()
                .mode(requestedMode == Redaction.Mode.STRICT ? requestedMode : options.mode)
                .added_names(union(options.names, moreNames))
                .added_types(union(options.types, moreTypes))
                .build();
        SensitivityMarker next = new SensitivityMarker(rules.added_names, rules.added_types, options.keep);
        marker = next;
        secretsByFormat = new TextCache<>(text -> SensitiveText.findSecrets(text, next.names));
    }

    /** Returns a hash of the settings in force, which is the same in each JVM that has those settings. */
    public int settingsHash() {
        return Objects.hash(rules.mode.name(), rules.added_names, rules.added_types, options.keep);
    }

    /** Returns the redacted scenarios. One that cannot be redacted is left out, and its error goes to {@code onError}. */
    public List<Scenario> redact(List<Scenario> scenarios, Consumer<Throwable> onError) {
        return redact(scenarios, scenario -> {}, onError);
    }

    /** Also passes to {@code onNoSecrets} each scenario that has nothing for the redactor to remember. */
    public List<Scenario> redact(
            List<Scenario> scenarios, Consumer<Scenario> onNoSecrets, Consumer<Throwable> onError) {
        // All scenarios are marked first, because the one that names a secret may come after one that only holds it.
        IdentityHashMap<Scenario, Map<State, SensitivityMarks>> marked = new IdentityHashMap<>();
        List<Scenario> redacted = new ArrayList<>();
        for (Scenario scenario : scenarios) {
            if (scenario.capture.why_no_values == WhyNoValues.HAS_VALUES) {
                attempt(() -> marked.put(scenario, markAndRemember(scenario)), onError);
            } else {
                redacted.add(scenario);
            }
        }
        for (Scenario scenario : scenarios) {
            if (marked.containsKey(scenario)) {
                attempt(() -> redacted.add(redact(scenario, marked.get(scenario))), onError);
                if (marked.get(scenario).values().stream().allMatch(marks -> marks.secretTexts.isEmpty())) {
                    onNoSecrets.accept(scenario);
                }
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

    private IdentityHashMap<State, SensitivityMarks> markAndRemember(Scenario scenario) {
        IdentityHashMap<State, SensitivityMarks> all = marker.mark(scenario);
        all.values().forEach(marks -> marks.secretTexts.forEach(this::remember));
        return all;
    }

    private Scenario redact(Scenario scenario, Map<State, SensitivityMarks> marks) {
        Set<String> secrets = new HashSet<>(recentSecrets);
        Set<ByteString> secretData = new HashSet<>();
        Vocabulary keptWords = new Vocabulary();
        for (SensitivityMarks each : marks.values()) {
            secrets.addAll(each.secretTexts);
            secretData.addAll(each.secretData);
            each.keptTexts.forEach(keptWords::learn);
        }
        learnIdentifiers(scenario.capture);
        CaptureRewriter rewriter = new CaptureRewriter(
                rules,
                word -> vocabulary.knows(word) || keptWords.knows(word),
                new SecretFinder(secrets, secretData, secretsByFormat),
                formats,
                marks);
        return new Scenario(scenario.behaviour, rewriter.rewrite(scenario.capture));
    }

    /** Adds a capture's identifiers to the vocabulary. It shows them anyway, and a library's class file cannot always be read. */
    private void learnIdentifiers(Capture capture) {
        capture.before.arguments.forEach(this::learnConstant);
        for (Node node : capture.before.heap.nodes) {
            identifiers.of(node.type);
            for (Field field : node.fields) {
                identifiers.of(field.name);
                learnConstant(field.value);
            }
            node.items.forEach(this::learnConstant);
        }
        capture.collaborator_calls.forEach(call -> identifiers.of(call.method.name));
    }

    private void learnConstant(Value value) {
        if (value.constant != null) {
            identifiers.of(value.constant.name);
        }
    }

    private void remember(String secret) {
        if (secret.length() >= SecretFinder.DISTINCTIVE_LENGTH && secret.length() <= MAX_RECENT_SECRET_LENGTH) {
            recentSecrets.remove(secret);
            recentSecrets.add(secret);
        }
        if (recentSecrets.size() > MAX_RECENT_SECRETS) {
            recentSecrets.remove(recentSecrets.iterator().next());
        }
    }

    private static List<String> union(List<String> first, List<String> second) {
        Set<String> all = new LinkedHashSet<>(first);
        all.addAll(second);
        return new ArrayList<>(all);
    }
}
