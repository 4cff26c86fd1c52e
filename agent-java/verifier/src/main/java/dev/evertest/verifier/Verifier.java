package dev.evertest.verifier;

import dev.evertest.core.BootstrapClasses;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/** The entry point. It mentions no bootstrap class, because they are not defined yet. */
public final class Verifier {
    private static Instrumentation instrumentation;

    private Verifier() {}

    public static void agentmain(String options, Instrumentation given) throws IOException, IllegalAccessException {
        instrumentation = given;
        BootstrapClasses.define(given, "Tap", "Listener", "Call", "Probe", "Guard");
    }

    /** The one argument is the scratch folder. */
    public static void main(String[] arguments) throws IOException, UnmodifiableClassException {
        Server.serve(instrumentation, arguments[0]);
    }
}
