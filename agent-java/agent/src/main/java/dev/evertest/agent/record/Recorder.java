package dev.evertest.agent.record;

import dev.evertest.agent.Drops;
import dev.evertest.agent.Options;
import dev.evertest.agent.send.Outbox;
import dev.evertest.agent.send.Source;
import dev.evertest.bootstrap.Call;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Tape;
import dev.evertest.core.track.Gates;
import dev.evertest.core.track.Headroom;
import dev.evertest.core.track.HelperPaths;
import dev.evertest.core.track.Observation;
import dev.evertest.core.track.OpenCall;
import dev.evertest.core.track.Origin;
import dev.evertest.core.track.Tracker;
import dev.evertest.core.track.Trail;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.CallEstimate;
import dev.evertest.protocol.Rules;
import dev.evertest.protocol.Scenario;
import java.util.List;

/** Decides, on the application's threads, which calls to capture. */
public final class Recorder extends Tracker implements Source {
    private final MethodTable methods = new MethodTable(method -> Gates.arm(method, true));
    private final Leases leases = new Leases();
    private final Retries retries = new Retries();
    private final Overhead overhead = new Overhead();
    private final Sampling sampling;
    private final Camera camera;
    private final Recognition recognition;
    private final Outbox outbox;
    private final Drops drops;
    private volatile Policies policies;

    public Recorder(
            Options.Mode mode, Rules rules, FieldReader fields, Recognition recognition, Outbox outbox, Drops drops) {
        this.recognition = recognition;
        this.sampling = new Sampling(mode == Options.Mode.RECORD ? Pace.RECORD : Pace.PRODUCTION);
        this.camera = new Camera(fields, recognition, methods);
        this.outbox = outbox;
        this.drops = drops;
        follow(rules);
    }

    @Override
    public MethodTable methods() {
        return methods;
    }

    @Override
    protected OpenCall begin(Trail trail, WatchedMethod method, Call call) {
        Headroom.forBookkeeping();
        MethodState state = sampling.stateOf(method);
        Policy policy = state.policy(policies);
        if (!sampling.admit(state) || !policy.enabled || leases.isFull()) {
            return null;
        }
        ArmedCall armed = new ArmedCall(method, shapeOf(method, call));
        Camera.Entry entry = null;
        long start = System.nanoTime();
        if (overhead.allows(Budget.Use.SAMPLE, start)
                && state.deservesSnapshot(armed.shape)
                && leases.hasRoomForSnapshot()
                && policy.captures.take(Budget.Use.SAMPLE)) {
            Headroom.forCapture();
            entry = camera.atEntry(method, call, policy.limits);
            overhead.charge(start, System.nanoTime());
        }
        leases.grant(armed.lease, entry);
        return armed;
    }

    /** News in a helper makes the focal method above it report its exit, however familiar its own branches are. */
    @Override
    protected void helperEnded(Trail trail, WatchedMethod helper, Call call) {
        if (call.thrown != null || !Gates.hasUnseen(helper, call.branches)) {
            return;
        }
        Headroom.forCapture();
        long[] news = Gates.markSeen(helper, call.branches);
        if (news == null) {
            return;
        }
        WatchedMethod focal = CallStack.focalAbove(helper, methods);
        Runnable retry = () -> retries.later(sampling.stateOf(helper), () -> Gates.forget(helper, news));
        if (focal == null || leases.isFull()) {
            retry.run();
        } else {
            PendingNews.of(trail, focal, leases).add(helper, call.branches, retry);
        }
    }

    @Override
    protected void end(Trail trail, WatchedMethod method, Call call, OpenCall open, Origin origin) {
        Camera.Entry entry = open == null ? null : leases.release(((ArmedCall) open).lease);
        if (origin != null && isBeyondReach(method, call.thrown, origin, entry)) {
            return;
        }
        PendingNews pending = PendingNews.take(trail, method, leases);
        MethodState state = sampling.stateOf(method);
        if (entry != null || pending != null || state.isNews(call.branches, origin)) {
            Headroom.forCapture();
        } else if (open == null) {
            return;
        }
        Runnable forget = state.markSeen(call.branches, origin);
        boolean news = forget != null || pending != null;
        Policy policy = state.policy(policies);
        if (!policy.enabled) {
            // The method's own news comes back when it is turned on. A helper's may be of use to another method.
            if (pending != null) {
                pending.retry();
            }
            return;
        }
        HelperPaths helpers = helpersOf(open);
        if (pending != null) {
            helpers.addAll(pending.paths);
        }
        List<String> shape = open == null ? shapeOf(method, call) : open.shape;
        Tally tally = sampling.count(
                state, new Observation(method, call.branches, helpers, origin, shape), news, entry != null);
        if (entry == null && !news) {
            return;
        }
        String dropped = tally == null ? "too many behaviours" : capture(state, policy, tally, call, entry, origin);
        if (dropped != null && news) {
            drops.count(dropped);
            if (forget != null) {
                retries.later(state, forget);
            }
            if (pending != null) {
                pending.retry();
            }
        }
    }

    /** Returns why the capture was dropped, or null. */
    private String capture(
            MethodState state, Policy policy, Tally tally, Call call, Camera.Entry entry, Origin origin) {
        // No test can call such a constructor, but a crash in it is still worth knowing of.
        if (!tally.wants(entry, policy.scenariosPerBehaviour) || (state.method.needsSubclass && origin == null)) {
            return null;
        }
        Budget.Use use = origin == null ? Budget.Use.NEWS : Budget.Use.EXCEPTION;
        long start = System.nanoTime();
        if (entry == null && !overhead.allows(use, start)) {
            return "overhead budget";
        }
        if (entry == null && !policy.captures.take(use)) {
            return "capture rate";
        }
        Scenario scenario = camera.atExit(state.method, tally.behaviour, call, entry, origin, policy.limits);
        String dropped = scenario == null ? null : outbox.offer(scenario);
        overhead.charge(start, System.nanoTime());
        if (scenario == null) {
            tally.enough = true;
            return null;
        }
        if (dropped != null) {
            return dropped;
        }
        tally.captured(entry);
        if (entry == null) {
            sampling.want(state, tally, origin != null);
        }
        return null;
    }

    /** Nothing is serialised while memory is short, and of an endless recursion only the call that began it. */
    private boolean isBeyondReach(WatchedMethod method, Throwable thrown, Origin origin, Camera.Entry entry) {
        if (origin.isStackOverflow) {
            return (entry == null && !CallStack.isNearBase(origin)) || CallStack.recurs(method, methods);
        }
        return thrown instanceof VirtualMachineError;
    }

    @Override
    protected void failed(Throwable error) {
        drops.countError(error);
    }

    @Override
    public void warmUp() {
        camera.warmUp(policies.general.limits);
    }

    @Override
    public void tick(boolean last) {
        leases.expire();
        retries.runDue(false);
        sampling.tick(last);
    }

    @Override
    public void follow(Rules next) {
        Policies earlier = policies;
        policies = new Policies(next, earlier);
        recognition.follow(next);
        overhead.setPercent(next.overhead_percent, System.nanoTime());
        for (MethodState state : sampling.states()) {
            if (state.policy(policies).wantsMoreThan(earlier.of(state.method.id))) {
                state.startOver();
            }
        }
        retries.runDue(true);
    }

    @Override
    public boolean isWanted(Behaviour behaviour) {
        return policies.of(behaviour.method).enabled;
    }

    @Override
    public List<CallEstimate> changedEstimates(int most) {
        return sampling.changedEstimates(most);
    }

    @Override
    public void enoughOf(Behaviour behaviour) {
        sampling.enoughOf(behaviour);
    }

    /** While it is open, the helpers of its class report their exits. */
    private static final class ArmedCall extends OpenCall {
        final Lease lease;

        ArmedCall(WatchedMethod method, List<String> shape) {
            super(method, shape);
            this.lease = new Lease(method.nest, null);
        }

        @Override
        protected Tape tape() {
            Camera.Entry entry = lease.entry;
            return entry == null ? null : entry.tape;
        }

        @Override
        protected boolean isAbandoned() {
            return lease.isOver();
        }
    }
}
