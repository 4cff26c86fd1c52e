package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.integrations.SequenceListener;
import dev.evertest.core.integrations.Sequences;
import dev.evertest.core.integrations.jdk.Futures;
import dev.evertest.core.integrations.reactive.Publishers;
import java.lang.ref.SoftReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.objectweb.asm.Type;

/** Collects what the future or the publisher that a call has returned gives to the application. */
final class LazyResult implements SequenceListener {
    /** A result with more items counts as unfinished, since no test could assert them all. */
    private static final int MAX_ITEMS = 1_000;

    private final boolean isSingle;

    /** The items may be large, so the JVM can take them back. The result then counts as unfinished. */
    private final SoftReference<Queue<Object>> items = new SoftReference<>(new ConcurrentLinkedQueue<>());

    private final AtomicInteger count = new AtomicInteger();

    /** Runs when a publisher ends. It is cleared with the rest, so that the publisher keeps no scenario alive. */
    private volatile Runnable onEnd;

    /** A future is asked rather than given a callback, which the application could notice. */
    private volatile Object future;

    /** Holds the items once they are complete. */
    private volatile Queue<Object> kept = new ArrayDeque<>(0);

    private volatile Throwable failure;
    private volatile boolean hasEnded;

    private LazyResult(boolean isSingle, Object future, Runnable onEnd) {
        this.isSingle = isSingle;
        this.future = future;
        this.onEnd = onEnd;
    }

    static boolean isReturnedBy(WatchedMethod method) {
        String descriptor = method.id.descriptor;
        String type = descriptor.endsWith(";") ? Type.getReturnType(descriptor).getClassName() : "";
        return Futures.includes(type) || Publishers.includes(type);
    }

    /** Starts to follow a call's result, which replaces a publisher. Returns null if the result cannot be followed. */
    static LazyResult of(WatchedMethod method, CallReport call, Runnable onEnd) {
        Object value = call.values[call.values.length - 1];
        String type = Type.getReturnType(method.id.descriptor).getClassName();
        if (Futures.includes(type)) {
            return Futures.isReadable(value) ? new LazyResult(true, value, () -> {}) : null;
        }
        LazyResult result = new LazyResult(Publishers.isSingle(type), null, onEnd);
        call.replacement = Sequences.observe(value, Publishers.typeOf(value, type), result);
        return call.replacement == null ? null : result;
    }

    boolean hasEnded() {
        Object pending = future;
        return hasEnded || (pending != null && Futures.report(pending, this));
    }

    boolean hasSignalled() {
        return hasEnded || count.get() > 0;
    }

    Throwable failure() {
        return failure;
    }

    /** Returns the one item or null, or the list of all items, and forgets them. */
    Object takeValue() {
        Object value = isSingle ? kept.peek() : new ArrayList<>(kept);
        kept = new ArrayDeque<>(0);
        onEnd = null;
        future = null;
        failure = null;
        items.clear();
        return value;
    }

    @Override
    public void onItem(Object item) {
        Queue<Object> queue = hasEnded ? null : items.get();
        if (queue != null && (count.incrementAndGet() > MAX_ITEMS || isPooled(item))) {
            items.clear();
        } else if (queue != null && item != null) {
            queue.add(item);
        }
        if (isSingle) {
            onCompletion();
        }
    }

    @Override
    public void onFailure(Throwable exception) {
        if (onEnd != null && !hasEnded) {
            failure = exception;
            onCompletion();
        }
    }

    @Override
    public void onCompletion() {
        Runnable listener = onEnd;
        Queue<Object> queue = items.get();
        if (listener != null && !hasEnded && queue != null) {
            kept = queue;
            hasEnded = true;
            listener.run();
        }
    }

    /** By the time that the result ends, a buffer that was emitted earlier may be serving another request. */
    private boolean isPooled(Object item) {
        return !isSingle && item != null && item.getClass().getName().contains("Buf");
    }
}
