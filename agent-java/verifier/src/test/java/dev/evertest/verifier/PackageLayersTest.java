package dev.evertest.verifier;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackageLayersTest {
    /** Each package may use only those before it. */
    private static final List<String> LAYERS =
            List.of("sandbox", "describe", "compile", "replay", "search", "junit", "mutation", "rpc");

    private static final Path SOURCES = Path.of("src/main/java/dev/evertest/verifier");
    private static final Pattern IMPORT = Pattern.compile("import dev\\.evertest\\.verifier\\.(\\w+)");

    @Test
    void aPackageUsesOnlyThoseBeforeIt() throws IOException {
        List<String> violations = new ArrayList<>();
        for (Path folder : list(SOURCES).stream().filter(Files::isDirectory).toList()) {
            int layer = LAYERS.indexOf(folder.getFileName().toString());
            assertTrue(layer >= 0, folder + " is missing from LAYERS");
            for (Path file : list(folder)) {
                IMPORT.matcher(Files.readString(file))
                        .results()
                        .filter(used -> !LAYERS.subList(0, layer).contains(used.group(1)))
                        .forEach(used -> violations.add(file + " uses " + used.group(1)));
            }
        }
        assertEquals(List.of(), violations);
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList();
        }
    }
}
