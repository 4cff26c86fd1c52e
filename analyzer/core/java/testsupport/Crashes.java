package testsupport;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;

/** Asserts that a call no longer crashes as it did. Refusing its input on purpose is as good a fix as returning. */
public final class Crashes {
    /** These add nothing to their cause, so throwing one is no fix. */
    private static final List<Class<?>> WRAPPERS = Arrays.asList(
            Exception.class,
            RuntimeException.class,
            CompletionException.class,
            ExecutionException.class,
            InvocationTargetException.class,
            UndeclaredThrowableException.class);

    /** The JVM raises these in the project's own code, so their stack traces look like that of a {@code throw}. */
    private static final List<Class<?>> RAISED_BY_THE_JVM = Arrays.asList(
            NullPointerException.class,
            ArrayIndexOutOfBoundsException.class,
            ArithmeticException.class,
            ClassCastException.class,
            ArrayStoreException.class,
            NegativeArraySizeException.class);

    private static final Pattern PRECONDITION = Pattern.compile(
            "java\\.util\\.\\w+#(require.*|orElseThrow)|(?!jdk\\.).*\\.(Preconditions|Validate|Assert)#.*");

    /** Kotlin inlines functions such as {@code first} with their {@code throw}, which has one of these messages. */
    private static final Pattern INLINED_COMPLAINT = Pattern.compile(
            "[\\w ]+ contains (no element matching the predicate|more than one matching element)\\."
                    + "|Empty [\\w ]+ can't be reduced\\.|No element of the [\\w ]+ was transformed to a non-null value\\.");

    private static final int MOST_CAUSES = 8;

    /** The call under test. */
    public interface Call {
        void run() throws Throwable;
    }

    private Crashes() {}

    /** Fails if the call throws an {@code Error}, or a {@code crash} that the project did not throw on purpose. */
    public static void assertDoesNotCrash(Class<? extends Throwable> crash, Call call) {
        assertDoesNotCrash(crash, RuntimeException.class, call);
    }

    /** The same for a crash that a catch-all has made the cause of a {@code wrapper}. */
    public static void assertDoesNotCrash(
            Class<? extends Throwable> crash, Class<? extends Throwable> wrapper, Call call) {
        try {
            call.run();
        } catch (Throwable thrown) {
            Throwable at = thrown;
            for (int depth = 0; at != null && depth < MOST_CAUSES; depth++) {
                if (at instanceof Error || (at.getClass() == crash && !isDeliberate(at, call))) {
                    throw new AssertionError("It crashed with " + at, thrown);
                }
                at = at.getClass() == wrapper || WRAPPERS.contains(at.getClass()) ? at.getCause() : null;
            }
        }
    }

    private static boolean isDeliberate(Throwable exception, Call call) {
        StackTraceElement[] trace = exception.getStackTrace();
        int top = 0;
        while (top < trace.length && isPrecondition(trace[top])) {
            top++;
        }
        String test = call.getClass().getName();
        return top < trace.length
                && !INLINED_COMPLAINT
                        .matcher(String.valueOf(exception.getMessage()))
                        .matches()
                && trace[top].getClassName().startsWith(test.substring(0, test.lastIndexOf('.') + 1))
                && (top > 0 || !RAISED_BY_THE_JVM.contains(exception.getClass()));
    }

    private static boolean isPrecondition(StackTraceElement frame) {
        return PRECONDITION
                .matcher(frame.getClassName() + "#" + frame.getMethodName())
                .matches();
    }
}
