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
        String refusal = start(null, options, instrumentation);
        if (refusal != null) {
            System.err.println("evertest: off, because " + refusal);
        }
    }

    /**
     * Starts the agent in a running JVM. The text has three lines: a file to write to if the agent stays off, the jar,
     * and the options. The jar is named because this class may come from the jar of an earlier attempt.
     */
    public static void agentmain(String replyAndOptions, Instrumentation instrumentation) throws IOException {
        String[] parts = replyAndOptions.split("\n", 3);
        String refusal = start(new File(parts[1]), parts[2], instrumentation);
        if (refusal != null) {
            Files.write(Paths.get(parts[0]), refusal.getBytes(StandardCharsets.UTF_8));
        }
    }

    /** Returns null or the reason why the agent stays off. {@code attached} is null under {@code -javaagent}. */
    private static String start(File attached, String options, Instrumentation instrumentation) {
        try {
            String version = System.getProperty("java.specification.version");
            if (version.equals("9") || version.equals("10")) {
                return "it needs Java 8, or 11 or newer, and this is Java " + version;
            }
            URL jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
            // Java 8 has no platform class loader, and its boot loader has all that the agent uses.
            ClassLoader platform = version.equals("1.8")
                    ? null
                    : (ClassLoader) ClassLoader.class
                            .getMethod("getPlatformClassLoader")
                            .invoke(null);
            return (String) new IsolatedLoader(attached == null ? new File(jar.toURI()) : attached, platform)
                    .loadClass("dev.evertest.agent.Agent")
                    .getMethod("start", String.class, Instrumentation.class, boolean.class)
                    .invoke(null, options, instrumentation, attached != null);
        } catch (InvocationTargetException e) {
            return "it failed to start: " + e.getCause();
        } catch (Throwable e) {
            return "it failed to start: " + e;
        }
    }
}
