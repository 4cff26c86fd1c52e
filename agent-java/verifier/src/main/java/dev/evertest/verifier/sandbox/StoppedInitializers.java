package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Remembers the static initialisers that a guard has stopped.
 *
 * <p>The JVM never runs a failed initialiser again, and in a new class loader it would only meet the same guard. So the
 * loader is kept, and each later use of the class counts as that refusal.
 *
 * <p>Many libraries open a cache or a log as they start, whichever test runs first. Such a write fails as it would on a
 * read-only disk, and counts as refused only if the initialiser cannot do without it.
 */
public final class StoppedInitializers {
    /** The JVM's message about a class whose initialiser has failed is this, followed by the class's name. */
    private static final String UNUSABLE = "Could not initialize class ";

    /** Matches a path that has one of these words in its last two names. */
    private static final Pattern CACHE_OR_LOG = Pattern.compile("(?i)(^|[^a-z])(cache|log)s?([^a-z/][^/]*)?(/[^/]*)?$");

    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    /** The classes that were being initialised at a refusal in the current request, each with the refused action. */
    private static final Map<Class<?>, String> INTERRUPTED = new ConcurrentHashMap<>();

    /** The same for those that have only failed to write a cache or a log. */
    private static final Map<Class<?>, String> WITHOUT_A_FILE = new ConcurrentHashMap<>();

    /** The refused action for each class whose initialiser has failed because of it. */
    private static final Map<String, String> FAILED = new ConcurrentHashMap<>();

    private StoppedInitializers() {}

    /** Begins to listen to the guards. */
    public static void watch() {
        Guard.refusalListener = action -> noteRunning(INTERRUPTED, action);
        Guard.isOptionalWrite =
                path -> CACHE_OR_LOG.matcher(path).find() && noteRunning(WITHOUT_A_FILE, "write to " + path);
        Guard.missingClassListener = StoppedInitializers::noteMissingClass;
    }

    /**
     * Ends a request. Returns whether an initialiser has caught a refusal and gone on. Its class then has a state that it
     * would not have without the guards, and must be loaded again.
     */
    public static boolean anyWentOn() {
        WITHOUT_A_FILE.forEach((type, action) -> {
            if (!isUsable(type, action)) {
                Guard.noteRefusal(action);
            }
        });
        boolean wentOn = false;
        for (Map.Entry<Class<?>, String> each : INTERRUPTED.entrySet()) {
            wentOn |= isUsable(each.getKey(), each.getValue());
        }
        WITHOUT_A_FILE.clear();
        INTERRUPTED.clear();
        return wentOn;
    }

    /** Tells whether a class's initialiser has come to its end, and otherwise blames the action. */
    private static boolean isUsable(Class<?> type, String action) {
        try {
            Class.forName(type.getName(), true, type.getClassLoader());
            return true;
        } catch (NoClassDefFoundError | ClassNotFoundException failed) {
            FAILED.put(type.getName(), action);
            return false;
        }
    }

    /** Adds the classes that the calling thread is initialising. Returns whether there are any. */
    private static boolean noteRunning(Map<Class<?>, String> classes, String action) {
        List<StackWalker.StackFrame> initializers = STACK.walk(frames ->
                frames.filter(it -> it.getMethodName().equals("<clinit>")).collect(Collectors.toList()));
        initializers.forEach(frame -> classes.putIfAbsent(frame.getDeclaringClass(), action));
        return !initializers.isEmpty();
    }

    private static void noteMissingClass(String message) {
        String action = message.startsWith(UNUSABLE) ? FAILED.get(message.substring(UNUSABLE.length())) : null;
        if (action != null) {
            Guard.noteRefusal(action);
        }
    }
}
