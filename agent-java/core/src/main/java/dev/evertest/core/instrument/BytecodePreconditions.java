package dev.evertest.core.instrument;

import dev.evertest.core.DropReason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;

/** Checks what the probes assume of a method's bytecode. Everything that javac writes passes. */
final class BytecodePreconditions {
    /** Maps each return instruction to the sizes of what it leaves on the stack below its result, topmost first. */
    final Map<AbstractInsnNode, List<Integer>> returns = new LinkedHashMap<>();

    /** A constructor's call of {@code this(…)} or {@code super(…)}. It is null in any other method. */
    final MethodInsnNode superCall;

    private final MethodNode method;

    BytecodePreconditions(String owner, MethodNode method) throws UnsupportedMethodException {
        this.method = method;
        findReturns(owner);
        this.superCall = method.name.equals("<init>") ? findSuperCall() : null;
    }

    /** Returns code that leaves only a return's result on the stack. Kotlin returns from within expressions. */
    InsnList clearingBefore(AbstractInsnNode instruction) {
        InsnList code = new InsnList();
        int result = Type.getReturnType(method.desc).getSize();
        for (int below : returns.get(instruction)) {
            if (result > 0) {
                // Each `dup` is followed by the opcodes that put the copy one and two slots further down.
                code.add(new InsnNode((result == 1 ? Opcodes.DUP : Opcodes.DUP2) + below));
                code.add(new InsnNode(result == 1 ? Opcodes.POP : Opcodes.POP2));
            }
            code.add(new InsnNode(below == 1 ? Opcodes.POP : Opcodes.POP2));
        }
        return code;
    }

    /** Tells whether a parameter keeps its first value, and is declared in every frame, until the method ends. */
    boolean keeps(int slot, int size) {
        for (AbstractInsnNode at : method.instructions) {
            int opcode = at.getOpcode();
            if (opcode >= Opcodes.ISTORE && opcode <= Opcodes.ASTORE) {
                int first = ((VarInsnNode) at).var;
                int last = opcode == Opcodes.LSTORE || opcode == Opcodes.DSTORE ? first + 1 : first;
                if (first < slot + size && last >= slot) {
                    return false;
                }
            } else if (at instanceof IincInsnNode && ((IincInsnNode) at).var == slot) {
                return false;
            } else if (at instanceof FrameNode && Opcodes.TOP.equals(ProbeLocals.typeAt((FrameNode) at, slot))) {
                return false;
            }
        }
        return true;
    }

    private void findReturns(String owner) throws UnsupportedMethodException {
        Frame<BasicValue>[] frames;
        try {
            frames = new Analyzer<>(new BasicInterpreter()).analyze(owner, method);
        } catch (AnalyzerException e) {
            throw new UnsupportedMethodException(DropReason.UNUSUAL_BYTECODE);
        }
        int expected = Type.getReturnType(method.desc).getSort() == Type.VOID ? 0 : 1;
        int index = 0;
        for (AbstractInsnNode at : method.instructions) {
            Frame<BasicValue> frame = frames[index++];
            int opcode = at.getOpcode();
            boolean returning = opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN;
            if (opcode == Opcodes.JSR || (opcode >= 0 && frame == null)) {
                throw new UnsupportedMethodException(DropReason.UNUSUAL_BYTECODE);
            }
            if (returning) {
                List<Integer> sizes = new ArrayList<>(0);
                for (int i = frame.getStackSize() - expected - 1; i >= 0; i--) {
                    sizes.add(frame.getStack(i).getSize());
                }
                returns.put(at, sizes);
            }
        }
    }

    /** The code before the call and the code after it get separate handlers, so the two must not interleave. */
    private MethodInsnNode findSuperCall() throws UnsupportedMethodException {
        MethodInsnNode found = null;
        int unfinished = 0;
        boolean isSimple = keeps(0, 1);
        for (AbstractInsnNode at : method.instructions) {
            if (at.getOpcode() == Opcodes.NEW) {
                unfinished++;
            } else if (at instanceof MethodInsnNode && ((MethodInsnNode) at).name.equals("<init>")) {
                if (unfinished > 0) {
                    unfinished--;
                } else {
                    isSimple &= found == null;
                    found = (MethodInsnNode) at;
                }
            } else if (at instanceof FrameNode) {
                isSimple &= Opcodes.UNINITIALIZED_THIS.equals(ProbeLocals.typeAt((FrameNode) at, 0)) == (found == null);
            }
        }
        if (found == null || !isSimple) {
            throw new UnsupportedMethodException(DropReason.UNUSUAL_CONSTRUCTOR);
        }
        return found;
    }
}
