package dev.evertest.agent;

import dev.evertest.core.DropReason;
import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Backports;
import dev.evertest.core.redact.Vocabulary;
import dev.evertest.core.snapshot.FieldReader;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Holds the words that redaction may keep because the program's code has them. It adds the words of library classes
 * once their objects are captured.
 */
public final class ProgramVocabulary {
    public final Vocabulary vocabulary = Vocabulary.standard();

    private final WatchScope watched;
    private final DropCounter drops;
    private final Queue<WeakReference<Class<?>>> captured = new ConcurrentLinkedQueue<>();
    private final Set<Class<?>> learned = Collections.newSetFromMap(new WeakHashMap<>());

    ProgramVocabulary(WatchScope watched, DropCounter drops) {
        this.watched = watched;
        this.drops = drops;
    }

    /** Only queues the class, since this runs on the application's threads and must not read a file. */
    void noteCaptured(Class<?> type) {
        if (!FieldReader.isJdk(type)) {
            captured.add(new WeakReference<>(type));
        }
    }

    /** Learns the words of the queued classes. The agent's thread calls this at each tick and before it redacts. */
    public void learnCaptured() {
        for (WeakReference<Class<?>> next = captured.poll(); next != null; next = captured.poll()) {
            learn(next.get());
        }
    }

    private void learn(Class<?> type) {
        if (type == null || FieldReader.isJdk(type) || !learned.add(type)) {
            return;
        }
        learn(type.getSuperclass());
        for (Class<?> implemented : type.getInterfaces()) {
            learn(implemented);
        }
        // The transformer has already learned the words of a watched class.
        if (watched.contains(type.getName()) || !isOnlyJdkCode(type.getClassLoader())) {
            return;
        }
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            if (file != null) {
                vocabulary.learnClass(Backports.readAllBytes(file));
            }
        } catch (IOException | RuntimeException unreadable) {
            drops.count(DropReason.VOCABULARY_UNREADABLE, unreadable);
        }
    }

    /** Tells whether a loader and its parents are the JDK's. Asking any other for a file would run application code. */
    private static boolean isOnlyJdkCode(ClassLoader loader) {
        if (loader == null) {
            return true;
        }
        String name = loader.getClass().getName();
        return (name.startsWith("jdk.internal.") || name.startsWith("sun.misc.Launcher$"))
                && isOnlyJdkCode(loader.getParent());
    }
}
