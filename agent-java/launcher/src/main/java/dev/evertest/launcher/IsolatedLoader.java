package dev.evertest.launcher;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Loads the agent and its libraries from a folder of the jar, so that the application never sees them. */
final class IsolatedLoader extends ClassLoader {
    private static final String FOLDER = "evertest-isolated/";

    static {
        registerAsParallelCapable();
    }

    private final File file;
    private final ZipFile jar;

    IsolatedLoader(File file, ClassLoader parent) throws IOException {
        super(parent);
        this.file = file;
        this.jar = new ZipFile(file);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        ZipEntry entry = jar.getEntry(FOLDER + name.replace('.', '/') + ".class");
        if (entry == null) {
            throw new ClassNotFoundException(name);
        }
        try (DataInputStream in = new DataInputStream(jar.getInputStream(entry))) {
            byte[] bytes = new byte[(int) entry.getSize()];
            in.readFully(bytes);
            return defineClass(name, bytes, 0, bytes.length, getClass().getProtectionDomain());
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    @Override
    public InputStream getResourceAsStream(String name) {
        try {
            ZipEntry entry = jar.getEntry(FOLDER + name);
            return entry == null ? null : jar.getInputStream(entry);
        } catch (IOException e) {
            return null;
        }
    }

    /** gRPC finds its name resolver and load balancer through {@code ServiceLoader}. */
    @Override
    protected Enumeration<URL> findResources(String name) throws IOException {
        if (jar.getEntry(FOLDER + name) == null) {
            return Collections.emptyEnumeration();
        }
        URL url = URI.create("jar:" + file.toURI() + "!/" + FOLDER + name).toURL();
        return Collections.enumeration(Collections.singleton(url));
    }
}
