package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Describes a {@code catch} clause, or a method that is called with an exception to handle, from its bytecode. */
public final class ExceptionHandler {
    private static final Set<String> CATCH_ALL = Immutable.set(
            "java.lang.Throwable", "java.lang.Exception", "java.lang.RuntimeException", "java.lang.Error");

    /** Matches a logging call, written as its owner, a dot and its name. */
    private static final Pattern LOGGING =
            Pattern.compile(".*(?:Logger|Log|PrintStream)\\..*|.*\\.(?:printStackTrace|(?:log|warn)(?:[A-Z].*)?)");

    /** A longer {@code try} block guards a whole task, and not one call. */
    private static final int MAX_GUARDED_LINES = 3;

    public final List<String> types;
    public final boolean isCatchAll;

    /** Whether the handler is a method of its own, which a framework or a future calls. */
    public final boolean isCallback;

    /** Whether the handler may throw the exception again, as it is or as a cause. */
    public final boolean passesOn;

    /** Whether the handler guards only a few lines, and neither logs the exception nor passes it on. */
    public final boolean isSilentFallback;

    private ExceptionHandler(
            List<String> types, boolean isCallback, boolean guardsLittle, List<AbstractInsnNode> body) {
        this.types = Immutable.listCopy(types);
        this.isCatchAll = types.stream().anyMatch(CATCH_ALL::contains);
        this.isCallback = isCallback;
        this.passesOn = passesOn(body, isCallback);
        this.isSilentFallback = guardsLittle && !passesOn && body.stream().noneMatch(ExceptionHandler::logs);
    }

    /** Tells whether the handler names the exception's class or a superclass. Returns false for null. */
    public boolean takes(Throwable exception) {
        Class<?> type = exception == null ? null : exception.getClass();
        while (type != null && !types.contains(type.getName())) {
            type = type.getSuperclass();
        }
        return type != null;
    }

    /** Returns a handler for each of {@link #catchLabels}, and then one for the method itself if it is a callback. */
    static List<ExceptionHandler> allIn(ClassNode type, OriginalInstructions code) {
        List<ExceptionHandler> handlers = new ArrayList<>(0);
        for (LabelNode label : catchLabels(code.method)) {
            handlers.add(ofCatch(label, code));
        }
        List<String> annotated = HandlerMethods.annotatedTypes(code.method);
        String recovered = HandlerMethods.recoveredType(type, code.method);
        if (annotated != null) {
            handlers.add(new ExceptionHandler(annotated, true, false, code.instructions));
        } else if (recovered != null) {
            handlers.add(new ExceptionHandler(Immutable.list(recovered), true, true, code.instructions));
        }
        return handlers;
    }

    /** Returns the label at which each {@code catch} clause starts, and leaves out {@code finally} blocks. */
    static Set<LabelNode> catchLabels(MethodNode method) {
        Set<LabelNode> labels = new LinkedHashSet<>();
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            if (block.type != null) {
                labels.add(block.handler);
            }
        }
        return labels;
    }

    private static ExceptionHandler ofCatch(LabelNode label, OriginalInstructions code) {
        Set<String> types = new LinkedHashSet<>();
        Set<Integer> lines = new HashSet<>();
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            if (block.handler == label && block.type != null) {
                types.add(block.type.replace('/', '.'));
                lines.addAll(code.linesWithCalls(block));
            }
        }
        return new ExceptionHandler(
                new ArrayList<>(types), false, lines.size() <= MAX_GUARDED_LINES, bodyOf(label, code));
    }

    /** The clause ends where the code before it jumps to, or where another clause of the same {@code try} starts. */
    private static List<AbstractInsnNode> bodyOf(LabelNode label, OriginalInstructions code) {
        int start = code.positionFrom(label);
        List<LabelNode> ends = new ArrayList<>();
        for (AbstractInsnNode at = label; at != null; at = at.getPrevious()) {
            if (at instanceof JumpInsnNode) {
                ends.add(((JumpInsnNode) at).label);
            }
        }
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            if (code.positionFrom(block.start) < start) {
                ends.add(block.handler);
            }
        }
        int end = code.instructions.size();
        for (LabelNode each : ends) {
            int position = code.positionFrom(each);
            end = position > start ? Math.min(end, position) : end;
        }
        return code.instructions.subList(Math.min(start, end), end);
    }

    /**
     * A clause starts by storing its exception. If it only asks that for a string, such as its message, it does not
     * pass it on.
     */
    private static boolean passesOn(List<AbstractInsnNode> body, boolean isCallback) {
        if (body.stream().noneMatch(at -> at.getOpcode() == Opcodes.ATHROW)) {
            return false;
        }
        if (isCallback || body.get(0).getOpcode() != Opcodes.ASTORE) {
            return true;
        }
        int local = ((VarInsnNode) body.get(0)).var;
        for (int i = 1; i + 1 < body.size(); i++) {
            boolean isLoaded = body.get(i).getOpcode() == Opcodes.ALOAD && ((VarInsnNode) body.get(i)).var == local;
            AbstractInsnNode next = body.get(i + 1);
            if (isLoaded
                    && !(next instanceof MethodInsnNode
                            && ((MethodInsnNode) next).desc.equals("()Ljava/lang/String;"))) {
                return true;
            }
        }
        return false;
    }

    private static boolean logs(AbstractInsnNode instruction) {
        if (!(instruction instanceof MethodInsnNode)) {
            return false;
        }
        MethodInsnNode call = (MethodInsnNode) instruction;
        return LOGGING.matcher(call.owner + "." + call.name).matches();
    }
}
