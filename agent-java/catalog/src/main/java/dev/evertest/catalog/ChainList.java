package dev.evertest.catalog;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** The entries of all libraries for a key of the {@link Catalog} that gives some classes a chain of calls each. */
public final class ChainList {
    private final String[] entries;

    ChainList(String spaceSeparated) {
        entries = NameList.split(spaceSeparated);
    }

    /** Returns the names of the methods in a class's chain. The list is empty if the class has none. */
    public List<String> of(String className) {
        for (String entry : entries) {
            if (entry.startsWith(className + "#")) {
                return Arrays.asList(entry.substring(className.length() + 1).split("\\.", -1));
            }
        }
        return Collections.emptyList();
    }
}
