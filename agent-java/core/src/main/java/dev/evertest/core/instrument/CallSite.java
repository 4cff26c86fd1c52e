package dev.evertest.core.instrument;

import dev.evertest.protocol.MethodId;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodInsnNode;

/** A call that may go to a collaborator. A tap passes it on as one string constant. */
public final class CallSite {
    /** The JDK's types that can stand for the outside, by how their names start. */
    private static final List<String> JDK_OUTSIDE = List.of(
            "java/awt/FontMetrics",
            "java/awt/Graphics",
            "java/io/Closeable",
            "java/lang/AutoCloseable",
            "java/lang/Runnable",
            "java/net/http/",
            "java/net/Socket",
            "java/nio/channels/",
            "java/security/Principal",
            "java/security/SecureRandom",
            "java/sql/",
            "java/time/Clock",
            "java/util/Comparator",
            "java/util/Random",
            "java/util/concurrent/Callable",
            "java/util/concurrent/Executor",
            "java/util/concurrent/Future",
            "java/util/concurrent/Scheduled",
            "java/util/function/");

    private static final Set<String> OF_EVERY_OBJECT = Set.of("equals", "hashCode", "toString", "getClass", "clone");

    public final MethodId method;
    public final boolean answerUnused;

    private CallSite(MethodId method, boolean answerUnused) {
        this.method = method;
        this.answerUnused = answerUnused;
    }

    public static CallSite parse(String constant) {
        String[] parts = constant.split(" ", -1);
        return new CallSite(new MethodId(parts[1].replace('/', '.'), parts[2], parts[3]), parts[0].endsWith("-"));
    }

    public static boolean isStatic(String constant) {
        return constant.charAt(0) == 's';
    }

    /** Null for a call that cannot go to a collaborator. */
    static String constantFor(MethodInsnNode call, String caller) {
        boolean isStatic = call.getOpcode() == Opcodes.INVOKESTATIC;
        if (!(isStatic ? readsSurroundings(call) : mayLeave(call, caller))) {
            return null;
        }
        int next = call.getNext().getOpcode();
        String flags = (isStatic ? "s" : "v") + (next == Opcodes.POP || next == Opcodes.POP2 ? "-" : "");
        return flags + " " + call.owner + " " + call.name + " " + call.desc;
    }

    /** The clock, chance, and what a framework keeps for the current thread. */
    private static boolean readsSurroundings(MethodInsnNode call) {
        if (call.owner.startsWith("java/time/")) {
            return call.name.equals("now") && !call.desc.contains("Clock");
        }
        return (call.owner.equals("java/util/UUID") && call.name.equals("randomUUID"))
                || (call.owner.endsWith("ContextHolder") && call.desc.startsWith("()L"));
    }

    private static boolean mayLeave(MethodInsnNode call, String caller) {
        if (call.getOpcode() == Opcodes.INVOKESPECIAL || OF_EVERY_OBJECT.contains(call.name)) {
            return false;
        }
        if (call.owner.startsWith("java/")) {
            for (String prefix : JDK_OUTSIDE) {
                if (call.owner.startsWith(prefix)) {
                    return true;
                }
            }
            return call.owner.endsWith("ThreadLocal") && call.name.equals("get");
        }
        return !call.owner.equals(caller) && !call.owner.endsWith("Logger") && !call.owner.endsWith("Builder");
    }
}
