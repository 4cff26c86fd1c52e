package dev.evertest.verifier.sandbox;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.WatchScope;
import dev.evertest.protocol.Load;
import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The parent of every {@link ProjectClassLoader}. It finds all resources on the class path, but defines only the
 * classes of test libraries. Those are not loaded afresh, since they hold none of the project's state and take seconds
 * to start.
 */
public final class TestLibraryClassLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final WatchScope watched;

    /** The starts of the URLs of the project's own files. */
    private final List<String> ownPrefixes = new ArrayList<>();

    /** A search goes through every jar, and each class is loaded many times. */
    private final Map<String, URL> classFiles = new ConcurrentHashMap<>();

    /** {@code jdk} supplies the JDK and the bootstrap classes, and must not show the rest of the verifier. */
    public TestLibraryClassLoader(Load load, ClassLoader jdk) throws MalformedURLException {
        super(new URL[0], jdk);
        this.watched = new WatchScope(load.include, load.exclude);
        for (String entry : load.classpath) {
            addURL(new File(entry).toURI().toURL());
        }
        for (String entry : load.own_entries) {
            String url = new File(entry).toURI().toURL().toString();
            ownPrefixes.add(url.endsWith("/") ? url : "jar:" + url + "!/");
        }
    }

    /** Returns null for a class of the JDK, or a missing one. */
    URL classFile(String className) {
        return classFiles.computeIfAbsent(className, name -> findResource(name.replace('.', '/') + ".class"));
    }

    boolean isOwn(URL file) {
        return ownPrefixes.stream().anyMatch(file.toString()::startsWith);
    }

    @Override
    public URL findResource(String name) {
        URL file = super.findResource(name);
        noteResource(name, file);
        return file;
    }

    @Override
    public Enumeration<URL> findResources(String name) throws IOException {
        List<URL> files = Collections.list(super.findResources(name));
        files.forEach(file -> noteResource(name, file));
        return Collections.enumeration(files);
    }

    private void noteResource(String name, URL file) {
        if (file != null && !name.endsWith(".class") && isOwn(file)) {
            FileUsage.noteLasting(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        // A project may itself be one of these libraries, and then its classes need their hooks.
        if (!Catalog.TEST_TOOL_PACKAGES.matches(name) || watched.contains(name)) {
            throw new ClassNotFoundException(name);
        }
        return super.findClass(name);
    }
}
