import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes {@code Catalog.java} from the top-level folder {@code catalog}, so that the agent reads no file as it starts.
 *
 * <p>Maven runs this source file with that folder and the output folder as its arguments. It rejects unknown keys and
 * stray text. The build of the Rust crate {@code evertest-catalog} also checks each entry against its key's form.
 */
final class CatalogGenerator {
    /** A row of the README's tables of keys starts with the key and its form. */
    private static final Pattern KEY_ROW = Pattern.compile("(?m)^\\| `([a-z-]+)` \\| ([a-z]+) \\|");

    private static final Pattern ENTRY = Pattern.compile("[\\w.$#*]+");

    private final Map<String, Key> keys = new LinkedHashMap<>();

    private static final class Key {
        final String form;
        final Set<String> entries = new TreeSet<>();

        Key(String form) {
            this.form = form;
        }
    }

    public static void main(String[] arguments) throws IOException {
        Path catalog = Path.of(arguments[0]).normalize();
        CatalogGenerator generator = new CatalogGenerator(Files.readString(catalog.resolve("README.md")));
        // Editors and file managers leave hidden files behind.
        try (DirectoryStream<Path> libraries = Files.newDirectoryStream(catalog.resolve("libraries"), "[!.]*")) {
            for (Path library : libraries) {
                generator.addLibrary(library);
            }
        }
        Path output = Path.of(arguments[1], "dev/evertest/catalog/Catalog.java");
        String source = generator.source();
        // Writing an unchanged file would make Maven compile every module again.
        if (!Files.exists(output) || !Files.readString(output).equals(source)) {
            Files.createDirectories(output.getParent());
            Files.writeString(output, source);
        }
    }

    private CatalogGenerator(String readme) {
        for (Matcher row = KEY_ROW.matcher(readme); row.find(); ) {
            keys.put(row.group(1), new Key(row.group(2)));
        }
    }

    private void addLibrary(Path file) throws IOException {
        List<String> lines = Files.readAllLines(file);
        Key key = null;
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (line.startsWith("[") && line.endsWith("]")) {
                key = keys.get(line.substring(1, line.length() - 1));
                require(key != null, file, i, "there is no key " + line);
            } else if (!line.isEmpty() && !line.startsWith("#")) {
                require(key != null, file, i, "`" + line + "` needs a [key] above it");
                require(ENTRY.matcher(line).matches(), file, i, "`" + line + "` is not one " + key.form);
                key.entries.add(line);
            }
        }
    }

    private static void require(boolean condition, Path file, int lineIndex, String problem) {
        if (!condition) {
            System.err.println(file + ":" + (lineIndex + 1) + ": " + problem + ". See catalog/README.md.");
            System.exit(1);
        }
    }

    private String source() {
        StringBuilder source = new StringBuilder("package dev.evertest.catalog;\n\n")
                .append("/** Generated from catalog/libraries. catalog/README.md explains each constant. */\n")
                .append("public final class Catalog {\n");
        keys.forEach((name, key) -> {
            // The leading space keeps the shade plugin from relocating a name such as java.util.logging.Logger.
            String entries = "\" " + String.join(" ", key.entries) + "\"";
            String list = Map.of("method", "MethodList", "chain", "ChainList").get(key.form);
            String declaration = list != null
                    ? list + " " + constantName(name) + " = new " + list + "("
                    : "NameList " + constantName(name) + " = new NameList(NameList.Form." + constantName(key.form)
                            + ", ";
            source.append("    public static final " + declaration + entries + ");\n");
        });
        return source.append("\n    private Catalog() {}\n}\n").toString();
    }

    private static String constantName(String name) {
        return name.toUpperCase(Locale.ROOT).replace('-', '_');
    }
}
