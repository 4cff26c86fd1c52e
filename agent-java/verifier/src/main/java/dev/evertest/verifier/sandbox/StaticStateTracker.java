package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.MethodId;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tracks which static fields of one class loader have been changed. A field's key is its class and its name, with a
 * space between.
 *
 * <p>Loading the project again takes far longer than most runs. A run that uses no field which an earlier run has
 * changed goes as it would in a new loader, so only the other runs have to be repeated in one.
 *
 * <p>A library's field counts as changed only if it is given another value. What changes within its object is nearly
 * always a cache, and most runs use one.
 */
public final class StaticStateTracker {
    /** How much of a field's object graph is compared. A change beyond these limits goes unnoticed. */
    private static final Limits LIMITS = new Limits(6, 200, 64 << 10, 0);

    private final ProjectClassLoader loader;
    private final FieldReader fields;

    /** Looking a field up copies all fields of its class, so each is looked up once. */
    private final Map<String, Optional<Field>> fieldsByKey = new ConcurrentHashMap<>();

    /** The state of each field when a run first used it. */
    private final Map<String, Object> initialStates = new ConcurrentHashMap<>();

    /** The fields that some run has left in another state than their initial one. */
    private final Set<String> changed = new HashSet<>();

    /** The fields that the current run has used. */
    private final Set<String> usedInRun = ConcurrentHashMap.newKeySet();

    /** The fields that have been used since {@link #mark}, each with the value that it had before. */
    private final Map<String, Optional<Object>> valuesAtMark = new ConcurrentHashMap<>();

    StaticStateTracker(ProjectClassLoader loader, FieldReader fields) {
        this.loader = loader;
        this.fields = fields;
    }

    /** Begins a run. */
    public void start() {
        usedInRun.clear();
        mark();
        Guard.initializerDepth = 0;
        Guard.staticAccessListener = this::beforeAccess;
    }

    /** Sets the moment from which {@link #assignedSinceMark} counts. */
    public void mark() {
        valuesAtMark.clear();
    }

    /**
     * Returns the fields that have been given another value. Filling a field that was null counts as lazy
     * initialisation, and is left out.
     */
    public List<MethodId> assignedSinceMark() {
        List<MethodId> assigned = new ArrayList<>();
        for (String key : new TreeSet<>(valuesAtMark.keySet())) {
            Object old = valuesAtMark.get(key).orElse(null);
            Field field = field(key);
            if (old != null && !Modifier.isFinal(field.getModifiers())) {
                Object now = valueOf(key);
                if (field.getType().isPrimitive() ? !old.equals(now) : old != now) {
                    assigned.add(new MethodId(field.getDeclaringClass().getName(), field.getName(), ""));
                }
            }
        }
        return assigned;
    }

    /** Whether a field that an earlier run had changed has been used since {@link #mark}. */
    public boolean isStaleSinceMark() {
        return !Collections.disjoint(valuesAtMark.keySet(), changed);
    }

    /** Ends a run. Returns whether it is stale, which means that it used a field that an earlier run had changed. */
    public boolean stop() {
        Guard.staticAccessListener = null;
        boolean stale = !Collections.disjoint(usedInRun, changed);
        for (String key : usedInRun) {
            if (!changed.contains(key) && !stateOf(key, valueOf(key)).equals(initialStates.get(key))) {
                changed.add(key);
            }
        }
        return stale;
    }

    private void beforeAccess(String key) {
        if (!valuesAtMark.containsKey(key)) {
            Object value = valueOf(key);
            valuesAtMark.put(key, Optional.ofNullable(value));
            if (!initialStates.containsKey(key)) {
                initialStates.put(key, stateOf(key, value));
            }
            usedInRun.add(key);
        }
    }

    private Object stateOf(String key, Object value) {
        Field field = field(key);
        if (field == null || value == null || field.getType().isPrimitive() || value instanceof String) {
            return Optional.ofNullable(value);
        }
        return loader.isOwn(field.getDeclaringClass().getName())
                ? new Snapshot(fields, CollaboratorPredicate.NONE, LIMITS).take(value)
                : System.identityHashCode(value);
    }

    /** Reads a field. This initialises its class, as the instruction that is about to run would. */
    private Object valueOf(String key) {
        Field field = field(key);
        return field == null ? null : FieldReader.get(field, null);
    }

    /** Returns null for an interface's constant that is named through a class, and for a field of the JDK. */
    private Field field(String key) {
        return fieldsByKey
                .computeIfAbsent(key, absent -> Optional.ofNullable(findField(key)))
                .orElse(null);
    }

    private Field findField(String key) {
        String[] classAndField = key.split(" ", -1);
        try {
            for (Class<?> type = loader.type(classAndField[0]); type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (field.getName().equals(classAndField[1])) {
                        return field.trySetAccessible() ? field : null;
                    }
                }
            }
            return null;
        } catch (ClassNotFoundException | NoClassDefFoundError missing) {
            return null;
        }
    }
}
