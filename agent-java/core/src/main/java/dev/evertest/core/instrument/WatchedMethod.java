package dev.evertest.core.instrument;

import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicReference;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** Describes a method that has probes. It refers to no class, so it keeps no class loader alive. */
public final class WatchedMethod {
    // The agent keeps one of these for each method, so a field updater saves it an atomic object.
    private static final AtomicIntegerFieldUpdater<WatchedMethod> RESERVED_BYTES =
            AtomicIntegerFieldUpdater.newUpdater(WatchedMethod.class, "reservedBytes");

    public final MethodId id;
    public final MethodRole role;
    public final long fingerprint;

    /** The index in {@code Probe.FLAGS} at which the method's flags start. */
    public final int slot;

    /**
     * The index of the flag that makes helpers report. All methods within one top-level class share it, so it also
     * identifies that class.
     */
    public final int nestFlag;

    /** The number of {@code long} words that its branch bits take. */
    public final int branchWords;

    public final boolean isStatic;

    /** Whether it is the constructor of an abstract class, which only a subclass can call. */
    public final boolean needsSubclass;

    public final boolean expectsException;
    public final List<String> parameterNames;
    public final Type[] parameterTypes;
    public final List<ThrowSite> sites;
    public final List<ExceptionHandler> handlers;

    /** The probes that it keeps when its class is next instrumented, or null for all of them. */
    public volatile RemainingProbes remainingProbes;

    /** Whether it is a helper that reports its entry while a collaborator may call it back. */
    public volatile boolean mayBeCallback;

    /** This is null unless the method is the body of a task. */
    public volatile TaskCreator creator;

    /** Whether its class loaders are gone, after which its flags may belong to another method. */
    public volatile boolean isForgotten;

    /** The table's user keeps its own state of the method here. */
    public final AtomicReference<Object> attachment = new AtomicReference<>();

    /** Sums what {@link MethodTable#reserve} has granted, which is given back when the method is forgotten. */
    @SuppressWarnings("UnusedVariable")
    private volatile int reservedBytes;

    /** The number of class loaders that have loaded it. */
    int loaders;

    private final boolean hasUnnamedCallees;
    private final int branchCount;
    private final List<CatchClause> catches;

    WatchedMethod(
            MethodId id,
            ClassNode type,
            MethodRole role,
            OriginalInstructions code,
            ControlFlow flow,
            long fingerprint,
            int slot,
            int nestFlag) {
        this.id = id;
        this.role = role;
        this.needsSubclass = (type.access & Opcodes.ACC_ABSTRACT) != 0 && isConstructor();
        this.hasUnnamedCallees = hasUnnamedCallees(code);
        this.branchCount = flow.branchLines.size();
        this.fingerprint = fingerprint;
        this.slot = slot;
        this.nestFlag = nestFlag;
        this.branchWords = wordsFor(role, flow);
        this.isStatic = (code.method.access & Opcodes.ACC_STATIC) != 0;
        this.expectsException = role == MethodRole.TEST && MethodRole.expectsException(code.method);
        this.parameterNames = ParameterNames.of(code.method);
        this.parameterTypes = Type.getArgumentTypes(id.descriptor);
        this.sites = Immutable.listCopy(flow.sites);
        this.handlers = role == MethodRole.TEST
                ? Collections.emptyList()
                : Immutable.listCopy(ExceptionHandler.allIn(type, code));
        this.catches = Immutable.listCopy(flow.catches);
    }

    static int wordsFor(MethodRole role, ControlFlow flow) {
        return role == MethodRole.TEST || role == MethodRole.ENTRY_POINT ? 1 : flow.branches.size() / Long.SIZE + 1;
    }

    void addReserved(int bytes) {
        RESERVED_BYTES.addAndGet(this, bytes);
    }

    int takeReserved() {
        return RESERVED_BYTES.getAndSet(this, 0);
    }

    /** Estimates the heap that one instance takes, with its entries in the table. */
    static int bytesFor(ControlFlow flow) {
        return 300 + 48 * flow.sites.size() + 250 * flow.catches.size();
    }

    /** Returns a key for a site that is the same for the same code, even after it was unloaded and loaded again. */
    public long keyOf(int site) {
        return (fingerprint * 31 + id.hashCode()) * 65_537 + site;
    }

    /** Returns a hash of the method's name and code, and of the branches that a call took. */
    public long hashOf(long[] branches) {
        long hash = Fingerprint.extend(fingerprint, id.hashCode());
        for (long word : branches) {
            hash = Fingerprint.extend(hash, word);
        }
        return hash;
    }

    /** Tells whether its branch bits fit in an int and leave the sign bit free. */
    public boolean hasFewBranches() {
        return branchCount < Integer.SIZE;
    }

    public boolean isSuspendFunction() {
        return Coroutines.isSuspendFunction(id.descriptor);
    }

    public boolean isConstructor() {
        return id.name.equals("<init>");
    }

    /** Tells whether everything that can throw in it is on one line, as in a method that only wraps a library's. */
    public boolean isOneLine() {
        return sites.size() == 2 && sites.get(1).line > 0;
    }

    public BitSet allBranches() {
        BitSet all = new BitSet();
        all.set(0, branchCount);
        return all;
    }

    public Path path(long[] branches) {
        List<Integer> taken = new ArrayList<>();
        BitSet bits = BitSet.valueOf(branches);
        for (int branch = bits.nextSetBit(0); branch >= 0; branch = bits.nextSetBit(branch + 1)) {
            taken.add(branch);
        }
        return new Path(id, fingerprint, taken);
    }

    /** Returns the exception types that are caught around a call on this line. */
    public List<String> catchesAt(int line) {
        List<String> types = new ArrayList<>();
        for (CatchClause clause : catches) {
            if (clause.lines.contains(line)) {
                types.add(clause.type);
            }
        }
        return types;
    }

    /** Tells whether it may call a helper of its own top-level class with no other watched method in between. */
    public boolean mayCall(WatchedMethod helper) {
        return hasUnnamedCallees || sites.stream().anyMatch(site -> site.calls(helper.id.name));
    }

    /**
     * Tells whether code may reach helpers without naming them: through a lambda or an object of a nested class that it
     * makes and others call, or through javac's accessors.
     */
    private static boolean hasUnnamedCallees(OriginalInstructions code) {
        for (AbstractInsnNode at : code.instructions) {
            if (at instanceof InvokeDynamicInsnNode
                    && ((InvokeDynamicInsnNode) at).bsm.getOwner().endsWith("/LambdaMetafactory")) {
                return true;
            }
            if (at instanceof MethodInsnNode) {
                MethodInsnNode call = (MethodInsnNode) at;
                if (call.name.startsWith("access$") || (call.name.equals("<init>") && call.owner.contains("$"))) {
                    return true;
                }
            }
        }
        return false;
    }

    boolean callsFrom(int line) {
        for (ThrowSite site : sites) {
            if (site.line == line) {
                return true;
            }
        }
        return false;
    }
}
