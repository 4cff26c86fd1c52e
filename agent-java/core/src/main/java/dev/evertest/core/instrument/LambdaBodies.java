package dev.evertest.core.instrument;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Finds the helpers of a class that report their arguments. It examines the class before that has any probes. */
final class LambdaBodies {
    private final ClassNode type;
    private final Set<String> kept = new HashSet<>();
    private final Map<String, TaskCreator> creators = new HashMap<>();

    LambdaBodies(ClassNode type) {
        this.type = type;
        for (MethodNode method : type.methods) {
            for (AbstractInsnNode at : method.instructions) {
                Handle body = LambdaSite.implementationOf(at);
                if (body != null && body.getOwner().equals(type.name)) {
                    note((InvokeDynamicInsnNode) at, body, method);
                }
            }
        }
    }

    /**
     * Whether a collaborator may call a helper back without a {@code TiedLambda} in between: it is a lambda that is kept
     * in a field or is shared, or a method of an anonymous class.
     */
    boolean mayBeCallback(MethodNode helper) {
        boolean isOverride = (helper.access & (Opcodes.ACC_PUBLIC | Opcodes.ACC_PROTECTED)) != 0
                && (helper.access & Opcodes.ACC_STATIC) == 0;
        return kept.contains(helper.name + helper.desc)
                || (type.outerClass != null && isOverride && !helper.name.equals("<init>"));
    }

    /** Returns null if the helper is not the body of a task. */
    TaskCreator creatorOf(MethodNode helper) {
        return creators.get(helper.name + helper.desc);
    }

    private void note(InvokeDynamicInsnNode site, Handle body, MethodNode method) {
        LambdaSite.Use use = LambdaSite.useOf(site, method, false);
        if (LambdaSite.isKept(site) || use == LambdaSite.Use.SHARED) {
            kept.add(body.getName() + body.getDesc());
        } else if (use == LambdaSite.Use.TASK) {
            int[] sources = new int[Type.getArgumentCount(site.desc)];
            AbstractInsnNode load = site;
            for (int i = sources.length - 1; i >= 0; i--) {
                load = load == null ? null : OriginalInstructions.before(load);
                sources[i] = load instanceof VarInsnNode ? inputIn(((VarInsnNode) load).var, method) : -1;
            }
            creators.put(body.getName() + body.getDesc(), new TaskCreator(method.name, method.desc, sources));
        }
    }

    /** Returns the place in {@code CallReport.values} of the receiver or the argument in a local, or -1. */
    private static int inputIn(int local, MethodNode method) {
        int slot = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
        if (local < slot) {
            return 0;
        }
        Type[] parameters = Type.getArgumentTypes(method.desc);
        for (int i = 0; i < parameters.length; slot += parameters[i++].getSize()) {
            if (slot == local) {
                return i + 1;
            }
        }
        return -1;
    }
}
