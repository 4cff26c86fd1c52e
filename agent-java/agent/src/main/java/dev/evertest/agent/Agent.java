package dev.evertest.agent;

import dev.evertest.core.BootstrapClasses;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/**
 * The class that the launcher calls. It mentions no bootstrap class, because those are not defined yet when it loads.
 */
public final class Agent {
    private Agent() {}

    /**
     * Starts the agent, and returns null or the reason why it stays off. When it is attaching to a running JVM, it also
     * instruments the classes that are already loaded.
     */
    public static String start(String optionText, Instrumentation instrumentation, boolean isAttaching)
            throws IOException, ReflectiveOperationException {
        Log.initialize();
        AgentOptions options;
        try {
            options = AgentOptions.parse(optionText, System.getenv());
        } catch (IllegalArgumentException problem) {
            return problem.getMessage();
        }
        if (!options.enabled) {
            return null;
        }
        if (BootstrapClasses.present()) {
            return "it is already attached to this JVM";
        }
        BootstrapClasses.define(instrumentation, "CallSiteHook", "TiedLambda", "ProbeListener", "CallReport", "Probe");
        AgentStartup.start(options, instrumentation, isAttaching);
        return null;
    }
}
