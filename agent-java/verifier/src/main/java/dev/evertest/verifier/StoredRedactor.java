package dev.evertest.verifier;

import dev.evertest.core.redact.RedactOptions;
import dev.evertest.core.redact.Redactor;
import dev.evertest.core.redact.Vocabulary;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.RedactSettings;
import dev.evertest.protocol.Scenario;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Redacts stored scenarios by the agent's own rule. It takes the program's words from class files, and loads none. */
final class StoredRedactor {
    private final ProjectLoader loader;
    private final Vocabulary vocabulary = Vocabulary.standard();
    private final Set<String> learned = new HashSet<>();
    private final Redactor redactor;

    StoredRedactor(RedactSettings settings, ProjectLoader loader) throws IOException {
        this.loader = loader;
        this.redactor = new Redactor(
                new RedactOptions(settings.mode, settings.names, settings.types, settings.keep), vocabulary);
        for (String name : settings.classes) {
            learn(name);
        }
    }

    Scenario redact(Scenario scenario) throws IOException {
        for (Node node : scenario.capture.before.heap.nodes) {
            learn(node.type);
        }
        return redactor.redact(List.of(scenario), error -> {
                    // The error's message may quote a value.
                    throw new IllegalStateException(error.getClass().getName());
                })
                .get(0);
    }

    private void learn(String className) throws IOException {
        URL file = learned.add(className) ? loader.classFile(className) : null;
        if (file != null) {
            try (InputStream in = file.openStream()) {
                vocabulary.learnClass(in.readAllBytes());
            }
        }
    }
}
