package dev.evertest.agent.record;

import dev.evertest.core.jvm.Jvm;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Takes the stacks of all threads. It uses the JDK's internals, because the public API calls methods that the
 * application's subclasses of Thread can override.
 */
public final class ThreadStacks {
    public static final boolean HAS_VIRTUAL_THREADS = Jvm.VERSION >= 21;

    /** Names the JDK class that lists the virtual threads. Its package must have been opened to the agent. */
    public static final String CONTAINERS = "jdk.internal.vm.ThreadContainers";

    private static final long BETWEEN_DUMPS = TimeUnit.MILLISECONDS.toNanos(10);

    /**
     * The classes on the stacks of threads that sleep, wait, are blocked, or stay in a native method such as a read.
     */
    final Set<String> blockedClasses = new HashSet<>();

    final List<StackTraceElement[]> running = new ArrayList<>();

    ThreadStacks() throws ReflectiveOperationException {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[root.activeCount() * 2];
        threads = Arrays.copyOf(threads, root.enumerate(threads));
        StackTraceElement[][] earlier = dump(threads);
        LockSupport.parkNanos(BETWEEN_DUMPS);
        StackTraceElement[][] stacks = dump(threads);
        MethodHandle state = Jvm.CURRENT
                .lookupIn(Thread.class)
                .findSpecial(Thread.class, "getState", MethodType.methodType(Thread.State.class), Thread.class);
        for (int i = 0; i < threads.length; i++) {
            if (stacks[i] != null && stacks[i].length > 0) {
                boolean staysNative = stacks[i][0].isNativeMethod() && Arrays.equals(stacks[i], earlier[i]);
                add(stacks[i], !staysNative && isRunnable(threads[i], state));
            }
        }
        if (HAS_VIRTUAL_THREADS) {
            addVirtual(Class.forName(CONTAINERS).getMethod("root").invoke(null));
        }
    }

    private void add(StackTraceElement[] stack, boolean isRunning) {
        if (isRunning) {
            running.add(stack);
        } else {
            Arrays.stream(stack).forEach(frame -> blockedClasses.add(frame.getClassName()));
        }
    }

    private void addVirtual(Object container) throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.internal.vm.ThreadContainer");
        for (Object each : ((Stream<?>) type.getMethod("threads").invoke(container)).toArray()) {
            // VirtualThread is final, so these calls cannot run application code.
            if (each.getClass().getName().equals("java.lang.VirtualThread")) {
                Thread thread = (Thread) each;
                add(thread.getStackTrace(), thread.getState() == Thread.State.RUNNABLE);
            }
        }
        for (Object child : ((Stream<?>) type.getMethod("children").invoke(container)).toArray()) {
            addVirtual(child);
        }
    }

    private static StackTraceElement[][] dump(Thread[] threads) throws ReflectiveOperationException {
        Method dump = Thread.class.getDeclaredMethod("dumpThreads", Thread[].class);
        dump.setAccessible(true);
        return (StackTraceElement[][]) dump.invoke(null, (Object) threads);
    }

    private static boolean isRunnable(Thread thread, MethodHandle state) {
        try {
            return (Thread.State) state.invokeExact(thread) == Thread.State.RUNNABLE;
        } catch (Throwable impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
