package dev.evertest.core.instrument;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntBiFunction;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Keeps the last result of each call that probably goes to a collaborator in a local variable of its own. That
 * allocates nothing, and if the method then throws, a late capture still has those answers.
 */
final class LastAnswerLocals {
    /** The locals are limited because each makes the stack frame larger. */
    private static final int MAX_LOCALS = 8;

    private static final class AnswerLocal {
        final String site;
        final Type type;
        final int local;

        AnswerLocal(String site, Type type, int local) {
            this.site = site;
            this.type = type;
            this.local = local;
        }
    }

    private final List<AnswerLocal> answerLocals = new ArrayList<>();

    /** {@code addLocal} takes a type and the opcode that pushes its first value, and returns the new local's slot. */
    LastAnswerLocals(
            ClassNode type,
            MethodNode method,
            Map<MethodInsnNode, String> calls,
            ToIntBiFunction<Type, Integer> addLocal) {
        calls.forEach((call, site) -> {
            Type answer = Type.getReturnType(call.desc);
            boolean isUsed = answer.getSort() != Type.VOID && !CallSite.parse(site).answerUnused;
            if (answerLocals.size() < MAX_LOCALS
                    && isUsed
                    && isLikelyCollaborator(call, type)
                    && !wouldOutliveItsUse(call)) {
                int local = addLocal.applyAsInt(answer, zeroOf(answer));
                InsnList store = new InsnList();
                store.add(CallSiteProbes.duplicate(answer));
                store.add(new VarInsnNode(answer.getOpcode(Opcodes.ISTORE), local));
                method.instructions.insert(call, store);
                answerLocals.add(new AnswerLocal(site, answer, local));
            }
        });
    }

    /** Returns code that adds the answers to the {@code CallReport} on top of the stack. */
    InsnList report() {
        InsnList code = new InsnList();
        if (!answerLocals.isEmpty()) {
            code.add(BranchProbes.push(2 * answerLocals.size()));
            code.add(MethodProbes.chained("withAnswers", Type.INT_TYPE));
        }
        for (AnswerLocal each : answerLocals) {
            code.add(new LdcInsnNode(each.site));
            code.add(MethodProbes.chained("add", ProbeLocals.OBJECT));
            code.add(MethodProbes.add(each.local, each.type));
        }
        return code;
    }

    /** A collaborator is usually called through an interface, or held in an instance field. */
    private static boolean isLikelyCollaborator(MethodInsnNode call, ClassNode caller) {
        return call.getOpcode() == Opcodes.INVOKEINTERFACE
                || (call.getOpcode() == Opcodes.INVOKEVIRTUAL && CallSite.hasFieldOf(caller, call.owner));
    }

    /** An object that the code only passes on must not stay in memory throughout a later loop, which may never end. */
    private static boolean wouldOutliveItsUse(MethodInsnNode call) {
        AbstractInsnNode use =
                call.getNext().getOpcode() == Opcodes.CHECKCAST ? call.getNext().getNext() : call.getNext();
        boolean isHeld = use.getOpcode() == Opcodes.ASTORE
                || (use instanceof MethodInsnNode && ((MethodInsnNode) use).name.equals("iterator"));
        if (isHeld || Type.getReturnType(call.desc).getSort() < Type.ARRAY) {
            return false;
        }
        Set<AbstractInsnNode> passed = new HashSet<>();
        for (AbstractInsnNode at = call; at != null; at = at.getNext()) {
            passed.add(at);
            if (at instanceof JumpInsnNode && passed.contains(((JumpInsnNode) at).label)) {
                return true;
            }
        }
        return false;
    }

    private static int zeroOf(Type type) {
        switch (type.getSort()) {
            case Type.LONG:
                return Opcodes.LCONST_0;
            case Type.FLOAT:
                return Opcodes.FCONST_0;
            case Type.DOUBLE:
                return Opcodes.DCONST_0;
            default:
                return type.getSort() >= Type.ARRAY ? Opcodes.ACONST_NULL : Opcodes.ICONST_0;
        }
    }
}
