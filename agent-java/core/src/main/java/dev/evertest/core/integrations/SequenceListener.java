package dev.evertest.core.integrations;

/** Is told what the application takes from a publisher, a stream or an iterator, on whichever thread it does so. */
public interface SequenceListener {
    void onItem(Object item);

    default void onFailure(Throwable exception) {}

    default void onCompletion() {}
}
