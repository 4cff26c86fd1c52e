package dev.evertest.verifier;

import dev.evertest.core.instrument.Instrumenter;
import dev.evertest.core.instrument.MethodTable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;

/** Prepares class files, and keeps them, since each is loaded afresh many times. */
final class ClassFiles {
    private final Instrumenter instrumenter;
    private final Map<String, byte[]> prepared = new ConcurrentHashMap<>();

    ClassFiles(MethodTable methods) {
        // A method with no probes here has none in production either, so no scenario.
        this.instrumenter = new Instrumenter(methods, reason -> {});
    }

    byte[] prepare(URL file, ProjectLoader.Hooks hooks, boolean reportsReads) throws IOException {
        String key = hooks + " " + reportsReads + " " + file;
        byte[] bytes = prepared.get(key);
        if (bytes == null) {
            try (InputStream in = file.openStream()) {
                bytes = in.readAllBytes();
            }
            byte[] probed = hooks == ProjectLoader.Hooks.PROBES ? instrumenter.watchCode(bytes) : null;
            bytes = probed == null ? bytes : probed;
            // After the probes, so that fingerprints are those of the real code.
            bytes = JdkPatches.withVariations(bytes);
            try {
                bytes = reportsReads ? FieldHooks.addTo(bytes) : bytes;
                bytes = hooks == ProjectLoader.Hooks.COMPASS ? CompassHooks.addTo(bytes) : bytes;
            } catch (MethodTooLargeException | ClassTooLargeException ignored) {
                // The planner checks by replay whatever it leaves out as unread, and a search goes unguided.
            }
            prepared.put(key, bytes);
        }
        return bytes;
    }
}
