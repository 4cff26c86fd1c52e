package dev.evertest.core.snapshot;

import dev.evertest.protocol.Field;
import dev.evertest.protocol.Heap;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Text;
import dev.evertest.protocol.Value;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import okio.ByteString;
import okio.Utf8;
import org.objectweb.asm.Type;

/**
 * Copies object graphs without running any of the application's code.
 *
 * <p>It goes breadth first, so the limits cut what is farthest from the call, and a long chain needs no deep stack.
 */
public final class Snapshot {
    public static final Value NULL = new Value.Builder().build();

    private static final String OBJECT = "java.lang.Object";

    /** About what a value and a node take on the wire, apart from their text. */
    private static final int VALUE_BYTES = 8;

    private static final int NODE_BYTES = 12;

    /** How much is kept of a string that does not fit. */
    private static final int CUT_TEXT = 200;

    /** A buffer's unused end is left out from this length on, and looked for in this many elements. */
    private static final int LONG_RUN = 16;

    private static final int LONGEST_BUFFER = 1 << 16;

    private final FieldReader fields;
    private final Collaborators collaborators;
    private final Limits limits;
    private final Snapshot earlier;
    private final IdentityHashMap<Object, Integer> indexes = new IdentityHashMap<>();
    private final List<Found> found = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();

    /** The nodes that the application may yet have loaded. */
    private final List<Integer> unloaded = new ArrayList<>(0);

    private Map<Object, Integer> labels;
    private int budget;

    /** An object, and how it was first reached. */
    private static final class Found {
        final Object object;
        final int depth;

        /** Null for the receiver, which is never a collaborator. */
        final String held;

        final Class<?> holder;

        Found(Object object, int depth, String held, Class<?> holder) {
            this.object = object;
            this.depth = depth;
            this.held = held;
            this.holder = holder;
        }
    }

    /** The state before a call, with all that comes in during it, gets half of a scenario's bytes. */
    public Snapshot(FieldReader fields, Collaborators collaborators, Limits limits) {
        this(fields, collaborators, limits, null, limits.scenario_bytes / 2);
    }

    private Snapshot(FieldReader fields, Collaborators collaborators, Limits limits, Snapshot earlier, int budget) {
        this.fields = fields;
        this.collaborators = collaborators;
        this.limits = limits;
        this.earlier = earlier;
        this.budget = budget;
        this.labels = earlier == null ? null : earlier.labels;
    }

    /** A snapshot for after the call, whose nodes say which of this one's they are. */
    public Snapshot later() {
        return new Snapshot(fields, collaborators, limits, this, limits.scenario_bytes / 2 + Math.max(budget, 0));
    }

    /** For a replay: which recorded node each object was made for, by identity. Later snapshots say so too. */
    public void label(Map<Object, Integer> recorded) {
        labels = recorded;
    }

    /** The receiver may be null for none. The result counts only if {@code hasResult}. */
    public State take(Object receiver, List<Object> arguments, String descriptor, boolean hasResult, Object result) {
        State.Builder state = new State.Builder();
        Type[] parameters = Type.getArgumentTypes(descriptor);
        if (hasResult) {
            // What a constructor makes is no collaborator either.
            Type returned = Type.getReturnType(descriptor);
            state.result = value(result, 0, returned.getSort() == Type.VOID ? null : returned.getClassName(), null);
        }
        state.receiver = receiver == null ? null : value(receiver, 0, null, null);
        for (int i = 0; i < arguments.size(); i++) {
            state.arguments.add(value(arguments.get(i), 0, parameters[i].getClassName(), null));
        }
        readFound();
        return state.heap(heap()).build();
    }

    /** One value alone, as a state's result. */
    public State take(Object result) {
        return take(null, List.of(), "()Ljava/lang/Object;", true, result);
    }

    public Heap heap() {
        return new Heap(nodes);
    }

    /** The names of the classes of the collaborators that it came upon. */
    public Set<String> collaboratorClasses() {
        Set<String> names = new HashSet<>();
        for (int i = 0; i < nodes.size(); i++) {
            if (nodes.get(i).kind == Node.Kind.COLLABORATOR) {
                names.add(objectAt(i).getClass().getName());
            }
        }
        return names;
    }

    /** Takes in a value that comes to the call from outside. */
    Value add(Object object, String held) {
        Value value = value(object, 0, held, null);
        readFound();
        return value;
    }

    /** A later snapshot, for what the call hands to a collaborator. {@link #charge} for it afterwards. */
    Snapshot meanwhile() {
        return new Snapshot(fields, collaborators, limits, this, budget);
    }

    void charge(Snapshot meanwhile) {
        budget = meanwhile.budget;
    }

    int bytesLeft() {
        return budget;
    }

    Object objectAt(int node) {
        return found.get(node).object;
    }

    /** Null if the object is no collaborator, or is not in this snapshot. */
    Integer collaboratorNode(Object object) {
        Integer index = indexes.get(object);
        return index != null && index < nodes.size() && nodes.get(index).kind == Node.Kind.COLLABORATOR ? index : null;
    }

    /** Reads what the application has had loaded since, before it can change that. */
    void readLoaded() {
        for (int i = unloaded.size() - 1; i >= 0; i--) {
            int index = unloaded.get(i);
            Found lazy = found.get(index);
            Object loaded = Lazies.loaded(lazy.object, fields);
            if (loaded != null) {
                unloaded.remove(i);
                indexes.putIfAbsent(loaded, index);
                found.set(index, new Found(loaded, lazy.depth, lazy.held, lazy.holder));
                nodes.set(index, node(index));
            }
        }
        readFound();
    }

    private void readFound() {
        while (nodes.size() < found.size()) {
            nodes.add(node(nodes.size()));
        }
    }

    private Value value(Object object, int depth, String held, Class<?> holder) {
        budget -= VALUE_BYTES;
        if (object == null) {
            return NULL;
        }
        if (object instanceof String) {
            String string = (String) object;
            boolean fits = string.length() <= budget && Utf8.size(string) <= budget;
            Text text = Texts.start(string, fits ? string.length() : budget > 0 ? CUT_TEXT : 0);
            budget -= (int) Utf8.size(text.utf8) + text.utf16.size();
            return new Value.Builder().text(text).build();
        }
        Value literal = Literals.of(object);
        if (literal != null) {
            budget -= literal.class_name != null ? literal.class_name.length() : 0;
            budget -= literal.constant != null ? literal.constant.type.length() + literal.constant.name.length() : 0;
            return literal;
        }
        Integer index = indexes.get(object);
        if (index == null) {
            Object loaded = Lazies.isLazy(object) ? Lazies.loaded(object, fields) : null;
            if (loaded != null) {
                return value(loaded, depth, held, holder);
            }
            index = found.size();
            indexes.put(object, index);
            found.add(new Found(object, depth, held, holder));
            budget -= NODE_BYTES + object.getClass().getName().length();
        }
        return new Value.Builder().node(index).build();
    }

    private Node node(int index) {
        Found at = found.get(index);
        Object object = at.object;
        Class<?> type = object.getClass();
        Node.Builder node = new Node.Builder().type(type.getTypeName());
        node.earlier = earlier == null ? null : earlier.indexes.get(object);
        node.recorded = labels == null ? null : labels.get(object);
        if (at.depth >= limits.depth || budget <= 0) {
            return node.cut(true).build();
        }
        try {
            if (type.isArray()) {
                readArray(object, node, at.depth + 1);
            } else if (Lazies.isLazy(object)) {
                unloaded.add(index);
                readUnloaded(object, node, at.depth + 1);
            } else if (readCollaborator(at, node)) {
                return node.build();
            } else if (FieldReader.isJdk(type)) {
                readJdk(object, node, at.depth + 1);
            } else if (!Outside.includes(type)) {
                readObject(object, node, at.depth + 1);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
            // Another thread changed it meanwhile, a field's class is missing, or this JDK is built differently.
            return new Node.Builder().type(node.type).earlier(node.earlier).build();
        }
        return node.build();
    }

    /** What an object was before the call, it stays. */
    private boolean readCollaborator(Found at, Node.Builder node) {
        Node before = node.earlier == null ? null : earlier.nodes.get(node.earlier);
        String mocked;
        if (before != null && !before.cut) {
            mocked = before.kind == Node.Kind.COLLABORATOR ? before.type : null;
        } else {
            mocked = at.held == null ? null : collaborators.typeOf(at.object, at.held, at.holder);
        }
        if (mocked != null) {
            int lambda = node.type.indexOf("$$Lambda");
            if (lambda > 0 || at.object.getClass().isAnonymousClass()) {
                node.origin = lambda > 0 ? node.type.substring(0, lambda + 2) : node.type;
            }
            node.kind(Node.Kind.COLLABORATOR).type(mocked);
        }
        return mocked != null;
    }

    private void readUnloaded(Object lazy, Node.Builder node, int depth) {
        if (Lazies.isProxy(lazy)) {
            Map.Entry<String, Object> id = Lazies.identifier(lazy, fields);
            node.kind(Node.Kind.OBJECT).type(lazy.getClass().getSuperclass().getName());
            node.fields.add(new Field(id.getKey(), value(id.getValue(), depth, OBJECT, null)));
        }
    }

    private void readArray(Object array, Node.Builder node, int depth) {
        node.kind = Node.Kind.ARRAY;
        int length = usedLength(array);
        node.length = length == Array.getLength(array) ? null : Array.getLength(array);
        if (array instanceof byte[]) {
            node.cut = length > budget;
            node.data = ByteString.of((byte[]) array, 0, node.cut ? 0 : length);
            budget -= node.data.size();
            return;
        }
        String element = array.getClass().getComponentType().getName();
        for (int i = 0; i < length && i < limits.elements && budget > 0; i++) {
            node.items.add(value(Array.get(array, i), depth, element, null));
        }
        node.cut = node.items.size() < length;
    }

    private static int usedLength(Object array) {
        int length = Array.getLength(array);
        if (length < LONG_RUN || length > LONGEST_BUFFER) {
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
        return length - used < LONG_RUN ? length : used;
    }

    private void readJdk(Object object, Node.Builder node, int depth) throws ReflectiveOperationException {
        if (object instanceof Collection || object instanceof Map) {
            JdkCollections.Content content = new JdkCollections(fields).read(object, limits.elements);
            if (content != null) {
                node.type(content.type).kind(content.kind);
                for (Map.Entry<String, Object> setting : content.settings.entrySet()) {
                    node.fields.add(new Field(setting.getKey(), value(setting.getValue(), depth, OBJECT, null)));
                }
                int step = content.kind == Node.Kind.MAP ? 2 : 1;
                for (int i = 0; i < content.items.size() && (budget > 0 || i % step != 0); i++) {
                    node.items.add(value(content.items.get(i), depth, OBJECT, null));
                }
                node.cut = content.cut || node.items.size() < content.items.size();
            }
            return;
        }
        JdkValues.Parts parts = new JdkValues(fields).read(object, budget);
        if (parts != null) {
            node.type(parts.type).kind(Node.Kind.JDK_VALUE);
            for (Object part : parts.values) {
                node.items.add(value(part, depth, OBJECT, null));
            }
        }
    }

    private void readObject(Object object, Node.Builder node, int depth) throws ReflectiveOperationException {
        node.kind = Node.Kind.OBJECT;
        for (java.lang.reflect.Field field : fields.of(object.getClass())) {
            // Hibernate and other tools add such fields to entities.
            if (!field.getName().startsWith("$$")) {
                budget -= field.getName().length();
                Value value = value(field.get(object), depth, field.getType().getName(), object.getClass());
                node.fields.add(new Field(field.getName(), value));
            }
        }
        if (object instanceof Throwable) {
            Value message = value(fields.read(object, "detailMessage"), depth, OBJECT, null);
            node.fields.add(new Field("detailMessage", message));
        }
    }
}
