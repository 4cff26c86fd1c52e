package dev.evertest.verifier;

import dev.evertest.protocol.RunTest;
import dev.evertest.protocol.TestResult;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Runs one generated test. Such a test has no lifecycle methods or extensions, so calling it is all that JUnit would
 * do, and the project need not have JUnit's launcher on its class path.
 */
final class TestRunner {
    private static final int MOST_CAUSES = 8;
    private static final int LONGEST_MESSAGE = 300;

    private TestRunner() {}

    static TestResult run(RunTest test, ProjectLoader loader, Observer observer) throws ReflectiveOperationException {
        Class<?> type = loader.type(test.class_name);
        Constructor<?> constructor = type.getDeclaredConstructor();
        Method method = type.getDeclaredMethod(test.method);
        constructor.setAccessible(true);
        method.setAccessible(true);

        TestResult.Builder result = new TestResult.Builder();
        Observer.Run run = observer.start();
        try {
            method.invoke(constructor.newInstance());
            result.passed = true;
        } catch (InvocationTargetException failure) {
            describe(failure.getCause(), test, result);
        } finally {
            observer.stop();
        }
        result.thrown.addAll(run.thrown);
        return result.paths(run.paths.paths()).build();
    }

    static String summary(Throwable error) {
        boolean wraps = error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError;
        String text = wraps && error.getCause() != null ? summary(error.getCause()) : error.toString();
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
