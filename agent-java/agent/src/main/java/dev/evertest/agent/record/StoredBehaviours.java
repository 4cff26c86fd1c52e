package dev.evertest.agent.record;

import dev.evertest.core.instrument.Fingerprint;
import dev.evertest.core.track.BehaviourKey;
import dev.evertest.protocol.Rules;
import java.util.Arrays;
import java.util.List;

/** Knows the behaviours that the store already had when this JVM started. They are counted, but not captured again. */
final class StoredBehaviours {
    private static final long[] NONE = {};

    /** The behaviours' {@linkplain #hashOf hashes}, in ascending order. */
    private volatile long[] keys = NONE;

    private volatile int redactionHash;

    /** The rules that came with the keys. They are null until then. */
    private Rules rules;

    void set(List<Long> stored) {
        keys = stored.stream().mapToLong(Long::longValue).sorted().toArray();
        rules = null;
    }

    /** Forgets the behaviours when the rules change, because that may be for an erasure, a new day or a larger quota. */
    void follow(Rules next) {
        if (rules != null && !rules.equals(next)) {
            keys = NONE;
        }
        rules = next;
    }

    /** Takes a hash of the redaction settings, and tells whether they have changed. */
    boolean setRedaction(int settingsHash) {
        boolean hasChanged = redactionHash != settingsHash;
        redactionHash = settingsHash;
        return hasChanged;
    }

    /**
     * Returns the key by which later runs know a behaviour. It depends on the redaction settings, because other
     * settings may find a secret in the behaviour, and a JVM learns that secret only by capturing it.
     */
    long hashOf(BehaviourKey key) {
        return Fingerprint.extend(key.stableHash(), redactionHash);
    }

    boolean isEmpty() {
        return keys.length == 0;
    }

    /** A behaviour that throws is always captured, since its callers decide whether it is a crash. */
    boolean contains(BehaviourKey key) {
        long[] known = keys;
        return known.length > 0 && !key.threw() && Arrays.binarySearch(known, hashOf(key)) >= 0;
    }
}
