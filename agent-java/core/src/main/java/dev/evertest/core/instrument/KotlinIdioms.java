package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Recognises the code that Kotlin's compiler writes on its own. */
public final class KotlinIdioms {
    /** Matches how the standard library's inline functions, such as {@code first}, say that an element is missing. */
    private static final Pattern INLINED_COMPLAINT = Pattern.compile(
            "[\\w ]+ contains (no element matching the predicate|more than one matching element)\\."
                    + "|Empty [\\w ]+ can't be reduced\\.|No element of the [\\w ]+ was transformed to a non-null value\\.");

    private KotlinIdioms() {}

    /** Whether the compiler wrote the whole method, as it does for a data or value class. It gives those no lines. */
    public static boolean isGenerated(ClassNode type, MethodNode method) {
        for (AbstractInsnNode at : method.instructions) {
            if (at instanceof LineNumberNode
                    || (at instanceof MethodInsnNode && isMovedBody(((MethodInsnNode) at).name))) {
                return false;
            }
        }
        return isKotlin(type) && method.instructions.size() > 0;
    }

    /** Whether a method holds the body of a suspend function that can be overridden. That function only calls it. */
    public static boolean isMovedBody(String methodName) {
        return methodName.endsWith("$suspendImpl");
    }

    /** Whether the compiler has added to the method's name, as it does if that is internal or takes a value class. */
    public static boolean isMangled(ClassNode type, MethodNode method) {
        return isKotlin(type) && (method.name.contains("-") || method.name.contains("$"));
    }

    /** Returns the instructions that check for null or run a coroutine's state machine, and decide nothing else. */
    public static Set<AbstractInsnNode> scaffolding(OriginalInstructions code) {
        Set<AbstractInsnNode> found = new HashSet<>();
        List<AbstractInsnNode> all = code.instructions;
        int suspendedLocal = -1;
        for (int i = 1; i < all.size(); i++) {
            AbstractInsnNode at = all.get(i);
            AbstractInsnNode before = all.get(i - 1);
            if (checksParameter(at) || calls(at, "checkNotNullExpressionValue")) {
                found.addAll(Immutable.list(before, at));
            } else if (calls(at, "throwUninitializedPropertyAccessException")) {
                // A `lateinit` property's jump comes before its name, and perhaps a `pop`.
                all.subList(Math.max(i - 3, 0), i).stream()
                        .filter(it -> it.getOpcode() == Opcodes.IFNONNULL || it.getOpcode() == Opcodes.IFNULL)
                        .forEach(found::add);
            } else if (at.getOpcode() == Opcodes.ASTORE && calls(before, "getCOROUTINE_SUSPENDED")) {
                suspendedLocal = ((VarInsnNode) at).var;
            } else if (at.getOpcode() == Opcodes.TABLESWITCH && suspendedLocal >= 0 && !found.contains(all.get(0))) {
                // The switch on the machine's label ends what comes before the function's own code.
                found.addAll(all.subList(0, i + 1));
            } else if (at instanceof JumpInsnNode
                    && (calls(before, "getCOROUTINE_SUSPENDED")
                            || (before.getOpcode() == Opcodes.ALOAD && ((VarInsnNode) before).var == suspendedLocal))) {
                found.add(at);
            }
        }
        return found;
    }

    /** Whether an instruction refuses null for a parameter whose type does not allow it. */
    static boolean checksParameter(AbstractInsnNode instruction) {
        return calls(instruction, "checkNotNullParameter") || calls(instruction, "checkParameterIsNotNull");
    }

    /** Whether the {@code throw} at this position was inlined from the standard library, so that nobody here wrote it. */
    static boolean isLibrarysThrow(OriginalInstructions code, int position) {
        AbstractInsnNode message = code.instructions.get(Math.max(position - 2, 0));
        return message instanceof LdcInsnNode
                && INLINED_COMPLAINT
                        .matcher(((LdcInsnNode) message).cst.toString())
                        .matches();
    }

    private static boolean isKotlin(ClassNode type) {
        return MethodRole.orEmpty(type.visibleAnnotations).stream().anyMatch(it -> it.desc.equals("Lkotlin/Metadata;"));
    }

    private static boolean calls(AbstractInsnNode instruction, String name) {
        return instruction instanceof MethodInsnNode
                && ((MethodInsnNode) instruction).name.equals(name)
                && ((MethodInsnNode) instruction).owner.startsWith("kotlin/");
    }
}
