package dev.evertest.verifier.replay;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.track.FailureDescriber;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.MockCall;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Replay;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Statement;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import dev.evertest.verifier.sandbox.StaticStateTracker;
import java.lang.reflect.InvocationTargetException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import org.objectweb.asm.Type;

/** Runs one program, and records its focal call as the agent would have. */
public final class Replayer {
    /**
     * These are wider than the agent's limits, so that a rebuilt object is read at least as far as the recorded one.
     */
    private static final Limits LIMITS = new Limits(32, 10_000, 4 << 20, 0);

    /** Labels the focal call's result where an observed value holds it, unless the setup has built it. */
    private static final int RESULT_NODE = -1;

    /** A run with more calls of the project's methods is taken for an endless loop. */
    private static final long MAX_CALLS = 3_000_000;

    private final Program program;
    private final ReplayMocks mocks;
    private final Interpreter interpreter;
    private final StaticStateTracker staticState;
    private final CallObserver observer;
    private final FieldReader fields;

    /** The snapshot of the inputs. Later snapshots refer to its nodes. */
    private final Snapshot before;

    /** For each object that the setup has built, the node of the recording that it stands for. */
    private final IdentityHashMap<Object, Integer> recordedNodes = new IdentityHashMap<>();

    private final Set<String> fieldsRead = ConcurrentHashMap.newKeySet();
    private final Replay.Builder replay = new Replay.Builder();

    /** Whether the call has used a class whose initialiser failed in an earlier run. */
    private boolean metBrokenClass;

    public Replayer(Program program, ProjectClassLoader loader, CallObserver observer, FieldReader fields) {
        this.program = program;
        this.mocks = new ReplayMocks(loader, program.stubs);
        this.interpreter = new Interpreter(loader, mocks);
        this.staticState = loader.staticState;
        this.observer = observer;
        this.fields = fields;
        this.before = new Snapshot(fields, mocks, narrowed(LIMITS, program));
        before.label(recordedNodes);
    }

    /** Returns the limits for the snapshots of a program, which may need fewer elements than they allow. */
    public static Limits narrowed(Limits limits, Program program) {
        int elements = program.max_elements == null ? limits.elements : Math.min(limits.elements, program.max_elements);
        return limits.newBuilder().elements(elements).build();
    }

    /** Runs the setup, the focal call, the observed expressions and the teardown. It may be called only once. */
    public Replay replay() throws ReflectiveOperationException {
        staticState.start();
        Guard.callsLeft = MAX_CALLS;
        try {
            for (Statement statement : program.setup) {
                Object value = interpreter.execute(statement);
                if (statement.variable != null) {
                    // Node n of the recording is kept in variable n + 1, because variable 0 holds the result.
                    recordedNodes.putIfAbsent(value, statement.variable - 1);
                }
            }
            replay.scenario = program.call == null ? null : recordFocalCall(program.call);
            if (program.observe_during == null) {
                evaluateObserved();
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError error) {
            replay.setup_error = ErrorSummary.of(error);
        } finally {
            replay.is_endless = Guard.callsLeft < 0;
            Guard.callsLeft = Long.MAX_VALUE;
        }
        interpreter.tearDown(program);
        mocks.close();
        return replay.fields_read(List.copyOf(fieldsRead))
                .stale(staticState.stop() || metBrokenClass)
                .build();
    }

    private Scenario recordFocalCall(Expression call) throws ReflectiveOperationException {
        List<Object> operands = interpreter.operands(call);
        String descriptor = call.member.descriptor;
        int receivers = operands.size() - Type.getArgumentCount(descriptor);
        Object receiver = receivers == 0 ? null : operands.get(0);
        List<Object> arguments = operands.subList(receivers, operands.size());
        Capture.Builder capture =
                new Capture.Builder().before(before.take(receiver, arguments, descriptor, false, null));
        staticState.mark();
        mocks.answerWith(interpreter, this::onMockCall);
        if (program.records_calls) {
            mocks.onAnswered((invocation, method, outcome, threw) ->
                    capture.collaborator_calls.add(collaboratorCall(invocation, method, outcome, threw)));
        }
        CallObserver.Run run = observer.start();
        run.delaysOtherThreads = program.delays_other_threads;
        Guard.fieldsRead = fieldsRead;
        Set<String> threadLocalOwners = new ConcurrentSkipListSet<>();
        Guard.threadLocalOwners = threadLocalOwners;
        boolean hasResult = call.member.name.equals("<init>") || !descriptor.endsWith(")V");
        Throwable failure = null;
        try {
            interpreter.setResult(interpreter.invoke(call.member, operands));
            run.hasReturned = true;
            interpreter.await(program);
        } catch (InvocationTargetException thrown) {
            hasResult = false;
            failure = thrown.getCause();
            metBrokenClass = failure instanceof NoClassDefFoundError;
        } finally {
            observer.stop();
            Guard.fieldsRead = null;
            Guard.threadLocalOwners = null;
            mocks.answerWith(interpreter, null);
        }
        if (failure != null) {
            describeFailure(failure, run, capture);
        }
        replay.used_other_threads = run.usedOtherThreads || mocks.usedOtherThreads();
        run.exceptions.values().stream()
                .filter(each -> each.handler != null)
                .distinct()
                .forEach(replay.caught::add);
        replay.thread_local_owners = List.copyOf(threadLocalOwners);
        replay.paths = run.paths.paths();
        replay.last_null_from = run.lastNullFrom;
        replay.call_is_stale = staticState.isStaleSinceMark() || metBrokenClass;
        replay.statics_assigned = staticState.assignedSinceMark();
        // The mocks' answers have been added to the inputs' heap since it was first taken.
        capture.before = capture.collaborator_calls.isEmpty() ? capture.before : before.state();
        capture.after = before.later().take(receiver, arguments, descriptor, hasResult, interpreter.result());
        if (hasResult) {
            recordedNodes.putIfAbsent(interpreter.result(), RESULT_NODE);
        }
        return new Scenario(run.behaviour(), capture.build());
    }

    /** Waiting for a future or a publisher may throw a wrapper around the exception that it has failed with. */
    @SuppressWarnings("ReferenceEquality")
    private void describeFailure(Throwable thrown, CallObserver.Run run, Capture.Builder capture) {
        boolean isWrapped = run.hasReturned && run.failure != null && run.failure == thrown.getCause();
        replay.wrapper = isWrapped ? thrown.getClass().getName() : "";
        capture.failure =
                FailureDescriber.describe(isWrapped ? run.failure : thrown, run.origin, fields, observer.methods());
        capture.cause = FailureDescriber.causeOf(run.origin, fields, observer.methods());
    }

    /** Describes the mock call that has just been answered, as the agent records the call of a collaborator. */
    private CollaboratorCall collaboratorCall(
            MockitoBridge.Invocation invocation, MethodId method, Object outcome, boolean threw) {
        // A mock that only a context holder has is not among the inputs. The mock of a static method is its class.
        if (!(invocation.mock instanceof Class)) {
            before.add(invocation.mock, method.class_name);
        }
        CollaboratorCall.Builder call = new CollaboratorCall.Builder()
                .collaborator(before.collaboratorNode(invocation.mock))
                .method(method)
                .arguments(replay.mock_calls.get(replay.mock_calls.size() - 1).arguments);
        if (threw) {
            call.thrown(before.add(outcome, null));
        } else if (invocation.method.getReturnType() != void.class) {
            call.answer(before.add(outcome, invocation.method.getReturnType().getName()));
        }
        return call.build();
    }

    private void onMockCall(MockCall.Builder call, List<Object> arguments) {
        if (Objects.equals(program.observe_during, replay.mock_calls.size())) {
            evaluateObserved();
        }
        call.arguments = before.later().take(null, arguments, call.method.descriptor, false, null);
        replay.mock_calls.add(call.build());
    }

    private void evaluateObserved() {
        for (Expression expression : program.observe) {
            Object[] value = interpreter.tryEvaluate(expression);
            replay.observed.add(
                    value == null ? new State.Builder().build() : before.later().take(value[0]));
        }
    }
}
