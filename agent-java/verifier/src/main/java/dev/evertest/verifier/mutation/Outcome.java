package dev.evertest.verifier.mutation;

import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.MockCall;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.RunTest;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Statement;
import dev.evertest.verifier.junit.GeneratedTestRunner;
import dev.evertest.verifier.replay.Interpreter;
import dev.evertest.verifier.replay.ReplayMocks;
import dev.evertest.verifier.replay.Replayer;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** All that can be observed of one run. */
final class Outcome {
    /** These are narrower than a replay's limits, since every mutant costs a snapshot. */
    private static final Limits LIMITS = new Limits(16, 500, 256 << 10, 0);

    /** The class of the exception that ended the run, and its message. They are empty if there was none. */
    String ending = "";

    String message = "";

    final List<State> observed = new ArrayList<>();
    final List<MockCall> calls = new ArrayList<>();

    /** Runs a compiled test. The mutant is on throughout, as if it were in the source. */
    static Outcome of(RunTest test, ProjectClassLoader loader, MutantSwitch.Run run) throws Exception {
        Outcome outcome = new Outcome();
        MutantSwitch.set(run);
        try {
            outcome.ending = GeneratedTestRunner.runOnce(test, loader) == null ? "" : "failure";
        } finally {
            MutantSwitch.set(null);
        }
        return outcome;
    }

    /** Runs a program. The mutant is on only during the focal call. */
    static Outcome of(Program program, ProjectClassLoader loader, MutantSwitch.Run run, FieldReader fields)
            throws ReflectiveOperationException {
        Outcome outcome = new Outcome();
        ReplayMocks mocks = new ReplayMocks(loader, program.stubs);
        Interpreter interpreter = new Interpreter(loader, mocks);
        Snapshot labelled = new Snapshot(fields, mocks, Replayer.narrowed(LIMITS, program));
        IdentityHashMap<Object, Integer> nodes = new IdentityHashMap<>();
        labelled.label(nodes);
        try {
            for (Statement statement : program.setup) {
                Object value = interpreter.execute(statement);
                if (statement.variable != null) {
                    nodes.putIfAbsent(value, statement.variable - 1);
                }
            }
            mocks.answerWith(interpreter, (call, arguments) -> {
                call.arguments = labelled.later().take(null, arguments, call.method.descriptor, false, null);
                outcome.calls.add(call.build());
            });
            outcome.call(program, interpreter, run);
            mocks.answerWith(interpreter, null);
            for (Expression expression : program.observe) {
                Object[] value = interpreter.tryEvaluate(expression);
                outcome.observed.add(
                        value == null
                                ? new State.Builder().build()
                                : labelled.later().take(value[0]));
            }
        } finally {
            interpreter.tearDown(program);
            mocks.close();
        }
        return outcome;
    }

    private void call(Program program, Interpreter interpreter, MutantSwitch.Run run)
            throws ReflectiveOperationException {
        Expression call = program.call;
        List<Object> operands = interpreter.operands(call);
        MutantSwitch.set(run);
        try {
            interpreter.setResult(interpreter.invoke(call.member, operands));
            interpreter.await(program);
        } catch (InvocationTargetException thrown) {
            MutantSwitch.set(null);
            ending = thrown.getCause().getClass().getName();
            message = String.valueOf(thrown.getCause().getMessage());
        } finally {
            MutantSwitch.set(null);
        }
    }
}
