package dev.evertest.verifier;

import dev.evertest.core.BootstrapClasses;
import dev.evertest.verifier.junit.SuiteRunner;
import dev.evertest.verifier.rpc.RpcServer;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/**
 * The entry point of the JVM in which the analyzer runs a project's code.
 *
 * <p>This class must not mention a bootstrap class such as {@code Guard}, because it is linked before {@link
 * #agentmain} has defined them.
 */
public final class Verifier {
    private static Instrumentation instrumentation;

    private Verifier() {}

    /** Runs first when the jar is given with {@code -javaagent}. */
    public static void premain(String options, Instrumentation given) throws IOException, ReflectiveOperationException {
        agentmain(options, given);
    }

    /** Runs first when the jar is started with {@code java -jar}. */
    public static void agentmain(String options, Instrumentation given)
            throws IOException, ReflectiveOperationException {
        instrumentation = given;
        BootstrapClasses.define(given, "CallSiteHook", "TiedLambda", "ProbeListener", "CallReport", "Probe", "Guard");
    }

    /**
     * With one argument, the scratch folder, serves the analyzer's requests. With two, runs a project's own tests: the
     * first file holds the request, and the second receives the events.
     */
    public static void main(String[] arguments)
            throws IOException, UnmodifiableClassException, ReflectiveOperationException {
        if (arguments.length == 1) {
            RpcServer.serve(instrumentation, arguments[0]);
        } else {
            SuiteRunner.run(instrumentation, arguments[0], arguments[1]);
        }
    }
}
