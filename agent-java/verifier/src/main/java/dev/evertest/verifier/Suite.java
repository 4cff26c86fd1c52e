package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.JUnitEvent;
import dev.evertest.protocol.JUnitRun;
import dev.evertest.protocol.Place;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/** Runs some of a project's own tests under JUnit, in a JVM of their own. It is public for {@link JUnitBridge}. */
public final class Suite {
    private static final String BRIDGE = Suite.class.getPackageName() + ".JUnitBridge";
    private static final int MOST_CAUSES = 8;
    private static final int LONGEST_MESSAGE = 10_000;

    private static OutputStream events;

    /** What the class under way ran before its first test, which counts for each of them. */
    private static BitSet shared;

    private Suite() {}

    static void run(Instrumentation instrumentation, String request, String out)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        JUnitRun run = JUnitRun.ADAPTER.decode(Files.readAllBytes(Path.of(request)));
        events = new FileOutputStream(out);
        Loader loader = new Loader(run.classpath);
        instrumentation.addTransformer(new LineProbes(run.probes, loader));
        Mockito.handOver(instrumentation, loader);
        System.setProperty("java.class.path", String.join(File.pathSeparator, run.classpath));
        Thread.currentThread().setContextClassLoader(loader);
        if (!run.guarded_scratch.isEmpty()) {
            JdkPatches.apply(instrumentation);
            Guard.scratch = new File(run.guarded_scratch);
        }
        loader.loadClass(BRIDGE)
                .getMethod("run", Path.class, Set.class)
                .invoke(null, Path.of(run.classpath.get(0)), Set.copyOf(run.tests));
        write(new JUnitEvent.Builder().ending(JUnitEvent.Ending.DONE));
        Guard.scratch = null;
        // A test may have left a thread running.
        Runtime.getRuntime().halt(0);
    }

    public static void startClass(String firstTest) {
        shared = null;
        write(new JUnitEvent.Builder().test(firstTest));
    }

    public static void start(String test) {
        if (shared == null) {
            shared = LineProbes.takeHits();
        }
        write(new JUnitEvent.Builder().test(test));
    }

    public static void skip(String test) {
        write(new JUnitEvent.Builder().test(test).ending(JUnitEvent.Ending.SKIPPED));
    }

    /** The failure is null if it passed. */
    public static void finish(String test, Throwable failure) {
        JUnitEvent.Builder event = new JUnitEvent.Builder().test(test);
        if (Guard.refused != null) {
            event.failures.add("it tried to " + Guard.refused + ", which a guard stopped");
            Guard.refused = null;
        }
        for (Throwable it = failure; it != null && event.failures.size() < MOST_CAUSES; it = it.getCause()) {
            String text = it.getClass().getName() + (it.getMessage() == null ? "" : ": " + it.getMessage());
            event.failures.add(text.substring(0, Math.min(text.length(), LONGEST_MESSAGE)));
        }
        for (StackTraceElement frame : failure == null ? new StackTraceElement[0] : failure.getStackTrace()) {
            String file = LineProbes.fileOf(frame.getClassName().replace('.', '/'), frame.getFileName());
            event.frames.add(new Place(file, Math.max(frame.getLineNumber(), 0)));
        }
        event.values = failure == null ? List.of() : values(failure);
        BitSet hits = LineProbes.takeHits();
        hits.or(shared == null ? hits : shared);
        hits.stream().forEach(event.hits::add);
        write(event.ending(event.failures.isEmpty() ? JUnitEvent.Ending.PASSED : JUnitEvent.Ending.FAILED));
    }

    /** JUnit 4's and OpenTest4J's failures have the same getters, and no type in common. */
    private static List<String> values(Throwable failure) {
        try {
            List<String> values = new ArrayList<>();
            for (String getter : List.of("getExpected", "getActual")) {
                Object value = failure.getClass().getMethod(getter).invoke(failure);
                if (value == null) {
                    return List.of();
                }
                boolean isWrapped = !(value instanceof String);
                values.add(String.valueOf(
                        isWrapped
                                ? value.getClass()
                                        .getMethod("getStringRepresentation")
                                        .invoke(value)
                                : value));
            }
            return values;
        } catch (ReflectiveOperationException hasNone) {
            return List.of();
        }
    }

    private static void write(JUnitEvent.Builder event) {
        byte[] bytes = event.build().encode();
        try {
            int length = bytes.length;
            for (; length >= 0x80; length >>>= 7) {
                events.write(length | 0x80);
            }
            events.write(length);
            events.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Has the project and JUnit, and of the verifier only what these call. */
    private static final class Loader extends URLClassLoader {
        static {
            registerAsParallelCapable();
        }

        Loader(List<String> classpath) throws MalformedURLException {
            super(new URL[0], ClassLoader.getPlatformClassLoader());
            for (String entry : classpath) {
                addURL(new File(entry).toURI().toURL());
            }
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.equals(Suite.class.getName()) || name.equals(LineProbes.class.getName())) {
                return Class.forName(name);
            }
            if (!name.equals(BRIDGE)) {
                return super.findClass(name);
            }
            try (InputStream file = Suite.class.getResourceAsStream("JUnitBridge.class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
