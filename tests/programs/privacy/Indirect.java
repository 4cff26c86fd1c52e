package privacy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Gets its text through neither an argument nor a plain answer. */
final class Indirect {
    private Indirect() {}

    interface RowRepository {
        int each(ToIntFunction<String> mapper);
    }

    interface LineRepository {
        Stream<String> lines();
    }

    static int fromCallback(RowRepository rows) {
        return rows.each(row -> row.length() + 1);
    }

    static int fromStream(LineRepository repository) {
        return repository.lines().mapToInt(String::length).sum();
    }

    static CompletableFuture<String> fromFuture(CompletableFuture<String> name) {
        return name.thenApply(text -> "Dear " + text);
    }

    static int fromFile(Path file) throws IOException {
        return Files.readString(file).length() + 1;
    }

    static String fromProperty() {
        return "Ask " + System.getProperty("desk.contact");
    }
}
