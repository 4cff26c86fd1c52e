package dev.evertest.agent.baseline;

import dev.evertest.agent.DropCounter;
import dev.evertest.agent.send.Outbox;
import dev.evertest.agent.send.ReportSource;
import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.core.track.CallTracker;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.OpenCall;
import dev.evertest.core.track.ProbeFlags;
import dev.evertest.core.track.ThreadState;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Path;
import dev.evertest.protocol.TestReport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Reports the behaviour of every call under {@code evertest baseline}, with the test that made it and no values. */
public final class BaselineReporter extends CallTracker implements ReportSource {
    private static final int BEHAVIOURS_PER_REPORT = 200;

    private final MethodTable methods = new MethodTable(ProbeFlags::reportEveryCall);
    private final Outbox outbox;
    private final DropCounter drops;
    private final Deque<RunningTest> running = new ConcurrentLinkedDeque<>();
    private final Set<BehaviourKey> outsideTests = ConcurrentHashMap.newKeySet();

    private static final class RunningTest extends OpenCall {
        final Set<BehaviourKey> behaviourKeys = ConcurrentHashMap.newKeySet();

        /** The runs of helpers outside any call of their class, as on another thread or in a publisher. */
        final Set<Path> strayPaths = ConcurrentHashMap.newKeySet();

        RunningTest(WatchedMethod test) {
            super(test, Collections.emptyList());
        }
    }

    public BaselineReporter(Outbox outbox, DropCounter drops) {
        this.outbox = outbox;
        this.drops = drops;
    }

    @Override
    public MethodTable methods() {
        return methods;
    }

    @Override
    protected OpenCall begin(ThreadState thread, WatchedMethod method, CallReport call) {
        if (method.role != MethodRole.TEST) {
            return new OpenCall(method, shapeOf(method, call));
        }
        RunningTest test = new RunningTest(method);
        running.push(test);
        thread.attachment = test;
        return test;
    }

    @Override
    protected void end(
            ThreadState thread, WatchedMethod method, CallReport call, OpenCall open, ExceptionOrigin origin) {
        if (open instanceof RunningTest) {
            endWaiting(running.size() == 1);
            running.remove(open);
            thread.attachment = null;
            report((RunningTest) open, origin == null || method.expectsException);
        } else if (open != null) {
            BehaviourKey key = new BehaviourKey(method, call.branches, helpersOf(open), origin, open.shape);
            RunningTest test = testOf(thread);
            if (test != null) {
                test.behaviourKeys.add(key);
            } else if (outsideTests.add(key)) {
                outbox.offer(new TestReport("", Immutable.list(key.behaviour())));
            }
        }
    }

    @Override
    protected void helperEnded(ThreadState thread, WatchedMethod helper, CallReport call, OpenCall enclosing) {
        RunningTest test = enclosing == null ? testOf(thread) : null;
        if (test != null) {
            test.strayPaths.add(helper.path(call.branches));
        }
    }

    /** A thread that a test has started has no test of its own, so the latest test gets its calls. */
    private RunningTest testOf(ThreadState thread) {
        return thread.attachment != null ? (RunningTest) thread.attachment : running.peek();
    }

    @Override
    protected void failed(Throwable error) {
        drops.countError(error);
    }

    /**
     * Sends a test's behaviours. A failed test's exceptions are left out, since it does not show that they are
     * expected.
     */
    private void report(RunningTest test, boolean passed) {
        String name = test.method.id.class_name + "#" + test.method.id.name;
        List<Behaviour> behaviours = new ArrayList<>();
        Set<Path> strays = new HashSet<>(test.strayPaths);
        for (BehaviourKey key : test.behaviourKeys) {
            if (behaviours.size() == BEHAVIOURS_PER_REPORT) {
                outbox.offer(new TestReport(name, behaviours));
                behaviours = new ArrayList<>();
            }
            if (passed || !key.threw()) {
                behaviours.add(withStrays(key.behaviour(), strays));
            }
        }
        outbox.offer(new TestReport(name, behaviours));
    }

    /** Moves the paths of a class's helpers to one of its behaviours. Which one does not matter to a suite's coverage. */
    private static Behaviour withStrays(Behaviour behaviour, Set<Path> strays) {
        Behaviour.Builder whole = behaviour.newBuilder();
        String outer = behaviour.method.class_name.split("\\$", -1)[0];
        strays.removeIf(path -> (path.method.class_name + "$").startsWith(outer + "$") && whole.paths.add(path));
        return whole.build();
    }
}
