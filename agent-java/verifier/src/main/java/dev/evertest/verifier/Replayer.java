package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.track.Failures;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Replay;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Statement;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.Type;

/** Runs one program, and records its focal call as the agent would. */
final class Replayer {
    /** Wider than the agent's, so that a rebuilt object is seen at least as far as the recorded one. */
    private static final Limits LIMITS = new Limits(32, 10_000, 4 << 20, 0);

    private final Interpreter interpreter;
    private final Observer observer;
    private final FieldReader fields;
    private final Snapshot before;
    private final Set<String> fieldsRead = ConcurrentHashMap.newKeySet();

    Replayer(ProjectLoader loader, Observer observer, FieldReader fields) {
        this.interpreter = new Interpreter(loader);
        this.observer = observer;
        this.fields = fields;
        this.before = new Snapshot(fields, LIMITS);
    }

    Replay replay(Program program) {
        Replay.Builder replay = new Replay.Builder();
        try {
            for (Statement statement : program.setup) {
                interpreter.variables.put(statement.variable, interpreter.evaluate(statement.expression));
            }
            replay.scenario = program.call == null ? null : call(program.call);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError error) {
            return replay.setup_error(TestRunner.summary(error)).build();
        }
        for (Expression expression : program.observe) {
            replay.observed.add(observe(expression));
        }
        return replay.fields_read(List.copyOf(fieldsRead)).build();
    }

    private Scenario call(Expression call) throws ReflectiveOperationException {
        List<Object> operands = interpreter.operands(call);
        int receivers = operands.size() - Type.getArgumentCount(call.member.descriptor);
        Object receiver = receivers == 0 ? null : operands.get(0);
        List<Object> arguments = operands.subList(receivers, operands.size());
        Capture.Builder capture = new Capture.Builder().before(before.take(receiver, arguments, false, null));

        Observer.Run run = observer.start();
        Guard.fieldsRead = fieldsRead;
        boolean hasResult = call.member.name.equals("<init>") || !call.member.descriptor.endsWith(")V");
        try {
            interpreter.variables.put(0, interpreter.invoke(call.member, operands));
        } catch (InvocationTargetException thrown) {
            hasResult = false;
            capture.failure = Failures.describe(thrown.getCause(), run.origin, fields, observer.methods());
        } finally {
            observer.stop();
            Guard.fieldsRead = null;
        }
        capture.after = before.later().take(receiver, arguments, hasResult, interpreter.variables.get(0));
        return new Scenario(run.outermost == null ? null : run.outermost.behaviour(), capture.build());
    }

    private State observe(Expression expression) {
        try {
            return before.later().take(null, List.of(), true, interpreter.evaluate(expression));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError threw) {
            return new State.Builder().build();
        }
    }
}
