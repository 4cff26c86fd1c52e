package dev.evertest.verifier.mutation;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.MockCall;
import dev.evertest.protocol.MutantRun;
import dev.evertest.protocol.Mutate;
import dev.evertest.protocol.Mutation;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import dev.evertest.verifier.sandbox.StoppedInitializers;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs a program or a test once for each mutant, and compares each run with the control: a run without any mutant.
 *
 * <p>The classes stay loaded between requests, so a mutant may leave wrong values in a static cache. The control is
 * therefore repeated at the end. If it has changed, the mutants run again in new classes, with a control after each.
 */
public final class MutantRunner {
    /** A mutant may take this many times the control's steps and bytes, plus the constants below. */
    private static final int SLOWDOWN = 10;

    private static final long SPARE_STEPS = 20_000;
    private static final long SPARE_BYTES = 64 << 20;

    /**
     * A request's mutants may allocate about this much in all, and those beyond it are not run. Allocation stands for the
     * work because, unlike time, it does not depend on how busy the machine is.
     */
    private static final long BYTES_PER_REQUEST = 256 << 20;

    private static final int MIN_MUTANTS = 8;
    private static final int MAX_RELOADS = 3;

    /** A mutant that waits is interrupted after this long, and given up after as long again. */
    private static final long PATIENCE_MILLIS = 1_000;

    private static final long CONTROL_PATIENCE_MILLIS = 10_000;

    private static final long CLOCK_POLL_NANOS = 100_000;

    private final Supplier<ProjectClassLoader> newLoader;
    private final FieldReader fields;
    private ProjectClassLoader loader;

    public MutantRunner(Supplier<ProjectClassLoader> newLoader, FieldReader fields) {
        this.newLoader = newLoader;
        this.fields = fields;
    }

    public Mutation run(Mutate request) throws InterruptedException {
        Comparison comparison = new Comparison(request);
        try {
            comparison.run();
        } catch (TimeoutException stuck) {
            comparison.reply.is_stuck = true;
        }
        // What a guard stops under a mutant is that mutant's failure, and not the request's.
        loader = StoppedInitializers.anyWentOn() ? null : loader;
        Guard.refusedAction = null;
        return comparison.reply.build();
    }

    /** The runs of one request. */
    private final class Comparison {
        private final Mutate request;
        private final Mutation.Builder reply = new Mutation.Builder();
        private Outcome control;
        private Outcome secondControl;
        private long controlSteps;
        private volatile long controlBytes;

        Comparison(Mutate request) {
            this.request = request;
        }

        void run() throws InterruptedException, TimeoutException {
            if ((loader == null || !runControls()) && !reload()) {
                return;
            }
            reply.has_control = true;
            long affordable = Long.highestOneBit(BYTES_PER_REQUEST / Math.max(controlBytes, 1));
            List<Long> mutants = request.mutants.subList(
                    0, (int) Math.min(request.mutants.size(), Math.max(affordable, MIN_MUTANTS)));
            for (long mutant : mutants) {
                runMutant(mutant);
            }
            if (!mutants.isEmpty() && !controlHolds()) {
                reply.runs.clear();
                runEachApart(mutants);
            }
        }

        private void runEachApart(List<Long> mutants) throws InterruptedException, TimeoutException {
            int reloads = 0;
            for (long mutant : mutants) {
                if (!controlHolds() && (++reloads > MAX_RELOADS || !reload())) {
                    break;
                }
                runMutant(mutant);
            }
            loader = null;
        }

        private boolean reload() throws InterruptedException, TimeoutException {
            loader = newLoader.get();
            return runControls();
        }

        /**
         * Returns whether the request runs as it should without a mutant. The first run loads classes and fills caches,
         * and the two after it show what varies anyway.
         */
        private boolean runControls() throws InterruptedException, TimeoutException {
            if (runControl() == null || (control = runControl()) == null) {
                return false;
            }
            awaitNextMillisecond();
            MutantSwitch.Run run = new MutantSwitch.Run(MutantSwitch.NONE, 0, 0);
            secondControl = execute(run, CONTROL_PATIENCE_MILLIS, true);
            if (secondControl == null || secondControl.ending.isEmpty() == request.throws_) {
                return false;
            }
            controlSteps = run.steps();
            reply.reached = request.mutants.isEmpty() ? run.reached() : List.of();
            reply.varies =
                    !control.observed.equals(secondControl.observed) || !control.calls.equals(secondControl.calls);
            return true;
        }

        private Outcome runControl() throws InterruptedException, TimeoutException {
            return execute(new MutantSwitch.Run(MutantSwitch.NONE, 0, 0), CONTROL_PATIENCE_MILLIS, false);
        }

        private boolean controlHolds() throws InterruptedException, TimeoutException {
            MutantRun again = compare(0, runControl());
            return !again.ends_otherwise && again.changed.isEmpty();
        }

        private void runMutant(long id) throws InterruptedException, TimeoutException {
            MutantSwitch.Run run = new MutantSwitch.Run(
                    MutantSwitch.indexOf(id),
                    SLOWDOWN * controlSteps + SPARE_STEPS,
                    SLOWDOWN * controlBytes + SPARE_BYTES);
            reply.runs.add(compare(id, execute(run, PATIENCE_MILLIS, false)));
        }

        private MutantRun compare(long id, Outcome outcome) {
            MutantRun.Builder run = new MutantRun.Builder().mutant(id);
            if (outcome == null) {
                return run.ends_otherwise(true).build();
            }
            run.ends_otherwise = differs(control.ending, secondControl.ending, outcome.ending)
                    || differs(control.message, secondControl.message, outcome.message);
            run.changed = IntStream.range(0, outcome.observed.size())
                    .filter(i ->
                            differs(control.observed.get(i), secondControl.observed.get(i), outcome.observed.get(i)))
                    .boxed()
                    .collect(Collectors.toList());
            run.calls_differ = differs(control.calls, secondControl.calls, outcome.calls);
            for (MockCall call : outcome.calls) {
                if (control.calls.stream().noneMatch(other -> isSameMethod(call, other))) {
                    run.new_calls.add(call.newBuilder().arguments(null).build());
                }
            }
            return run.observed(request.reports_values ? outcome.observed : new ArrayList<>())
                    .build();
        }

        /** Runs on a new thread, so that no thread-local is left from the run before. Returns null if the setup fails. */
        private Outcome execute(MutantSwitch.Run run, long patienceMillis, boolean measures)
                throws InterruptedException, TimeoutException {
            FutureTask<Outcome> task = new FutureTask<>(() -> {
                Guard.initializerDepth = 0;
                Outcome outcome = request.test == null
                        ? Outcome.of(request.program, loader, run, fields)
                        : Outcome.of(request.test, loader, run);
                controlBytes = measures ? MutantSwitch.allocatedBytes() : controlBytes;
                return outcome;
            });
            Thread thread = new Thread(task, "main");
            thread.setContextClassLoader(loader);
            thread.start();
            try {
                try {
                    return task.get(patienceMillis, TimeUnit.MILLISECONDS);
                } catch (TimeoutException waits) {
                    thread.interrupt();
                    return task.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
                }
            } catch (ExecutionException failed) {
                return null;
            }
        }
    }

    /** Two controls within one millisecond would agree on a timestamp, and every later mutant would seem to change it. */
    private static void awaitNextMillisecond() {
        long start = System.currentTimeMillis();
        while (System.currentTimeMillis() == start) {
            LockSupport.parkNanos(CLOCK_POLL_NANOS);
        }
    }

    /** A value that differs between the two controls says nothing about a mutant. */
    private static boolean differs(Object control, Object secondControl, Object mutant) {
        return control.equals(secondControl) && !control.equals(mutant);
    }

    private static boolean isSameMethod(MockCall one, MockCall other) {
        return Objects.equals(one.collaborator, other.collaborator) && one.method.name.equals(other.method.name);
    }
}
