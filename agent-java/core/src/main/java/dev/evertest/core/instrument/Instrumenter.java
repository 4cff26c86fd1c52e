package dev.evertest.core.instrument;

import dev.evertest.core.DropReason;
import dev.evertest.core.integrations.kotlin.Coroutines;
import java.util.BitSet;
import java.util.ListIterator;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.CodeSizeEvaluator;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Puts probes in a class. It adds no member and loads no class, and it skips a method that probes could break. */
public final class Instrumenter {
    /** HotSpot does not compile a longer method (HugeMethodLimit). */
    private static final int COMPILED_LIMIT = 8_000;

    /** In a longer method, jumps need their wide form, which needs new frames. */
    private static final int JUMP_LIMIT = Short.MAX_VALUE;

    /** A plain getter has at most this many ASM nodes, including labels, line numbers and JaCoCo's probe. */
    private static final int GETTER_SIZE = 16;

    private final MethodTable methods;
    private final Consumer<DropReason> onSkipped;
    private final ClassLoader loader;

    public Instrumenter(MethodTable methods, Consumer<DropReason> onSkipped) {
        this(methods, onSkipped, null);
    }

    /** Instruments the classes of one {@code loader}. Their methods are forgotten once that is collected. */
    public Instrumenter(MethodTable methods, Consumer<DropReason> onSkipped, ClassLoader loader) {
        this.methods = methods;
        this.onSkipped = onSkipped;
        this.loader = loader;
    }

    /** Watches a class of the application. Returns null if nothing in it needs probes. */
    public byte[] watchCode(byte[] classFile) {
        return instrument(classFile, true, false, null);
    }

    /**
     * Works like {@link #watchCode}, and also probes calls to possible collaborators. {@code onClass} is given the
     * class before it is changed.
     */
    public byte[] watchWithCallSites(byte[] classFile, Consumer<ClassNode> onClass) {
        return instrument(classFile, true, false, onClass);
    }

    /** Watches a class's tests if it has any, and otherwise its code, if {@code inScope}. */
    public byte[] watchSuite(byte[] classFile, boolean inScope) {
        return instrument(classFile, inScope, true, null);
    }

    private byte[] instrument(byte[] classFile, boolean code, boolean tests, Consumer<ClassNode> onClass) {
        ClassReader reader = new ClassReader(classFile);
        ClassNode type = new ClassNode();
        reader.accept(type, ClassReader.EXPAND_FRAMES);
        if (onClass != null) {
            onClass.accept(type);
        }
        boolean isTestClass = false;
        for (MethodNode method : type.methods) {
            isTestClass |= MethodRole.isTest(type, method);
        }
        if ((type.access & Opcodes.ACC_SYNTHETIC) != 0 || !(isTestClass ? tests : code)) {
            return null;
        }
        boolean changed = false;
        RecursiveMethods recursion = new RecursiveMethods(type);
        LambdaBodies lambdas = onClass == null ? null : new LambdaBodies(type);
        for (ListIterator<MethodNode> each = type.methods.listIterator(); each.hasNext(); ) {
            MethodNode method = each.next();
            if (method.instructions.size() == 0 || isTestClass != MethodRole.isTest(type, method)) {
                continue;
            }
            try {
                // A suspend function needs the local for its entry that a recursive method does without.
                boolean isRecursive = recursion.includes(method) && !Coroutines.isSuspendFunction(method.desc);
                MethodNode probed = probed(type, method, lambdas, isRecursive);
                each.set(probed);
                changed |= probed != method;
            } catch (UnsupportedMethodException unsupported) {
                onSkipped.accept(unsupported.reason);
            }
        }
        if (!changed) {
            return null;
        }
        ClassWriter writer = new ClassWriter(reader, 0);
        type.accept(writer);
        return writer.toByteArray();
    }

    /** {@code lambdas} is null if the method's calls get no probes. */
    private MethodNode probed(ClassNode type, MethodNode original, LambdaBodies lambdas, boolean isRecursive)
            throws UnsupportedMethodException {
        boolean withCallSites = lambdas != null;
        MethodRole role = MethodRole.of(type, original, new OriginalInstructions(original));
        boolean isStatic = (original.access & Opcodes.ACC_STATIC) != 0;
        // A focal method may read a static field through a plain getter, so the getter's read is probed.
        boolean mayGetStatic = withCallSites
                && isStatic
                && original.instructions.size() <= GETTER_SIZE
                && !original.name.equals("<clinit>");
        if (role == MethodRole.IGNORED && !mayGetStatic) {
            return original;
        }
        String[] exceptions = original.exceptions.toArray(new String[0]);
        MethodNode method =
                new MethodNode(original.access, original.name, original.desc, original.signature, exceptions);
        original.accept(method);
        OriginalInstructions code = new OriginalInstructions(method);
        if (role == MethodRole.IGNORED) {
            return new CallSiteProbes(type, code, site -> true).probeReads() ? method : original;
        }
        ControlFlow flow = new ControlFlow(code);
        WatchedMethod watched = methods.register(type, role, code, flow, loader);
        if (withCallSites && role == MethodRole.HELPER) {
            watched.mayBeCallback = (lambdas.mayBeCallback(method) && !isRecursive) || watched.isSuspendFunction();
            watched.creator = lambdas.creatorOf(method);
        }
        RemainingProbes remainingProbes =
                role == MethodRole.ENTRY_POINT ? new RemainingProbes(new BitSet(), false) : watched.remainingProbes;
        CallSiteProbes callSites = withCallSites && role != MethodRole.ENTRY_POINT
                ? new CallSiteProbes(
                        type, code, site -> remainingProbes == null || methods.hasReachedCollaborator(site))
                : null;
        MethodProbes.insert(type, method, flow, watched, remainingProbes, callSites, isRecursive);
        int size = sizeOf(method);
        boolean runsOnce = role == MethodRole.TEST || method.name.equals("<clinit>");
        if (size <= COMPILED_LIMIT || (size <= JUMP_LIMIT && (runsOnce || sizeOf(original) > COMPILED_LIMIT))) {
            return method;
        }
        if (withCallSites) {
            return probed(type, original, null, isRecursive);
        }
        throw new UnsupportedMethodException(DropReason.METHOD_TOO_LONG);
    }

    private static int sizeOf(MethodNode method) {
        CodeSizeEvaluator size = new CodeSizeEvaluator(null);
        method.instructions.accept(size);
        // Labels remember their last visit, and the writer needs fresh ones.
        method.instructions.resetLabels();
        return size.getMaxSize();
    }
}
