package dev.evertest.core.snapshot;

import dev.evertest.core.MemoryLimits;
import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.ObjectReader;
import dev.evertest.core.integrations.SequenceListener;
import dev.evertest.core.integrations.Sequences;
import dev.evertest.core.integrations.reactive.Publishers;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.State;
import dev.evertest.protocol.StaticRead;
import dev.evertest.protocol.Value;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.BaseStream;
import org.objectweb.asm.Type;

/**
 * Records what reaches one captured call after its entry: its collaborators' answers, and the static fields and files that
 * it reads. Several threads may use it, since the call may hand work over.
 */
public final class InteractionLog {
    private static final int MAX_CALLS = 100;
    private static final int MAX_STATIC_READS = 16;

    /** A static collection with more items is assumed to be a lookup table or a cache, and is not recorded. */
    private static final int MAX_STATIC_COLLECTION_SIZE = 20;

    private static final Set<Object> ZEROS = Immutable.set(false, '\0', (byte) 0, (short) 0, 0, 0L, 0f, 0d);

    /** The bytes that all open logs together may still use. */
    private static final AtomicLong SHARED_BYTES_LEFT = new AtomicLong(MemoryLimits.OPEN_INTERACTION_LOGS);

    final Snapshot inputs;
    final FieldReader fields;
    final BriefLock lock = new BriefLock();

    private final List<RecordedCall> calls = new ArrayList<>();
    private final List<CollaboratorCall> lastAnswers = new ArrayList<>(0);
    private final FileUses files;
    private final List<StaticRead> staticReads = new ArrayList<>();
    private final Set<String> staticFieldsSeen = new HashSet<>();
    private final IdentityHashMap<Object, String> threadLocals = new IdentityHashMap<>(0);

    /** The bytes that this log has taken from {@link #SHARED_BYTES_LEFT}. The number is negative once the log is closed. */
    private final AtomicLong bytesTaken = new AtomicLong();

    /** The sequences report to the log through this. It is cleared at the end, so that they keep no scenario alive. */
    private final AtomicReference<InteractionLog> whileOpen = new AtomicReference<>(this);

    private int bytesLeft;
    private boolean cut;
    private long clockMillis;
    private Throwable lastThrown;

    public InteractionLog(Snapshot inputs, FieldReader fields) {
        this.inputs = inputs;
        this.fields = fields;
        this.files = new FileUses(inputs);
        this.bytesLeft = inputs.bytesLeft();
        readConstants();
    }

    /** Whether a call on {@code target} should be recorded. The target is null for a static method. */
    public boolean hears(Object target) {
        if (!lock.acquire()) {
            return false;
        }
        try {
            if (!hasRoom()) {
                return false;
            }
            inputs.readLoaded();
            return target == null || inputs.collaboratorNode(target) != null || threadLocals.containsKey(target);
        } finally {
            lock.release();
        }
    }

    /** Reads the futures that have ended, before a lambda can change their values. */
    public void resume() {
        lock.run(inputs::readLoaded);
    }

    /** Starts to record a call. {@code parent} is null unless a callback makes it. Returns null if its end is of no use. */
    public PendingCall begin(Object target, CallSite site, List<Object> arguments, Integer parent) {
        return lock.get(() -> record(target, site, arguments, parent), null);
    }

    private PendingCall record(Object target, CallSite site, List<Object> arguments, Integer parent) {
        readConstants();
        if (site.kind == CallSite.Kind.FILE_READ || site.kind == CallSite.Kind.FILE_WRITE) {
            files.add(arguments.get(0), site.kind == CallSite.Kind.FILE_READ);
            return null;
        }
        String threadLocal = threadLocals.remove(target);
        if (threadLocal != null) {
            return (value, mayReplace) -> {
                lock.run(() -> addStatic(threadLocal, value, "java.lang.Object"));
                return value;
            };
        }
        cut |= calls.size() == MAX_CALLS;
        if (cut) {
            return null;
        }
        lastThrown = null;
        calls.add(new RecordedCall(this, calls.size(), target, site, arguments, parent));
        return calls.get(calls.size() - 1);
    }

    /**
     * Replaces each argument that is a publisher with one that reports what it emits, if the call builds a pipeline. Any
     * other call may register the argument, and look for that very object later.
     */
    public void observeArguments(Object[] values, String descriptor) {
        boolean buildsPipeline = descriptor.endsWith(";")
                && Publishers.includes(Type.getReturnType(descriptor).getClassName());
        Type[] parameters = buildsPipeline ? Type.getArgumentTypes(descriptor) : new Type[0];
        for (int i = 0; i < parameters.length; i++) {
            if (Publishers.includes(parameters[i].getClassName())) {
                values[i + 1] = observe(values[i + 1], parameters[i].getClassName());
            }
        }
    }

    /** Returns a value that reports its elements to this log in place of a sequence, and any other value as it is. */
    Object observe(Object value, String declaredType) {
        String type = Publishers.typeOf(value, declaredType);
        if (Publishers.includes(type) && Publishers.isConstant(value)) {
            ObjectCopy sequence = inputs.addSequence(value, value, type);
            Publishers.reportConstant(value, new SequenceListener() {
                @Override
                public void onItem(Object item) {
                    inputs.addItem(sequence, item);
                }

                @Override
                public void onFailure(Throwable exception) {
                    inputs.addFailure(sequence, exception);
                }
            });
            return value;
        }
        SequenceRecorder recorder = new SequenceRecorder(whileOpen, Publishers.isSingle(type));
        Object replacement = Sequences.observe(value, type, recorder);
        if (replacement == null) {
            return value;
        }
        if (value instanceof BaseStream) {
            // Adding a stage marks a stream as used. Its owner may hand it out again, if the call does not consume it.
            fields.clearFlag(value, "linkedOrConsumed");
        }
        recorder.node = inputs.addSequence(value, replacement, type).index;
        return replacement;
    }

    /** Whether a read of a static field should be recorded. The field is its class, name and descriptor, separated by spaces. */
    public boolean wants(String field) {
        if (!lock.acquire()) {
            return false;
        }
        try {
            if (field.equals(CallSite.CLOCK)) {
                clockMillis = clockMillis == 0 ? System.currentTimeMillis() : clockMillis;
                return false;
            }
            return staticFieldsSeen.size() < MAX_STATIC_READS && staticFieldsSeen.add(field) && hasRoom();
        } finally {
            lock.release();
        }
    }

    /** Records the value of a static field. */
    public void read(String field, Object value) {
        Type type = Type.getType(field.substring(field.lastIndexOf(' ') + 1));
        lock.run(() -> {
            if (value instanceof ThreadLocal) {
                // Calling `get` could run the application's `initialValue`, so the log waits for the captured call to
                // do it.
                threadLocals.put(value, field);
            } else if (!(value instanceof Collection || value instanceof Map) || isSmallAndModifiable(value)) {
                addStatic(field, boxedAs(type, value), type.getClassName());
            }
        });
    }

    /**
     * Adds a frame's {@code CallReport.answers} to a capture that began only as the call ended. Null and zero are left
     * out, because a call site that was never reached has those too, and a mock returns them by default.
     */
    public void addLastAnswers(Object[] answers) {
        for (int i = 0; i < answers.length; i += 2) {
            CallSite site = CallSite.parse((String) answers[i]);
            Type type = Type.getReturnType(site.method.descriptor);
            Object answer = answers[i + 1];
            boolean isDefault = answer == null || (type.getSort() < Type.ARRAY && ZEROS.contains(answer));
            Integer collaborator = isDefault ? null : inputs.onlyCollaborator(site.method.class_name);
            if (collaborator != null) {
                lastAnswers.add(new CollaboratorCall.Builder()
                        .collaborator(collaborator)
                        .method(site.method)
                        .arguments(inputs.forArguments().take(null, Collections.emptyList(), "()V", false, null))
                        .answer(inputs.add(answer, type.getClassName()))
                        .build());
            }
        }
    }

    /** Returns the call of a collaborator that has yet to answer to a coroutine's continuation, or null. */
    public PendingCall callOwing(Object continuation) {
        return lock.get(
                () -> calls.stream()
                        .filter(call -> call.owesAnswerTo(continuation))
                        .findFirst()
                        .orElse(null),
                null);
    }

    /** Whether the last recorded call threw this exception. */
    @SuppressWarnings("ReferenceEquality")
    public boolean endsWith(Throwable exception) {
        return lastThrown == exception;
    }

    /** Whether an object came into the call from outside, as does an exception that a collaborator throws or emits. */
    public boolean wasGiven(Object object) {
        resume();
        return lock.get(() -> inputs.contains(object), false);
    }

    /** Whether an object is one of the call's collaborators. */
    public boolean isCollaborator(Object object) {
        return lock.get(() -> inputs.collaboratorNode(object) != null, false);
    }

    /** Adds the inputs' {@link FarObjects} as they are now. */
    public void readFarObjects() {
        lock.run(inputs::readFarObjects);
    }

    /** Takes a snapshot that refers to the inputs. Returns null if the log is incomplete. */
    public State takeLater(Function<Snapshot, State> take) {
        return lock.get(() -> take.apply(inputs.later()), null);
    }

    /**
     * Adds the log to a capture, together with the state before the call, whose heap holds the log's values. It adds
     * nothing if the log is incomplete.
     */
    public void addTo(Capture.Builder capture) {
        lock.run(() -> {
            readConstants();
            calls.forEach(call -> capture.collaborator_calls.add(call.message()));
            capture.collaborator_calls.addAll(lastAnswers);
            capture.collaborator_calls.addAll(files.calls);
            capture.static_reads(new ArrayList<>(staticReads)).calls_cut(cut).clock_millis(clockMillis);
            capture.before(inputs.state());
        });
    }

    /** Returns this log's bytes to the shared budget. Any thread may call it, also more than once. */
    public void close() {
        whileOpen.set(null);
        SHARED_BYTES_LEFT.addAndGet(Math.max(bytesTaken.getAndSet(Long.MIN_VALUE), 0));
    }

    /** Restores the declared type of a value, because a hook passes every primitive narrower than {@code int} as an {@code int}. */
    public static Object boxedAs(Type type, Object value) {
        switch (value instanceof Integer ? type.getSort() : Type.OBJECT) {
            case Type.BOOLEAN:
                return (Integer) value != 0;
            case Type.CHAR:
                return (char) ((Integer) value).intValue();
            case Type.BYTE:
                return ((Integer) value).byteValue();
            case Type.SHORT:
                return ((Integer) value).shortValue();
            case Type.LONG:
                return ((Integer) value).longValue();
            default:
                return value;
        }
    }

    void noteThrown(int position, Throwable exception) {
        lastThrown = position == calls.size() - 1 ? exception : null;
    }

    /** The callbacks for a long list of rows must leave room for the calls that come after them. */
    boolean hasRoomForCallback() {
        return hasRoom() && calls.size() < MAX_CALLS / 2;
    }

    /** Charges the growth of the inputs to the shared budget, and marks the log as cut if either budget is used up. */
    boolean hasRoom() {
        int grown = bytesLeft - inputs.bytesLeft();
        bytesLeft -= grown;
        if (grown > 0 && bytesTaken.getAndAdd(grown) >= 0) {
            cut |= SHARED_BYTES_LEFT.addAndGet(-grown) < 0;
        }
        cut |= bytesLeft <= 0;
        return !cut;
    }

    private boolean isSmallAndModifiable(Object collection) {
        ObjectReader reader = fields.readerFor(collection.getClass());
        try {
            CollectionReader.Content content = reader instanceof CollectionReader
                    ? ((CollectionReader) reader).read(collection, MAX_STATIC_COLLECTION_SIZE)
                    : null;
            return content != null && !content.cut && !content.isUnmodifiable();
        } catch (ReflectiveOperationException unreadable) {
            return false;
        }
    }

    /** Records the fields that can change of the enum constants among the inputs. */
    private void readConstants() {
        for (Enum<?> constant : inputs.takeConstants()) {
            String type = constant.getDeclaringClass().getName();
            for (Field field : fields.of(constant.getDeclaringClass())) {
                if (!Modifier.isFinal(field.getModifiers())
                        && staticFieldsSeen.size() < MAX_STATIC_READS
                        && staticFieldsSeen.add(type + " " + constant.name() + " " + field.getName())) {
                    Value value = inputs.add(
                            FieldReader.get(field, constant), field.getType().getName());
                    staticReads.add(new StaticRead(type, field.getName(), value, constant.name()));
                }
            }
        }
    }

    private void addStatic(String field, Object value, String declaredType) {
        String[] parts = field.split(" ", -1);
        staticReads.add(new StaticRead(parts[0].replace('/', '.'), parts[1], inputs.add(value, declaredType), ""));
    }
}
