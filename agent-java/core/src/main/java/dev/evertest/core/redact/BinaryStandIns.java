package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import okio.ByteString;

/** Chooses one scenario's stand-ins for binary data. Each has the length of the data that it replaces. */
final class BinaryStandIns {
    /** Data of up to this many bytes is as harmless as a short number, so strict mode keeps it. */
    static final int MAX_KEPT_BYTES = 3;

    /** These are the first bytes of PNG, JPEG, GIF, PDF, ZIP, gzip, class files, serialized objects and UTF-16 text. */
    private static final List<String> SIGNATURES = Immutable.list(
            "89504e470d0a1a0a",
            "ffd8ff",
            "47494638",
            "255044462d",
            "504b0304",
            "1f8b08",
            "cafebabe",
            "aced0005",
            "feff",
            "fffe");

    private static final int MAX_KEPT_COUNT = 15;

    private final Map<ByteString, ByteString> chosen = new HashMap<>();

    /**
     * Unless the data is a secret, what parsers branch on stays: a file's signature, zeros, and a small number at the
     * start or after a zero, which is likely a tag or a length.
     */
    ByteString of(ByteString data, boolean isSecret) {
        int number = chosen.size();
        return chosen.computeIfAbsent(data, first -> {
            byte[] standIn = data.toByteArray();
            int rest = number;
            for (int i = isSecret ? 0 : signatureLength(data); i < standIn.length; i++) {
                int value = Byte.toUnsignedInt(data.getByte(i));
                boolean isCount = value <= MAX_KEPT_COUNT && (i == 0 || data.getByte(i - 1) == 0);
                if (isSecret || (value != 0 && !isCount)) {
                    standIn[i] = (byte) (MAX_KEPT_COUNT + 1 + (i + rest) % 100);
                    rest /= 100;
                }
            }
            return ByteString.of(standIn);
        });
    }

    private static int signatureLength(ByteString data) {
        return SIGNATURES.stream()
                .map(ByteString::decodeHex)
                .filter(data::startsWith)
                .mapToInt(ByteString::size)
                .findFirst()
                .orElse(0);
    }
}
