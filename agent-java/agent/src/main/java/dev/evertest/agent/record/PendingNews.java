package dev.evertest.agent.record;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.track.HelperPaths;
import dev.evertest.core.track.Trail;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Helpers' news, waiting on one thread for a focal method's exit. */
final class PendingNews {
    final HelperPaths paths = new HelperPaths();

    private final WatchedMethod focal;
    private final Lease lease;
    private final Queue<Runnable> retries = new ConcurrentLinkedQueue<>();

    /** For the focal methods further out. */
    private PendingNews next;

    private PendingNews(WatchedMethod focal, PendingNews next) {
        this.focal = focal;
        this.next = next;
        this.lease = new Lease(focal.slot + Probe.ATTENTION, this::retry);
    }

    static PendingNews of(Trail trail, WatchedMethod focal, Leases leases) {
        PendingNews first = (PendingNews) trail.attachment;
        if (first == null || first.focal != focal || first.lease.isOver()) {
            first = new PendingNews(focal, first);
            trail.attachment = first;
            leases.grant(first.lease, null);
        }
        return first;
    }

    /** Removes and returns what waits for this method, or null. */
    static PendingNews take(Trail trail, WatchedMethod focal, Leases leases) {
        PendingNews first = (PendingNews) trail.attachment;
        while (first != null && first.lease.isOver()) {
            first = first.next;
        }
        if (first == null || first.focal != focal) {
            trail.attachment = first;
            return null;
        }
        trail.attachment = first.next;
        first.next = null;
        leases.release(first.lease);
        return first;
    }

    void add(WatchedMethod helper, long[] branches, Runnable retry) {
        paths.add(helper, branches);
        retries.add(retry);
    }

    /** Has the helpers' branches become news again, because they were not captured. */
    void retry() {
        for (Runnable retry = retries.poll(); retry != null; retry = retries.poll()) {
            retry.run();
        }
    }
}
