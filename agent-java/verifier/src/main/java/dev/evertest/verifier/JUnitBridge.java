package dev.evertest.verifier;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The part of {@link Suite} that lives in the project's class loader, where JUnit is. */
public final class JUnitBridge implements TestExecutionListener {
    private final Set<TestIdentifier> ended = new HashSet<>();
    private TestPlan plan;

    private JUnitBridge() {}

    public static void run(Path classes, Set<String> tests) {
        PostDiscoveryFilter wanted = it -> FilterResult.includedIf(
                name(it.getSource()).filter(tests::contains).isPresent());
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(classes)))
                .filters(wanted)
                // A line that is run must belong to one test.
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .configurationParameter("junit.platform.discovery.listener.default", "logging");
        LauncherFactory.create().execute(request.build(), new JUnitBridge());
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        if (node.getSource().orElse(null) instanceof ClassSource) {
            unended(node).flatMap(it -> test(it).stream()).findFirst().ifPresent(Suite::startClass);
        }
        test(node).ifPresent(Suite::start);
    }

    @Override
    public void executionSkipped(TestIdentifier node, String reason) {
        unended(node).filter(ended::add).forEach(it -> test(it).ifPresent(Suite::skip));
    }

    /** A class that fails takes the tests with it that have not run. */
    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        Throwable failure = result.getThrowable().orElse(null);
        if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            executionSkipped(node, "");
        } else if (node.isTest() || failure != null) {
            unended(node).filter(ended::add).forEach(it -> test(it).ifPresent(test -> Suite.finish(test, failure)));
        }
        ended.add(node);
    }

    private Stream<TestIdentifier> unended(TestIdentifier node) {
        return Stream.concat(Stream.of(node), plan.getDescendants(node).stream())
                .filter(it -> !ended.contains(it));
    }

    /** A dynamic test goes by its factory. */
    private Optional<String> test(TestIdentifier node) {
        return plan.getParent(node).flatMap(this::test).or(() -> name(node.getSource()));
    }

    private static Optional<String> name(Optional<TestSource> source) {
        try {
            return source.filter(MethodSource.class::isInstance)
                    .map(it -> ((MethodSource) it).getJavaMethod())
                    .map(it -> it.getDeclaringClass().getName() + "#" + it.getName());
        } catch (RuntimeException isNoMethod) {
            // JUnit 3 and 4 let a runner make up any name.
            return Optional.empty();
        }
    }
}
