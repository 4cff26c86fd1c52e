package dev.evertest.verifier.mutation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

class MutantHooksTest {
    /** These come from javac for several releases, and from Kotlin's compiler. */
    private static final List<String> ONE_CLASS_OF_EACH_LIBRARY = List.of(
            "org.objectweb.asm.ClassReader",
            "org.objectweb.asm.tree.ClassNode",
            "org.junit.platform.commons.util.ReflectionUtils",
            "okio.Buffer");

    @Test
    void theJvmAcceptsRealLibrariesWithAllTheirMutants() throws Exception {
        List<String> rejected = new ArrayList<>();
        List<Method> methods = new ArrayList<>();
        for (String member : ONE_CLASS_OF_EACH_LIBRARY) {
            MutatingLoader loader = new MutatingLoader(new File(Class.forName(member)
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI()));
            assertTrue(loader.classFiles.containsKey(member));
            for (String name : loader.classFiles.keySet()) {
                try {
                    // Reflection links the class, which verifies it.
                    methods.addAll(List.of(loader.loadClass(name).getDeclaredMethods()));
                } catch (VerifyError | ClassFormatError error) {
                    rejected.add(name + ": " + error.getMessage());
                }
            }
        }
        assertEquals(List.of(), rejected);
        assertTrue(methods.size() > 2_000);
    }

    private static final class MutatingLoader extends ClassLoader {
        private final Map<String, byte[]> classFiles = new HashMap<>();
        private final MutantHooks hooks = new MutantHooks(name -> getResource(name.replace('.', '/') + ".class"));

        MutatingLoader(File file) throws IOException {
            super(MutantHooksTest.class.getClassLoader());
            try (JarFile jar = new JarFile(file)) {
                for (JarEntry entry : Collections.list(jar.entries())) {
                    if (entry.getName().endsWith(".class") && !entry.getName().contains("-")) {
                        try (InputStream in = jar.getInputStream(entry)) {
                            classFiles.put(entry.getName().replace(".class", "").replace('/', '.'), in.readAllBytes());
                        }
                    }
                }
            }
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null || !classFiles.containsKey(name)) {
                return loaded != null ? loaded : super.loadClass(name, resolve);
            }
            byte[] mutated = hooks.addTo(classFiles.get(name));
            return defineClass(name, mutated, 0, mutated.length);
        }
    }
}
