package dev.evertest.core.track;

import dev.evertest.core.instrument.Fingerprint;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Path;
import dev.evertest.protocol.Thrown;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Identifies a behaviour, in a form that is cheaper to make and to look up than the {@link Behaviour} message. */
public final class BehaviourKey {
    public final WatchedMethod method;
    public final List<String> shape;

    private final long[] branches;
    private final HelperPaths helpers;
    private final Thrown thrown;

    /** {@code origin} is null for a call that returned. */
    public BehaviourKey(
            WatchedMethod method, long[] branches, HelperPaths helpers, ExceptionOrigin origin, List<String> shape) {
        this.method = method;
        this.branches = branches;
        this.helpers = helpers.count() == 0 ? HelperPaths.NONE : helpers;
        this.thrown = origin == null ? null : origin.thrown();
        this.shape = shape;
    }

    /** Estimates the heap that it takes, together with its statistics. */
    public int bytes() {
        return 160 + (helpers.count() == 0 ? 0 : 120 + 32 * helpers.count()) + (threw() ? 300 : 0);
    }

    public boolean threw() {
        return thrown != null;
    }

    /** Whether the focal method itself did the same in both, whatever its helpers did. */
    public boolean startsLike(BehaviourKey other) {
        return method == other.method && Arrays.equals(branches, other.branches) && shape.equals(other.shape);
    }

    public Behaviour behaviour() {
        List<Path> paths = new ArrayList<>();
        paths.add(method.path(branches));
        paths.addAll(helpers.paths());
        return new Behaviour(method.id, paths, thrown, shape);
    }

    /** Returns a hash of the code, its branches and the shape, which is the same in every JVM. It ignores the exception. */
    public long stableHash() {
        return Fingerprint.extend(method.hashOf(branches) + helpers.stableHash(), shape.hashCode());
    }

    @Override
    public boolean equals(Object object) {
        if (!(object instanceof BehaviourKey)) {
            return false;
        }
        BehaviourKey other = (BehaviourKey) object;
        return startsLike(other) && Objects.equals(thrown, other.thrown) && helpers.equals(other.helpers);
    }

    @Override
    public int hashCode() {
        return Objects.hash(method.slot, Arrays.hashCode(branches), shape, helpers);
    }
}
