package dev.evertest.agent.record;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.track.OpenCall;
import java.util.List;

/** A call that was armed at its entry. While it runs, its claim makes the helpers of its class report their exits. */
final class ArmedCall extends OpenCall {
    final FlagClaim claim;
    private final FlagClaims claims;

    /** If the call waits for its continuation, this and the next field hold what was new when it returned, or null. */
    volatile NewCoverage ownCoverage;

    volatile PendingCoverage helperCoverage;

    ArmedCall(WatchedMethod method, List<String> shape, FlagClaims claims) {
        super(method, shape);
        this.claim = new FlagClaim(method.nestFlag, null);
        this.claims = claims;
    }

    @Override
    protected InteractionLog interactions() {
        ScenarioCapturer.InputsAtEntry entry = claim.entry;
        return entry == null ? null : entry.interactions;
    }

    @Override
    protected boolean isAbandoned() {
        return claim.isOver();
    }

    @Override
    protected boolean awaitsResult() {
        return claim.entry != null;
    }

    /** These claims expire like any other, so a task that never ends does not keep other threads on the slow path. */
    @Override
    protected Runnable claimProbes() {
        FlagClaim helpers = new FlagClaim(method.nestFlag, null);
        FlagClaim hooks = new FlagClaim(Probe.OPEN_LOG_COUNT, null);
        claims.grant(helpers, null);
        claims.grant(hooks, null);
        return () -> {
            claims.release(helpers);
            claims.release(hooks);
        };
    }
}
