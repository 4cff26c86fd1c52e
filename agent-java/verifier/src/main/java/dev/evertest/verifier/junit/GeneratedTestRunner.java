package dev.evertest.verifier.junit;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.RunTest;
import dev.evertest.protocol.TestResult;
import dev.evertest.verifier.replay.CallObserver;
import dev.evertest.verifier.replay.ErrorSummary;
import dev.evertest.verifier.replay.MockitoBridge;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Runs one generated test without JUnit's launcher, which most projects do not have on their class path. Such a test
 * only needs to be called, within a Mockito session if it has mocks.
 */
public final class GeneratedTestRunner {
    private static final int MAX_CAUSES = 8;

    /** A test that draws random numbers could pass by luck, so it is repeated up to this many times. */
    private static final int MAX_RANDOM_RUNS = 500;

    /** The repeats also end after this long. */
    private static final long MAX_RANDOM_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private GeneratedTestRunner() {}

    /** Runs the test. Its coverage and calls are reported only if {@code loader} adds probes. */
    public static TestResult run(RunTest test, ProjectClassLoader loader, CallObserver observer, FieldReader fields)
            throws Exception {
        TestResult.Builder result = new TestResult.Builder();
        CallObserver.Run run = observer.start();
        run.reportCallsOf(test.focal, fields);
        loader.staticState.start();
        try {
            long start = System.nanoTime();
            Throwable failure;
            int runs = 0;
            do {
                Guard.drewRandom = false;
                failure = runOnce(test, loader);
            } while (failure == null
                    && Guard.drewRandom
                    && ++runs < MAX_RANDOM_RUNS
                    && System.nanoTime() - start < MAX_RANDOM_NANOS);
            result.passed = failure == null;
            if (failure != null) {
                describeFailure(failure, test, result);
            }
        } finally {
            observer.stop();
            result.stale = loader.staticState.stop();
        }
        result.thrown.addAll(run.thrown);
        result.calls.addAll(run.calls.values());
        return result.paths(run.paths.paths()).build();
    }

    /** Returns the exception that failed the test, or null if it passed. */
    @SuppressWarnings("try")
    public static Throwable runOnce(RunTest test, ProjectClassLoader loader) throws Exception {
        Class<?> type = loader.type(test.class_name);
        Constructor<?> constructor = type.getDeclaredConstructor();
        Method method = type.getDeclaredMethod(test.method);
        constructor.setAccessible(true);
        method.setAccessible(true);
        MockitoBridge mockito = new MockitoBridge(loader);
        Object instance = constructor.newInstance();
        giveTemporaryFolders(instance);
        try (AutoCloseable unused = test.uses_mocks ? mockito.startSession(instance, test.strict_stubs) : null) {
            method.invoke(instance);
        } catch (InvocationTargetException failure) {
            return failure.getCause();
        } finally {
            if (test.uses_mocks) {
                mockito.clearMocks();
            }
        }
        return null;
    }

    /** Does what JUnit does for a field with {@code @TempDir}, or of the rule {@code TemporaryFolder}. */
    private static void giveTemporaryFolders(Object test) throws IOException, ReflectiveOperationException {
        for (Field field : test.getClass().getDeclaredFields()) {
            field.setAccessible(true);
            if (field.getType().getName().equals("org.junit.rules.TemporaryFolder")) {
                field.getType().getMethod("create").invoke(field.get(test));
            } else if (Arrays.toString(field.getAnnotations()).contains("org.junit.jupiter.api.io.TempDir")) {
                field.set(test, Files.createTempDirectory("junit"));
            }
        }
    }

    private static void describeFailure(Throwable failure, RunTest test, TestResult.Builder result) {
        result.failure_message = ErrorSummary.of(failure);
        for (Throwable cause = failure;
                cause != null && result.failure_types.size() < MAX_CAUSES;
                cause = cause.getCause()) {
            result.failure_types.add(cause.getClass().getName());
        }
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (frame.getClassName().equals(test.class_name)
                    && frame.getMethodName().equals(test.method)) {
                result.line = frame.getLineNumber();
            }
        }
    }
}
