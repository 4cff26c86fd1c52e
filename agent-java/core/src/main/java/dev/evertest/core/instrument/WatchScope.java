package dev.evertest.core.instrument;

import dev.evertest.catalog.Catalog;
import dev.evertest.catalog.NameList;
import dev.evertest.core.jvm.Immutable;
import java.util.List;

/** Decides which classes are watched. A prefix names a package and its subpackages, or a class and its nested classes. */
public final class WatchScope {
    /** Reading this initialises the catalog at start-up, rather than on an application's thread that is short of stack. */
    private static final NameList GENERATED_CLASS_MARKERS = Catalog.GENERATED_CLASS_MARKERS;

    private final List<String> include;
    private final List<String> exclude;

    public WatchScope(List<String> include, List<String> exclude) {
        this.include = Immutable.listCopy(include);
        this.exclude = Immutable.listCopy(exclude);
    }

    public boolean contains(String className) {
        return matches(include, className) && !matches(exclude, className) && !isGenerated(className);
    }

    /** Whether a framework generated this class at run time. */
    public static boolean isGenerated(String className) {
        return GENERATED_CLASS_MARKERS.matches(className);
    }

    /** Whether the class is within one of these packages or classes. */
    public static boolean matches(List<String> prefixes, String className) {
        for (String prefix : prefixes) {
            if (NameList.isWithin(className, prefix)) {
                return true;
            }
        }
        return false;
    }
}
