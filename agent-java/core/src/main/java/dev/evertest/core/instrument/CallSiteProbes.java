package dev.evertest.core.instrument;

import dev.evertest.bootstrap.CallSiteHook;
import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.Sequences;
import dev.evertest.core.jvm.Backports;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Makes a method report to a {@link CallSiteHook} its calls to possible collaborators, the lambdas that it creates, and
 * its reads of the clock and of static fields that can change.
 *
 * <p>These probes add no jump, so they need no frame. The target and the result stay on the stack where they were, so a
 * NullPointerException still says where its null came from. Only a lambda or a lazy result may be replaced.
 */
final class CallSiteProbes {
    private static final String HOOK = Type.getInternalName(CallSiteHook.class);

    /** Matches the types whose contents can change even if the field is final. */
    private static final Pattern CONTAINER =
            Pattern.compile("Ljava/(lang/\\w*ThreadLocal|util/(concurrent/)?(\\w*(Map|List|Set)|atomic/\\w+));");

    private final MethodNode method;
    private final Map<MethodInsnNode, String> calls = new LinkedHashMap<>();
    private final Set<MethodInsnNode> followed = new HashSet<>();
    private final Map<InvokeDynamicInsnNode, String> lambdas = new LinkedHashMap<>();
    private final List<FieldInsnNode> reads = new ArrayList<>();
    private final List<AbstractInsnNode> clockReads = new ArrayList<>();

    /**
     * Examines a method that has no probes yet. {@code wanted} is given the constant that describes each call and read.
     */
    CallSiteProbes(ClassNode type, OriginalInstructions code, Predicate<String> wanted) {
        this.method = code.method;
        for (AbstractInsnNode at : code.instructions) {
            String site = at instanceof MethodInsnNode ? CallSite.constantFor((MethodInsnNode) at, type) : null;
            if (site != null && wanted.test(site)) {
                calls.put((MethodInsnNode) at, site);
                if (hasLazyResult((MethodInsnNode) at)) {
                    followed.add((MethodInsnNode) at);
                }
            } else if (LambdaSite.implementationOf(at) != null) {
                String lambda = LambdaSite.constantFor((InvokeDynamicInsnNode) at, method, type);
                if (lambda != null && wanted.test(lambda)) {
                    lambdas.put((InvokeDynamicInsnNode) at, lambda);
                }
            } else if (readsClock(at) && wanted.test(CallSite.CLOCK)) {
                clockReads.add(at);
            } else if (at.getOpcode() == Opcodes.GETSTATIC
                    && mayChange((FieldInsnNode) at, type)
                    && wanted.test(constantFor((FieldInsnNode) at))) {
                reads.add((FieldInsnNode) at);
            }
        }
    }

    boolean hasCalls() {
        return !calls.isEmpty() || !lambdas.isEmpty();
    }

    /** Returns each probed call with its constant, in the order of the code. */
    Map<MethodInsnNode, String> calls() {
        return calls;
    }

    /** Adds a probe to each read of a static field or the clock, and returns whether there were any. */
    boolean probeReads() {
        for (FieldInsnNode read : reads) {
            Type type = Type.getType(read.desc);
            InsnList code = new InsnList();
            code.add(duplicate(type));
            code.add(new LdcInsnNode(constantFor(read)));
            code.add(invoke("read", "(" + passedAs(type) + "Ljava/lang/String;)V"));
            method.instructions.insert(read, code);
        }
        for (AbstractInsnNode read : clockReads) {
            InsnList code = new InsnList();
            code.add(new InsnNode(Opcodes.ACONST_NULL));
            code.add(new LdcInsnNode(CallSite.CLOCK));
            code.add(invoke("read", "(Ljava/lang/Object;Ljava/lang/String;)V"));
            method.instructions.insertBefore(read, code);
        }
        boolean hasAny = !reads.isEmpty() || !clockReads.isEmpty();
        method.maxStack += hasAny ? 3 : 0;
        return hasAny;
    }

    /**
     * Adds probes to the calls and the {@code catch} clauses. {@code hook} is a local that every frame declares.
     * Returns how many slots it used from {@code spare} on.
     */
    int probeCalls(int hook, int spare) {
        int used = 0;
        for (Map.Entry<MethodInsnNode, String> each : calls.entrySet()) {
            MethodInsnNode call = each.getKey();
            used = Math.max(used, Type.getArgumentsAndReturnSizes(call.desc) >> 2);
            method.instructions.insertBefore(call, beforeCall(call, each.getValue(), hook, spare));
            Type result = Type.getReturnType(call.desc);
            method.instructions.insert(call, followed.contains(call) ? follow(result, hook) : pass(result, hook));
        }
        lambdas.forEach((lambda, site) -> tie(lambda, site, hook));
        Set<LabelNode> handlers = new HashSet<>();
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            // The handler of a `synchronized` block covers itself, and the C1 compiler gives up if it makes a call.
            if (block.type != null && handlers.add(block.handler)) {
                InsnList code = new InsnList();
                code.add(new InsnNode(Opcodes.DUP));
                code.add(caught(hook));
                method.instructions.insert(BranchProbes.endOfLabelMetadata(block.handler), code);
            }
        }
        InsnList start = new InsnList();
        start.add(invoke("open", "()Ljava/lang/Object;"));
        start.add(new VarInsnNode(Opcodes.ASTORE, hook));
        method.instructions.insert(start);
        return used;
    }

    /** Returns code that pops an exception and reports it to the hook. */
    static InsnList caught(int hook) {
        InsnList code = new InsnList();
        code.add(new VarInsnNode(Opcodes.ALOAD, hook));
        code.add(invoke("caught", "(Ljava/lang/Throwable;Ljava/lang/Object;)V"));
        return code;
    }

    /** Returns code that moves the arguments aside to report the target, and reports each as it puts it back. */
    private static InsnList beforeCall(MethodInsnNode call, String site, int hook, int spare) {
        InsnList code = new InsnList();
        code.add(new InsnNode(CallSite.Kind.of(site) == CallSite.Kind.VIRTUAL ? Opcodes.DUP : Opcodes.ACONST_NULL));
        code.add(new VarInsnNode(Opcodes.ALOAD, hook));
        code.add(new LdcInsnNode(site));
        code.add(invoke("call", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/String;)V"));
        int slot = spare;
        for (Type argument : Type.getArgumentTypes(call.desc)) {
            code.insert(new VarInsnNode(argument.getOpcode(Opcodes.ISTORE), slot));
            code.add(new VarInsnNode(argument.getOpcode(Opcodes.ILOAD), slot));
            code.add(pass(argument, hook));
            slot += argument.getSize();
        }
        return code;
    }

    private static InsnList pass(Type type, int hook) {
        InsnList code = new InsnList();
        code.add(duplicate(type));
        code.add(new VarInsnNode(Opcodes.ALOAD, hook));
        code.add(invoke("pass", "(" + passedAs(type) + "Ljava/lang/Object;)V"));
        return code;
    }

    private static InsnList follow(Type type, int hook) {
        InsnList code = new InsnList();
        code.add(new VarInsnNode(Opcodes.ALOAD, hook));
        code.add(invoke("follow", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"));
        code.add(new TypeInsnNode(Opcodes.CHECKCAST, type.getInternalName()));
        return code;
    }

    private void tie(InvokeDynamicInsnNode lambda, String site, int hook) {
        boolean isBound = LambdaSite.isBoundReference(lambda);
        if (isBound) {
            method.instructions.insertBefore(lambda, new InsnNode(Opcodes.DUP));
        }
        InsnList code = new InsnList();
        code.add(new InsnNode(isBound ? Opcodes.SWAP : Opcodes.ACONST_NULL));
        code.add(new VarInsnNode(Opcodes.ALOAD, hook));
        code.add(new LdcInsnNode(site));
        code.add(invoke(
                "tie", "(" + Backports.repeat("Ljava/lang/Object;", 3) + "Ljava/lang/String;)Ljava/lang/Object;"));
        code.add(new TypeInsnNode(
                Opcodes.CHECKCAST, Type.getReturnType(lambda.desc).getInternalName()));
        method.instructions.insert(lambda, code);
    }

    /** A result is replaced only if the code goes on to use it as its declared type. */
    private static boolean hasLazyResult(MethodInsnNode call) {
        int next = call.getNext().getOpcode();
        boolean isOnlyExamined = next == Opcodes.POP
                || next == Opcodes.CHECKCAST
                || next == Opcodes.INSTANCEOF
                || next == Opcodes.IFNULL
                || next == Opcodes.IFNONNULL;
        return !isOnlyExamined
                && Sequences.includes(Type.getReturnType(call.desc).getClassName());
    }

    private static boolean readsClock(AbstractInsnNode instruction) {
        if (!(instruction instanceof MethodInsnNode)) {
            return false;
        }
        MethodInsnNode call = (MethodInsnNode) instruction;
        return call.desc.startsWith("()")
                && Catalog.CLOCK_METHODS.matches(call.owner.replace('/', '.'), CallSite.catalogName(call));
    }

    private static String constantFor(FieldInsnNode read) {
        return read.owner + " " + read.name + " " + read.desc;
    }

    /** The modifiers of another class's field are not at hand, so its name must tell whether it is a constant. */
    private static boolean mayChange(FieldInsnNode read, ClassNode type) {
        if (read.owner.startsWith("java/") || read.name.indexOf('$') >= 0) {
            return false;
        }
        if (CONTAINER.matcher(read.desc).matches()) {
            return true;
        }
        for (FieldNode field : type.fields) {
            if (field.name.equals(read.name) && read.owner.equals(type.name)) {
                return (field.access & Opcodes.ACC_FINAL) == 0;
            }
        }
        return Character.isLowerCase(read.name.charAt(0));
    }

    static AbstractInsnNode duplicate(Type type) {
        return new InsnNode(
                type.getSize() == 0 ? Opcodes.ACONST_NULL : type.getSize() == 1 ? Opcodes.DUP : Opcodes.DUP2);
    }

    private static String passedAs(Type type) {
        if (type.getSort() == Type.VOID || type.getSort() >= Type.ARRAY) {
            return "Ljava/lang/Object;";
        }
        return type.getSort() <= Type.INT ? "I" : type.getDescriptor();
    }

    private static AbstractInsnNode invoke(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, HOOK, name, descriptor);
    }
}
