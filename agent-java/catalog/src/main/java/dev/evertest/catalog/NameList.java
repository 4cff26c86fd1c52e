package dev.evertest.catalog;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The entries of all libraries for a key of the {@link Catalog} that lists classes or other names.
 *
 * <p>It compares names only, so it loads no class, and the application need not have the library.
 */
public final class NameList {
    /** How a key's entries match a name. {@code catalog/README.md} has an example of each form. */
    enum Form {
        TYPE,
        CLASS,
        NAME,
        PREFIX,
        SUFFIX,
        SUBSTRING
    }

    private final Form form;
    private final String[] entries;

    NameList(Form form, String spaceSeparated) {
        this.form = form;
        this.entries = split(spaceSeparated);
    }

    /** Whether any entry matches the name. A class is given by its binary name, with dots. */
    public boolean matches(String name) {
        for (String entry : entries) {
            if (entryMatches(entry, name)) {
                return true;
            }
        }
        return false;
    }

    /** Whether any entry matches any of the names, such as those of a class and its supertypes. */
    public boolean matchesAny(Iterable<String> names) {
        for (String name : names) {
            if (matches(name)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the entries in alphabetical order. */
    public List<String> entries() {
        return Collections.unmodifiableList(Arrays.asList(entries));
    }

    /** Whether a class is {@code outer}, is nested in it, or is in the package {@code outer} or one below it. */
    public static boolean isWithin(String className, String outer) {
        return className.startsWith(outer)
                && (className.length() == outer.length() || isSeparator(className.charAt(outer.length())));
    }

    static String[] split(String spaceSeparated) {
        return spaceSeparated.trim().isEmpty()
                ? new String[0]
                : spaceSeparated.trim().split(" ", -1);
    }

    /** A switch would need a class of its own, which would be loaded on an application's thread. */
    private boolean entryMatches(String entry, String name) {
        if (form == Form.TYPE) {
            return isWithin(name, entry);
        }
        if (form == Form.CLASS) {
            return name.equals(entry);
        }
        if (form == Form.NAME) {
            int start = name.length() - entry.length();
            return name.endsWith(entry) && (start == 0 || isSeparator(name.charAt(start - 1)));
        }
        if (form == Form.PREFIX) {
            return name.startsWith(entry);
        }
        return form == Form.SUFFIX ? name.endsWith(entry) : name.contains(entry);
    }

    private static boolean isSeparator(char c) {
        return c == '.' || c == '$';
    }
}
