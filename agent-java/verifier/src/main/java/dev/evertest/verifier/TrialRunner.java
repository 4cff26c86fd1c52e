package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.EnumConstant;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Statement;
import dev.evertest.protocol.Trial;
import dev.evertest.protocol.Trials;
import dev.evertest.protocol.Value;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs one generation of a search. Invented inputs often make code wait or spin, so it watches over each program. */
final class TrialRunner {
    private static final long WAKE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final int WATCH_MILLIS = 20;
    private static final int MOST_CAUSES = 8;

    private final ProjectLoader loader;
    private final Set<Long> settled;
    private final boolean reportsTexts;
    private final ConcurrentLinkedQueue<Trial> done = new ConcurrentLinkedQueue<>();
    private volatile Interpreter interpreter;
    private volatile long started = System.nanoTime();
    private volatile boolean wasWoken;

    private TrialRunner(ProjectLoader loader, Trials trials) {
        this.loader = loader;
        this.settled = new HashSet<>(trials.settled);
        this.reportsTexts = trials.reports_texts;
    }

    static List<Trial> run(Trials trials, ProjectLoader loader) throws InterruptedException {
        TrialRunner runner = new TrialRunner(loader, trials);
        Thread worker = new Thread(() -> trials.programs.forEach(runner::attempt), "main");
        worker.start();
        while (worker.isAlive() && System.nanoTime() - runner.started < STUCK_NANOS) {
            worker.join(WATCH_MILLIS);
            Thread.State state = worker.getState();
            boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
            if (waits && System.nanoTime() - runner.started > WAKE_NANOS) {
                runner.wasWoken = true;
                worker.interrupt();
            }
        }
        List<Trial> results = new ArrayList<>(runner.done);
        if (results.size() < trials.programs.size()) {
            results.add(new Trial.Builder()
                    .ending(Trial.Ending.STUCK)
                    .culprit(runner.interpreter.invoking)
                    .build());
        }
        Guard.refused = null;
        return results;
    }

    private void attempt(Program program) {
        Mocks mocks = new Mocks(loader, program.stubs);
        interpreter = new Interpreter(loader, mocks);
        Trial.Builder trial = new Trial.Builder();
        Guard.refused = null;
        wasWoken = false;
        started = System.nanoTime();
        Compass.start();
        try {
            for (Statement statement : program.setup) {
                interpreter.variables.put(statement.variable, interpreter.evaluate(statement.expression));
            }
            List<Object> operands = interpreter.operands(program.call);
            mocks.answerWith(interpreter, (call, arguments) -> {});
            Compass.listenTo(program.call.member);
            try {
                trial.decision = decisionOf(interpreter.invoke(program.call.member, operands));
                trial.ending = Trial.Ending.RETURNED;
            } catch (InvocationTargetException thrown) {
                describe(thrown.getCause(), trial);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError unbuilt) {
            trial.ending = Trial.Ending.UNBUILT;
        }
        Compass.report(trial, settled);
        if (reportsTexts) {
            Compass.reportTexts(trial);
        }
        if (Guard.refused != null || wasWoken) {
            trial.ending(Trial.Ending.STOPPED).culprit(interpreter.invoking);
        } else if (Compass.isExhausted()) {
            trial.ending = Trial.Ending.EXHAUSTED;
        }
        Thread.interrupted();
        Compass.start();
        try {
            for (Expression expression : program.teardown) {
                interpreter.evaluate(expression);
            }
            mocks.close();
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unfinished) {
            trial.ending = Trial.Ending.UNBUILT;
        }
        done.add(trial.build());
    }

    private static Value decisionOf(Object result) {
        if (result instanceof Enum) {
            Enum<?> constant = (Enum<?>) result;
            return new Value.Builder()
                    .constant(new EnumConstant(constant.getDeclaringClass().getName(), constant.name()))
                    .build();
        }
        return result instanceof Boolean
                ? new Value.Builder().boolean_value((Boolean) result).build()
                : null;
    }

    /** Such a call ends another way in a JVM that opens more modules, as many that run tests do. */
    private static boolean isShutOut(Throwable exception) {
        return Stream.iterate(exception, Objects::nonNull, Throwable::getCause)
                .limit(MOST_CAUSES)
                .anyMatch(InaccessibleObjectException.class::isInstance);
    }

    private void describe(Throwable exception, Trial.Builder trial) {
        StackTraceElement[] trace = exception.getStackTrace();
        boolean isChecked = trace.length > 0 && trace[0].getMethodName().startsWith("require");
        boolean isMeant = Compass.wasThrown(exception) || isChecked;
        trial.ending =
                exception instanceof VirtualMachineError || exception instanceof LinkageError || isShutOut(exception)
                        ? Trial.Ending.EXHAUSTED
                        : isMeant ? Trial.Ending.THREW : Trial.Ending.CRASHED;
        trial.cause = exception.getClass().getName() + " ";
        for (StackTraceElement frame : trace) {
            if (loader.watched.contains(frame.getClassName())) {
                trial.cause += frame.getClassName() + ":" + frame.getLineNumber();
                break;
            }
        }
    }
}
