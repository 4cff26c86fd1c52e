package dev.evertest.core.instrument;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Lists a method's own instructions. It leaves out JaCoCo's probes, and every {@code goto}, since JaCoCo adds some. */
public final class OriginalInstructions {
    public final MethodNode method;
    public final List<AbstractInsnNode> instructions = new ArrayList<>();

    private final Map<AbstractInsnNode, Integer> positions = new HashMap<>();
    private final List<Integer> lines = new ArrayList<>();

    public OriginalInstructions(MethodNode method) {
        this.method = method;
        int line = 0;
        int probeArray = -1;
        for (AbstractInsnNode at = method.instructions.getFirst(); at != null; at = at.getNext()) {
            if (at instanceof LineNumberNode) {
                line = ((LineNumberNode) at).line;
            } else if (probeArray < 0 && loadsJacocoProbes(at)) {
                while (at.getOpcode() != Opcodes.ASTORE && at.getNext() != null) {
                    at = at.getNext();
                }
                probeArray = at instanceof VarInsnNode ? ((VarInsnNode) at).var : -1;
            } else if (at.getOpcode() == Opcodes.ALOAD && ((VarInsnNode) at).var == probeArray) {
                // This skips the remaining instructions of `probes[n] = true`.
                at = at.getNext().getNext().getNext();
            } else if (at.getOpcode() >= 0 && at.getOpcode() != Opcodes.GOTO) {
                positions.put(at, instructions.size());
                instructions.add(at);
                lines.add(line);
            }
        }
    }

    /**
     * Returns the position of the first listed instruction that runs from here on, or the list's size for an empty
     * loop.
     */
    int positionFrom(AbstractInsnNode start) {
        AbstractInsnNode at = start;
        for (int steps = method.instructions.size(); at != null && steps > 0; steps--) {
            Integer position = positions.get(at);
            if (position != null) {
                return position;
            }
            at = at.getOpcode() == Opcodes.GOTO ? ((JumpInsnNode) at).label : at.getNext();
        }
        return instructions.size();
    }

    /** Kotlin gives no line to the checks that a method begins with. */
    int firstLine() {
        for (int line : lines) {
            if (line > 0) {
                return line;
            }
        }
        return 0;
    }

    int lineAt(int position) {
        return lines.get(Math.min(position, lines.size() - 1));
    }

    /** Returns the lines in a {@code try} block that make a call. */
    Set<Integer> linesWithCalls(TryCatchBlockNode block) {
        Set<Integer> guarded = new HashSet<>();
        for (AbstractInsnNode at = block.start; at != null && at != block.end; at = at.getNext()) {
            if (at instanceof MethodInsnNode) {
                guarded.add(lineAt(positionFrom(at)));
            }
        }
        return guarded;
    }

    /** Returns a switch's distinct targets with the default first, and none for any other instruction. */
    static Set<LabelNode> switchTargets(AbstractInsnNode instruction) {
        return new LinkedHashSet<>(switchLabels(instruction));
    }

    public static List<LabelNode> switchLabels(AbstractInsnNode instruction) {
        List<LabelNode> labels = new ArrayList<>();
        if (instruction instanceof TableSwitchInsnNode) {
            labels.add(((TableSwitchInsnNode) instruction).dflt);
            labels.addAll(((TableSwitchInsnNode) instruction).labels);
        } else if (instruction instanceof LookupSwitchInsnNode) {
            labels.add(((LookupSwitchInsnNode) instruction).dflt);
            labels.addAll(((LookupSwitchInsnNode) instruction).labels);
        }
        return labels;
    }

    /**
     * Conditional jumps come in opposite pairs, which JaCoCo swaps. So one of each pair counts as the other, inverted.
     */
    static boolean isInverted(int jumpOpcode) {
        return jumpOpcode == Opcodes.IFNONNULL || (jumpOpcode <= Opcodes.IF_ACMPNE && jumpOpcode % 2 == 0);
    }

    static AbstractInsnNode before(AbstractInsnNode instruction) {
        AbstractInsnNode at = instruction.getPrevious();
        while (at != null && at.getOpcode() < 0) {
            at = at.getPrevious();
        }
        return at;
    }

    public static boolean isThis(AbstractInsnNode instruction, MethodNode method) {
        return instruction != null
                && instruction.getOpcode() == Opcodes.ALOAD
                && ((VarInsnNode) instruction).var == 0
                && (method.access & Opcodes.ACC_STATIC) == 0;
    }

    private static boolean loadsJacocoProbes(AbstractInsnNode instruction) {
        if (instruction instanceof MethodInsnNode) {
            return ((MethodInsnNode) instruction).name.equals("$jacocoInit");
        }
        Object constant = instruction instanceof LdcInsnNode ? ((LdcInsnNode) instruction).cst : null;
        return constant instanceof ConstantDynamic
                && ((ConstantDynamic) constant).getName().equals("$jacocoData");
    }
}
