package dev.evertest.bootstrap;

import dev.evertest.hints.DontInline;
import java.util.Arrays;

/** Carries one call's values to the listener. Values are boxed here, to keep the instrumented method small. */
public final class CallReport {
    public final int slot;

    /** What the listener returned when the call began, or null if the call did not report its entry. */
    public final Object entry;

    /**
     * The method's receiver or null, then its arguments, and then its result if it has one. Most helpers report none. At
     * the entry, the listener may replace an argument that is a publisher.
     */
    public final Object[] values;

    public long[] branches = {};
    public Throwable thrown;
    public int site;

    /** If the call threw, each call site that may reach a collaborator, followed by its last answer. It may be null. */
    public Object[] answers;

    /** At the exit, the listener may set this to a publisher that the method is to return in place of its own. */
    public Object replacement;

    private int count;

    private CallReport(Object entry, int slot, int size) {
        this.entry = entry;
        this.slot = slot;
        this.values = new Object[size];
    }

    @DontInline
    public static CallReport of(Object entry, int slot, int size) {
        return new CallReport(entry, slot, size);
    }

    @DontInline
    public CallReport add(Object value) {
        (answers == null ? values : answers)[count++] = value;
        return this;
    }

    /** Makes later calls of {@code add} fill {@link #answers}. */
    @DontInline
    public CallReport withAnswers(int size) {
        answers = new Object[size];
        count = 0;
        return this;
    }

    @DontInline
    public CallReport add(boolean value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(byte value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(short value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(char value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(int value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(long value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(float value) {
        return add((Object) value);
    }

    @DontInline
    public CallReport add(double value) {
        return add((Object) value);
    }

    /** Appends the next word of branch bits. */
    @DontInline
    public CallReport took(long word) {
        branches = Arrays.copyOf(branches, branches.length + 1);
        branches[branches.length - 1] = word;
        return this;
    }

    @DontInline
    public Object entered() {
        return Probe.listener.entered(this);
    }

    /**
     * Reports the entry of a recursive method, which has no local for {@link #entry}. Returns its first branch word,
     * with the sign bit set if the listener has opened a call.
     */
    @DontInline
    public int enteredAsBranches() {
        return entered() == null ? 1 : Integer.MIN_VALUE | 1;
    }

    @DontInline
    public void returned() {
        Probe.listener.exited(this);
    }

    /** Reports the return of a publisher, and returns the one to use. */
    @DontInline
    public Object returnedPublisher() {
        Object own = values[values.length - 1];
        returned();
        return replacement == null ? own : replacement;
    }

    @DontInline
    public Object argument(int position) {
        return values[position + 1];
    }

    @DontInline
    public void threw(Throwable exception, int throwSite) {
        thrown = exception;
        site = throwSite;
        Probe.listener.exited(this);
    }

    @DontInline
    public static void caught(Throwable exception, int slot, int site, int handler) {
        Probe.listener.caught(exception, slot, site, handler);
    }
}
