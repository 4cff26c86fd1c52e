package dev.evertest.verifier.sandbox;

import dev.evertest.core.instrument.Instrumenter;
import dev.evertest.core.instrument.MethodTable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;

/**
 * The code that a {@link ProjectClassLoader} adds to the classes that it defines. An instance keeps the class files that
 * it has rewritten, because each class is loaded afresh many times.
 */
public final class ClassHooks {
    private final Cache watchedClasses;
    private final Cache otherClasses;

    /** The verifier's class that the hooks call, or null if they call only classes in {@code java.lang}. */
    private final Class<?> callback;

    private ClassHooks(Cache watchedClasses, Cache otherClasses, Class<?> callback) {
        this.watchedClasses = watchedClasses;
        this.otherClasses = otherClasses;
        this.callback = callback;
    }

    /** Adds only the {@link ClockAndOrderHooks}, so that code runs as it would under the project's own build. */
    public static ClassHooks plain() {
        Cache cache = new Cache(ClockAndOrderHooks::addTo, false);
        return new ClassHooks(cache, cache, null);
    }

    /** Also adds the agent's probes to watched classes, and the {@link FieldAccessHooks} to all classes. */
    public static ClassHooks withProbes(MethodTable methods) {
        // A method that gets no probes here has none in production either, so no scenario depends on it.
        Instrumenter instrumenter = new Instrumenter(methods, reason -> {});
        UnaryOperator<byte[]> hooks =
                classFile -> addIfItFits(FieldAccessHooks::addTo, ClockAndOrderHooks.addTo(classFile));
        Cache watched = new Cache(
                classFile -> {
                    // The probes go in first, so that fingerprints are those of the project's own code.
                    byte[] probed = instrumenter.watchCode(classFile);
                    return hooks.apply(probed == null ? classFile : probed);
                },
                true);
        return new ClassHooks(watched, new Cache(hooks, true), null);
    }

    /**
     * Puts {@code mutants}, which call the class {@code callback}, into watched classes. All classes get the {@link
     * FieldAccessHooks}, which tell when a static initialiser is running. These hooks must be those with probes.
     */
    public ClassHooks withMutantsInstead(UnaryOperator<byte[]> mutants, Class<?> callback) {
        Cache watched = new Cache(classFile -> otherClasses.rewrite.apply(addIfItFits(mutants, classFile)), true);
        return new ClassHooks(watched, otherClasses, callback);
    }

    /** Returns these hooks, followed in watched classes by {@code more}, which call the class {@code callback}. */
    public ClassHooks plus(UnaryOperator<byte[]> more, Class<?> callback) {
        Cache watched = new Cache(classFile -> addIfItFits(more, watchedClasses.rewrite.apply(classFile)), false);
        return new ClassHooks(watched, otherClasses, callback);
    }

    /** Returns the verifier's class of this name if the hooks call it, and otherwise null. */
    Class<?> callbackNamed(String name) {
        return callback != null && callback.getName().equals(name) ? callback : null;
    }

    /** Returns the content of a class file, with the hooks added. */
    byte[] read(URL classFile, boolean isWatched, boolean isOwn) throws IOException {
        return (isWatched ? watchedClasses : otherClasses).read(classFile, isOwn);
    }

    /**
     * A class that would exceed the JVM's size limits goes without these hooks. That is safe: the analyzer checks by
     * replay each field that it leaves out as unread, a search only loses its guidance, and a test that catches no
     * mutant is not shipped.
     */
    private static byte[] addIfItFits(UnaryOperator<byte[]> hooks, byte[] classFile) {
        try {
            return hooks.apply(classFile);
        } catch (MethodTooLargeException | ClassTooLargeException tooLarge) {
            return classFile;
        }
    }

    /** Rewrites each class file once. */
    private static final class Cache {
        private final UnaryOperator<byte[]> rewrite;
        private final Map<String, byte[]> byUrl = new ConcurrentHashMap<>();

        /** Whether the project's own classes also get the {@link UsageHooks}. */
        private final boolean reportsUsage;

        Cache(UnaryOperator<byte[]> rewrite, boolean reportsUsage) {
            this.rewrite = rewrite;
            this.reportsUsage = reportsUsage;
        }

        byte[] read(URL classFile, boolean isOwn) throws IOException {
            String url = classFile.toString();
            byte[] bytes = byUrl.get(url);
            if (bytes == null) {
                try (InputStream in = classFile.openStream()) {
                    bytes = rewrite.apply(in.readAllBytes());
                }
                bytes = reportsUsage && isOwn ? UsageHooks.addTo(bytes) : bytes;
                byUrl.put(url, bytes);
            }
            return bytes;
        }
    }
}
