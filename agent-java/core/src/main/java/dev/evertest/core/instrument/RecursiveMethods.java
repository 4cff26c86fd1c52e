package dev.evertest.core.instrument;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds the methods of a class that may call themselves, directly or through its other methods. */
final class RecursiveMethods {
    /** Maps each method to the methods that it calls, all by name and descriptor. */
    private final Map<String, Set<String>> callees = new HashMap<>();

    RecursiveMethods(ClassNode type) {
        for (MethodNode method : type.methods) {
            Set<String> own = new HashSet<>();
            for (AbstractInsnNode at : method.instructions) {
                if (at instanceof MethodInsnNode && mayStayIn(type, (MethodInsnNode) at)) {
                    own.add(((MethodInsnNode) at).name + ((MethodInsnNode) at).desc);
                }
            }
            callees.put(method.name + method.desc, own);
        }
    }

    boolean includes(MethodNode method) {
        String start = method.name + method.desc;
        Set<String> reached = new HashSet<>();
        Deque<String> waiting = new ArrayDeque<>(callees.get(start));
        while (!waiting.isEmpty() && !reached.contains(start)) {
            String next = waiting.remove();
            if (reached.add(next)) {
                waiting.addAll(callees.getOrDefault(next, Collections.emptySet()));
            }
        }
        return reached.contains(start);
    }

    /**
     * A call through one of the class's own supertypes counts too, since that is how a tree's node calls its children.
     */
    private static boolean mayStayIn(ClassNode type, MethodInsnNode call) {
        boolean isVirtual = call.getOpcode() == Opcodes.INVOKEVIRTUAL || call.getOpcode() == Opcodes.INVOKEINTERFACE;
        boolean isSupertype = call.owner.equals(type.superName) || type.interfaces.contains(call.owner);
        return call.owner.equals(type.name) || (isVirtual && isSupertype && !call.owner.startsWith("java/"));
    }
}
