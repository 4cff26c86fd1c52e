package dev.evertest.verifier.junit;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.testng.annotations.Test;

/**
 * Starts TestNG, and passes its events on to {@link SuiteEvents}.
 *
 * <p>{@link SuiteClassLoader} defines this one class file beside the project's TestNG, so it must have no nested class.
 */
public final class TestNgBridge extends TestListenerAdapter implements IMethodInterceptor {
    private final Set<String> wanted;

    private TestNgBridge(Set<String> wanted) {
        this.wanted = wanted;
    }

    /** Runs the named tests from a folder of classes. A name has the form {@code com.acme.PricingTest#sums}. */
    public static void run(Path classes, Set<String> tests) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(classes)) {
            files = all.filter(it -> it.toString().endsWith(".class")).sorted().collect(Collectors.toList());
        }
        for (Path file : files) {
            String name = classes.relativize(file).toString().replaceFirst("\\.class$", "");
            Class<?> type = testClass(name.replace(File.separatorChar, '.'), tests);
            if (type != null) {
                TestNG testng = new TestNG(false);
                testng.setVerbose(0);
                testng.setTestClasses(new Class<?>[] {type});
                testng.addListener((ITestNGListener) new TestNgBridge(tests));
                testng.run();
            }
        }
    }

    /** Returns the class if TestNG can run one of the tests in it, and otherwise null. */
    private static Class<?> testClass(String name, Set<String> tests) {
        try {
            Class<?> type = Class.forName(name, false, TestNgBridge.class.getClassLoader());
            boolean hasWanted = Stream.concat(
                            Arrays.stream(type.getMethods()), Arrays.stream(type.getDeclaredMethods()))
                    .filter(it -> it.isAnnotationPresent(Test.class) || type.isAnnotationPresent(Test.class))
                    .anyMatch(it -> tests.contains(nameOf(it)));
            return hasWanted && !Modifier.isAbstract(type.getModifiers()) ? type : null;
        } catch (ClassNotFoundException | LinkageError unloadable) {
            return null;
        }
    }

    /** Keeps the wanted tests, and those that they depend on by name or by group. */
    @Override
    public List<IMethodInstance> intercept(List<IMethodInstance> all, ITestContext context) {
        Set<IMethodInstance> kept = new HashSet<>();
        Deque<IMethodInstance> due = new ArrayDeque<>(all);
        due.removeIf(it -> !wanted.contains(nameOf(it.getMethod())));
        while (!due.isEmpty()) {
            IMethodInstance next = due.remove();
            if (kept.add(next)) {
                all.stream()
                        .filter(it -> dependsOn(next.getMethod(), it.getMethod()))
                        .forEach(due::add);
            }
        }
        return all.stream().filter(kept::contains).collect(Collectors.toList());
    }

    private static boolean dependsOn(ITestNGMethod test, ITestNGMethod other) {
        return Arrays.stream(test.getMethodsDependedUpon()).anyMatch(it -> it.endsWith("." + other.getMethodName()))
                || Arrays.stream(test.getGroupsDependedUpon()).anyMatch(List.of(other.getGroups())::contains);
    }

    @Override
    public void onStart(ITestContext context) {
        Arrays.stream(context.getAllTestMethods())
                .map(TestNgBridge::nameOf)
                .filter(wanted::contains)
                .findFirst()
                .ifPresent(SuiteEvents::startClass);
    }

    @Override
    public void onTestStart(ITestResult result) {
        SuiteEvents.start(nameOf(result.getMethod()));
    }

    @Override
    public void onTestSuccess(ITestResult result) {
        SuiteEvents.finish(nameOf(result.getMethod()), null);
    }

    @Override
    public void onTestFailure(ITestResult result) {
        SuiteEvents.finish(nameOf(result.getMethod()), result.getThrowable());
    }

    /** TestNG skips the tests whose setup has failed. They are reported with that failure. */
    @Override
    public void onTestSkipped(ITestResult result) {
        Throwable failure = getConfigurationFailures().stream()
                .map(ITestResult::getThrowable)
                .findFirst()
                .orElse(null);
        if (failure == null || failure instanceof SkipException) {
            SuiteEvents.skip(nameOf(result.getMethod()));
        } else {
            SuiteEvents.finish(nameOf(result.getMethod()), failure);
        }
    }

    @Override
    public void onFinish(ITestContext context) {
        context.getExcludedMethods().forEach(method -> SuiteEvents.skip(nameOf(method)));
    }

    private static String nameOf(ITestNGMethod test) {
        return nameOf(test.getConstructorOrMethod().getMethod());
    }

    private static String nameOf(Method method) {
        return method.getDeclaringClass().getName() + "#" + method.getName();
    }
}
