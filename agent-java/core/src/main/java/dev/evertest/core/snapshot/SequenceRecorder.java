package dev.evertest.core.snapshot;

import dev.evertest.core.StackReserve;
import dev.evertest.core.integrations.SequenceListener;
import java.util.concurrent.atomic.AtomicReference;

/** Adds what the application takes from a sequence to its node in an {@link InteractionLog}, while that is open. */
final class SequenceRecorder implements SequenceListener {
    private final AtomicReference<InteractionLog> log;
    private final boolean isSingle;

    /** The sequence's node among the log's inputs. */
    volatile int node;

    /** A second subscription to a publisher that has ended would only repeat its items. */
    private volatile boolean hasEnded;

    SequenceRecorder(AtomicReference<InteractionLog> log, boolean isSingle) {
        this.log = log;
        this.isSingle = isSingle;
    }

    @Override
    public void onItem(Object item) {
        InteractionLog open = hasEnded ? null : log.get();
        hasEnded |= isSingle;
        // Some libraries emit null for an empty result.
        if (open != null && !(isSingle && item == null)) {
            StackReserve.forCapture();
            open.lock.run(() -> {
                ObjectCopy sequence = open.inputs.copies().get(node);
                sequence.cut |= !open.hasRoom();
                open.inputs.addItem(sequence, item);
                hasEnded |= sequence.cut;
            });
        }
    }

    @Override
    public void onFailure(Throwable exception) {
        InteractionLog open = hasEnded ? null : log.get();
        if (open != null) {
            StackReserve.forCapture();
            open.lock.run(() -> open.inputs.addFailure(open.inputs.copies().get(node), exception));
        }
    }

    @Override
    public void onCompletion() {
        hasEnded = true;
    }
}
