package dev.evertest.core.snapshot;

import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.MethodId;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Records the files that a call reads or writes, if its inputs name them, since only those can a test put elsewhere. */
final class FileUses {
    private static final int MAX_FILES = 4;
    private static final int MAX_BYTES = 16 << 10;

    private static final String FILES = "java.nio.file.Files";
    private static final MethodId READ = new MethodId(FILES, "readAllBytes", "(Ljava/nio/file/Path;)[B");
    private static final MethodId WRITE = new MethodId(FILES, "write", "(Ljava/nio/file/Path;)V");

    private final Snapshot inputs;
    private final Set<String> paths = new HashSet<>(0);
    final List<CollaboratorCall> calls = new ArrayList<>(0);

    FileUses(Snapshot inputs) {
        this.inputs = inputs;
    }

    /** Notes a file that the call is about to open. It is a string, a {@code File} or a {@code Path}. */
    void add(Object file, boolean isRead) {
        String path = file != null && FieldReader.isJdk(file.getClass()) && isOnDisk(file) ? file.toString() : null;
        if (path == null
                || paths.size() == MAX_FILES
                || !paths.add(path)
                || !inputs.hasText(
                        text -> text.length() > 1 && (path + File.separator).startsWith(text + File.separator))) {
            return;
        }
        byte[] content = contentOf(new File(path), isRead);
        if (content != null || !isRead) {
            calls.add(new CollaboratorCall.Builder()
                    .method(isRead ? READ : WRITE)
                    .arguments(inputs.forArguments()
                            .take(null, Immutable.list(path), "(Ljava/lang/String;)V", false, null))
                    .answer(content == null ? null : inputs.add(content, "byte[]"))
                    .build());
        }
    }

    private static boolean isOnDisk(Object file) {
        return !(file instanceof Path) || ((Path) file).getFileSystem().equals(FileSystems.getDefault());
    }

    /**
     * Reads a small text file, which the application is about to read on this same thread. A pipe or a device is never
     * opened, and an interrupt does not affect this kind of stream.
     */
    private static byte[] contentOf(File file, boolean isRead) {
        if (!isRead || !file.isFile() || file.length() > MAX_BYTES) {
            return null;
        }
        try (InputStream in = new FileInputStream(file)) {
            byte[] content = Backports.readNBytes(in, (int) file.length());
            // This throws unless the file is text. No rule of redaction could recognise a key in a binary one.
            StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(content));
            return content;
        } catch (IOException unreadable) {
            return null;
        }
    }
}
