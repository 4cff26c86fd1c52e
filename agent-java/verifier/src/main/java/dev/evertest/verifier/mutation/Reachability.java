package dev.evertest.verifier.mutation;

import dev.evertest.core.instrument.ControlFlow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Relates instructions to branches, so that a baseline, which has only branches, tells which mutants it reaches. */
final class Reachability {
    private Reachability() {}

    /** Returns, for each instruction, the branches that lead to it with no further decision on the way. */
    static Map<AbstractInsnNode, List<Integer>> branchesBefore(MethodNode method, ControlFlow flow) {
        Set<AbstractInsnNode> decisions = new HashSet<>();
        flow.branches.forEach(branch -> decisions.add(branch.from));
        Map<AbstractInsnNode, List<Integer>> found = new HashMap<>();
        for (int number = 0; number <= flow.branches.size(); number++) {
            AbstractInsnNode at = number == 0 ? method.instructions.getFirst() : start(flow.branches.get(number - 1));
            for (Set<AbstractInsnNode> seen = new HashSet<>(); at != null && seen.add(at); ) {
                found.computeIfAbsent(at, any -> new ArrayList<>()).add(number);
                at = decisions.contains(at) ? null : successor(at);
            }
        }
        return found;
    }

    private static AbstractInsnNode start(ControlFlow.Branch branch) {
        return branch.to == null ? branch.from.getNext() : branch.to;
    }

    private static AbstractInsnNode successor(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        if (opcode == Opcodes.ATHROW || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN)) {
            return null;
        }
        return opcode == Opcodes.GOTO ? ((JumpInsnNode) instruction).label : instruction.getNext();
    }
}
