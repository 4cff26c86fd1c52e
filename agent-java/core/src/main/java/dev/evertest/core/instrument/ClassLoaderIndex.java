package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Jvm;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/** Tracks which class loaders have which methods, without keeping a loader alive. It is not thread-safe. */
final class ClassLoaderIndex {
    /** The reference is a phantom one, so that it waits for finalizers, which may still run the loader's code. */
    private static final class LoaderMethods extends PhantomReference<ClassLoader> {
        final Set<WatchedMethod> methods = Collections.newSetFromMap(new IdentityHashMap<>(2));

        LoaderMethods(ClassLoader loader, ReferenceQueue<ClassLoader> collected) {
            super(loader, collected);
        }
    }

    /** The key is not the loader itself, whose {@code hashCode} may be application code. */
    private final Map<Object, LoaderMethods> byLoader = new WeakHashMap<>();

    /** Keeps the references reachable, since an unreachable reference is never queued. */
    private final Set<LoaderMethods> all = new HashSet<>();

    private final ReferenceQueue<ClassLoader> collected = new ReferenceQueue<>();

    /** A null {@code loader} stands for one that is never collected. */
    void add(ClassLoader loader, WatchedMethod method) {
        if (loader == null) {
            method.loaders++;
            return;
        }
        LoaderMethods contents = byLoader.get(Jvm.CURRENT.keyOf(loader));
        if (contents == null) {
            contents = new LoaderMethods(loader, collected);
            byLoader.put(Jvm.CURRENT.keyOf(loader), contents);
            all.add(contents);
        }
        method.loaders += contents.methods.add(method) ? 1 : 0;
    }

    /** Returns each method once, after its last loader has been collected. */
    List<WatchedMethod> takeUnloaded() {
        List<WatchedMethod> unloaded = new ArrayList<>();
        for (LoaderMethods gone = (LoaderMethods) collected.poll();
                gone != null;
                gone = (LoaderMethods) collected.poll()) {
            all.remove(gone);
            for (WatchedMethod method : gone.methods) {
                if (--method.loaders == 0) {
                    unloaded.add(method);
                }
            }
            // The map drops its stale entries only when it is used.
            int unused = byLoader.size();
        }
        return unloaded;
    }
}
