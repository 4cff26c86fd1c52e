package dev.evertest.agent.record;

import dev.evertest.agent.AgentOptions;
import dev.evertest.agent.DropCounter;
import dev.evertest.agent.send.Outbox;
import dev.evertest.agent.send.ReportSource;
import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.DropReason;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.StackReserve;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.RemainingProbes;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.core.track.CallTracker;
import dev.evertest.core.track.Continuation;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.HelperPaths;
import dev.evertest.core.track.OpenCall;
import dev.evertest.core.track.ProbeFlags;
import dev.evertest.core.track.Suspensions;
import dev.evertest.core.track.ThreadState;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.CallEstimate;
import dev.evertest.protocol.ExceptionCount;
import dev.evertest.protocol.Rules;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.Stored;
import dev.evertest.protocol.WhyNoValues;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides which calls to capture, and puts their scenarios in the outbox. The {@link CallTracker} methods run on the
 * application's threads, and the {@link ReportSource} methods on the agent's.
 *
 * <p>An <em>armed</em> call may take a snapshot at its entry, which makes its capture <em>exact</em>. Any other call is
 * captured only if it has new coverage. That is known only at its exit, so its capture is <em>late</em>, and shows the
 * inputs as the call left them. Only an exact capture follows the work that a call leaves to lambdas and publishers.
 */
public final class Recorder extends CallTracker implements ReportSource {
    static {
        StackReserve.initialize(
                WhyNoValues.class,
                MemoryLimits.class,
                SmallSet.class,
                MethodState.class,
                StoredBehaviours.class,
                SamplingWindow.class,
                BehaviourStats.class);
    }

    private final MethodTable methods = new MethodTable(MethodState.BYTES, method -> ProbeFlags.arm(method, true));
    private final FlagClaims claims = new FlagClaims();
    private final CaptureRetries retries = new CaptureRetries();
    private final OverheadLimiter overhead = new OverheadLimiter();
    private final RecaptureSchedule recapture = new RecaptureSchedule();
    private final ExceptionCounts exceptionCounts = new ExceptionCounts();
    private final ValuelessCrashReporter crashReporter;
    private final Sampler sampler;
    private final LambdaCreators creators;
    private final ProbeRemoval probeRemoval;
    private final ScenarioCapturer capturer;
    private final CollaboratorClassifier classifier;
    private final Outbox outbox;
    private final DropCounter drops;
    private volatile PolicyTable policies;

    /** {@code retransform} is null if probes may not be removed from hot methods. */
    public Recorder(
            AgentOptions.Mode mode,
            Rules rules,
            FieldReader fields,
            CollaboratorClassifier classifier,
            Outbox outbox,
            DropCounter drops,
            Predicate<Set<String>> retransform) {
        this.classifier = classifier;
        this.sampler = new Sampler(
                mode == AgentOptions.Mode.RECORD ? SamplingProfile.RECORD : SamplingProfile.PRODUCTION, methods);
        this.creators = new LambdaCreators(methods, sampler);
        this.probeRemoval = new ProbeRemoval(
                methods, sampler, retries, retransform == null ? null : charged(retransform), System.nanoTime());
        this.capturer = new ScenarioCapturer(fields, classifier, methods);
        this.crashReporter = new ValuelessCrashReporter(fields, methods);
        this.outbox = outbox;
        this.drops = drops;
        applyRules(rules);
    }

    private Predicate<Set<String>> charged(Predicate<Set<String>> retransform) {
        return classes -> {
            long start = System.nanoTime();
            boolean succeeded = retransform.test(classes);
            noteWorkSince(start);
            return succeeded;
        };
    }

    @Override
    public MethodTable methods() {
        return methods;
    }

    @Override
    protected OpenCall begin(ThreadState thread, WatchedMethod method, CallReport call) {
        StackReserve.forBookkeeping();
        MethodState state = sampler.stateOf(method);
        MethodPolicy policy = state.policy(policies);
        if (!sampler.admit(state) || !policy.enabled || claims.isFull()) {
            return null;
        }
        ArmedCall armed = new ArmedCall(method, shapeOf(method, call), claims);
        ScenarioCapturer.InputsAtEntry entry = null;
        long start = System.nanoTime();
        if (overhead.allows(CaptureBudget.Use.SAMPLE, start)
                && state.shouldSnapshot(armed.shape)
                && claims.hasRoomForSnapshot()
                && policy.captures.take(CaptureBudget.Use.SAMPLE)) {
            StackReserve.forCapture();
            entry = capturer.atEntry(method, call, policy.limits);
            entry.interactions.observeArguments(call.values, method.id.descriptor);
            overhead.chargeCapture(start, System.nanoTime());
        }
        claims.grant(armed.claim, entry);
        return armed;
    }

    /** If a helper has new coverage, makes its focal caller report its exit, even if its own branches are all seen. */
    @Override
    protected void helperEnded(ThreadState thread, WatchedMethod helper, CallReport call, OpenCall enclosing) {
        if (enclosing != null && enclosing.isResumedCapture()) {
            ProbeFlags.markSeen(helper, call.branches);
            sampler.stateOf(helper).noteFollowed(call.branches);
            return;
        }
        if (call.thrown != null || !ProbeFlags.hasUnseen(helper, call.branches)) {
            return;
        }
        StackReserve.forCapture();
        NewCoverage coverage = sampler.stateOf(helper).markSeen(call.branches, null);
        if (coverage == null) {
            return;
        }
        WatchedMethod focal = CallStack.nearestFocalCaller(helper, methods);
        if (focal == null) {
            if (coverage.state.isFollowed(call.branches)) {
                return;
            }
            creators.arm(helper);
        }
        if (focal == null || claims.isFull()) {
            retries.schedule(coverage);
            return;
        }
        coverage.state.requestProbesBack();
        sampler.stateOf(focal).helpers.add(helper);
        RemainingProbes probes = focal.remainingProbes;
        if (probes != null && !probes.reportsForHelpers) {
            // The caller will not report, so the coverage expires, and is captured once its probes are back.
            sampler.stateOf(focal).requestProbesBack();
            drops.count(DropReason.CALLER_PROBES_REMOVED);
        }
        PendingCoverage.of(thread, focal, claims).add(helper, call.branches, () -> retries.schedule(coverage));
    }

    /** The coverage is marked as seen now, or the calls that come while this one waits would each be captured late. */
    @Override
    protected boolean mayWait(ThreadState thread, CallReport call, OpenCall open) {
        ArmedCall armed = (ArmedCall) open;
        if (!claims.pause(armed.claim)) {
            return false;
        }
        long start = System.nanoTime();
        armed.helperCoverage = PendingCoverage.take(thread, open.method, claims);
        armed.ownCoverage = sampler.stateOf(open.method).markSeen(call.branches, null);
        capturer.atReturn(open.method, call, armed.claim.entry, open.continuation());
        overhead.chargeCapture(start, System.nanoTime());
        return true;
    }

    @Override
    protected void end(
            ThreadState thread, WatchedMethod method, CallReport call, OpenCall open, ExceptionOrigin origin) {
        ScenarioCapturer.InputsAtEntry entry = open == null ? null : claims.release(((ArmedCall) open).claim);
        if (origin != null && isUncapturable(method, call.thrown, origin, entry)) {
            // The reason covers the stack as well as the heap.
            crashReporter.report(method, origin, WhyNoValues.OUT_OF_MEMORY);
            return;
        }
        endCapturable(thread, method, call, open, origin, entry);
        if (origin != null) {
            origin.root.isReported = true;
        }
    }

    private void endCapturable(
            ThreadState thread,
            WatchedMethod method,
            CallReport call,
            OpenCall open,
            ExceptionOrigin origin,
            ScenarioCapturer.InputsAtEntry entry) {
        ArmedCall waited = open != null && ((ArmedCall) open).claim.isPaused ? (ArmedCall) open : null;
        PendingCoverage pending = waited == null ? PendingCoverage.take(thread, method, claims) : waited.helperCoverage;
        Continuation continuation = entry == null ? null : open.continuation();
        MethodState state = sampler.stateOf(method);
        // A call with a snapshot has checked the stack's room at its entry, or where its continuation ended.
        if (entry == null && (pending != null || state.isNew(call.branches, origin))) {
            StackReserve.forCapture();
        } else if (open == null) {
            return;
        }
        NewCoverage ownCoverage = state.markSeen(call.branches, origin);
        ownCoverage = ownCoverage == null && waited != null ? waited.ownCoverage : ownCoverage;
        if (continuation != null && continuation.isUnused()) {
            retry(ownCoverage, pending);
            return;
        }
        boolean isNew = ownCoverage != null || pending != null;
        if (isNew) {
            state.requestProbesBack();
        }
        MethodPolicy policy = state.policy(policies);
        if (!policy.enabled) {
            // The method's own coverage is reset when it is enabled. A helper's may be of use to another method.
            if (pending != null) {
                pending.retry();
            }
            return;
        }
        if (entry == null && Suspensions.isPartial(method, call)) {
            // Only a call that is captured from its start is followed through its waits.
            if (isNew) {
                sampler.armForSamples(state);
            }
            if (isNew && origin != null && origin.root.method == method) {
                crashReporter.report(method, origin.root, WhyNoValues.NO_FOCAL_METHOD);
            }
            return;
        }
        HelperPaths helpers = helpersOf(open);
        if (pending != null) {
            helpers.addAll(pending.paths);
        }
        List<String> shape = open == null ? shapeOf(method, call) : open.shape;
        BehaviourStats stats = sampler.count(
                state, new BehaviourKey(method, call.branches, helpers, origin, shape), isNew, entry != null);
        if (entry == null && !isNew) {
            return;
        }
        if (continuation != null && origin == null && continuation.message() != null) {
            state.lastContinued = stats;
        }
        DropReason dropped = stats == null
                ? DropReason.BEHAVIOUR_LIMIT
                : capture(state, policy, stats, call, entry, origin, continuation);
        if (dropped != null && isNew) {
            drops.count(dropped);
            retry(ownCoverage, pending);
        }
    }

    /** Lets coverage be captured later. Either argument may be null. */
    private void retry(NewCoverage own, PendingCoverage ofHelpers) {
        if (own != null) {
            retries.schedule(own);
        }
        if (ofHelpers != null) {
            ofHelpers.retry();
        }
    }

    /** Captures a call if it is needed. Returns the reason if the capture was dropped, and otherwise null. */
    private DropReason capture(
            MethodState state,
            MethodPolicy policy,
            BehaviourStats stats,
            CallReport call,
            ScenarioCapturer.InputsAtEntry entry,
            ExceptionOrigin origin,
            Continuation continuation) {
        if (sampler.stored.contains(stats.key)) {
            state.skipFirstCalls();
            return null;
        }
        // No test can call an abstract class's constructor, but a crash in it is still worth knowing of.
        if (!stats.needsCapture(entry, policy.scenariosPerBehaviour)
                || (state.method.needsSubclass && origin == null)) {
            return null;
        }
        CaptureBudget.Use use = origin == null ? CaptureBudget.Use.NEW_COVERAGE : CaptureBudget.Use.EXCEPTION;
        long start = System.nanoTime();
        if (entry == null && !overhead.allows(use, start)) {
            return DropReason.OVERHEAD_BUDGET;
        }
        if (entry == null && !policy.captures.take(use)) {
            return DropReason.CAPTURE_RATE;
        }
        Scenario scenario =
                capturer.atExit(state.method, stats.key.behaviour(), call, entry, origin, continuation, policy.limits);
        if (scenario != null && scenario.capture.before == null) {
            // Two of the call's threads could not take turns with its log.
            return DropReason.OVERHEAD_BUDGET;
        }
        DropReason dropped = scenario == null ? null : outbox.offer(scenario);
        overhead.chargeCapture(start, System.nanoTime());
        if (scenario == null) {
            stats.enough = true;
            if (origin.root == origin && origin.method.nestFlag == state.method.nestFlag) {
                crashReporter.report(state.method, origin, WhyNoValues.FROM_COLLABORATOR);
            }
            return null;
        }
        if (dropped != null) {
            return dropped;
        }
        stats.noteCapture(entry);
        state.noteCapture();
        if (entry == null) {
            sampler.armForExactCapture(state, stats, origin != null);
        }
        return null;
    }

    /** Nothing is captured while the heap is short. After a stack overflow, only the outermost call is captured. */
    private boolean isUncapturable(
            WatchedMethod method, Throwable thrown, ExceptionOrigin origin, ScenarioCapturer.InputsAtEntry entry) {
        if (origin.isStackOverflow) {
            return (entry == null && !CallStack.isNearStackBase(origin)) || CallStack.recurs(method, methods);
        }
        return thrown instanceof VirtualMachineError;
    }

    @Override
    protected void exceptionMoved(ExceptionOrigin root) {
        if (!exceptionCounts.recount(root)) {
            drops.count(DropReason.EXCEPTION_NOT_COUNTED);
        }
    }

    @Override
    protected void exceptionLeft(WatchedMethod method, CallReport call, OpenCall enclosing, ExceptionOrigin origin) {
        // The capture that a lambda is tied to reports its crash.
        if (origin.root.method.nestFlag != method.nestFlag || (enclosing != null && enclosing.isResumedCapture())) {
            return;
        }
        WatchedMethod creator = origin.root == origin ? creators.ofTask(method) : null;
        if (creator != null) {
            crashReporter.reportTask(method, origin, () -> scenarioOfCreator(creator, method, call, origin));
        }
        if (origin.root.method == method && crashReporter.report(method, origin.root, WhyNoValues.NO_FOCAL_METHOD)) {
            creators.arm(method);
        }
    }

    /** Captures the call that has handed over a task, from what the task holds as it crashes. Returns null if it cannot. */
    private Scenario scenarioOfCreator(
            WatchedMethod creator, WatchedMethod task, CallReport taskCall, ExceptionOrigin origin) {
        creators.arm(task);
        MethodPolicy policy = sampler.stateOf(creator).policy(policies);
        CallReport call = task.creator.callOf(creator, task, taskCall);
        if (call == null || !policy.enabled || !policy.captures.take(CaptureBudget.Use.EXCEPTION)) {
            return null;
        }
        HelperPaths helpers = new HelperPaths();
        helpers.add(task, taskCall.branches);
        Behaviour behaviour =
                new BehaviourKey(creator, call.branches, helpers, origin, shapeOf(creator, call)).behaviour();
        return capturer.ofCrashedTask(creator, behaviour, call, origin, policy.limits);
    }

    @Override
    protected void exceptionMayBeSwallowed(ExceptionOrigin root) {
        crashReporter.reportSwallowed(root);
    }

    @Override
    protected void failed(Throwable error) {
        drops.countError(error);
    }

    @Override
    public void warmUp() {
        capturer.warmUp(policies.general.limits);
    }

    @Override
    public void tick(boolean last) {
        claims.expire();
        endWaiting(last);
        retries.runDue(false);
        exceptionCounts.tick(System.nanoTime(), last);
        crashReporter.sendUnhandled(exceptionCounts::hasUnhandled, report -> outbox.offer(report) == null);
        List<MethodState> hot = sampler.tick(last);
        if (!last) {
            probeRemoval.tick(hot, System.nanoTime());
            recapture.due(System.nanoTime()).forEach(MethodState::reset);
        }
    }

    @Override
    public void applyRules(Rules next) {
        PolicyTable earlier = policies;
        policies = new PolicyTable(next, earlier);
        classifier.follow(next);
        overhead.setPercent(next.overhead_percent, System.nanoTime());
        List<MethodState> wanted = sampler.states();
        wanted.removeIf(state -> !state.policy(policies).wantsMoreThan(earlier.of(state.method.id)));
        if (recapture.startIfChanged(next.generation, sampler::states)) {
            // All reduced methods are restored at once, so that their classes change together.
            wanted.addAll(probeRemoval.reducedMethods());
        }
        probeRemoval.restore(wanted, System.nanoTime());
        wanted.forEach(MethodState::reset);
        sampler.stored.follow(next);
        crashReporter.forgetReported();
        retries.runDue(true);
    }

    @Override
    public boolean isWanted(Behaviour behaviour) {
        return policies.of(behaviour.method).enabled;
    }

    @Override
    public void setStored(Stored message) {
        sampler.stored.set(message.keys);
    }

    @Override
    public boolean isStored(Behaviour behaviour) {
        return sampler.isStored(behaviour);
    }

    @Override
    public void followRedaction(int settingsHash) {
        sampler.followRedaction(settingsHash);
    }

    @Override
    public void noteNoSecretsIn(Scenario scenario) {
        if (!scenario.capture.late) {
            sampler.allowSkipping(scenario.behaviour);
        }
    }

    @Override
    public void noteWorkSince(long start) {
        overhead.chargeAgentThread(start, System.nanoTime());
    }

    @Override
    public List<CallEstimate> changedEstimates(int limit) {
        return sampler.changedEstimates(limit);
    }

    @Override
    public List<ExceptionCount> changedExceptionCounts(int limit, boolean all) {
        return exceptionCounts.changed(limit, all, count -> policies.of(count.thrown.site.method).enabled);
    }

    @Override
    public long reducedMethodCount() {
        return probeRemoval.reducedCount();
    }

    @Override
    public void stopCapturing(Behaviour behaviour) {
        sampler.stopCapturing(behaviour);
    }
}
