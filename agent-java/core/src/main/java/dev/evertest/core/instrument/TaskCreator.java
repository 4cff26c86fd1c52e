package dev.evertest.core.instrument;

import dev.evertest.bootstrap.CallReport;
import java.lang.reflect.Array;
import org.objectweb.asm.Type;

/**
 * The method that hands a lambda over as a task. The lambda holds some of that method's inputs, so if it crashes, the call
 * that created it can be captured although it has long returned.
 */
public final class TaskCreator {
    /** The primitive types, in the order of ASM's sorts from {@link Type#BOOLEAN} on. */
    private static final Class<?>[] PRIMITIVES = {
        boolean.class, char.class, byte.class, short.class, int.class, float.class, long.class, double.class
    };

    private final String name;
    private final String descriptor;

    /** For each captured value, its place in the creator's {@code CallReport.values}, or -1 if it is no input. */
    private final int[] sources;

    TaskCreator(String name, String descriptor, int[] sources) {
        this.name = name;
        this.descriptor = descriptor;
        this.sources = sources;
    }

    public boolean is(WatchedMethod method) {
        return method.id.name.equals(name) && method.id.descriptor.equals(descriptor);
    }

    /**
     * Returns the creator's call as far as the task's call shows it, with null or zero for the other arguments. Returns
     * null if the receiver is missing.
     */
    public CallReport callOf(WatchedMethod creator, WatchedMethod task, CallReport taskCall) {
        CallReport call = CallReport.of(null, creator.slot, creator.parameterTypes.length + 2);
        for (int i = 0; i < creator.parameterTypes.length; i++) {
            int sort = creator.parameterTypes[i].getSort();
            call.values[i + 1] =
                    sort < Type.ARRAY ? Array.get(Array.newInstance(PRIMITIVES[sort - Type.BOOLEAN], 1), 0) : null;
        }
        for (int i = 0; i < sources.length; i++) {
            if (sources[i] >= 0) {
                call.values[sources[i]] = taskCall.values[task.isStatic ? i + 1 : i];
            }
        }
        call.branches = new long[creator.branchWords];
        call.branches[0] = 1;
        call.thrown = taskCall.thrown;
        return call.values[0] == null && !creator.isStatic ? null : call;
    }
}
