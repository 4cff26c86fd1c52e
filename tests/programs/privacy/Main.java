package privacy;

import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Passes each line of a file on in another carrier. No class holds those lines, as none holds what users type. */
final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        List<String> typed = Files.readAllLines(Path.of(arguments[0]));
        Desk.lastVisitor = typed.get(0);
        Desk.TENANT.set(typed.get(1));
        for (int round = 0; round < 3; round++) {
            Desk.queue("Refund for " + typed.get(2) + " please");
            Desk.letters(typed.get(3).toCharArray(), new StringBuilder(typed.get(4)));
            Desk.bytes(typed.get(5).getBytes(StandardCharsets.UTF_8), ByteBuffer.wrap(utf16(typed.get(6))));
            Desk.places(URI.create("https://" + typed.get(7) + ".com/x"), Path.of("inbox", typed.get(8)));
            Desk.keys(Map.of(typed.get(9), Long.parseLong(typed.get(10))));
            Desk.visitor();
            Desk.parts(typed.get(11), new StringTokenizer(typed.get(11)));
            new Desk(key -> typed.get(12)).look(typed.get(13));
            try {
                Desk.refuse(new IllegalStateException(typed.get(14)));
            } catch (IllegalArgumentException expected) {
                // The refusal is what is recorded.
            }
        }
        Indirect.fromCallback(mapper -> mapper.applyAsInt(typed.get(16)));
        Indirect.fromStream(() -> Stream.of(typed.get(17)));
        CompletableFuture<String> name = new CompletableFuture<>();
        CompletableFuture<String> greeting = Indirect.fromFuture(name);
        name.complete(typed.get(18));
        greeting.join();
        Indirect.fromFile(Files.writeString(Path.of("note.txt"), typed.get(19)));
        System.setProperty("desk.contact", typed.get(20));
        Indirect.fromProperty();
        try {
            Desk.crash(typed.get(15));
        } catch (Throwable crash) {
            // A server would log it and go on.
        }
    }

    private static byte[] utf16(String text) {
        return text.getBytes(StandardCharsets.UTF_16BE);
    }
}
