package dev.evertest.agent;

import dev.evertest.core.BootstrapClasses;
import dev.evertest.core.jvm.Jvm;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/**
 * Keeps HotSpot's optimising compiler, C2, away from the agent's code, which the quick compiler C1 compiles instead.
 *
 * <p>The agent is busiest in a JVM's first seconds. Without this, C2 spends half of that time on the agent, while the
 * application's hot methods wait in its queue.
 */
final class CompilerDirectives {
    /**
     * The reports of exceptions are not listed, so C2 still compiles those, with all that they call, for a program that
     * throws often. Nor are the probes, which it inlines. It also compiles the stack's check, which is tiny and runs often.
     */
    private static final String DIRECTIVE = ("[{match: \"dev/evertest/core/StackReserve.*\", c2: {Exclude: false}},"
                    + " {match: [\"dev/evertest/*.*\", \"@CallReport.entered*\", \"@CallReport.returned*\","
                    + " \"@CallSiteHook.report*\", \"@CallSiteHook.find\"], c2: {Exclude: true}}]")
            .replace("@", BootstrapClasses.PREFIX.replace('.', '/'));

    /** With these flags there is no C1, so the agent would stay interpreted. */
    private static final Pattern ONLY_C2 = Pattern.compile("-XX:-TieredCompilation|CompilationMode=high-only");

    /** The public way to these commands would start the platform's MBean server, and with it {@code java.util.logging}. */
    private static final String COMMANDS = "com.sun.management.internal.DiagnosticCommandImpl";

    private static final String LIBRARY_LOADER = "com.sun.management.internal.PlatformMBeanProviderImpl";

    private CompilerDirectives() {}

    static void add(Instrumentation instrumentation) {
        try {
            Class<?> type = Class.forName(COMMANDS, false, null);
            Class.forName(LIBRARY_LOADER, true, null);
            Jvm.CURRENT.open(instrumentation, type);
            Object commands = accessible(type, "getDiagnosticCommandMBean").invoke(null);
            Method execute = accessible(type, "executeDiagnosticCommand", String.class);
            if (ONLY_C2.matcher((String) execute.invoke(commands, "VM.flags")).find()) {
                return;
            }
            // `createTempFile` would fix the temporary folder before the application could choose another, and a file
            // channel would do the same to `java.net.preferIPv4Stack`.
            File file = new File(System.getProperty("java.io.tmpdir"), "evertest-" + System.nanoTime() + ".json");
            if (file.createNewFile()) {
                try (OutputStream out = new FileOutputStream(file)) {
                    out.write(DIRECTIVE.getBytes(StandardCharsets.UTF_8));
                    execute.invoke(commands, "Compiler.directives_add \"" + file + "\"");
                } finally {
                    boolean unused = file.delete();
                }
            }
        } catch (ReflectiveOperationException | IOException | RuntimeException | LinkageError unavailable) {
            // This is Java 8, or a JVM without `jdk.management` or a temporary folder. It only warms up more slowly.
        }
    }

    private static Method accessible(Class<?> type, String name, Class<?>... parameters) throws NoSuchMethodException {
        Method method = type.getDeclaredMethod(name, parameters);
        method.setAccessible(true);
        return method;
    }
}
