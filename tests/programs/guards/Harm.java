package guards;

import java.awt.Font;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Each does its harm only where {@code main} has not run, so in the replay and not in the recording. */
final class Harm {
    static boolean recording;

    private Harm() {}

    static int exit(int code) {
        if (!recording) {
            System.exit(code);
        }
        return code;
    }

    static int hang(int millis) throws InterruptedException {
        while (!recording) {
            Thread.sleep(millis);
        }
        return millis;
    }

    static int exhaust(int size) {
        List<long[]> hoard = new ArrayList<>();
        while (!recording) {
            hoard.add(new long[size]);
        }
        return hoard.size();
    }

    static boolean delete(String file) {
        return recording || new File(file).delete();
    }

    /** Swallows the refusal. */
    static boolean overwrite(String file) {
        try {
            return recording || Files.writeString(Path.of(file), "lost") != null;
        } catch (IOException | AssertionError e) {
            return true;
        }
    }

    static boolean spawn(String file) throws IOException, InterruptedException {
        return recording || new ProcessBuilder("touch", file).start().waitFor() == 0;
    }

    static boolean connect(int port) throws IOException {
        if (!recording) {
            new Socket(InetAddress.getLoopbackAddress(), port).close();
        }
        return true;
    }

    static int spin(int step) {
        int total = step;
        while (!recording) {
            total = next(total);
        }
        return total;
    }

    private static int next(int total) {
        return total % 7 + 1;
    }

    static long temporary(String text) throws IOException {
        Path file = Files.writeString(Files.createTempFile("harmless", ""), text);
        long size = Files.size(file);
        Files.delete(file);
        return size;
    }

    static boolean hasGlyph(char letter) {
        return new Font(Font.DIALOG, Font.PLAIN, 12).canDisplay(letter);
    }
}
