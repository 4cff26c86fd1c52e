package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.FrameNode;

/**
 * Allocates the locals that probes use, and adds them to the method's frames. Frames are extended and never computed,
 * since computing one would load classes.
 */
final class ProbeLocals {
    static final Type OBJECT = Type.getType(Object.class);

    private final int firstAdded;
    private final Map<Integer, Object> types = new TreeMap<>();
    private int next;

    ProbeLocals(int maxLocals) {
        this.firstAdded = maxLocals;
        this.next = maxLocals;
    }

    /** Returns the slot of a new local, which the prologue must set. */
    int add(Type type) {
        use(next, type);
        next += type.getSize();
        return next - type.getSize();
    }

    /** Declares a local that the exit code reads, such as one of the method's own parameters. */
    void use(int slot, Type type) {
        types.put(slot, type.getSort() >= Type.ARRAY ? frameType(OBJECT) : frameType(type));
    }

    /** Returns the first slot after those of {@link #add}, for values that are put aside for a moment. */
    int spare() {
        return next;
    }

    void declareIn(FrameNode frame) {
        frame.local = extended(frame.local, firstAdded);
    }

    /** Returns a frame's locals for the method's start: the parameters, followed by the probes' locals. */
    List<Object> afterParameters(List<Object> parameters) {
        return extended(parameters, firstAdded);
    }

    /** Returns a frame's locals for the exit code, which declare only what that code reads. */
    List<Object> atExit(boolean uninitializedThis) {
        return uninitializedThis
                ? extended(Immutable.list(Opcodes.UNINITIALIZED_THIS), 1)
                : extended(Collections.emptyList(), 0);
    }

    static Object typeAt(FrameNode frame, int slot) {
        int at = 0;
        for (Object type : frame.local) {
            if (at == slot) {
                return type;
            }
            at += sizeOf(type);
        }
        return Opcodes.TOP;
    }

    static Object frameType(Type type) {
        switch (type.getSort()) {
            case Type.LONG:
                return Opcodes.LONG;
            case Type.FLOAT:
                return Opcodes.FLOAT;
            case Type.DOUBLE:
                return Opcodes.DOUBLE;
            case Type.ARRAY:
            case Type.OBJECT:
                return type.getInternalName();
            default:
                return Opcodes.INTEGER;
        }
    }

    private List<Object> extended(List<Object> start, int from) {
        List<Object> all = new ArrayList<>(start);
        int slot = 0;
        for (Object type : start) {
            slot += sizeOf(type);
        }
        while (slot < next) {
            Object type = slot < from ? Opcodes.TOP : types.getOrDefault(slot, Opcodes.TOP);
            all.add(type);
            slot += sizeOf(type);
        }
        return all;
    }

    private static int sizeOf(Object type) {
        return Opcodes.LONG.equals(type) || Opcodes.DOUBLE.equals(type) ? 2 : 1;
    }
}
