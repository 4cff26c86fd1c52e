package dev.evertest.launcher;

import java.lang.reflect.InvocationTargetException;

/**
 * Loads the agent into another JVM. It uses reflection, since this jar is compiled for Java 8, whose API lacks that.
 */
public final class Attacher {
    private Attacher() {}

    /** The arguments are the process's id, the jar, and the text for {@link Launcher#agentmain}. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        Class<?> machine = Class.forName("com.sun.tools.attach.VirtualMachine");
        try {
            Object target = machine.getMethod("attach", String.class).invoke(null, arguments[0]);
            machine.getMethod("loadAgent", String.class, String.class).invoke(target, arguments[1], arguments[2]);
            machine.getMethod("detach").invoke(target);
        } catch (InvocationTargetException refused) {
            String message = String.valueOf(refused.getCause().getMessage());
            // Java 8 reports success as a plain 0, which later versions take for an error.
            if (!message.equals("0") && !message.endsWith("agent library: 0")) {
                System.err.println(message);
                System.exit(1);
            }
        }
    }
}
