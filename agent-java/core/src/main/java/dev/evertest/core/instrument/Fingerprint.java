package dev.evertest.core.instrument;

import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Hashes what a method does. It is FNV-1a, because {@code MessageDigest} would start the security providers
 * before the application has configured them.
 */
public final class Fingerprint {
    private final OriginalInstructions code;
    private final int parameterSlots;
    private final Map<Integer, Integer> locals = new HashMap<>();
    private long hash = 0xcbf29ce484222325L;

    private Fingerprint(OriginalInstructions code) {
        this.code = code;
        int withThis = Type.getArgumentsAndReturnSizes(code.method.desc) >> 2;
        this.parameterSlots = (code.method.access & Opcodes.ACC_STATIC) == 0 ? withThis : withThis - 1;
    }

    public static long of(OriginalInstructions code) {
        Fingerprint fingerprint = new Fingerprint(code);
        for (AbstractInsnNode instruction : code.instructions) {
            fingerprint.addFlow(instruction);
            fingerprint.addOperands(instruction);
        }
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            fingerprint.addText(block.type);
            fingerprint.add(code.positionFrom(block.handler));
        }
        return fingerprint.hash;
    }

    /** Adds a whole word to a hash. The shift lets the word's high bits change the hash's low ones. */
    public static long extend(long hash, long word) {
        long mixed = (hash ^ word) * 0x9e3779b97f4a7c15L;
        return mixed ^ (mixed >>> Integer.SIZE);
    }

    private void addFlow(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        if (instruction instanceof JumpInsnNode) {
            int taken = code.positionFrom(((JumpInsnNode) instruction).label);
            int next = code.positionFrom(instruction.getNext());
            boolean inverted = OriginalInstructions.isInverted(opcode);
            add(inverted ? opcode - 1 : opcode);
            add(inverted ? next : taken);
            add(inverted ? taken : next);
            return;
        }
        add(opcode);
        for (LabelNode target : OriginalInstructions.switchLabels(instruction)) {
            add(code.positionFrom(target));
        }
        if (ControlFlow.fallsThrough(instruction)) {
            add(code.positionFrom(instruction.getNext()));
        }
    }

    private void addOperands(AbstractInsnNode instruction) {
        if (instruction instanceof VarInsnNode) {
            addLocal(((VarInsnNode) instruction).var);
        } else if (instruction instanceof IincInsnNode) {
            addLocal(((IincInsnNode) instruction).var);
            add(((IincInsnNode) instruction).incr);
        } else if (instruction instanceof IntInsnNode) {
            add(((IntInsnNode) instruction).operand);
        } else if (instruction instanceof LdcInsnNode) {
            addText(((LdcInsnNode) instruction).cst);
        } else if (instruction instanceof TypeInsnNode) {
            addText(((TypeInsnNode) instruction).desc);
        } else if (instruction instanceof FieldInsnNode) {
            FieldInsnNode field = (FieldInsnNode) instruction;
            addText(field.owner, field.name);
        } else if (instruction instanceof MethodInsnNode) {
            MethodInsnNode call = (MethodInsnNode) instruction;
            addText(call.owner, call.name, call.desc);
        } else if (instruction instanceof InvokeDynamicInsnNode) {
            addText(((InvokeDynamicInsnNode) instruction).bsmArgs);
        } else if (instruction instanceof TableSwitchInsnNode) {
            add(((TableSwitchInsnNode) instruction).min);
        } else if (instruction instanceof LookupSwitchInsnNode) {
            addText(((LookupSwitchInsnNode) instruction).keys);
        }
    }

    /** JaCoCo shifts the locals after the parameters, so those are numbered by first use. */
    private void addLocal(int slot) {
        if (slot >= parameterSlots) {
            locals.putIfAbsent(slot, parameterSlots + locals.size());
        }
        add(locals.getOrDefault(slot, slot));
    }

    private void addText(Object... parts) {
        for (Object part : parts) {
            String text = String.valueOf(part);
            for (int i = 0; i < text.length(); i++) {
                add(text.charAt(i));
            }
            add(-1);
        }
    }

    private void add(int value) {
        hash = (hash ^ Integer.toUnsignedLong(value)) * 0x100000001b3L;
    }
}
