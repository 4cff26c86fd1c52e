package dev.evertest.agent;

import dev.evertest.agent.record.CollaboratorClassifier;
import dev.evertest.catalog.Catalog;
import dev.evertest.core.DropReason;
import dev.evertest.core.instrument.Instrumenter;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.redact.Vocabulary;
import java.lang.instrument.ClassFileTransformer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;

/** Chooses the classes that get probes as the JVM loads them, and hands those to the {@link Instrumenter}. */
final class ProbeTransformer implements ClassFileTransformer {
    private final AgentOptions options;
    private final MethodTable methods;
    private final Consumer<ClassNode> onClass;
    private final Vocabulary vocabulary;
    private final DropCounter drops;
    private final Consumer<DropReason> onSkipped = this::countSkipped;
    private final AtomicBoolean hasWarnedOfMemory = new AtomicBoolean();
    private final ClassLoader system = ClassLoader.getSystemClassLoader();
    private final Jvm jvm = Jvm.CURRENT;

    ProbeTransformer(
            AgentOptions options,
            MethodTable methods,
            CollaboratorClassifier classifier,
            Vocabulary vocabulary,
            DropCounter drops) {
        this.vocabulary = vocabulary;
        this.onClass = classifier::learn;
        this.options = options;
        this.methods = methods;
        this.drops = drops;
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String internalName, Class<?> redefined, ProtectionDomain domain, byte[] classFile) {
        if (loader == ProbeTransformer.class.getClassLoader()
                || jvm.isJdkClass(loader, internalName == null ? "" : internalName)) {
            return null;
        }
        try {
            // A class loader may define a class without giving its name.
            String name =
                    (internalName == null ? new ClassReader(classFile).getClassName() : internalName).replace('/', '.');
            boolean inScope = options.scope.contains(name);
            Instrumenter instrumenter = new Instrumenter(methods, onSkipped, loader == system ? null : loader);
            if (options.mode == AgentOptions.Mode.BASELINE) {
                return inScope || mayHoldTests(name, classFile) ? instrumenter.watchSuite(classFile, inScope) : null;
            }
            if (!inScope) {
                return null;
            }
            vocabulary.learnClass(classFile);
            return instrumenter.watchWithCallSites(classFile, onClass);
        } catch (RuntimeException | LinkageError | StackOverflowError error) {
            drops.count(DropReason.CLASS_NOT_INSTRUMENTED, error);
            return null;
        }
    }

    private void countSkipped(DropReason reason) {
        drops.count(reason);
        if (reason == DropReason.AGENT_MEMORY_FULL && !hasWarnedOfMemory.getAndSet(true)) {
            Log.line("it has used its share of the heap, so it does not watch the methods that are loaded now");
        }
    }

    /** Looks for a mention of a test framework, because tests need not be in the packages that they test. */
    private static boolean mayHoldTests(String name, byte[] classFile) {
        if (Catalog.TEST_FRAMEWORK_PACKAGES.matches(name) || WatchScope.isGenerated(name)) {
            return false;
        }
        String constants = new String(classFile, StandardCharsets.ISO_8859_1);
        for (String framework : Catalog.TEST_FRAMEWORK_PACKAGES.entries()) {
            if (constants.contains(framework.replace('.', '/') + "/")) {
                return true;
            }
        }
        return false;
    }
}
