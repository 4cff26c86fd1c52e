package dev.evertest.agent.send;

import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.CallEstimate;
import dev.evertest.protocol.ExceptionCount;
import dev.evertest.protocol.Rules;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.Stored;
import java.util.Collections;
import java.util.List;

/** The producer that fills the outbox, as the {@link Sender} sees it on the agent's thread. */
public interface ReportSource {
    /** Runs once, before anything is sent. */
    default void warmUp() {}

    /** Runs several times a second, with or without a connection. {@code last} is true when the JVM exits. */
    default void tick(boolean last) {}

    default void applyRules(Rules rules) {}

    /** Tells whether a queued scenario should still be sent, since the rules may have changed after its capture. */
    default boolean isWanted(Behaviour behaviour) {
        return true;
    }

    /** Runs just before the collector's first rules. */
    default void setStored(Stored stored) {}

    /** Tells whether a queued scenario is needless, because it was captured before {@link #setStored} ran. */
    default boolean isStored(Behaviour behaviour) {
        return false;
    }

    /** Runs with a hash of the redaction settings, whenever they may have changed. */
    default void followRedaction(int settingsHash) {}

    /** Runs when redaction has found no named secret in a scenario. */
    default void noteNoSecretsIn(Scenario scenario) {}

    /** Runs when the agent's thread has done work that counts against the overhead budget. */
    default void noteWorkSince(long start) {}

    default List<CallEstimate> changedEstimates(int limit) {
        return Collections.emptyList();
    }

    /** Returns the counts that have changed. Without {@code all}, it returns only those that are too urgent to wait. */
    default List<ExceptionCount> changedExceptionCounts(int limit, boolean all) {
        return Collections.emptyList();
    }

    default long reducedMethodCount() {
        return 0;
    }

    /** Runs when the collector has enough scenarios of a behaviour. */
    default void stopCapturing(Behaviour behaviour) {}
}
