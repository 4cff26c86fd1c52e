package dev.evertest.catalog;

/** The entries of all libraries for a key of the {@link Catalog} that lists methods. */
public final class MethodList {
    private final Entry[] entries;

    MethodList(String spaceSeparated) {
        String[] texts = NameList.split(spaceSeparated);
        entries = new Entry[texts.length];
        for (int i = 0; i < texts.length; i++) {
            entries[i] = new Entry(texts[i]);
        }
    }

    /** Whether any entry matches the method, in any of its overloads. The class is given by its binary name. */
    public boolean matches(String className, String methodName) {
        for (Entry entry : entries) {
            if ((entry.isPrefix ? methodName.startsWith(entry.method) : methodName.equals(entry.method))
                    && entry.isOf(className)) {
                return true;
            }
        }
        return false;
    }

    /** Whether any entry may match a method of the class. */
    public boolean hasOwner(String className) {
        for (Entry entry : entries) {
            if (entry.isOf(className)) {
                return true;
            }
        }
        return false;
    }

    /** One parsed entry, such as {@code java.util.Objects#require*}. */
    private static final class Entry {
        final String owner;
        final String method;
        final boolean isPrefix;

        Entry(String text) {
            int hash = text.indexOf('#');
            isPrefix = text.endsWith("*");
            owner = text.substring(0, hash);
            method = text.substring(hash + 1, text.length() - (isPrefix ? 1 : 0));
        }

        boolean isOf(String className) {
            return owner.equals("*") || NameList.isWithin(className, owner);
        }
    }
}
