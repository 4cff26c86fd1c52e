package dev.evertest.core.jvm;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;

/** Stands in for the methods of the same names that later versions of Java have. */
public final class Backports {
    private static final int BUFFER_BYTES = 4_096;

    private Backports() {}

    public static String repeat(String text, int count) {
        return String.join("", Collections.nCopies(count, text));
    }

    public static byte[] readAllBytes(InputStream in) throws IOException {
        return readNBytes(in, Integer.MAX_VALUE);
    }

    /** Reads up to {@code limit} bytes, and fewer only if the stream ends. */
    public static byte[] readNBytes(InputStream in, int limit) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int count; (count = in.read(buffer, 0, Math.min(buffer.length, limit - all.size()))) > 0; ) {
            all.write(buffer, 0, count);
        }
        return all.toByteArray();
    }

    public static String getPackageName(Class<?> type) {
        return type.getName().substring(0, Math.max(type.getName().lastIndexOf('.'), 0));
    }
}
