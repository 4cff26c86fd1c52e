package dev.evertest.launcher;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;

/** The entry point of {@code -javaagent}. Whatever goes wrong, the application starts. */
public final class Launcher {
    private Launcher() {}

    public static void premain(String options, Instrumentation instrumentation) {
        try {
            String version = System.getProperty("java.specification.version");
            if (version.startsWith("1.") || Integer.parseInt(version) < 11) {
                System.err.println("evertest: off, because it needs Java 11 or newer and this is Java " + version);
                return;
            }
            URL jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
            // The platform class loader, which Java 8's API has no name for.
            ClassLoader platform = (ClassLoader)
                    ClassLoader.class.getMethod("getPlatformClassLoader").invoke(null);
            new IsolatedLoader(new File(jar.toURI()), platform)
                    .loadClass("dev.evertest.agent.Agent")
                    .getMethod("start", String.class, Instrumentation.class)
                    .invoke(null, options, instrumentation);
        } catch (InvocationTargetException e) {
            System.err.println("evertest: off, because it failed to start: " + e.getCause());
        } catch (Throwable e) {
            System.err.println("evertest: off, because it failed to start: " + e);
        }
    }
}
