package dev.evertest.bootstrap;

import dev.evertest.hints.DontInline;
import dev.evertest.hints.ForceInline;

/**
 * Receives the calls that one stack frame makes to other objects, while a call on its thread is being captured. At all
 * other times the frame's hook is null, and the JIT compiler reduces the static methods here to a null check.
 *
 * <p>Instrumented code reports a call with {@link #call}, then with {@link #pass} for each argument, and then with
 * {@link #pass} or {@link #follow} for the result.
 */
public abstract class CallSiteHook {
    protected CallSiteHook() {}

    /** None of the {@code on} methods may throw. {@code target} is null for a static method. */
    protected abstract void onCall(Object target, String site);

    protected abstract void onValue(Object value);

    protected abstract Object onLazyValue(Object value);

    protected abstract Object onLambda(Object lambda, Object receiver, String site);

    protected abstract void onException(Throwable exception);

    protected abstract void onStaticRead(String field, Object value);

    /** Returns the hook for a frame that is starting, or null. */
    @ForceInline
    public static Object open() {
        return Probe.FLAGS[Probe.OPEN_LOG_COUNT] == 0 ? null : find();
    }

    @ForceInline
    public static void call(Object target, Object hook, String site) {
        if (hook != null) {
            reportCall(hook, target, site);
        }
    }

    @ForceInline
    public static void pass(Object value, Object hook) {
        if (hook != null) {
            reportValue(hook, value);
        }
    }

    @ForceInline
    public static void pass(int value, Object hook) {
        if (hook != null) {
            reportValue(hook, value);
        }
    }

    @ForceInline
    public static void pass(long value, Object hook) {
        if (hook != null) {
            reportValue(hook, value);
        }
    }

    @ForceInline
    public static void pass(float value, Object hook) {
        if (hook != null) {
            reportValue(hook, value);
        }
    }

    @ForceInline
    public static void pass(double value, Object hook) {
        if (hook != null) {
            reportValue(hook, value);
        }
    }

    /** Reports a result that is consumed later, such as a stream. Returns it, or one that also reports its elements. */
    @ForceInline
    public static Object follow(Object value, Object hook) {
        return hook == null ? value : reportLazyValue(hook, value);
    }

    /** Returns a new lambda, or a {@link TiedLambda} around it. {@code receiver} is that of a bound method reference. */
    @ForceInline
    public static Object tie(Object lambda, Object receiver, Object hook, String site) {
        return hook == null ? lambda : reportLambda(hook, lambda, receiver, site);
    }

    @ForceInline
    public static void caught(Throwable exception, Object hook) {
        if (hook != null) {
            reportException(hook, exception);
        }
    }

    /** Reports the read of a static field. It takes no hook, so that even a plain getter without probes can call it. */
    @ForceInline
    public static void read(Object value, String field) {
        if (Probe.FLAGS[Probe.OPEN_LOG_COUNT] != 0) {
            reportRead(field, value);
        }
    }

    @ForceInline
    public static void read(int value, String field) {
        if (Probe.FLAGS[Probe.OPEN_LOG_COUNT] != 0) {
            reportRead(field, value);
        }
    }

    @ForceInline
    public static void read(long value, String field) {
        if (Probe.FLAGS[Probe.OPEN_LOG_COUNT] != 0) {
            reportRead(field, value);
        }
    }

    @ForceInline
    public static void read(float value, String field) {
        if (Probe.FLAGS[Probe.OPEN_LOG_COUNT] != 0) {
            reportRead(field, value);
        }
    }

    @ForceInline
    public static void read(double value, String field) {
        if (Probe.FLAGS[Probe.OPEN_LOG_COUNT] != 0) {
            reportRead(field, value);
        }
    }

    @DontInline
    private static void reportCall(Object hook, Object target, String site) {
        ((CallSiteHook) hook).onCall(target, site);
    }

    @DontInline
    private static Object reportLazyValue(Object hook, Object value) {
        return ((CallSiteHook) hook).onLazyValue(value);
    }

    @DontInline
    private static Object reportLambda(Object hook, Object lambda, Object receiver, String site) {
        return ((CallSiteHook) hook).onLambda(lambda, receiver, site);
    }

    @DontInline
    private static void reportException(Object hook, Throwable exception) {
        ((CallSiteHook) hook).onException(exception);
    }

    @DontInline
    private static void reportValue(Object hook, Object value) {
        ((CallSiteHook) hook).onValue(value);
    }

    @DontInline
    private static void reportValue(Object hook, int value) {
        ((CallSiteHook) hook).onValue(value);
    }

    @DontInline
    private static void reportValue(Object hook, long value) {
        ((CallSiteHook) hook).onValue(value);
    }

    @DontInline
    private static void reportValue(Object hook, float value) {
        ((CallSiteHook) hook).onValue(value);
    }

    @DontInline
    private static void reportValue(Object hook, double value) {
        ((CallSiteHook) hook).onValue(value);
    }

    @DontInline
    private static void reportRead(String field, Object value) {
        CallSiteHook hook = find();
        if (hook != null) {
            hook.onStaticRead(field, value);
        }
    }

    @DontInline
    private static CallSiteHook find() {
        try {
            return Probe.listener.newHook();
        } catch (Throwable ignored) {
            return null;
        }
    }
}
