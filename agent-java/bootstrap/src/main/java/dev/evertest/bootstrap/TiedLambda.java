package dev.evertest.bootstrap;

import dev.evertest.hints.Hidden;
import java.lang.invoke.MethodHandle;

/**
 * Runs one of the application's lambdas, and reports its entry and its exit. In place of that lambda, a captured call
 * gets another one, which refers to a {@code run} method here.
 */
public abstract class TiedLambda {
    public static final int MAX_ARGUMENTS = 4;

    private final Object lambda;
    private final MethodHandle method;

    /** {@code method} takes the lambda and an array of its arguments, and returns an object. */
    protected TiedLambda(Object lambda, MethodHandle method) {
        this.lambda = lambda;
        this.method = method;
    }

    /** Returns what {@link #onExit} is to be given, or null if this run is of no interest. */
    protected abstract Object onEntry(Object[] arguments);

    /** Returns the result, or what is to take its place. {@code thrown} is null if the lambda returned. */
    protected abstract Object onExit(Object entry, Object result, Throwable thrown);

    @Hidden
    public final Object run() throws Throwable {
        return runWith(new Object[] {});
    }

    @Hidden
    public final Object run(Object a) throws Throwable {
        return runWith(new Object[] {a});
    }

    @Hidden
    public final Object run(Object a, Object b) throws Throwable {
        return runWith(new Object[] {a, b});
    }

    @Hidden
    public final Object run(Object a, Object b, Object c) throws Throwable {
        return runWith(new Object[] {a, b, c});
    }

    @Hidden
    public final Object run(Object a, Object b, Object c, Object d) throws Throwable {
        return runWith(new Object[] {a, b, c, d});
    }

    @Hidden
    private Object runWith(Object[] arguments) throws Throwable {
        Object entry;
        try {
            entry = onEntry(arguments);
        } catch (Throwable ignored) {
            entry = null;
        }
        Object result = null;
        Throwable thrown = null;
        try {
            result = (Object) method.invokeExact(lambda, arguments);
        } catch (Throwable own) {
            thrown = own;
        }
        try {
            result = entry == null ? result : onExit(entry, result, thrown);
        } catch (Throwable ignored) {
            // The application gets its own result or exception, whatever the report does.
        }
        if (thrown != null) {
            throw thrown;
        }
        return result;
    }
}
