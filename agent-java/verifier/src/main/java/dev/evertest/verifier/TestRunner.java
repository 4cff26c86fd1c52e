package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.RunTest;
import dev.evertest.protocol.TestResult;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.TimeUnit;

/**
 * Runs one generated test. All that such a test asks of JUnit is to be called, perhaps within a Mockito session, so the
 * project need not have JUnit's launcher on its class path.
 */
final class TestRunner {
    private static final int MOST_CAUSES = 8;
    private static final int LONGEST_MESSAGE = 300;

    /** A test that draws random numbers could pass a few times by luck. */
    private static final int LUCKY_RUNS = 500;

    private static final long LUCKY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private TestRunner() {}

    static TestResult run(RunTest test, ProjectLoader loader, Observer observer, FieldReader fields) throws Exception {
        TestResult.Builder result = new TestResult.Builder();
        Observer.Run run = observer.start();
        run.reportCallsOf(test.focal, fields);
        loader.statics.start();
        try {
            long start = System.nanoTime();
            Throwable failure;
            int runs = 0;
            do {
                Guard.chance = false;
                failure = once(test, loader);
            } while (failure == null && Guard.chance && ++runs < LUCKY_RUNS && System.nanoTime() - start < LUCKY_NANOS);
            result.passed = failure == null;
            if (failure != null) {
                describe(failure, test, result);
            }
        } finally {
            observer.stop();
            result.stale = loader.statics.stop();
        }
        result.thrown.addAll(run.thrown);
        result.calls.addAll(run.calls.values());
        return result.paths(run.paths.paths()).build();
    }

    /** Returns what failed the test, or null. */
    @SuppressWarnings("try")
    private static Throwable once(RunTest test, ProjectLoader loader) throws Exception {
        Class<?> type = loader.type(test.class_name);
        Constructor<?> constructor = type.getDeclaredConstructor();
        Method method = type.getDeclaredMethod(test.method);
        constructor.setAccessible(true);
        method.setAccessible(true);
        Mockito mockito = new Mockito(loader);
        Object instance = constructor.newInstance();
        try (AutoCloseable unused = test.uses_mocks ? mockito.startSession(instance, test.strict_stubs) : null) {
            method.invoke(instance);
        } catch (InvocationTargetException failure) {
            return failure.getCause();
        } finally {
            if (test.uses_mocks) {
                mockito.forgetMocks();
            }
        }
        return null;
    }

    static String summary(Throwable error) {
        boolean wraps = error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError;
        String text = wraps && error.getCause() != null
                ? summary(error.getCause())
                : error.toString().replaceAll("\\s+", " ");
        return text.substring(0, Math.min(text.length(), LONGEST_MESSAGE));
    }

    private static void describe(Throwable failure, RunTest test, TestResult.Builder result) {
        result.failure_message = summary(failure);
        for (Throwable cause = failure;
                cause != null && result.failure_types.size() < MOST_CAUSES;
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
