package dev.evertest.verifier.junit;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.JUnitRun;
import dev.evertest.verifier.sandbox.ByteBuddyAgent;
import dev.evertest.verifier.sandbox.JdkPatches;
import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Runs some of a project's own tests under its own JUnit or TestNG, in a JVM that does nothing else. */
public final class SuiteRunner {
    private SuiteRunner() {}

    /** Runs the {@link JUnitRun} in {@code requestFile}, writes its events to {@code eventsFile}, and halts the JVM. */
    public static void run(Instrumentation instrumentation, String requestFile, String eventsFile)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        JUnitRun run = JUnitRun.ADAPTER.decode(Files.readAllBytes(Path.of(requestFile)));
        SuiteEvents.open(eventsFile);
        SuiteClassLoader loader = new SuiteClassLoader(run.classpath);
        instrumentation.addTransformer(new LineProbes(run.probes, loader));
        ByteBuddyAgent.install(instrumentation, loader);
        System.setProperty("java.class.path", String.join(File.pathSeparator, run.classpath));
        Thread.currentThread().setContextClassLoader(loader);
        if (!run.guarded_scratch.isEmpty()) {
            JdkPatches.apply(instrumentation);
            Guard.scratch = new File(run.guarded_scratch);
        }
        runWith(loader.loadClass(SuiteClassLoader.JUNIT_BRIDGE), run);
        if (loader.findResource("org/testng/TestNG.class") != null) {
            runWith(loader.loadClass(SuiteClassLoader.TESTNG_BRIDGE), run);
        }
        SuiteEvents.done();
        Guard.scratch = null;
        // The JVM is halted because a test may have left a thread running.
        Runtime.getRuntime().halt(0);
    }

    private static void runWith(Class<?> bridge, JUnitRun run) throws ReflectiveOperationException {
        bridge.getMethod("run", Path.class, Set.class)
                .invoke(null, Path.of(run.classpath.get(0)), Set.copyOf(run.tests));
    }
}
