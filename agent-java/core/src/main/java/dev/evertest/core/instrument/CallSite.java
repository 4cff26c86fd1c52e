package dev.evertest.core.instrument;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.reactive.Publishers;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.MethodId;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * A call instruction that may reach outside the code under test.
 *
 * <p>Instrumented code passes it to the hook as one string constant: flags, owner, name and descriptor, and for a system
 * property the calling class, separated by spaces. The flags are the letter of its {@link Kind}, and then {@code -} if the
 * result is discarded.
 */
public final class CallSite {
    /** What a call reaches. */
    public enum Kind {
        /** A method of an object, which may be a collaborator. No other kind has a target. */
        VIRTUAL('v'),
        /** The clock, chance, a context, or stored data. */
        STATIC('s'),
        /** The one instance of a client. */
        INSTANCE('i'),
        PROPERTY('p'),
        FILE_READ('r'),
        FILE_WRITE('w');

        private static final Kind[] ALL = values();

        private final char letter;

        Kind(char letter) {
            this.letter = letter;
        }

        public static Kind of(String constant) {
            int at = 0;
            while (ALL[at].letter != constant.charAt(0)) {
                at++;
            }
            return ALL[at];
        }
    }

    /** A read of the system clock is reported like that of a static field, under this name. */
    public static final String CLOCK = "clock";

    private static final Set<String> OBJECT_METHODS =
            Immutable.set("equals", "hashCode", "toString", "getClass", "clone");
    private static final Set<String> INSTANCE_GETTERS = Immutable.set("get", "getDefault", "getInstance", "instance");
    private static final Pattern TAKES_FILE = Pattern.compile("\\(Ljava/(?:io/File|nio/file/Path|lang/String);.*");

    public final Kind kind;
    public final MethodId method;
    public final boolean answerUnused;

    /** The class that reads a system property. It is empty for any other kind. */
    public final String caller;

    private CallSite(String constant) {
        String[] parts = constant.split(" ", -1);
        this.kind = Kind.of(constant);
        this.method = new MethodId(parts[1].replace('/', '.'), parts[2], parts[3]);
        this.answerUnused = parts[0].endsWith("-");
        this.caller = parts.length > 4 ? parts[4].replace('/', '.') : "";
    }

    public static CallSite parse(String constant) {
        return new CallSite(constant);
    }

    /** Returns the constant for a call in the class {@code caller}, or null if the call is never recorded. */
    static String constantFor(MethodInsnNode call, ClassNode caller) {
        int next = call.getNext().getOpcode();
        return constantFor(call, caller, next == Opcodes.POP || next == Opcodes.POP2);
    }

    static String constantFor(MethodInsnNode call, ClassNode caller, boolean answerUnused) {
        Kind kind = kindOf(call, caller);
        if (kind == null) {
            return null;
        }
        String flags = kind.letter + (answerUnused ? "-" : "");
        return String.join(" ", flags, call.owner, call.name, call.desc)
                + (kind == Kind.PROPERTY ? " " + caller.name : "");
    }

    /** Returns a method's name as the catalog writes it. */
    static String catalogName(MethodInsnNode call) {
        return call.name.equals("<init>") ? "new" : call.name;
    }

    private static Kind kindOf(MethodInsnNode call, ClassNode caller) {
        String owner = call.owner.replace('/', '.');
        if (call.getOpcode() == Opcodes.INVOKEVIRTUAL || call.getOpcode() == Opcodes.INVOKEINTERFACE) {
            return mayReachCollaborator(call, owner, caller) ? Kind.VIRTUAL : null;
        }
        if (Catalog.FILE_READING_METHODS.matches(owner, catalogName(call))) {
            // A scanner reads a string itself, and not the file of that name.
            boolean scansText = owner.equals("java.util.Scanner") && call.desc.startsWith("(Ljava/lang/String;");
            return TAKES_FILE.matcher(call.desc).matches() && !scansText ? Kind.FILE_READ : null;
        }
        if (Catalog.FILE_WRITING_METHODS.matches(owner, catalogName(call))) {
            return TAKES_FILE.matcher(call.desc).matches() ? Kind.FILE_WRITE : null;
        }
        if (call.getOpcode() != Opcodes.INVOKESTATIC) {
            return null;
        }
        if (Catalog.PROPERTY_METHODS.matches(owner, call.name)) {
            return Kind.PROPERTY;
        }
        return readsEnvironment(call, owner) ? Kind.STATIC : kindOfHelper(call, owner, caller);
    }

    /**
     * Whether a static method reads the clock, a source of randomness or the context of the current thread. The analyzer
     * has the same rule in {@code evertest_catalog::reads_environment}.
     */
    private static boolean readsEnvironment(MethodInsnNode call, String owner) {
        return (Catalog.NONDETERMINISTIC_METHODS.matches(owner, call.name) && !call.desc.contains("Clock"))
                || (Catalog.CONTEXT_HOLDER_SUFFIXES.matches(owner) && call.desc.startsWith("()L"));
    }

    /** Tells whether another class's static method gets a client or accesses data. Returns null if it does neither. */
    private static Kind kindOfHelper(MethodInsnNode call, String owner, ClassNode caller) {
        if (owner.startsWith("java") || (caller.name + "$").startsWith(call.owner + "$")) {
            return null;
        }
        String returned = Type.getReturnType(call.desc).getClassName();
        boolean isDataAccess = Catalog.STATIC_COLLABORATOR_SUFFIXES.matches(owner);
        if (returned.equals(owner) || returned.startsWith(owner + "$")) {
            boolean getsInstance = INSTANCE_GETTERS.contains(call.name) && call.desc.equals("()L" + call.owner + ";");
            return getsInstance && (isDataAccess || Catalog.COLLABORATOR_SUFFIXES.matches(owner))
                    ? Kind.INSTANCE
                    : null;
        }
        return isDataAccess || returned.equals("java.sql.Connection") ? Kind.STATIC : null;
    }

    private static boolean mayReachCollaborator(MethodInsnNode call, String owner, ClassNode caller) {
        if (OBJECT_METHODS.contains(call.name)) {
            return false;
        }
        if (owner.startsWith("java.")) {
            // A static ThreadLocal's value is recorded when the watched code gets it.
            return Catalog.JDK_COLLABORATOR_PREFIXES.matches(owner)
                    || (owner.endsWith("ThreadLocal") && call.name.equals("get"));
        }
        // The receiver of a default method may be a lambda, which a test mocks.
        if (call.owner.equals(caller.name)) {
            return call.itf;
        }
        if (Catalog.BUILDER_SUFFIXES.matches(owner)) {
            return call.itf || hasFieldOf(caller, call.owner);
        }
        // A publisher is never a collaborator, so the many operators of a pipeline need no probes.
        return !Catalog.UNRECORDED_SUFFIXES.matches(owner) && !Publishers.includes(owner);
    }

    static boolean hasFieldOf(ClassNode holder, String type) {
        String descriptor = "L" + type + ";";
        return holder.fields.stream()
                .anyMatch(field -> (field.access & Opcodes.ACC_STATIC) == 0 && field.desc.equals(descriptor));
    }
}
