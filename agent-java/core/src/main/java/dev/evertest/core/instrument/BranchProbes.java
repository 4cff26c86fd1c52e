package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Makes a method's body record its branches and its current throw site in local variables.
 *
 * <p>None of the added instructions can throw, so there is not even an {@code ldc}. HotSpot refuses to compile a method
 * that might throw while it holds a monitor outside that monitor's handler.
 */
final class BranchProbes {
    private final MethodNode method;
    private final ControlFlow flow;
    private final Map<LabelNode, Integer> jumpsTo = new HashMap<>();
    private final Set<LabelNode> handlers = new HashSet<>();

    BranchProbes(MethodNode method, ControlFlow flow) {
        this.method = method;
        this.flow = flow;
        for (AbstractInsnNode at : method.instructions) {
            Set<LabelNode> targets = at instanceof JumpInsnNode
                    ? Immutable.set(((JumpInsnNode) at).label)
                    : OriginalInstructions.switchTargets(at);
            for (LabelNode target : targets) {
                jumpsTo.put(target, jumpsTo.getOrDefault(target, 0) + 1);
            }
        }
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            handlers.add(block.handler);
        }
        pinAllocations();
    }

    /**
     * Keeps the current throw site in the local {@code site}. A handler saves it in {@code caughtSite} for a rethrow.
     */
    void trackSites(int site, int caughtSite) {
        int current = -1;
        for (AbstractInsnNode at : method.instructions.toArray()) {
            if (at instanceof LabelNode && (jumpsTo.containsKey(at) || handlers.contains(at))) {
                current = -1;
                if (handlers.contains(at) && !flow.rethrows.isEmpty()) {
                    method.instructions.insert(endOfLabelMetadata((LabelNode) at), copy(site, caughtSite));
                }
            } else if (flow.rethrows.contains(at)) {
                method.instructions.insertBefore(at, copy(caughtSite, site));
            } else if (flow.siteOf.getOrDefault(at, current) != current) {
                current = flow.siteOf.get(at);
                method.instructions.insertBefore(at, push(current));
                method.instructions.insertBefore(at, new VarInsnNode(Opcodes.ISTORE, site));
            }
        }
    }

    /**
     * Makes each probed branch set its bit. Each of {@code words} is a local of the type {@code word}, an int or a
     * long.
     */
    void trackBranches(int[] words, Type word, BitSet probed) {
        Map<LabelNode, LabelNode> joins = new HashMap<>();
        for (int i = 0; i < flow.branches.size(); i++) {
            if (!probed.get(i + 1)) {
                continue;
            }
            ControlFlow.Branch branch = flow.branches.get(i);
            InsnList probe = setBit(words[(i + 1) / Long.SIZE], word, (i + 1) % Long.SIZE);
            if (branch.to == null) {
                method.instructions.insert(branch.from, probe);
            } else if (branch.from == null || hasOnePredecessor(branch.to)) {
                method.instructions.insert(endOfLabelMetadata(branch.to), probe);
            } else {
                divert(branch, probe, joins);
            }
        }
    }

    static AbstractInsnNode push(int value) {
        if (value <= 5) {
            return new InsnNode(Opcodes.ICONST_0 + value);
        }
        return new IntInsnNode(value <= Byte.MAX_VALUE ? Opcodes.BIPUSH : Opcodes.SIPUSH, value);
    }

    /**
     * Sends one of several jumps to a label through a probe. The probe sits at the label itself, so it has the label's
     * frame and handlers: {@code label: goto join; detour: probe; join: …}.
     */
    private void divert(ControlFlow.Branch branch, InsnList probe, Map<LabelNode, LabelNode> joins) {
        FrameNode frame = frameAt(branch.to);
        LabelNode join = joins.get(branch.to);
        if (join == null) {
            join = new LabelNode();
            joins.put(branch.to, join);
            method.instructions.insert(endOfLabelMetadata(branch.to), labelled(join, frame));
        }
        LabelNode detour = new LabelNode();
        method.instructions.insertBefore(join, new JumpInsnNode(Opcodes.GOTO, join));
        method.instructions.insertBefore(join, labelled(detour, frame));
        method.instructions.insertBefore(join, probe);
        retarget(branch.from, branch.to, detour);
    }

    private boolean hasOnePredecessor(LabelNode label) {
        AbstractInsnNode before = OriginalInstructions.before(label);
        return jumpsTo.get(label) == 1
                && !handlers.contains(label)
                && before != null
                && !ControlFlow.fallsThrough(before);
    }

    /**
     * Gives each {@code new} a label of its own. A frame names an uninitialised object by the label at its {@code new},
     * and a probe could otherwise come between the two.
     */
    private void pinAllocations() {
        Map<LabelNode, LabelNode> pinned = new HashMap<>();
        for (AbstractInsnNode at : method.instructions.toArray()) {
            if (at instanceof FrameNode) {
                pin(((FrameNode) at).local, pinned);
                pin(((FrameNode) at).stack, pinned);
            }
        }
    }

    private void pin(List<Object> types, Map<LabelNode, LabelNode> pinned) {
        for (int i = 0; i < types.size(); i++) {
            if (types.get(i) instanceof LabelNode) {
                LabelNode label = (LabelNode) types.get(i);
                if (pinned.putIfAbsent(label, new LabelNode()) == null) {
                    method.instructions.insert(endOfLabelMetadata(label), pinned.get(label));
                }
                types.set(i, pinned.get(label));
            }
        }
    }

    /** Returns the last of the line number and frame nodes that follow a label, or the label if there are none. */
    static AbstractInsnNode endOfLabelMetadata(LabelNode label) {
        AbstractInsnNode at = label;
        while (at.getNext().getOpcode() < 0 && !(at.getNext() instanceof LabelNode)) {
            at = at.getNext();
        }
        return at;
    }

    /** Returns the frame at a label, or null in a class file from before Java 6. */
    static FrameNode frameAt(LabelNode label) {
        AbstractInsnNode last = endOfLabelMetadata(label);
        return last instanceof FrameNode ? (FrameNode) last : null;
    }

    private static InsnList labelled(LabelNode label, FrameNode frame) {
        InsnList code = new InsnList();
        code.add(label);
        if (frame != null) {
            code.add(frame(frame.local, frame.stack));
        }
        return code;
    }

    static FrameNode frame(List<Object> locals, List<Object> stack) {
        return new FrameNode(Opcodes.F_NEW, locals.size(), locals.toArray(), stack.size(), stack.toArray());
    }

    private static void retarget(AbstractInsnNode jump, LabelNode from, LabelNode to) {
        if (jump instanceof JumpInsnNode) {
            ((JumpInsnNode) jump).label = to;
        } else if (jump instanceof TableSwitchInsnNode) {
            TableSwitchInsnNode table = (TableSwitchInsnNode) jump;
            table.dflt = table.dflt == from ? to : table.dflt;
            table.labels = replaced(table.labels, from, to);
        } else {
            LookupSwitchInsnNode lookup = (LookupSwitchInsnNode) jump;
            lookup.dflt = lookup.dflt == from ? to : lookup.dflt;
            lookup.labels = replaced(lookup.labels, from, to);
        }
    }

    private static List<LabelNode> replaced(List<LabelNode> labels, LabelNode from, LabelNode to) {
        List<LabelNode> copy = new ArrayList<>(labels);
        Collections.replaceAll(copy, from, to);
        return copy;
    }

    private static InsnList setBit(int local, Type word, int bit) {
        InsnList code = new InsnList();
        code.add(new InsnNode(word.getSize() == 1 ? Opcodes.ICONST_1 : Opcodes.LCONST_1));
        code.add(push(bit));
        code.add(new InsnNode(word.getOpcode(Opcodes.ISHL)));
        code.add(new VarInsnNode(word.getOpcode(Opcodes.ILOAD), local));
        code.add(new InsnNode(word.getOpcode(Opcodes.IOR)));
        code.add(new VarInsnNode(word.getOpcode(Opcodes.ISTORE), local));
        return code;
    }

    private static InsnList copy(int from, int to) {
        InsnList code = new InsnList();
        code.add(new VarInsnNode(Opcodes.ILOAD, from));
        code.add(new VarInsnNode(Opcodes.ISTORE, to));
        return code;
    }
}
