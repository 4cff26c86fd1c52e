package dev.evertest.agent.send;

import dev.evertest.agent.AgentOptions;
import dev.evertest.core.jvm.Backports;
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
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** One connection to the collector, with one gRPC stream at a time. Only the agent's thread calls it. */
final class CollectorConnection {
    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<byte[]>() {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            try {
                return Backports.readAllBytes(message);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    /** gRPC puts a header of this size before each message. */
    private static final int FRAME_BYTES = 5;

    private final ManagedChannel channel;
    private final Metadata headers = new Metadata();
    private final Hello hello;
    private final Runnable onActivity;
    private ClientCall<byte[], byte[]> call;
    private Replies replies;
    private long sentBytes;

    /** {@code onActivity} runs on gRPC's threads whenever the stream has a message, has room, or has ended. */
    CollectorConnection(AgentOptions options, Hello hello, Runnable onActivity) throws IOException {
        this.hello = hello;
        this.onActivity = onActivity;
        if (!options.tokenFile.isEmpty()) {
            String token = new String(Files.readAllBytes(Paths.get(options.tokenFile)), StandardCharsets.UTF_8)
                    .replace("\ufeff", "")
                    .trim();
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
        }
        channel = OkHttpChannelBuilder.forAddress(options.collector.getHost(), options.port, credentials(options))
                // The default detector would call the application's ProxySelector.
                .proxyDetector(address -> null)
                .keepAliveTime(60, TimeUnit.SECONDS)
                .disableRetry()
                .directExecutor()
                .build();
        openStream(hello);
    }

    /** Ends the stream and opens another. All that was sent must have been acknowledged. */
    void renewStream() {
        call.halfClose();
        openStream(hello.newBuilder().max_stored(0).build());
    }

    /** Returns how many bytes have been sent on the current stream. */
    long sentBytes() {
        return sentBytes;
    }

    private void openStream(Hello greeting) {
        call = channel.newCall(
                MethodDescriptor.newBuilder(BYTES, BYTES)
                        .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
                        .setFullMethodName("evertest.v1.Collector/Stream")
                        .build(),
                CallOptions.DEFAULT);
        replies = new Replies();
        // Each stream gets a copy, because gRPC adds to the headers that it is given.
        Metadata streamHeaders = new Metadata();
        streamHeaders.merge(headers);
        call.start(replies, streamHeaders);
        call.request(1);
        sentBytes = 0;
        send(new AgentMessage.Builder().hello(greeting).build().encode());
    }

    /** Callers must check this before they send, since gRPC buffers without limit what is sent while it is false. */
    boolean isReady() {
        return call.isReady();
    }

    void send(byte[] agentMessage) {
        sentBytes += FRAME_BYTES + agentMessage.length;
        call.sendMessage(agentMessage);
    }

    /** Returns the next message, or null if none has come. Throws once the stream has ended. */
    CollectorMessage poll() throws IOException {
        Status status = replies.closed;
        byte[] message = replies.received.poll();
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

    /** Tells whether the stream ended because a message was past the collector's limits. */
    boolean wasMessageTooLarge() {
        Status status = replies.closed;
        return status != null && status.getCode() == Status.Code.OUT_OF_RANGE;
    }

    /** Tells whether the stream ended because no collector is at the address, or the collector rejects this agent. */
    boolean wasRefused() {
        Status status = replies.closed;
        return status != null
                && (status.getCause() instanceof ConnectException
                        || status.getCause() instanceof UnknownHostException
                        || status.getCode() == Status.Code.UNAUTHENTICATED);
    }

    void close() {
        channel.shutdownNow();
    }

    private static ChannelCredentials credentials(AgentOptions options) throws IOException {
        if (options.collector.getScheme().equals("http")) {
            return InsecureChannelCredentials.create();
        }
        TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
        return (options.caFile.isEmpty()
                        ? tls.trustManager(trustOfTheJvm())
                        : tls.trustManager(new File(options.caFile)))
                .build();
    }

    /** Without these gRPC would create the JVM's default SSL context, which the application may have yet to configure. */
    private static TrustManager[] trustOfTheJvm() throws IOException {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init((KeyStore) null);
            return factory.getTrustManagers();
        } catch (GeneralSecurityException unreadable) {
            throw new IOException("the JVM's trust store cannot be read", unreadable);
        }
    }

    /** Collects one stream's messages and its end from gRPC's threads. */
    private final class Replies extends ClientCall.Listener<byte[]> {
        final Queue<byte[]> received = new ConcurrentLinkedQueue<>();
        volatile Status closed;

        @Override
        public void onMessage(byte[] message) {
            received.add(message);
            onActivity.run();
        }

        @Override
        public void onReady() {
            onActivity.run();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            closed = status;
            onActivity.run();
        }
    }
}
