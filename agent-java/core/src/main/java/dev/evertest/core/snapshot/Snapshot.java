package dev.evertest.core.snapshot;

import dev.evertest.core.integrations.CollectionReader;
import dev.evertest.core.integrations.LazyReader;
import dev.evertest.core.integrations.ValueReader;
import dev.evertest.core.integrations.jdk.Futures;
import dev.evertest.core.integrations.jdk.JdkCollections;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Text;
import dev.evertest.protocol.Value;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.stream.Stream;
import okio.ByteString;
import okio.Utf8;
import org.objectweb.asm.Type;

/**
 * Copies object graphs without running any of the application's code.
 *
 * <p>It goes breadth first, so the limits cut what is farthest from the call, and a long chain needs no deep stack.
 */
public final class Snapshot {
    private static final String OBJECT = "java.lang.Object";

    /** A value and a node take about this many bytes on the wire, apart from their text. */
    private static final int VALUE_BYTES = 8;

    private static final int NODE_BYTES = 12;

    /** At most this many characters are kept of a string that does not fit the budget. */
    private static final int CUT_TEXT_LENGTH = 200;

    /** Trailing zeros and nulls of an array are left out if there are at least this many, as in a partly filled buffer. */
    private static final int MIN_UNUSED_TAIL = 16;

    /** A longer array is not searched for trailing zeros, because that would take too long. */
    private static final int MAX_TRIMMED_ARRAY = 1 << 16;

    private final FieldReader fields;
    private final CollaboratorPredicate collaborators;
    private final Limits limits;
    private final FarObjects far;
    private final Snapshot earlier;
    private final IdentityHashMap<Object, ObjectCopy> copies = new IdentityHashMap<>(32);
    private final List<ObjectCopy> found = new ArrayList<>(32);

    /** The lazy proxies and collections that the application has not loaded yet, and may load during the call. */
    private final List<ObjectCopy> unloaded = new ArrayList<>(0);

    /** The futures that were not done yet when they were met. The call may wait for them. */
    private final List<ObjectCopy> pendingFutures = new ArrayList<>(0);

    /** The constants of enums outside the JDK that have been met since {@link #takeConstants} was last called. */
    private final Set<Enum<?>> constants = Collections.newSetFromMap(new IdentityHashMap<>(0));

    /** The objects in {@link #found} before this index have been read, and the rest are queued. */
    private int readCount;

    private Map<Object, Integer> labels;
    private int budget;

    private Object receiver;
    private Object[] arguments;
    private boolean hasResult;
    private Object result;

    /** The state before a call, with all that comes in during it, gets half of a scenario's bytes. */
    public Snapshot(FieldReader fields, CollaboratorPredicate collaborators, Limits limits) {
        this(fields, collaborators, limits, false, null, limits.scenario_bytes / 2);
    }

    private Snapshot(
            FieldReader fields,
            CollaboratorPredicate collaborators,
            Limits limits,
            boolean limitsFarObjects,
            Snapshot earlier,
            int budget) {
        this.fields = fields;
        this.collaborators = collaborators;
        this.limits = limits;
        this.far = new FarObjects(limits, limitsFarObjects);
        this.earlier = earlier;
        this.budget = budget;
        this.labels = earlier == null ? null : earlier.labels;
    }

    /** Returns a snapshot that reads only the first few of the {@link FarObjects}. */
    public static Snapshot ofNearObjects(FieldReader fields, CollaboratorPredicate collaborators, Limits limits) {
        return new Snapshot(fields, collaborators, limits, true, null, limits.scenario_bytes / 2);
    }

    /** Returns a snapshot for after the call. Its nodes refer to the nodes of the same objects in this one. */
    public Snapshot later() {
        int bytes = limits.scenario_bytes / 2 + Math.max(budget, 0);
        return new Snapshot(fields, collaborators, limits, far.isLimited(), this, bytes);
    }

    /** Tells a replay's snapshot, and its later ones, which recorded node each object was rebuilt from, by identity. */
    public void label(Map<Object, Integer> recorded) {
        labels = recorded;
    }

    /**
     * Copies the values of a call, and returns their approximate size in bytes. The receiver is null if there is none,
     * and the result is ignored unless {@code hasResult}.
     */
    public int copy(Object receiver, List<Object> arguments, String descriptor, boolean hasResult, Object result) {
        int before = budget;
        Type[] parameters = Type.getArgumentTypes(descriptor);
        if (hasResult) {
            // Like a receiver, the object that a constructor creates has no declared type and is never a collaborator.
            Type returned = Type.getReturnType(descriptor);
            this.result = value(result, null, returned.getSort() == Type.VOID ? null : returned.getClassName(), null);
        }
        this.hasResult = hasResult;
        this.receiver = receiver == null ? null : value(receiver, null, null, null);
        this.arguments = new Object[arguments.size()];
        for (int i = 0; i < arguments.size(); i++) {
            this.arguments[i] = value(arguments.get(i), null, parameters[i].getClassName(), null);
        }
        readQueued();
        return before - budget;
    }

    /**
     * Returns what was copied, together with all that has been added or loaded since. The heap is already encoded, so
     * its nodes can be read only by whoever decodes the state.
     */
    public State state() {
        readLoaded();
        State.Builder state = new State.Builder().heap(HeapEncoder.encode(found));
        for (Object argument : arguments) {
            state.arguments.add(ObjectCopy.message(argument));
        }
        return state.receiver(receiver == null ? null : ObjectCopy.message(receiver))
                .result(hasResult ? ObjectCopy.message(result) : null)
                .build();
    }

    /** Calls {@link #copy}, and then returns the {@link #state}. */
    public State take(Object receiver, List<Object> arguments, String descriptor, boolean hasResult, Object result) {
        copy(receiver, arguments, descriptor, hasResult, result);
        return state();
    }

    /** Copies a single value, and returns a state that has it as its result. */
    public State take(Object result) {
        return take(null, Collections.emptyList(), "()Ljava/lang/Object;", true, result);
    }

    /** Returns the class names of the collaborators in this snapshot. */
    public Set<String> collaboratorClasses() {
        Set<String> names = new HashSet<>();
        for (ObjectCopy copy : found) {
            if (copy.kind == Node.Kind.COLLABORATOR) {
                names.add(copy.object.getClass().getName());
            }
        }
        return names;
    }

    /** Returns the node of the one collaborator that is of this type, or null if there is none or several. */
    Integer onlyCollaborator(String type) {
        Integer only = null;
        for (ObjectCopy copy : found) {
            if (copy.kind == Node.Kind.COLLABORATOR
                    && Supertypes.of(copy.object.getClass()).contains(type)) {
                if (only != null) {
                    return null;
                }
                only = copy.index;
            }
        }
        return only;
    }

    /** Adds a value that reaches the call after its entry, such as a collaborator's answer. */
    public Value add(Object object, String declaredType) {
        Object value = value(object, null, declaredType, null);
        if (value instanceof ObjectCopy && far.makeRoot((ObjectCopy) value)) {
            readAgain((ObjectCopy) value);
        }
        readQueued();
        return ObjectCopy.message(value);
    }

    /** Makes an object that this snapshot has not met yet a collaborator, whatever its class. */
    public void addCollaborator(Object object, String type) {
        if (!copies.containsKey(object)) {
            Object copy = value(object, null, type, null);
            if (copy instanceof ObjectCopy) {
                ((ObjectCopy) copy).mockedAs = type;
            }
        }
    }

    /** Adds an argument that a collaborator gives to a callback. */
    Value addCallbackArgument(Object object, String declaredType) {
        if (object != null && collaborators.isContext(object, declaredType)) {
            addCollaborator(object, declaredType);
        }
        return add(object, declaredType);
    }

    /** Turns a value's node into an empty sequence, which also stands for the value's {@code replacement}. */
    ObjectCopy addSequence(Object value, Object replacement, String type) {
        // One object may be answered for several types, as an empty publisher is.
        copies.computeIfPresent(value, (object, known) -> known.kind == Node.Kind.SEQUENCE ? null : known);
        ObjectCopy copy = (ObjectCopy) value(value, null, type, null);
        copy.mockedAs = null;
        readQueued();
        copy.clear();
        copy.type = type;
        copy.kind = Node.Kind.SEQUENCE;
        copy.items = new Object[0];
        copies.put(replacement, copy);
        return copy;
    }

    /** Adds an item to a sequence. An item after a failure comes from a retry, which takes that failure's place. */
    void addItem(ObjectCopy sequence, Object item) {
        if (sequence.fields != null) {
            sequence.fields = null;
            sequence.items = new Object[0];
        }
        sequence.cut |= sequence.items.length == limits.elements || budget <= 0;
        if (!sequence.cut) {
            sequence.items = Arrays.copyOf(sequence.items, sequence.items.length + 1);
            sequence.items[sequence.items.length - 1] = partOf(sequence, item);
            readQueued();
        }
    }

    void addFailure(ObjectCopy sequence, Throwable exception) {
        sequence.names = new ByteString[] {ByteString.encodeUtf8("failure")};
        sequence.fields = new Object[] {partOf(sequence, exception)};
        readQueued();
    }

    boolean contains(Object object) {
        return copies.containsKey(object);
    }

    /** Whether a string, a file or a path among the values satisfies a condition, as text. */
    boolean hasText(Predicate<String> condition) {
        Stream<Object[]> held = found.stream().flatMap(copy -> Stream.of(copy.fields, copy.items));
        return Stream.concat(Stream.<Object[]>of(arguments), held)
                .filter(Objects::nonNull)
                .flatMap(Arrays::stream)
                .map(value -> value instanceof Text ? ((Text) value).utf8 : value)
                .anyMatch(value -> value instanceof String && condition.test((String) value));
    }

    List<Enum<?>> takeConstants() {
        List<Enum<?>> taken = constants.isEmpty() ? Collections.emptyList() : new ArrayList<>(constants);
        constants.clear();
        return taken;
    }

    /** Returns a snapshot for the arguments of a call to a collaborator. Pass it to {@link #charge} once it is filled. */
    Snapshot forArguments() {
        return new Snapshot(fields, collaborators, limits, far.isLimited(), this, budget);
    }

    /** Deducts from this snapshot's budget what one from {@link #forArguments} has used. */
    void charge(Snapshot argumentSnapshot) {
        budget = argumentSnapshot.budget;
    }

    int bytesLeft() {
        return budget;
    }

    List<ObjectCopy> copies() {
        return found;
    }

    /** Returns the object's node, or null if it is not a collaborator in this snapshot. */
    public Integer collaboratorNode(Object object) {
        ObjectCopy copy = copies.get(object);
        return copy != null && copy.kind == Node.Kind.COLLABORATOR ? copy.index : null;
    }

    /** Reads the lazy objects and futures that have become available, before the application can change their content. */
    void readLoaded() {
        for (int i = pendingFutures.size() - 1; i >= 0; i--) {
            if (((Future<?>) pendingFutures.get(i).object).isDone()) {
                read(pendingFutures.remove(i));
            }
        }
        for (int i = unloaded.size() - 1; i >= 0; i--) {
            ObjectCopy lazy = unloaded.get(i);
            Object loaded = lazy.layout.lazyReader().loaded(lazy.object);
            if (loaded != null) {
                unloaded.remove(i);
                copies.putIfAbsent(loaded, lazy);
                lazy.object = loaded;
                lazy.layout = fields.layoutOf(loaded);
                lazy.clear();
                read(lazy);
            }
        }
        readQueued();
    }

    /** Reads the far objects that were left out, as they are now, and limits no later ones. */
    void readFarObjects() {
        far.lift().forEach(this::readAgain);
        readQueued();
    }

    /**
     * Reads the rest of a copy that was cut. If its first items have changed since, it stays as it was, because
     * redaction knows a secret by what holds it and would miss one that nothing holds.
     */
    private void readAgain(ObjectCopy copy) {
        if (budget <= 0) {
            return;
        }
        ObjectCopy first = copy.takeContent();
        int foundBefore = found.size();
        read(copy);
        if (!copy.startsWith(first)) {
            copy.setContent(first);
            List<ObjectCopy> unheld = found.subList(foundBefore, found.size());
            unheld.forEach(each -> copies.remove(each.object));
            unheld.clear();
        }
    }

    private void readQueued() {
        while (readCount < found.size()) {
            read(found.get(readCount++));
        }
    }

    /** Converts a value to the form that an {@link ObjectCopy} holds. An object is queued, to be read later. */
    private Object value(Object object, ObjectCopy parent, String declaredType, Class<?> holder) {
        budget -= VALUE_BYTES;
        if (object instanceof String) {
            return text((String) object);
        }
        if (object == null || Literals.isBox(object)) {
            return object;
        }
        if (Coroutines.CONTINUATION.equals(declaredType)) {
            // It leads to all that its coroutine holds. No mock makes a test wait, so a test needs none.
            return null;
        }
        if (object instanceof Enum) {
            budget -= object.getClass().getName().length()
                    + ((Enum<?>) object).name().length();
            if (earlier == null && !FieldReader.isJdk(object.getClass())) {
                constants.add((Enum<?>) object);
            }
            return object;
        }
        if (object instanceof Class) {
            budget -= ((Class<?>) object).getName().length();
            return object;
        }
        ObjectCopy copy = copies.get(object);
        if (copy == null) {
            ClassLayout layout = fields.layoutOf(object);
            Object loaded = layout.strategy == ClassLayout.Strategy.LAZY
                    ? layout.lazyReader().loaded(object)
                    : null;
            if (loaded != null) {
                return value(loaded, parent, declaredType, holder);
            }
            copy = new ObjectCopy(object, layout, found.size(), parent, declaredType, holder);
            copies.put(object, copy);
            found.add(copy);
            budget -= NODE_BYTES + layout.typeName.length();
        }
        return copy;
    }

    private Object text(String string) {
        if (string.length() <= budget && TextCodec.isAscii(string)) {
            budget -= string.length();
            return string;
        }
        boolean fits = string.length() <= budget && Utf8.size(string) <= budget;
        Text text = TextCodec.start(string, fits ? string.length() : budget > 0 ? CUT_TEXT_LENGTH : 0);
        budget -= (int) Utf8.size(text.utf8) + text.utf16.size();
        return text;
    }

    private void read(ObjectCopy copy) {
        ClassLayout layout = copy.layout;
        copy.type = layout.typeName;
        copy.earlier = earlier == null ? null : earlier.copies.get(copy.object);
        copy.recorded = labels == null ? null : labels.get(copy.object);
        if (copy.earlier != null && copy.earlier.kind == Node.Kind.SEQUENCE) {
            return;
        }
        if (copy.depth >= limits.depth || budget <= 0) {
            copy.cut = true;
            return;
        }
        try {
            if (layout.strategy == ClassLayout.Strategy.LAZY) {
                unloaded.add(copy);
                readUnloaded(copy);
            } else if (layout.strategy != ClassLayout.Strategy.ARRAY && readCollaborator(copy)) {
                copy.kind = Node.Kind.COLLABORATOR;
            } else if (layout.strategy == ClassLayout.Strategy.VALUE) {
                readValue(copy);
            } else if (layout.strategy != ClassLayout.Strategy.OPAQUE) {
                readContent(copy);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
            // Another thread changed the object meanwhile, a field's class is missing, or this JDK is built
            // differently.
            copy.clear();
            copy.recorded = null;
        }
    }

    private void readContent(ObjectCopy copy) throws ReflectiveOperationException {
        int before = budget;
        if (!far.hasRoomFor(copy)) {
            copy.cut = true;
        } else if (copy.layout.strategy == ClassLayout.Strategy.ARRAY) {
            readArray(copy);
        } else if (copy.layout.strategy == ClassLayout.Strategy.COLLECTION) {
            readCollection(copy);
        } else {
            readObject(copy, copy.layout.fields());
        }
        far.noteRead(copy, before - budget);
    }

    /** Returns whether the object is a collaborator. An object keeps the classification that it got before the call. */
    private boolean readCollaborator(ObjectCopy copy) {
        String mocked;
        if (copy.mockedAs != null) {
            mocked = copy.mockedAs;
        } else if (copy.earlier != null && !copy.earlier.cut) {
            mocked = copy.earlier.kind == Node.Kind.COLLABORATOR ? copy.earlier.type : null;
        } else {
            mocked = copy.declaredType == null
                    ? null
                    : collaborators.typeOf(copy.object, copy.declaredType, copy.holder);
        }
        if (mocked != null) {
            int lambda = copy.type.indexOf("$$Lambda");
            if (lambda > 0 || Jvm.CURRENT.isAnonymous(copy.object.getClass())) {
                copy.origin = lambda > 0 ? copy.type.substring(0, lambda + 2) : copy.type;
            }
            copy.type = mocked;
        }
        return mocked != null;
    }

    private void readUnloaded(ObjectCopy copy) {
        LazyReader reader = copy.layout.lazyReader();
        if (reader.isProxy(copy.object)) {
            Map.Entry<String, Object> id = reader.identifier(copy.object);
            copy.kind = Node.Kind.OBJECT;
            copy.type = copy.object.getClass().getSuperclass().getName();
            copy.names = new ByteString[] {ByteString.encodeUtf8(id.getKey())};
            copy.fields = new Object[] {partOf(copy, id.getValue())};
        }
    }

    private void readArray(ObjectCopy copy) {
        Object array = copy.object;
        int length = usedLength(array);
        copy.kind = Node.Kind.ARRAY;
        copy.length = length == Array.getLength(array) ? null : Array.getLength(array);
        if (array instanceof byte[]) {
            copy.cut = length > budget;
            copy.data = ByteString.of((byte[]) array, 0, copy.cut ? 0 : length);
            budget -= copy.data.size();
            return;
        }
        String element = array.getClass().getComponentType().getName();
        Object[] items = new Object[Math.min(length, far.maxElements(copy))];
        int count = 0;
        for (; count < items.length && budget > 0; count++) {
            items[count] = value(Array.get(array, count), copy, element, null);
        }
        copy.items = count < items.length ? Arrays.copyOf(items, count) : items;
        copy.cut = count < length;
    }

    private static int usedLength(Object array) {
        int length = Array.getLength(array);
        if (length < MIN_UNUSED_TAIL || length > MAX_TRIMMED_ARRAY) {
            return length;
        }
        int used = length;
        if (array instanceof char[]) {
            while (used > 0 && ((char[]) array)[used - 1] == 0) {
                used--;
            }
        } else if (array instanceof byte[]) {
            while (used > 0 && ((byte[]) array)[used - 1] == 0) {
                used--;
            }
        } else {
            Object unused = Array.get(Array.newInstance(array.getClass().getComponentType(), 1), 0);
            while (used > 0 && Literals.same(unused, Array.get(array, used - 1))) {
                used--;
            }
        }
        return length - used < MIN_UNUSED_TAIL ? length : used;
    }

    private void readValue(ObjectCopy copy) throws ReflectiveOperationException {
        // Another thread could free a direct buffer that is held in a field, or that the call is done with.
        if ((copy.depth > 0 || earlier != null)
                && copy.object instanceof ByteBuffer
                && ((ByteBuffer) copy.object).isDirect()) {
            return;
        }
        ValueReader.Parts parts = ((ValueReader) copy.layout.reader).read(copy.object, budget);
        if (parts == null && Futures.isReadable(copy.object)) {
            pendingFutures.add(copy);
        } else if (parts != null) {
            copy.type = parts.type;
            copy.kind = Node.Kind.JDK_VALUE;
            copy.items = new Object[parts.values.size()];
            for (int i = 0; i < copy.items.length; i++) {
                copy.items[i] = partOf(copy, parts.values.get(i));
            }
        }
    }

    private void readCollection(ObjectCopy copy) throws ReflectiveOperationException {
        CollectionReader.Content content =
                ((CollectionReader) copy.layout.reader).read(copy.object, far.maxElements(copy));
        if (content == null) {
            return;
        }
        copy.type = content.type;
        copy.kind = content.kind;
        if (content.setting != null) {
            copy.names = new ByteString[] {ByteString.encodeUtf8(content.setting.getKey())};
            copy.fields = new Object[] {partOf(copy, content.setting.getValue())};
        }
        int step = content.kind == Node.Kind.MAP ? 2 : 1;
        Object[] items = content.items.toArray();
        int count = 0;
        for (; count < items.length && (budget > 0 || count % step != 0); count++) {
            items[count] = partOf(copy, items[count]);
        }
        copy.items = count < items.length ? Arrays.copyOf(items, count) : items;
        copy.cut = content.cut || count < items.length;
    }

    private void readObject(ObjectCopy copy, ClassLayout.Fields layout) throws ReflectiveOperationException {
        Object object = copy.object;
        Object[] values = new Object[layout.names.length];
        budget -= layout.nameBytes;
        for (int i = 0; i < layout.fields.length; i++) {
            values[i] = value(layout.fields[i].get(object), copy, layout.types[i], object.getClass());
        }
        if (object instanceof Throwable) {
            values[values.length - 1] = partOf(copy, fields.read(object, "detailMessage"));
        } else if (values.length > layout.fields.length) {
            values[values.length - 1] = partOf(copy, new JdkCollections.Inherited(object));
        }
        copy.kind = Node.Kind.OBJECT;
        copy.names = layout.names;
        copy.fields = values;
    }

    private Object partOf(ObjectCopy whole, Object part) {
        return value(part, whole, OBJECT, null);
    }
}
