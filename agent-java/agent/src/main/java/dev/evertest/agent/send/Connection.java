package dev.evertest.agent.send;

import dev.evertest.agent.Options;
import dev.evertest.protocol.AgentMessage;
import dev.evertest.protocol.CollectorMessage;
import dev.evertest.protocol.Hello;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.ClientCall;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.okhttp.OkHttpChannelBuilder;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** One gRPC stream to the collector. Only the agent's thread calls it. */
final class Connection {
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            try {
                return message.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private final ManagedChannel channel;
    private final ClientCall<byte[], byte[]> call;
    private final Queue<byte[]> received = new ConcurrentLinkedQueue<>();
    private volatile Status closed;

    /** {@code wake} runs, on gRPC's threads, whenever there is something to do. */
    Connection(Options options, Hello hello, Runnable wake) throws IOException {
        Metadata headers = new Metadata();
        if (!options.tokenFile.isEmpty()) {
            String token = Files.readString(Path.of(options.tokenFile))
                    .replace("\ufeff", "")
                    .strip();
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
        }
        int port = options.collector.getPort() < 0 ? 7417 : options.collector.getPort();
        channel = OkHttpChannelBuilder.forAddress(options.collector.getHost(), port, credentials(options))
                // The default asks the application's ProxySelector.
                .proxyDetector(address -> null)
                .keepAliveTime(60, TimeUnit.SECONDS)
                .disableRetry()
                .directExecutor()
                .build();
        call = channel.newCall(
                MethodDescriptor.newBuilder(BYTES, BYTES)
                        .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
                        .setFullMethodName("evertest.v1.Collector/Stream")
                        .build(),
                CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(byte[] message) {
                        received.add(message);
                        wake.run();
                    }

                    @Override
                    public void onReady() {
                        wake.run();
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        closed = status;
                        wake.run();
                    }
                },
                headers);
        call.request(1);
        call.sendMessage(new AgentMessage.Builder().hello(hello).build().encode());
    }

    /** gRPC buffers without limit what is sent while this is false. */
    boolean isReady() {
        return call.isReady();
    }

    void send(byte[] agentMessage) {
        call.sendMessage(agentMessage);
    }

    /** Null if nothing has come. Throws once the stream has ended. */
    CollectorMessage poll() throws IOException {
        Status status = closed;
        byte[] message = received.poll();
        if (message != null) {
            call.request(1);
            return CollectorMessage.ADAPTER.decode(message);
        }
        if (status != null) {
            Object cause = status.getCause() == null
                    ? status.getDescription()
                    : status.getCause().getMessage();
            throw new IOException(status.getCode() + ", " + cause);
        }
        return null;
    }

    /** Whether it ended because a message was past the collector's limits. */
    boolean wasTooMuch() {
        Status status = closed;
        return status != null && status.getCode() == Status.Code.OUT_OF_RANGE;
    }

    void close() {
        channel.shutdownNow();
    }

    private static ChannelCredentials credentials(Options options) throws IOException {
        if (options.collector.getScheme().equals("http")) {
            return InsecureChannelCredentials.create();
        }
        TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
        return (options.caFile.isEmpty() ? tls : tls.trustManager(new File(options.caFile))).build();
    }
}
