package dev.evertest.agent;

import dev.evertest.core.DropReason;
import dev.evertest.core.instrument.WatchScope;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Predicate;

/** Sends classes that are already loaded through the transformer. */
final class Retransformer {
    private final Instrumentation instrumentation;
    private final DropCounter drops;

    Retransformer(Instrumentation instrumentation, DropCounter drops) {
        this.instrumentation = instrumentation;
        this.drops = drops;
    }

    /**
     * Instruments each class separately, so that one which the JVM refuses does not leave the others without probes.
     */
    void watch(WatchScope scope) {
        ParameterNameKeeper names = new ParameterNameKeeper();
        instrumentation.addTransformer(names, true);
        for (Class<?> type : named(scope::contains)) {
            names.note(type);
            transform(DropReason.CLASS_NOT_INSTRUMENTED, type);
        }
    }

    /** Instruments the named classes in one step, so that the JVM pauses and discards compiled code only once. */
    boolean retransform(Set<String> names) {
        return transform(DropReason.RETRANSFORMATION_FAILED, named(names::contains));
    }

    private Class<?>[] named(Predicate<String> wanted) {
        return Arrays.stream(instrumentation.getAllLoadedClasses())
                .filter(type -> wanted.test(type.getName()) && instrumentation.isModifiableClass(type))
                .toArray(Class<?>[]::new);
    }

    private boolean transform(DropReason onFailure, Class<?>... types) {
        try {
            instrumentation.retransformClasses(types);
            return true;
        } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError refused) {
            drops.count(onFailure, refused);
            return false;
        }
    }
}
