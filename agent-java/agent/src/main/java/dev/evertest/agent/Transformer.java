package dev.evertest.agent;

import dev.evertest.agent.record.Recognition;
import dev.evertest.core.instrument.Instrumenter;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.Scope;
import dev.evertest.core.redact.Vocabulary;
import java.lang.instrument.ClassFileTransformer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.tree.ClassNode;

/** Chooses the classes that get probes. */
final class Transformer implements ClassFileTransformer {
    private static final List<String> TEST_FRAMEWORKS = List.of("org.junit", "junit", "org.testng", "net.jqwik");

    private final Options options;
    private final Instrumenter instrumenter;
    private final Consumer<ClassNode> onClass;
    private final Vocabulary vocabulary;
    private final Drops drops;
    private final ClassLoader platform = ClassLoader.getPlatformClassLoader();

    Transformer(Options options, MethodTable methods, Recognition recognition, Vocabulary vocabulary, Drops drops) {
        this.vocabulary = vocabulary;
        this.onClass = recognition::learn;
        this.options = options;
        this.instrumenter = new Instrumenter(methods, reason -> drops.count("method left alone: " + reason));
        this.drops = drops;
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String internalName, Class<?> redefined, ProtectionDomain domain, byte[] classFile) {
        if (loader == null
                || loader == platform
                || loader == Transformer.class.getClassLoader()
                || internalName == null) {
            return null;
        }
        String name = internalName.replace('/', '.');
        boolean inScope = options.scope.contains(name);
        try {
            if (options.mode == Options.Mode.BASELINE) {
                return inScope || mayHoldTests(name, classFile) ? instrumenter.watchSuite(classFile, inScope) : null;
            }
            if (!inScope) {
                return null;
            }
            vocabulary.learnClass(classFile);
            return instrumenter.watchAndTap(classFile, onClass);
        } catch (RuntimeException | LinkageError | StackOverflowError error) {
            drops.count("class left alone: " + error.getClass().getName());
            return null;
        }
    }

    /** A suite need not be in the packages that it tests. */
    private static boolean mayHoldTests(String name, byte[] classFile) {
        if (Scope.matches(TEST_FRAMEWORKS, name) || Scope.isGenerated(name)) {
            return false;
        }
        String constants = new String(classFile, StandardCharsets.ISO_8859_1);
        for (String framework : TEST_FRAMEWORKS) {
            if (constants.contains(framework.replace('.', '/') + "/")) {
                return true;
            }
        }
        return false;
    }
}
