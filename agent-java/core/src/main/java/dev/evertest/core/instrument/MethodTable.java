package dev.evertest.core.instrument;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.DropReason;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.MethodId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.objectweb.asm.tree.ClassNode;

/**
 * Registers the watched methods, and gives each its probe flags. The same code gets the same flags when it is
 * retransformed, or loaded by another class loader. A method is forgotten once all its class loaders are gone.
 */
public final class MethodTable {
    private static final int MIN_FLAGS_PER_METHOD = Probe.SEEN + 1;

    /** New methods and mere samples leave this many bytes for the new coverage of methods that are already watched. */
    private static final long KEPT_FOR_NEW_COVERAGE = MemoryLimits.METHODS / 4;

    /**
     * A top-level class with the classes inside it. All their methods share one flag, which makes the helpers report.
     */
    private static final class Nest {
        final int flag;
        int methods;

        Nest(int flag) {
            this.flag = flag;
        }
    }

    private final AtomicReferenceArray<WatchedMethod> bySlot =
            new AtomicReferenceArray<>(Probe.FLAGS.length / MIN_FLAGS_PER_METHOD + 1);

    /** No list is ever changed, so reading needs no lock. */
    private final Map<String, List<WatchedMethod>> byClass = new ConcurrentHashMap<>();

    private final Map<String, Nest> nests = new HashMap<>();
    private final FlagAllocator flags = new FlagAllocator();
    private final ClassLoaderIndex loaders = new ClassLoaderIndex();
    private final Set<String> collaboratorCallSites = ConcurrentHashMap.newKeySet();
    private final AtomicLong bytesLeft = new AtomicLong(MemoryLimits.METHODS);
    private final int attachmentBytes;
    private final Consumer<WatchedMethod> onNew;
    private final AtomicInteger classCount = new AtomicInteger();

    /** {@code onNew} sets a method's flags before it can first run. */
    public MethodTable(Consumer<WatchedMethod> onNew) {
        this(0, onNew);
    }

    /**
     * {@code attachmentBytes} is the memory that the table's user attaches to each method, which counts against the
     * limit.
     */
    public MethodTable(int attachmentBytes, Consumer<WatchedMethod> onNew) {
        this.attachmentBytes = attachmentBytes;
        this.onNew = onNew;
    }

    public WatchedMethod at(int slot) {
        return bySlot.get(slot / MIN_FLAGS_PER_METHOD);
    }

    public List<WatchedMethod> ofClass(String className) {
        return byClass.getOrDefault(className, Collections.emptyList());
    }

    /** Returns the method of a stack frame that is making a call, or null. The line tells overloads apart. */
    public WatchedMethod inFrame(String className, String name, int line) {
        for (WatchedMethod method : ofClass(className)) {
            if (method.id.name.equals(name) && method.callsFrom(Math.max(line, 0))) {
                return method;
            }
        }
        return null;
    }

    /** Notes that a call site has reached a collaborator. Reduced methods keep their probes on such call sites. */
    public void noteCollaboratorCall(String callSite) {
        if (collaboratorCallSites.size() < MemoryLimits.COLLABORATOR_CALL_SITES) {
            collaboratorCallSites.add(callSite);
        }
    }

    boolean hasReachedCollaborator(String callSite) {
        return collaboratorCallSites.size() >= MemoryLimits.COLLABORATOR_CALL_SITES
                || collaboratorCallSites.contains(callSite);
    }

    public Stream<WatchedMethod> all() {
        return byClass.values().stream().flatMap(List::stream);
    }

    /** Counts the classes that were ever watched, except those with only a {@code main} or a static initialiser. */
    public int classCount() {
        return classCount.get();
    }

    /**
     * Reserves memory that goes with a method, without blocking, and returns false if there is none. Only new coverage
     * may use the last part.
     */
    public boolean reserve(WatchedMethod method, int bytes, boolean isNew) {
        if (bytesLeft.get() < bytes + (isNew ? 0 : KEPT_FOR_NEW_COVERAGE) || method.isForgotten) {
            return false;
        }
        bytesLeft.addAndGet(-bytes);
        method.addReserved(bytes);
        return true;
    }

    /** Forgets the methods whose class loaders have been collected. */
    public synchronized void forgetUnloaded() {
        for (WatchedMethod method : loaders.takeUnloaded()) {
            List<WatchedMethod> others = new ArrayList<>(ofClass(method.id.class_name));
            others.remove(method);
            byClass.compute(method.id.class_name, (name, old) -> others.isEmpty() ? null : Immutable.listCopy(others));
            method.isForgotten = true;
            bySlot.set(method.slot / MIN_FLAGS_PER_METHOD, null);
            flags.free(method.slot, Probe.SEEN + method.branchWords);
            bytesLeft.addAndGet(method.takeReserved());
            if (--nests.get(topLevelOf(method.id.class_name)).methods == 0) {
                flags.free(nests.remove(topLevelOf(method.id.class_name)).flag, 1);
            }
        }
    }

    /** Finds or adds a method. With a null {@code loader}, the method is never forgotten. */
    WatchedMethod register(
            ClassNode type, MethodRole role, OriginalInstructions code, ControlFlow flow, ClassLoader loader)
            throws UnsupportedMethodException {
        MethodId id = new MethodId(
                type.name.replace('/', '.').intern(), code.method.name.intern(), code.method.desc.intern());
        long fingerprint = Fingerprint.of(code);
        synchronized (this) {
            WatchedMethod method = find(id, fingerprint, flow);
            method = method == null ? add(id, fingerprint, type, role, code, flow) : method;
            loaders.add(loader, method);
            return method;
        }
    }

    private WatchedMethod find(MethodId id, long fingerprint, ControlFlow flow) {
        for (WatchedMethod method : ofClass(id.class_name)) {
            if (method.fingerprint == fingerprint && method.sites.size() == flow.sites.size() && method.id.equals(id)) {
                return method;
            }
        }
        return null;
    }

    private WatchedMethod add(
            MethodId id, long fingerprint, ClassNode type, MethodRole role, OriginalInstructions code, ControlFlow flow)
            throws UnsupportedMethodException {
        int bytes = WatchedMethod.bytesFor(flow) + attachmentBytes;
        if (bytesLeft.get() < KEPT_FOR_NEW_COVERAGE + bytes) {
            throw new UnsupportedMethodException(DropReason.AGENT_MEMORY_FULL);
        }
        int slot = flags.take(Probe.SEEN + WatchedMethod.wordsFor(role, flow));
        Nest nest = nests.get(topLevelOf(id.class_name));
        if (nest == null) {
            nest = new Nest(flags.take(1));
            nests.put(topLevelOf(id.class_name), nest);
        }
        nest.methods++;
        WatchedMethod method = new WatchedMethod(id, type, role, code, flow, fingerprint, slot, nest.flag);
        reserve(method, bytes, true);
        onNew.accept(method);
        bySlot.set(slot / MIN_FLAGS_PER_METHOD, method);

        List<WatchedMethod> known = new ArrayList<>(ofClass(id.class_name));
        boolean isFirst = role != MethodRole.ENTRY_POINT;
        for (WatchedMethod other : known) {
            isFirst &= other.role == MethodRole.ENTRY_POINT;
        }
        classCount.addAndGet(isFirst ? 1 : 0);
        known.add(method);
        byClass.put(id.class_name, Immutable.listCopy(known));
        return method;
    }

    private static String topLevelOf(String className) {
        int dollar = className.indexOf('$', className.lastIndexOf('.') + 2);
        return dollar < 0 ? className : className.substring(0, dollar);
    }
}
