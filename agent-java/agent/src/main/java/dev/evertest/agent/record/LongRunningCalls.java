package dev.evertest.agent.record;

import dev.evertest.core.BootstrapClasses;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the classes that must not be retransformed now. A call that is running while its class changes loses its line
 * number in stack traces, and a worker's loop would lose it for good.
 */
final class LongRunningCalls {
    private LongRunningCalls() {}

    /**
     * Returns the classes in which a thread waits, and those with a frame that is outside any call of a busy method. A
     * busy method's calls are short.
     */
    static Set<String> classes(MethodTable methods, Sampler sampler) throws ReflectiveOperationException {
        ThreadStacks stacks = new ThreadStacks();
        Set<String> classes = new HashSet<>(stacks.blockedClasses);
        for (StackTraceElement[] stack : stacks.running) {
            for (int i = stack.length - 1; i >= 0; i--) {
                List<WatchedMethod> candidates = methodsIn(stack[i], methods);
                if (!candidates.isEmpty() && candidates.stream().allMatch(method -> isBusy(method, sampler))) {
                    break;
                }
                // A method without probes is an accessor, unless it is calling the application's code.
                if (!candidates.isEmpty()
                        || (i > 0 && !stack[i - 1].getClassName().startsWith(BootstrapClasses.PREFIX))) {
                    classes.add(stack[i].getClassName());
                }
            }
        }
        return classes;
    }

    /** Returns the methods that a frame may belong to. On a line with no call, overloads cannot be told apart. */
    private static List<WatchedMethod> methodsIn(StackTraceElement frame, MethodTable methods) {
        WatchedMethod calling = methods.inFrame(frame.getClassName(), frame.getMethodName(), frame.getLineNumber());
        List<WatchedMethod> named = new ArrayList<>(methods.ofClass(frame.getClassName()));
        named.removeIf(method -> !method.id.name.equals(frame.getMethodName()));
        return calling == null ? named : Immutable.list(calling);
    }

    private static boolean isBusy(WatchedMethod method, Sampler sampler) {
        return method.role == MethodRole.FOCAL && sampler.stateOf(method).window.wasBusy();
    }
}
