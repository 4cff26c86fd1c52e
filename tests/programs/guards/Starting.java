package guards;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Each of these classes changes a file in the working folder as it is loaded. */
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

    static final class Cleaned {
        static {
            try {
                Files.deleteIfExists(Paths.get("old.log"));
            } catch (IOException e) {
                // The old log may stay.
            }
        }

        static int twice(int width) {
            return 2 * width;
        }
    }

    static final class Rotated {
        static {
            try {
                new File("today.log").renameTo(new File("yesterday.log"));
            } catch (Exception e) {
                // The log may go on growing.
            }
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
