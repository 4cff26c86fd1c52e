package dev.evertest.core.instrument;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.integrations.reactive.Publishers;
import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Wraps a method's body in the code that reports it. Every probe call is inside a handler that discards errors.
 *
 * <pre>
 * Object entry = Probe.isArmed(slot) ? CallReport.of(…).add(this).add(a).entered() : null;
 * try {
 *     result = body;
 * } catch (Throwable t) {
 *     CallReport.of(entry, …).add(this).add(a).took(branches).threw(t, site);
 *     throw t;
 * }
 * if (!Probe.canSkipReport(entry, branches, …)) {
 *     CallReport.of(entry, …).add(this).add(a).add(result).took(branches).returned();
 * }
 * return result;
 * </pre>
 *
 * <p>Each of the body's own {@code catch} clauses starts with {@code CallReport.caught(e, …)}.
 *
 * <p>A helper has neither the first line nor the values, unless it may be a callback or is a task. The listener may replace
 * an argument or a result that is a publisher.
 *
 * <p>A method with {@link RemainingProbes} lacks the first line, and keeps only what can find new coverage.
 *
 * <p>Each local makes a deep recursion overflow sooner. So a method with few branches keeps them in an int, and at the
 * exit the result or the exception reuses the site's local. A recursive method also keeps only a bit in place of its
 * entry, and calls the checks that other methods inline, since those make a compiled frame much larger.
 */
final class MethodProbes {
    private static final String PROBE = Type.getInternalName(Probe.class);
    private static final String CALL = Type.getInternalName(CallReport.class);
    private static final String THROWABLE = "java/lang/Throwable";

    /**
     * A report needs this much operand stack, and starts on an empty one. A call site's probe adds {@code HOOK_STACK}.
     */
    private static final int REPORT_STACK = 5;

    private static final int HOOK_STACK = 3;

    private final ClassNode type;
    private final MethodNode method;
    private final WatchedMethod watched;
    private final BytecodePreconditions preconditions;
    private final ProbeLocals locals;
    private final InsnList prologue = new InsnList();

    /**
     * The local that holds the receiver for the whole call, or -1. {@code arguments} holds each argument's likewise.
     */
    private int receiver = -1;

    private final List<Integer> arguments = new ArrayList<>();
    private final BitSet probed;
    private final boolean isReduced;
    private final boolean checksClaims;
    private final boolean isRecursive;
    private final boolean hasEntry;
    private final boolean reportsValues;

    /**
     * The local of each word of branch bits, or -1 for a word with no probe. A reduced method leaves out the entry's
     * bit, so the JIT compiler finds its words to be zero.
     */
    private final int[] words;

    private final Type word;

    /** The local for the listener's open call, or -1 if the method has none or keeps only a bit for it. */
    private final int entry;

    /** The local for the current throw site. It must be the last local, since the exit reuses it. */
    private int site;

    /** The local for the frame's {@code CallSiteHook}, or -1 if no call is probed. */
    private int hook = -1;

    private LastAnswerLocals answers;

    /**
     * {@code remainingProbes} is null for a method that gets all probes, and {@code callSites} is null for no call site
     * probes.
     */
    static void insert(
            ClassNode type,
            MethodNode method,
            ControlFlow flow,
            WatchedMethod watched,
            RemainingProbes remainingProbes,
            CallSiteProbes callSites,
            boolean isRecursive)
            throws UnsupportedMethodException {
        new MethodProbes(type, method, watched, remainingProbes, isRecursive).insert(flow, callSites);
    }

    private MethodProbes(
            ClassNode type,
            MethodNode method,
            WatchedMethod watched,
            RemainingProbes remainingProbes,
            boolean isRecursive)
            throws UnsupportedMethodException {
        this.type = type;
        this.method = method;
        this.watched = watched;
        this.isReduced = remainingProbes != null;
        this.probed = isReduced ? remainingProbes.branches : watched.allBranches();
        this.checksClaims = !isReduced || remainingProbes.reportsForHelpers;
        this.preconditions = new BytecodePreconditions(type.name, method);
        this.locals = new ProbeLocals(method.maxLocals);
        this.words = new int[watched.branchWords];
        this.word = watched.hasFewBranches() ? Type.INT_TYPE : Type.LONG_TYPE;
        int zero = word.getSize() == 1 ? Opcodes.ICONST_0 : Opcodes.LCONST_0;
        for (int i = 0; i < words.length; i++) {
            boolean used = !probed.get(i * Long.SIZE, (i + 1) * Long.SIZE).isEmpty();
            // The opcode that pushes 1 follows the one that pushes 0.
            words[i] = used ? addLocal(word, i == 0 && probed.get(0) ? zero + 1 : zero) : -1;
        }
        this.isRecursive = isRecursive && !isReduced;
        this.hasEntry = (watched.role != MethodRole.HELPER || watched.mayBeCallback) && !isReduced;
        this.reportsValues =
                watched.role == MethodRole.FOCAL || (watched.mayBeCallback && hasEntry) || watched.creator != null;
        // A constructor cannot use the bit. If its `super(…)` throws it reports no exit, and its caller would take the
        // open call for its own.
        boolean hasEntryBit = isRecursive && watched.hasFewBranches() && !watched.isConstructor();
        this.entry = !hasEntry || hasEntryBit ? -1 : addLocal(ProbeLocals.OBJECT, Opcodes.ACONST_NULL);
    }

    private void insert(ControlFlow flow, CallSiteProbes callSites) {
        if (reportsValues) {
            keepInputs();
        }
        if (callSites != null && callSites.hasCalls()) {
            hook = addLocal(ProbeLocals.OBJECT, Opcodes.ACONST_NULL);
            answers = new LastAnswerLocals(type, method, callSites.calls(), this::addLocal);
        }
        int caughtSite = flow.rethrows.isEmpty() ? -1 : addLocal(Type.INT_TYPE, Opcodes.ICONST_0);
        site = addLocal(Type.INT_TYPE, Opcodes.ICONST_0);
        if (watched.role != MethodRole.TEST) {
            BranchProbes body = new BranchProbes(method, flow);
            body.trackSites(site, caughtSite);
            body.trackBranches(words, word, probed);
        }
        int spareSlots = method.tryCatchBlocks.isEmpty()
                        && Type.getReturnType(method.desc).getSize() < 2
                ? 0
                : 1;
        if (callSites != null) {
            callSites.probeReads();
            if (callSites.hasCalls()) {
                spareSlots = Math.max(spareSlots, callSites.probeCalls(hook, locals.spare()));
            }
        }
        int firstLine = 0;
        for (AbstractInsnNode at : method.instructions) {
            if (at instanceof FrameNode) {
                locals.declareIn((FrameNode) at);
            } else if (at instanceof LineNumberNode && firstLine == 0) {
                firstLine = ((LineNumberNode) at).line;
            }
        }
        if (watched.role != MethodRole.TEST) {
            reportCatches();
        }
        LabelNode bodyStart = new LabelNode();
        LabelNode bodyEnd = new LabelNode();
        method.instructions.insert(bodyStart);
        method.instructions.add(bodyEnd);
        if (!probed.isEmpty() || checksClaims) {
            addReturn();
        }
        if (!isReduced || flow.sites.size() > 1) {
            addHandlers(bodyStart, bodyEnd);
        }
        addPrologue(firstLine);
        method.maxLocals = locals.spare() + spareSlots;
        // The stack is kept as small as possible, since the C1 compiler reserves all of it in each frame.
        int inBody = Math.max(2 * word.getSize(), hook < 0 ? 0 : HOOK_STACK);
        method.maxStack = Math.max(method.maxStack + inBody, REPORT_STACK);
    }

    private void keepInputs() {
        int slot = 0;
        if (!watched.isStatic) {
            receiver = keep(slot++, ProbeLocals.OBJECT);
        }
        for (Type parameter : watched.parameterTypes) {
            arguments.add(keep(slot, parameter));
            slot += parameter.getSize();
        }
    }

    private int keep(int slot, Type valueType) {
        if (preconditions.keeps(slot, valueType.getSize())) {
            locals.use(slot, valueType);
            return slot;
        }
        int copy = locals.add(valueType);
        prologue.add(new VarInsnNode(valueType.getOpcode(Opcodes.ILOAD), slot));
        prologue.add(new VarInsnNode(valueType.getOpcode(Opcodes.ISTORE), copy));
        return copy;
    }

    private int addLocal(Type valueType, int initialOpcode) {
        int slot = locals.add(valueType);
        prologue.add(new InsnNode(initialOpcode));
        prologue.add(new VarInsnNode(valueType.getOpcode(Opcodes.ISTORE), slot));
        return slot;
    }

    private void addPrologue(int firstLine) {
        if (hasEntry) {
            LabelNode done = new LabelNode();
            InsnList report = new InsnList();
            if (watched.role == MethodRole.HELPER) {
                report.add(new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, "awaitsCallbacks", "()Z"));
            } else {
                report.add(number(watched.slot));
                report.add(new MethodInsnNode(
                        Opcodes.INVOKESTATIC, PROBE, isRecursive ? "isArmedInRecursion" : "isArmed", "(I)Z"));
                if (watched.isSuspendFunction()) {
                    report.add(new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, "awaitsCallbacks", "()Z"));
                    report.add(new InsnNode(Opcodes.IOR));
                }
            }
            report.add(new JumpInsnNode(Opcodes.IFEQ, done));
            report.add(inputs(!watched.isConstructor()));
            InsnList reloads = reloadPublishers();
            if (reloads.size() > 0) {
                report.add(new InsnNode(Opcodes.DUP));
                reloads.add(new InsnNode(Opcodes.POP));
            }
            report.add(
                    entry < 0 ? callMethod("enteredAsBranches", "()I") : callMethod("entered", "()Ljava/lang/Object;"));
            report.add(entry < 0 ? new VarInsnNode(Opcodes.ISTORE, words[0]) : new VarInsnNode(Opcodes.ASTORE, entry));
            report.add(reloads);
            addToPrologue(report, done);
        }
        int lastHandler = watched.handlers.size() - 1;
        if (lastHandler >= 0 && watched.handlers.get(lastHandler).isCallback) {
            reportCallback(lastHandler);
        }
        if (firstLine > 0) {
            LabelNode start = new LabelNode();
            prologue.insert(new LineNumberNode(firstLine, start));
            prologue.insert(start);
        }
        method.instructions.insert(prologue);
    }

    /** Returns code that takes each argument which is a publisher back from the {@link CallReport} on the stack. */
    private InsnList reloadPublishers() {
        InsnList code = new InsnList();
        int slot = watched.isStatic ? 0 : 1;
        for (int i = 0; i < arguments.size(); slot += watched.parameterTypes[i++].getSize()) {
            if (Publishers.includes(watched.parameterTypes[i].getClassName())) {
                code.add(new InsnNode(Opcodes.DUP));
                code.add(number(i));
                code.add(callMethod("argument", "(I)Ljava/lang/Object;"));
                code.add(new TypeInsnNode(Opcodes.CHECKCAST, watched.parameterTypes[i].getInternalName()));
                code.add(new VarInsnNode(Opcodes.ASTORE, slot));
            }
        }
        return code;
    }

    private void addToPrologue(InsnList report, LabelNode done) {
        prologue.add(ignoringErrors(report, done, locals.afterParameters(parameterTypes())));
        // The body may start with a frame, and two frames cannot share an offset.
        prologue.add(new InsnNode(Opcodes.NOP));
    }

    private void reportCallback(int handler) {
        int exception = HandlerMethods.exceptionLocal(method);
        LabelNode done = new LabelNode();
        InsnList report = new InsnList();
        if (exception < 0) {
            report.add(new InsnNode(Opcodes.ACONST_NULL));
        } else {
            // The function that is given to a future's `handle` also runs when there is no exception.
            report.add(new VarInsnNode(Opcodes.ALOAD, exception));
            report.add(new TypeInsnNode(Opcodes.INSTANCEOF, THROWABLE));
            report.add(new JumpInsnNode(Opcodes.IFEQ, done));
            report.add(new VarInsnNode(Opcodes.ALOAD, exception));
            report.add(new TypeInsnNode(Opcodes.CHECKCAST, THROWABLE));
        }
        report.add(caught(handler));
        addToPrologue(report, done);
    }

    /**
     * Makes each {@code catch} clause report. The exception waits in a spare local, so that the clause gets it whatever
     * the report does.
     */
    private void reportCatches() {
        int handler = 0;
        for (LabelNode label : ExceptionHandler.catchLabels(method)) {
            FrameNode own = BranchProbes.frameAt(label);
            List<Object> frame = own == null ? locals.atExit(false) : new ArrayList<>(own.local);
            frame.add(own == null ? THROWABLE : own.stack.get(0));
            InsnList report = new InsnList();
            report.add(new VarInsnNode(Opcodes.ALOAD, locals.spare()));
            report.add(caught(handler++));
            InsnList code = ignoringErrors(report, new LabelNode(), frame);
            code.insert(new VarInsnNode(Opcodes.ASTORE, locals.spare()));
            code.add(new VarInsnNode(Opcodes.ALOAD, locals.spare()));
            method.instructions.insert(BranchProbes.endOfLabelMetadata(label), code);
        }
    }

    /** Returns code that pops an exception and reports that this handler has it. */
    private InsnList caught(int handler) {
        InsnList code = new InsnList();
        code.add(number(watched.slot));
        code.add(new VarInsnNode(Opcodes.ILOAD, site));
        code.add(number(handler));
        code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, CALL, "caught", "(Ljava/lang/Throwable;III)V"));
        return code;
    }

    private void addReturn() {
        if (preconditions.returns.isEmpty()) {
            return;
        }
        LabelNode exit = new LabelNode();
        for (AbstractInsnNode instruction : preconditions.returns.keySet()) {
            method.instructions.insertBefore(instruction, preconditions.clearingBefore(instruction));
            method.instructions.set(instruction, new JumpInsnNode(Opcodes.GOTO, exit));
        }
        Type result = Type.getReturnType(method.desc);
        boolean hasResult = result.getSort() != Type.VOID;
        List<Object> frame = locals.atExit(false);
        InsnList code = method.instructions;
        code.add(labelled(
                exit, frame, hasResult ? Immutable.list(ProbeLocals.frameType(result)) : Collections.emptyList()));
        if (hasResult) {
            code.add(new VarInsnNode(result.getOpcode(Opcodes.ISTORE), site));
            frame.set(frame.size() - 1, ProbeLocals.frameType(result));
        }
        LabelNode done = new LabelNode();
        InsnList report = skipIfNothingToReport(done, frame);
        report.add(inputs(true));
        if (hasResult && reportsValues) {
            report.add(add(site, result));
        }
        report.add(branches());
        if (watched.role == MethodRole.FOCAL && Publishers.includes(result.getClassName())) {
            report.add(callMethod("returnedPublisher", "()Ljava/lang/Object;"));
            report.add(new TypeInsnNode(Opcodes.CHECKCAST, result.getInternalName()));
            report.add(new VarInsnNode(Opcodes.ASTORE, site));
        } else {
            report.add(callMethod("returned", "()V"));
        }
        code.add(ignoringErrors(report, done, frame));
        if (hasResult) {
            code.add(new VarInsnNode(result.getOpcode(Opcodes.ILOAD), site));
        }
        code.add(new InsnNode(result.getOpcode(Opcodes.IRETURN)));
    }

    private InsnList skipIfNothingToReport(LabelNode done, List<Object> frame) {
        InsnList code = new InsnList();
        LabelNode unseen = new LabelNode();
        for (int i = 1; i < words.length; i++) {
            code.add(isSeen(i));
            code.add(new JumpInsnNode(Opcodes.IFEQ, unseen));
        }
        if (checksClaims) {
            code.add(loadEntry());
            code.add(loadWord(0));
            code.add(number(watched.slot));
            code.add(number(watched.role == MethodRole.HELPER ? watched.nestFlag : watched.slot + Probe.EXIT_CLAIMS));
            code.add(new MethodInsnNode(
                    Opcodes.INVOKESTATIC,
                    PROBE,
                    isRecursive ? "canSkipReportInRecursion" : "canSkipReport",
                    "(Ljava/lang/Object;JII)Z"));
        } else {
            code.add(isSeen(0));
        }
        code.add(new JumpInsnNode(Opcodes.IFNE, done));
        if (words.length > 1) {
            code.add(labelled(unseen, frame, Collections.emptyList()));
        }
        return code;
    }

    private InsnList isSeen(int word) {
        InsnList code = new InsnList();
        code.add(loadWord(word));
        code.add(number(watched.slot + Probe.SEEN + word));
        code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, PROBE, "allSeen", "(JI)Z"));
        return code;
    }

    /** No frame fits both sides of a constructor's {@code super(…)} call, so no handler can cover the call itself. */
    private void addHandlers(LabelNode bodyStart, LabelNode bodyEnd) {
        if (preconditions.superCall == null) {
            addHandler(bodyStart, bodyEnd, false);
            return;
        }
        LabelNode before = new LabelNode();
        LabelNode after = new LabelNode();
        method.instructions.insertBefore(preconditions.superCall, before);
        method.instructions.insert(preconditions.superCall, after);
        addHandler(bodyStart, before, true);
        addHandler(after, bodyEnd, false);
    }

    private void addHandler(LabelNode start, LabelNode end, boolean uninitializedThis) {
        LabelNode handler = new LabelNode();
        List<Object> frame = locals.atExit(uninitializedThis);
        InsnList code = method.instructions;
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, handler, null));
        code.add(labelled(handler, frame, Immutable.list(THROWABLE)));
        // The site moves to the stack, so that its local can hold the exception.
        code.add(new VarInsnNode(Opcodes.ILOAD, site));
        code.add(new InsnNode(Opcodes.SWAP));
        code.add(new VarInsnNode(Opcodes.ASTORE, site));
        frame.set(frame.size() - 1, THROWABLE);
        InsnList report = new InsnList();
        if (hook >= 0) {
            report.add(new VarInsnNode(Opcodes.ALOAD, site));
            report.add(CallSiteProbes.caught(hook));
        }
        report.add(inputs(!watched.isConstructor()));
        report.add(branches());
        if (answers != null) {
            report.add(answers.report());
        }
        report.add(new InsnNode(Opcodes.SWAP));
        report.add(new VarInsnNode(Opcodes.ALOAD, site));
        report.add(new InsnNode(Opcodes.SWAP));
        report.add(callMethod("threw", "(Ljava/lang/Throwable;I)V"));
        code.add(ignoringErrors(report, new LabelNode(), frame));
        code.add(new VarInsnNode(Opcodes.ALOAD, site));
        code.add(new InsnNode(Opcodes.ATHROW));
    }

    /** Wraps a report as {@code try { report } catch (Throwable ignored) {} done:}. */
    private InsnList ignoringErrors(InsnList report, LabelNode done, List<Object> frame) {
        LabelNode start = new LabelNode();
        LabelNode end = new LabelNode();
        LabelNode handler = new LabelNode();
        // This handler comes first in the table, since it may lie within one of the body's own.
        method.tryCatchBlocks.add(0, new TryCatchBlockNode(start, end, handler, null));
        report.insert(start);
        report.add(end);
        report.add(new JumpInsnNode(Opcodes.GOTO, done));
        report.add(labelled(handler, frame, Immutable.list(THROWABLE)));
        report.add(new InsnNode(Opcodes.POP));
        report.add(labelled(done, frame, Collections.emptyList()));
        return report;
    }

    private InsnList inputs(boolean withReceiver) {
        InsnList code = new InsnList();
        code.add(loadEntry());
        code.add(number(watched.slot));
        code.add(number(reportsValues ? arguments.size() + 2 : 0));
        code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, CALL, "of", "(Ljava/lang/Object;II)L" + CALL + ";"));
        if (reportsValues) {
            code.add(add(withReceiver ? receiver : -1, ProbeLocals.OBJECT));
            for (int i = 0; i < arguments.size(); i++) {
                code.add(add(arguments.get(i), watched.parameterTypes[i]));
            }
        }
        return code;
    }

    static InsnList add(int slot, Type valueType) {
        InsnList code = new InsnList();
        code.add(
                slot < 0
                        ? new InsnNode(Opcodes.ACONST_NULL)
                        : new VarInsnNode(valueType.getOpcode(Opcodes.ILOAD), slot));
        code.add(chained("add", valueType.getSort() >= Type.ARRAY ? ProbeLocals.OBJECT : valueType));
        return code;
    }

    /** Returns a call of a {@link CallReport} method that takes one value and returns its receiver. */
    static AbstractInsnNode chained(String name, Type parameter) {
        return callMethod(name, "(" + parameter.getDescriptor() + ")L" + CALL + ";");
    }

    private InsnList branches() {
        InsnList code = new InsnList();
        for (int i = 0; i < words.length; i++) {
            code.add(loadWord(i));
            code.add(chained("took", Type.LONG_TYPE));
        }
        return code;
    }

    /** Returns code that pushes a word of branch bits as a long. */
    private InsnList loadWord(int index) {
        InsnList code = new InsnList();
        if (words[index] < 0) {
            code.add(new InsnNode(Opcodes.LCONST_0));
            return code;
        }
        code.add(new VarInsnNode(word.getOpcode(Opcodes.ILOAD), words[index]));
        if (word.getSize() == 1) {
            code.add(new InsnNode(Opcodes.I2L));
        }
        return code;
    }

    private AbstractInsnNode loadEntry() {
        return entry < 0 ? new InsnNode(Opcodes.ACONST_NULL) : new VarInsnNode(Opcodes.ALOAD, entry);
    }

    private List<Object> parameterTypes() {
        List<Object> types = new ArrayList<>();
        if (!watched.isStatic) {
            types.add(watched.isConstructor() ? Opcodes.UNINITIALIZED_THIS : type.name);
        }
        for (Type parameter : watched.parameterTypes) {
            types.add(ProbeLocals.frameType(parameter));
        }
        return types;
    }

    private InsnList labelled(LabelNode label, List<Object> frame, List<Object> stack) {
        InsnList code = new InsnList();
        code.add(label);
        if ((type.version & 0xFFFF) >= Opcodes.V1_6) {
            code.add(BranchProbes.frame(frame, stack));
        }
        return code;
    }

    private static AbstractInsnNode callMethod(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKEVIRTUAL, CALL, name, descriptor);
    }

    private static AbstractInsnNode number(int value) {
        return value <= Short.MAX_VALUE ? BranchProbes.push(value) : new LdcInsnNode(value);
    }
}
