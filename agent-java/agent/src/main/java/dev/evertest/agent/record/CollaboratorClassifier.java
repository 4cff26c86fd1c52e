package dev.evertest.agent.record;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.OpaqueTypes;
import dev.evertest.core.snapshot.Supertypes;
import dev.evertest.protocol.Rules;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.time.Clock;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.tree.ClassNode;

/**
 * Decides whether an object is a collaborator, which a test mocks, or a value, which a test rebuilds. It goes by the
 * object's class, by how the object is held and by what it holds. The libraries' names come from the {@link Catalog}.
 */
public final class CollaboratorClassifier implements CollaboratorPredicate {
    /** What the class of an object alone says about it. */
    private enum Category {
        /** The object is never a collaborator. */
        NEVER,
        /** The object is a collaborator. */
        ALWAYS,
        /** The object is a collaborator, and may make one of the object that holds it. */
        RESOURCE,
        /** The answer depends on how the object is held, and on what it holds. */
        UNDECIDED
    }

    private static final ClassValue<Category> CATEGORIES = new ClassValue<Category>() {
        @Override
        protected Category computeValue(Class<?> type) {
            if (OpaqueTypes.isIgnored(type)
                    || OpaqueTypes.isPublisher(type)
                    || Annotation.class.isAssignableFrom(type)
                    || Catalog.UNMOCKED_CLASSES.matches(type.getName())) {
                return Category.NEVER;
            }
            if (OpaqueTypes.isResource(type)) {
                return Category.RESOURCE;
            }
            boolean isJdk = FieldReader.isJdk(type);
            // A test can set the JDK's own clocks, so only another kind of clock needs a mock.
            if (OpaqueTypes.isGenerated(type)
                    || Catalog.COLLABORATOR_TYPES.matchesAny(Supertypes.of(type))
                    || (!isJdk && Clock.class.isAssignableFrom(type))) {
                return Category.ALWAYS;
            }
            return isJdk || Throwable.class.isAssignableFrom(type) ? Category.NEVER : Category.UNDECIDED;
        }
    };

    private final WatchScope watched;
    private final FieldReader fields;

    /** The names of the bean classes. They come from class files, because reflection on annotations could initialise the application's enums. */
    private final Set<String> beans = ConcurrentHashMap.newKeySet();

    /** The fields of each class that may hold a thread or a resource. */
    private final ClassValue<Field[]> objectFields = new ClassValue<Field[]>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
            return fields.of(type).stream()
                    .filter(field -> !field.getType().isPrimitive()
                            && !field.getType().isArray()
                            && field.getType() != String.class)
                    .toArray(Field[]::new);
        }
    };

    private final ClassValue<Boolean> isWatched = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return watched.contains(type.getName());
        }
    };

    private volatile Rules rules;

    public CollaboratorClassifier(WatchScope watched, FieldReader fields, Rules rules) {
        this.watched = watched;
        this.fields = fields;
        this.rules = rules;
    }

    /** Notes whether a container manages a class. A bean that only holds settings is rebuilt like any value. */
    public void learn(ClassNode type) {
        if (MethodRole.hasAnnotation(Catalog.BEAN_ANNOTATIONS, type.visibleAnnotations)
                && !MethodRole.hasAnnotation(Catalog.SETTINGS_ANNOTATIONS, type.visibleAnnotations)) {
            beans.add(type.name.replace('/', '.'));
        }
    }

    /** Applies the collector's latest rules, which may add and remove collaborator types. */
    void follow(Rules next) {
        rules = next;
    }

    @Override
    public String typeOf(Object object, String declaredType, Class<?> holder) {
        Class<?> type = object.getClass();
        Rules current = rules;
        if (Supertypes.anyWithin(type, current.not_collaborators)
                || (!Supertypes.anyWithin(type, current.collaborators)
                        && !isCollaboratorByDefault(object, declaredType, holder))) {
            return null;
        }
        if (!declaredType.equals("java.lang.Object") && Supertypes.of(type).contains(declaredType)) {
            return declaredType;
        }
        if (OpaqueTypes.isGenerated(type) || Jvm.CURRENT.isAnonymous(type)) {
            boolean hasSuperclass = type.getSuperclass() != Object.class && type.getSuperclass() != Proxy.class;
            return (hasSuperclass || type.getInterfaces().length == 0 ? type.getSuperclass() : type.getInterfaces()[0])
                    .getName();
        }
        return type.getName();
    }

    @Override
    public boolean isContext(Object object, String declaredType) {
        Class<?> type = object.getClass();
        Class<?> declared = type;
        while (declared != null && !declared.getName().equals(declaredType)) {
            declared = declared.getSuperclass();
        }
        // A type that is none of the superclasses is an interface.
        return declared == null
                && CATEGORIES.get(type) == Category.UNDECIDED
                && !declaredType.startsWith("java.")
                && !isWatched.get(type)
                && !Supertypes.anyWithin(type, rules.not_collaborators);
    }

    private boolean isCollaboratorByDefault(Object object, String declaredType, Class<?> holder) {
        Class<?> type = object.getClass();
        Category category = CATEGORIES.get(type);
        if (category != Category.UNDECIDED) {
            return category != Category.NEVER;
        }
        boolean isUnwatched = !isWatched.get(type);
        // A library's object in a bean's field was probably injected.
        if (beans.contains(type.getName())
                || (isUnwatched
                        && holder != null
                        && beans.contains(holder.getName())
                        && !(object instanceof Iterable || object instanceof Map))) {
            return true;
        }
        boolean isHeldAsSupertype = !declaredType.equals(type.getName()) && !declaredType.equals("java.lang.Object");
        if (isHeldAsSupertype
                && (Catalog.COLLABORATOR_SUFFIXES.matches(declaredType)
                        || (isUnwatched
                                && Jvm.CURRENT.isAnonymous(type)
                                && !declaredType.startsWith("java.io.")
                                && !(object instanceof Iterable)))) {
            return true;
        }
        return (isHeldAsSupertype || holder != null) && holdsResource(object);
    }

    private boolean holdsResource(Object object) {
        for (Field field : objectFields.get(object.getClass())) {
            Object value = FieldReader.get(field, object);
            if (value instanceof Thread || (value != null && CATEGORIES.get(value.getClass()) == Category.RESOURCE)) {
                return true;
            }
        }
        return false;
    }
}
