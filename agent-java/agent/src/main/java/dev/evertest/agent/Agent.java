package dev.evertest.agent;

import dev.evertest.core.BootstrapClasses;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/** What the launcher calls. It mentions no bootstrap class, because they are not defined yet. */
public final class Agent {
    private Agent() {}

    public static void start(String optionText, Instrumentation instrumentation)
            throws IOException, IllegalAccessException {
        Log.open();
        Options options;
        try {
            options = Options.parse(optionText, System.getenv());
        } catch (IllegalArgumentException mistake) {
            Log.line("off, because " + mistake.getMessage());
            return;
        }
        if (!options.enabled) {
            return;
        }
        if (BootstrapClasses.present()) {
            Log.line("already attached to this JVM; the second copy stays off");
            return;
        }
        BootstrapClasses.define(instrumentation, "Listener", "Call", "Probe");
        Assembly.start(options, instrumentation);
    }
}
