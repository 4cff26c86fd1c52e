package dev.evertest.core.integrations.jdk;

import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.jvm.Jvm;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Identifies the JDK's own classes. */
public final class JdkClasses {
    private JdkClasses() {}

    /** Goes by the class loader, because libraries have packages in {@code javax} and {@code com.sun} too. */
    public static boolean contains(Class<?> type) {
        return Jvm.CURRENT.isJdkClass(type.getClassLoader(), type.getName());
    }

    /** Puts {@code prefix} before each of the space-separated names. */
    static Set<String> names(String prefix, String spaceSeparated) {
        List<String> names = new ArrayList<>();
        for (String name : spaceSeparated.split(" ", -1)) {
            names.add(prefix + name);
        }
        return Immutable.setCopy(names);
    }
}
