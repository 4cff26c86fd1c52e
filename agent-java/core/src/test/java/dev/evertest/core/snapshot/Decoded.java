package dev.evertest.core.snapshot;

import com.squareup.wire.Message;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Gives a message as its receiver has it, so that the nodes of its heaps can be read. */
public final class Decoded {
    private Decoded() {}

    public static <M extends Message<M, ?>> M of(M message) {
        try {
            return message.adapter().decode(message.encode());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
