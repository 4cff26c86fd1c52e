package dev.evertest.verifier;

import dev.evertest.bootstrap.Guard;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.BootstrapClasses;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.Environment;
import dev.evertest.protocol.Load;
import dev.evertest.protocol.VerifierReply;
import dev.evertest.protocol.VerifierRequest;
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
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Answers the analyzer's requests. The analyzer keeps the time, and kills this JVM when a reply is late. */
final class Server {
    private static final String HEADLESS = "java.awt.headless";
    private static final Map<String, String> OF_THIS_MACHINE = Stream.of(
                    "user.dir", "user.home", "user.name", "os.version")
            .collect(Collectors.toMap(name -> name, System::getProperty));

    private final DataOutputStream replies =
            new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    private final Observer observer = new Observer();
    private final ClassFiles classFiles = new ClassFiles(observer.methods());
    private final TestCompiler compiler = new TestCompiler();
    private final FieldReader fields;
    private final Instrumentation instrumentation;
    private volatile ToolLoader tools;
    private volatile ProjectLoader probed;
    private volatile ProjectLoader plain;
    private volatile ProjectLoader searched;
    private volatile StoredRedactor redactor;
    private final ExecutorService describingThread = Executors.newSingleThreadExecutor();
    private ExecutorService testThread = Executors.newSingleThreadExecutor();

    private Server(Instrumentation instrumentation) {
        fields = new FieldReader(type -> BootstrapClasses.open(instrumentation, type));
        this.instrumentation = instrumentation;
        Probe.listen(observer);
    }

    static void serve(Instrumentation instrumentation, String scratch) throws IOException, UnmodifiableClassException {
        JdkPatches.apply(instrumentation);
        // AWT remembers the answer. A project's tests do not run with the property, so no replay may see it.
        System.setProperty(HEADLESS, "true");
        GraphicsEnvironment.isHeadless();
        System.clearProperty(HEADLESS);
        Server server = new Server(instrumentation);
        DataInputStream requests = new DataInputStream(System.in);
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
     * On another thread, so that this one sees the analyzer go even while a replay hangs. Tests without probes share a
     * thread, and so their thread-locals, as they do under JUnit. Each other run starts clean.
     */
    private void dispatch(VerifierRequest request) {
        if (request.load != null && !request.load.keep_plain) {
            testThread.shutdown();
            testThread = Executors.newSingleThreadExecutor();
        }
        if (request.describe != null) {
            describingThread.execute(() -> answer(request));
        } else if (request.run_test != null && !request.run_test.with_probes) {
            testThread.execute(() -> answer(request));
        } else {
            new Thread(() -> answer(request), "main").start();
        }
    }

    private void answer(VerifierRequest request) {
        VerifierReply.Builder reply = new VerifierReply.Builder();
        Guard.refused = null;
        try {
            handle(request, reply);
        } catch (Throwable error) {
            reply.error = error.toString();
        }
        reply.refused = Guard.refused == null ? "" : Guard.refused;
        try {
            byte[] bytes = reply.build().encode();
            replies.writeInt(bytes.length);
            replies.write(bytes);
            replies.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void handle(VerifierRequest request, VerifierReply.Builder reply) throws Exception {
        if (request.load != null) {
            load(request.load);
        } else if (request.describe != null) {
            reply.class_info = ClassDescriber.describe(request.describe, plain);
        } else if (request.compile != null) {
            reply.compile_errors = compiler.compile(request.compile);
        } else if (request.survey != null) {
            reply.surveyed = compiler.survey(request.survey);
        } else if (request.redact != null) {
            if (request.redact.settings != null) {
                redactor = new StoredRedactor(request.redact.settings, plain);
            }
            reply.redacted = redactor.redact(request.redact.scenario);
        } else if (request.replay != null) {
            enter(request.replay.environment, probed);
            reply.replay = new Replayer(request.replay, probed, observer, fields).replay();
        } else if (request.trials != null) {
            enter(request.trials.programs.get(0).environment, searched);
            reply.trials = TrialRunner.run(request.trials, searched);
        } else if (request.run_test != null) {
            ProjectLoader loader = request.run_test.with_probes ? probed : plain;
            enter(request.run_test.environment, loader);
            reply.test_result = TestRunner.run(request.run_test, loader, observer, fields);
        }
    }

    private void load(Load load) throws IOException, ReflectiveOperationException {
        if (tools == null) {
            tools = new ToolLoader(load);
            Mockito.handOver(instrumentation, tools);
        }
        probed = new ProjectLoader(load, ProjectLoader.Hooks.PROBES, tools, classFiles, fields);
        if (plain == null || !load.keep_plain) {
            plain = new ProjectLoader(load, ProjectLoader.Hooks.NONE, tools, classFiles, fields);
            searched = new ProjectLoader(load, ProjectLoader.Hooks.COMPASS, tools, classFiles, fields);
        }
    }

    private static void enter(Environment environment, ProjectLoader loader) {
        Thread.currentThread().setContextClassLoader(loader);
        TimeZone.setDefault(TimeZone.getTimeZone(environment.time_zone));
        Locale.setDefault(Locale.forLanguageTag(environment.locale));
        // Some hours more, so that the time of day differs too.
        Guard.millisAhead = Duration.ofDays(environment.days_ahead)
                .plusHours(environment.days_ahead % 24)
                .toMillis();
        Guard.reversedSets = environment.reversed_sets;
        OF_THIS_MACHINE.forEach((name, value) -> System.setProperty(name, value + environment.machine));
    }
}
