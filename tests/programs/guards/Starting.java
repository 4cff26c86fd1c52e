package guards;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Each of these classes writes a file in the working folder as it is loaded. */
final class Starting {
    private Starting() {}

    private static void touch(String name) {
        try {
            new FileOutputStream(name).close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void tryToTouch(String name) {
        try {
            touch(name);
        } catch (UncheckedIOException e) {
            // The class works without the file.
        }
    }

    static final class Cached {
        static {
            tryToTouch("widths.cache");
        }

        static int twice(int width) {
            return 2 * width;
        }
    }

    static final class Logged {
        static {
            touch("start.log");
        }

        static int twice(int width) {
            return 2 * width;
        }
    }

    static final class Emptied {
        static {
            tryToTouch("catalog.csv");
        }

        static int twice(int width) {
            return 2 * width;
        }

        static int thrice(int width) {
            return 3 * width;
        }
    }
}
