package dev.evertest.verifier.describe;

import dev.evertest.core.instrument.ControlFlow;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.JumpInsnNode;

/** Reads and changes the comparison that a conditional jump makes. */
public final class Comparisons {
    /** From {@code ifeq} to {@code if_acmpne}, the jumps make these comparisons over and over. */
    private static final List<String> OPERATORS = List.of("==", "!=", "<", ">=", ">", "<=");

    private Comparisons() {}

    /** Returns the comparison that holds when a branch is taken. It is empty for a switch or a handler. */
    static String of(ControlFlow.Branch branch) {
        if (!(branch.from instanceof JumpInsnNode) || branch.from.getOpcode() == Opcodes.JSR) {
            return "";
        }
        int opcode = branch.from.getOpcode();
        return OPERATORS.get(operatorOf(branch.to == null ? negated(opcode) : opcode));
    }

    public static int negated(int opcode) {
        return opcode + (operatorOf(opcode) % 2 == 0 ? 1 : -1);
    }

    /** Swaps {@code <} with {@code <=}, and {@code >} with {@code >=}. Any other jump stays as it is. */
    public static int withOtherBoundary(int opcode) {
        return opcode + List.of(0, 0, 3, 1, -1, -3).get(operatorOf(opcode));
    }

    private static int operatorOf(int opcode) {
        return opcode >= Opcodes.IFNULL ? opcode - Opcodes.IFNULL : (opcode - Opcodes.IFEQ) % OPERATORS.size();
    }
}
