package dev.evertest.core;

import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Jvm;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;

/**
 * Defines the classes of {@code dev.evertest.bootstrap}, which the build renames into {@code java.lang}.
 *
 * <p>Every class loader and module sees that package, OSGi's too. Appending to the boot class path would
 * make the JVM print a warning about class sharing.
 */
public final class BootstrapClasses {
    public static final String PREFIX = "java.lang.Evertest";

    private BootstrapClasses() {}

    /** Tells whether another copy of evertest has already defined its classes in this JVM. */
    public static boolean present() {
        try {
            Class.forName(PREFIX + "Probe", false, null);
            return true;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }

    /** Defines the named classes. This must run before any class that mentions them is linked. */
    public static void define(Instrumentation instrumentation, String... names)
            throws IOException, ReflectiveOperationException {
        Jvm.CURRENT.open(instrumentation, Object.class);
        for (String name : names) {
            String file = (PREFIX + name).replace('.', '/') + ".class";
            try (InputStream in = BootstrapClasses.class.getClassLoader().getResourceAsStream(file)) {
                Jvm.CURRENT.defineInJavaLang(Backports.readAllBytes(in));
            }
        }
    }
}
