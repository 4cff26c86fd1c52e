package dev.evertest.core.track;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Failure;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Describes an exception without calling any method that the application could have overridden. */
public final class FailureDescriber {
    private static final int MAX_MESSAGE_LENGTH = 2_000;

    private FailureDescriber() {}

    /** {@code origin} is null if the exception passed through no watched method. */
    public static Failure describe(
            Throwable exception, ExceptionOrigin origin, FieldReader fields, MethodTable methods) {
        Failure.Builder failure = new Failure.Builder().types(typesOf(exception));
        try {
            // A NullPointerException works its message out on demand.
            String message = exception.getClass() == NullPointerException.class
                    ? exception.getMessage()
                    : (String) fields.read(exception, "detailMessage");
            failure.message = message == null ? null : TextCodec.start(message, MAX_MESSAGE_LENGTH);
            if (origin == null) {
                return failure.build();
            }
            StackTraceElement[] trace = traceOf(exception);
            if (origin.isStackOverflow) {
                return failure.recursion(recursionIn(trace, methods)).build();
            }
            return failure.line(origin.throwSite().line)
                    .explicit(origin.isExplicit || isEmittedOnPurpose(exception, origin, trace, methods))
                    .callee(calleeOf(origin, trace))
                    .thrower(trace.length == 0 ? "" : trace[0].getClassName())
                    .build();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JDK's Throwable is built differently", e);
        }
    }

    /** Whether watched code has created the exception for a publisher, and waiting for that publisher has thrown it. */
    private static boolean isEmittedOnPurpose(
            Throwable exception, ExceptionOrigin origin, StackTraceElement[] trace, MethodTable methods) {
        return Catalog.WAITING_METHODS.entries().stream().anyMatch(origin.throwSite()::calls)
                && trace.length > 0
                && !methods.ofClass(trace[0].getClassName()).isEmpty()
                && !ReachedHandler.isProgrammingError(exception);
    }

    /** Describes an origin's exception without its message, so that the description holds no value. */
    public static Failure withoutMessage(ExceptionOrigin origin, FieldReader fields, MethodTable methods) {
        return describe(origin.exception(), origin, fields, methods)
                .newBuilder()
                .message(null)
                .build();
    }

    /** Describes the crash that an exception wraps. Returns null if there is none. */
    public static Failure causeOf(ExceptionOrigin origin, FieldReader fields, MethodTable methods) {
        return origin == null || origin.root == origin ? null : withoutMessage(origin.root, fields, methods);
    }

    /** Returns the name of the exception's class, and then that of each superclass. */
    static List<String> typesOf(Throwable exception) {
        List<String> types = new ArrayList<>();
        for (Class<?> type = exception.getClass(); type != Object.class; type = type.getSuperclass()) {
            types.add(type.getName());
        }
        return types;
    }

    /** Tells whether an exception came through one of these classes before it reached the class of {@code method}. */
    public static boolean cameThrough(Throwable exception, Set<String> classes, WatchedMethod method) {
        for (StackTraceElement frame : traceOf(exception)) {
            if (frame.getClassName().equals(method.id.class_name)) {
                return false;
            }
            if (classes.contains(frame.getClassName())) {
                return true;
            }
        }
        return false;
    }

    private static StackTraceElement[] traceOf(Throwable exception) {
        try {
            boolean ownTrace = exception.getClass().getMethod("getStackTrace").getDeclaringClass() != Throwable.class;
            return ownTrace ? new StackTraceElement[0] : exception.getStackTrace();
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String calleeOf(ExceptionOrigin origin, StackTraceElement[] trace) {
        for (int i = 0; i < trace.length; i++) {
            if (trace[i].getClassName().equals(origin.method.id.class_name)
                    && trace[i].getMethodName().equals(origin.method.id.name)
                    && Math.max(trace[i].getLineNumber(), 0) == origin.throwSite().line) {
                return i == 0 ? "" : nameOf(trace[i - 1]);
            }
        }
        return "";
    }

    /**
     * Names an endless recursion after the alphabetically first watched method that recurs in the trace's outer half.
     */
    private static String recursionIn(StackTraceElement[] trace, MethodTable methods) {
        Set<String> seen = new HashSet<>();
        String first = "";
        for (int i = trace.length / 2; i < trace.length; i++) {
            String name = nameOf(trace[i]);
            boolean watched =
                    methods.inFrame(trace[i].getClassName(), trace[i].getMethodName(), trace[i].getLineNumber())
                            != null;
            if (watched && !seen.add(name) && (first.isEmpty() || name.compareTo(first) < 0)) {
                first = name;
            }
        }
        return first;
    }

    private static String nameOf(StackTraceElement frame) {
        return frame.getClassName() + "#" + frame.getMethodName();
    }
}
