package dev.evertest.verifier.junit;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;

/**
 * Loads the project, its test frameworks and the bridges to those. Of the verifier's other classes it shows only the two that
 * these call: {@link SuiteEvents} and {@link LineProbes}.
 */
final class SuiteClassLoader extends URLClassLoader {
    /** The bridges are named by strings because the verifier's own class loader lacks their frameworks. */
    static final String JUNIT_BRIDGE = SuiteClassLoader.class.getPackageName() + ".JUnitBridge";

    static final String TESTNG_BRIDGE = SuiteClassLoader.class.getPackageName() + ".TestNgBridge";

    static {
        registerAsParallelCapable();
    }

    SuiteClassLoader(List<String> classpath) throws MalformedURLException {
        super(new URL[0], ClassLoader.getPlatformClassLoader());
        for (String entry : classpath) {
            addURL(new File(entry).toURI().toURL());
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(SuiteEvents.class.getName()) || name.equals(LineProbes.class.getName())) {
            return Class.forName(name);
        }
        if (!name.equals(JUNIT_BRIDGE) && !name.equals(TESTNG_BRIDGE)) {
            return super.findClass(name);
        }
        try (InputStream file = SuiteClassLoader.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
            byte[] bytes = file.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
