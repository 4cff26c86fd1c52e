package dev.evertest.core.instrument;

import dev.evertest.bootstrap.TiedLambda;
import dev.evertest.catalog.Catalog;
import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * An instruction that creates a lambda or a method reference which a captured call ties to its scenario.
 *
 * <p>Instrumented code passes it to the hook as one string constant: the {@link Use}, the implementing method, the
 * descriptor with the lambda's real types, and for a method reference its {@link CallSite}, separated by {@code ,}.
 */
public final class LambdaSite {
    /** What the lambda is created for, going by the call that it is given to. */
    public enum Use {
        /** It will run once, on another thread. */
        TASK,
        /** It is a step of a future, a publisher or a lazy stream, and may run later or never. */
        STAGE,
        /**
         * It captures nothing, so the JVM uses one object for all calls, and the application may rely on that. It is never
         * replaced, and counts only as a callback on the collaborator's own thread.
         */
        SHARED,
        /** It counts only as a collaborator's callback, or while the call that created it is still running. */
        OTHER
    }

    /** A method of the JDK with such a name may compare a lambda with the one that it got the last time. */
    private static final Pattern REGISTERS = Pattern.compile("(?:add|put|register|remove|set|unregister).*");

    public final Use use;
    public final String descriptor;

    /** The class and the name of the implementing method, joined by a dot. */
    public final String body;

    /** The constant of the call that a method reference makes, or null if that is never recorded. */
    public final String reference;

    public LambdaSite(String constant) {
        String[] parts = constant.split(",", -1);
        this.use = Use.valueOf(parts[0]);
        this.body = parts[1].replace('/', '.');
        this.descriptor = parts[2];
        this.reference = parts.length > 3 ? parts[3] : null;
    }

    public static boolean isShared(String constant) {
        return constant.startsWith(Use.SHARED.name());
    }

    /** Returns the method that implements the lambda which an instruction creates, or null if it creates none. */
    static Handle implementationOf(AbstractInsnNode instruction) {
        if (!(instruction instanceof InvokeDynamicInsnNode)) {
            return null;
        }
        InvokeDynamicInsnNode site = (InvokeDynamicInsnNode) instruction;
        return site.bsm.getOwner().equals("java/lang/invoke/LambdaMetafactory") ? (Handle) site.bsmArgs[1] : null;
    }

    /** Returns the constant for an instruction that creates a lambda, or null if that lambda is left alone. */
    static String constantFor(InvokeDynamicInsnNode site, MethodNode method, ClassNode type) {
        Handle body = implementationOf(site);
        Type real = (Type) site.bsmArgs[2];
        // The other factory makes serializable lambdas, which libraries take apart.
        if (!site.bsm.getName().equals("metafactory") || real.getArgumentCount() > TiedLambda.MAX_ARGUMENTS) {
            return null;
        }
        String reference = referenceOf(site, body, type);
        Use use = body.getOwner().startsWith("java/") && reference == null
                ? null
                : useOf(site, method, reference != null);
        if (use == null) {
            return null;
        }
        String constant = String.join(",", use.name(), body.getOwner() + "." + body.getName(), real.getDescriptor());
        return reference == null ? constant : constant + "," + reference;
    }

    /** Whether the instruction captures the receiver of a method reference, and nothing else. */
    static boolean isBoundReference(InvokeDynamicInsnNode site) {
        Handle body = implementationOf(site);
        return Type.getArgumentCount(site.desc) == 1
                && !body.getName().startsWith("lambda$")
                && (body.getTag() == Opcodes.H_INVOKEVIRTUAL || body.getTag() == Opcodes.H_INVOKEINTERFACE);
    }

    /** Returns null if the lambda is stored or returned, or if it is of no interest where it goes. */
    static Use useOf(InvokeDynamicInsnNode site, MethodNode method, boolean mayReachCollaborator) {
        Type function = Type.getReturnType(site.desc);
        MethodInsnNode user = userOf(site, function);
        if (isKept(site) || method.name.equals("<clinit>")) {
            return null;
        }
        boolean capturesNothing = site.desc.startsWith("()");
        if (user == null) {
            // Tasks for `invokeAll` are first put into a list.
            boolean isTask = function.getClassName().equals("java.util.concurrent.Callable");
            return isTask && !capturesNothing ? Use.OTHER : null;
        }
        String owner = user.owner.replace('/', '.');
        Use use = useBy(user, owner, method, mayReachCollaborator);
        boolean isOnlyRun = site.getNext().getOpcode() != Opcodes.ASTORE
                && (use != Use.OTHER
                        || (owner.startsWith("java.")
                                && !REGISTERS.matcher(user.name).matches()));
        return use != null && capturesNothing && !isOnlyRun ? Use.SHARED : use;
    }

    private static Use useBy(MethodInsnNode user, String owner, MethodNode method, boolean mayReachCollaborator) {
        if (Catalog.TASK_METHODS.matches(owner, CallSite.catalogName(user))) {
            return Use.TASK;
        }
        boolean isInStream = owner.startsWith("java.util.stream.");
        if (Catalog.DEFERRING_TYPES.matches(owner) || (isInStream && method.desc.contains(")Ljava/util/stream/"))) {
            return Use.STAGE;
        }
        boolean isOfInterest = mayReachCollaborator || (isInStream && isParallel(method));
        return isOfInterest || !Catalog.UNTIED_TYPES.matches(owner) ? Use.OTHER : null;
    }

    /** Whether the lambda goes straight into a field or to the caller, so that it may well outlive the call. */
    static boolean isKept(InvokeDynamicInsnNode site) {
        int next = site.getNext().getOpcode();
        return next == Opcodes.PUTFIELD || next == Opcodes.PUTSTATIC || next == Opcodes.ARETURN;
    }

    /** Returns the next call that has a parameter of the lambda's type, or null. */
    static MethodInsnNode userOf(AbstractInsnNode site, Type function) {
        for (AbstractInsnNode at = site.getNext(); at != null; at = at.getNext()) {
            if (at instanceof MethodInsnNode) {
                String descriptor = ((MethodInsnNode) at).desc;
                if (descriptor.lastIndexOf(function.getDescriptor(), descriptor.indexOf(')')) >= 0) {
                    return (MethodInsnNode) at;
                }
            }
        }
        return null;
    }

    /** An unbound reference is mostly to a getter of data, so it counts only if it is to an interface's method. */
    private static String referenceOf(InvokeDynamicInsnNode site, Handle body, ClassNode type) {
        boolean isStatic = body.getTag() == Opcodes.H_INVOKESTATIC;
        if (body.getName().startsWith("lambda$")
                || !(isStatic || body.getTag() == Opcodes.H_INVOKEINTERFACE || isBoundReference(site))) {
            return null;
        }
        int opcode = isStatic ? Opcodes.INVOKESTATIC : Opcodes.INVOKEVIRTUAL;
        MethodInsnNode call =
                new MethodInsnNode(opcode, body.getOwner(), body.getName(), body.getDesc(), body.isInterface());
        return CallSite.constantFor(
                call, type, ((Type) site.bsmArgs[0]).getDescriptor().endsWith(")V"));
    }

    private static boolean isParallel(MethodNode method) {
        for (AbstractInsnNode at : method.instructions) {
            if (at instanceof MethodInsnNode && ((MethodInsnNode) at).name.startsWith("parallel")) {
                return true;
            }
        }
        return false;
    }
}
