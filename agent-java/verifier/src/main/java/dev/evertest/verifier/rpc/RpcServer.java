package dev.evertest.verifier.rpc;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.VerifierReply;
import dev.evertest.protocol.VerifierRequest;
import dev.evertest.verifier.sandbox.FileUsage;
import dev.evertest.verifier.sandbox.JdkPatches;
import dev.evertest.verifier.sandbox.StoppedInitializers;
import java.awt.GraphicsEnvironment;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Reads the analyzer's requests from standard input, and writes one reply to each to standard output.
 *
 * <p>There is no timeout here: the analyzer kills this JVM when a reply is late.
 */
public final class RpcServer {
    private static final String HEADLESS_PROPERTY = "java.awt.headless";

    private final DataOutputStream replies =
            new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    private final RequestHandler handler;
    private final ExecutorService describeThread = Executors.newSingleThreadExecutor();
    private ExecutorService testThread = Executors.newSingleThreadExecutor();
    private ExecutorService guessThread = newGuessThread();

    private RpcServer(Instrumentation instrumentation) {
        handler = new RequestHandler(instrumentation);
    }

    /** Turns the guards on and serves requests. It halts the JVM when the analyzer closes standard input. */
    public static void serve(Instrumentation instrumentation, String scratch)
            throws IOException, UnmodifiableClassException {
        StoppedInitializers.watch();
        JdkPatches.apply(instrumentation);
        // This makes AWT headless for good, since it caches the answer. The property is then cleared, because the
        // project's own tests run without it and no replay may depend on it.
        System.setProperty(HEADLESS_PROPERTY, "true");
        GraphicsEnvironment.isHeadless();
        System.clearProperty(HEADLESS_PROPERTY);
        RpcServer server = new RpcServer(instrumentation);
        DataInputStream requests = new DataInputStream(System.in);
        // The standard streams carry the protocol, so the project's code must not reach them.
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        Guard.scratch = new File(scratch);
        try {
            while (true) {
                byte[] request = new byte[requests.readInt()];
                requests.readFully(request);
                server.dispatch(VerifierRequest.ADAPTER.decode(request));
            }
        } catch (EOFException analyzerHasGone) {
            Guard.scratch = null;
            Runtime.getRuntime().halt(0);
        }
    }

    /**
     * Answers on another thread, so that the reading thread notices the analyzer's exit even while a replay hangs.
     *
     * <p>Tests without probes share one thread, and so their thread-locals, as they do under JUnit. So do the
     * planner's guesses, which are many, and are checked by a replay anyway. Every other run gets a new thread.
     */
    private void dispatch(VerifierRequest request) {
        if (request.load != null && !request.load.keep_plain) {
            testThread.shutdown();
            testThread = Executors.newSingleThreadExecutor();
        }
        if (request.load != null) {
            guessThread.shutdown();
            guessThread = newGuessThread();
        }
        if (request.describe != null) {
            describeThread.execute(() -> answer(request));
        } else if (request.replay != null && request.replay.call == null) {
            guessThread.execute(() -> answer(request));
        } else if (request.run_test != null && !request.run_test.with_probes) {
            testThread.execute(() -> answer(request));
        } else {
            new Thread(() -> answer(request), "main").start();
        }
    }

    private static ExecutorService newGuessThread() {
        return Executors.newSingleThreadExecutor(work -> new Thread(work, "main"));
    }

    private void answer(VerifierRequest request) {
        VerifierReply.Builder reply = new VerifierReply.Builder();
        Guard.refusedAction = null;
        try {
            handler.handle(request, reply);
        } catch (Throwable error) {
            reply.error = error.toString();
        }
        reply.broke_a_class = StoppedInitializers.anyWentOn();
        reply.refused = Guard.refusedAction == null ? "" : Guard.refusedAction;
        reply.used_files = FileUsage.takeUsed();
        reply.lasting_files = FileUsage.takeLasting();
        try {
            byte[] bytes = reply.build().encode();
            replies.writeInt(bytes.length);
            replies.write(bytes);
            replies.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
