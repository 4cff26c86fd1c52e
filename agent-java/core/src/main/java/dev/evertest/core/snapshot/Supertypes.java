package dev.evertest.core.snapshot;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Immutable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Lists the names of a class and all its supertypes. Rules compare names, because the application may lack a rule's type. */
public final class Supertypes {
    private static final ClassValue<Set<String>> NAMES = new ClassValue<Set<String>>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            Set<String> names = new LinkedHashSet<>(Immutable.list(type.getName()));
            if (type.getSuperclass() != null) {
                names.addAll(get(type.getSuperclass()));
            }
            for (Class<?> implemented : type.getInterfaces()) {
                names.addAll(get(implemented));
            }
            return names;
        }
    };

    private Supertypes() {}

    public static Set<String> of(Class<?> type) {
        return NAMES.get(type);
    }

    /** Whether the class or one of its supertypes is within one of these packages or classes. */
    public static boolean anyWithin(Class<?> type, List<String> prefixes) {
        if (!prefixes.isEmpty()) {
            for (String name : of(type)) {
                if (WatchScope.matches(prefixes, name)) {
                    return true;
                }
            }
        }
        return false;
    }
}
