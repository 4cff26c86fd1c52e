package dev.evertest.launcher;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
/** The entry point of {@code -javaagent} and of attaching. Whatever goes wrong, the application goes on. */
public final class Launcher {
    private Launcher() {}

    public static void premain(String options, Instrumentation instrumentation) {
        String refusal = start(options, instrumentation, false);
        if (refusal != null) {
            System.err.println("evertest: off, because " + refusal);
        }
    }

    /** The options follow the name of a file and a line feed. Into that file goes why the agent stays off. */
    public static void agentmain(String replyAndOptions, Instrumentation instrumentation) throws IOException {
        String[] parts = replyAndOptions.split("\n", 2);
        String refusal = start(parts[1], instrumentation, true);
        if (refusal != null) {
            Files.write(Paths.get(parts[0]), refusal.getBytes(StandardCharsets.UTF_8));
        }
    }

    private static String start(String options, Instrumentation instrumentation, boolean running) {
        try {
            String version = System.getProperty("java.specification.version");
            if (version.startsWith("1.") || Integer.parseInt(version) < 11) {
                return "it needs Java 11 or newer and this is Java " + version;
            }
            URL jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
            // The platform class loader, which Java 8's API has no name for.
            ClassLoader platform = (ClassLoader)
                    ClassLoader.class.getMethod("getPlatformClassLoader").invoke(null);
            return (String) new IsolatedLoader(new File(jar.toURI()), platform)
                    .loadClass("dev.evertest.agent.Agent")
                    .getMethod("start", String.class, Instrumentation.class, boolean.class)
                    .invoke(null, options, instrumentation, running);
        } catch (InvocationTargetException e) {
            return "it failed to start: " + e.getCause();
        } catch (Throwable e) {
            return "it failed to start: " + e;
        }
    }
}
