package dev.evertest.verifier.rpc;

import dev.evertest.bootstrap.Probe;
import dev.evertest.core.integrations.jdk.Futures;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.Environment;
import dev.evertest.protocol.Load;
import dev.evertest.protocol.Mutate;
import dev.evertest.protocol.VerifierReply;
import dev.evertest.protocol.VerifierRequest;
import dev.evertest.verifier.compile.TestCompiler;
import dev.evertest.verifier.describe.ClassDescriber;
import dev.evertest.verifier.junit.GeneratedTestRunner;
import dev.evertest.verifier.mutation.MutantHooks;
import dev.evertest.verifier.mutation.MutantRunner;
import dev.evertest.verifier.mutation.MutantSwitch;
import dev.evertest.verifier.replay.CallObserver;
import dev.evertest.verifier.replay.Replayer;
import dev.evertest.verifier.replay.StoredScenarioRedactor;
import dev.evertest.verifier.sandbox.ByteBuddyAgent;
import dev.evertest.verifier.sandbox.ClassHooks;
import dev.evertest.verifier.sandbox.EnvironmentSwitch;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import dev.evertest.verifier.sandbox.TestLibraryClassLoader;
import dev.evertest.verifier.search.BranchDistance;
import dev.evertest.verifier.search.BranchDistanceHooks;
import dev.evertest.verifier.search.TrialRunner;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Carries out the analyzer's requests, and owns the class loaders in which they run. */
final class RequestHandler {
    private final CallObserver observer = new CallObserver();
    private final ClassHooks plainHooks = ClassHooks.plain();
    private final ClassHooks probeHooks = ClassHooks.withProbes(observer.methods());
    private final ClassHooks searchHooks = plainHooks.plus(BranchDistanceHooks::addTo, BranchDistance.class);
    private final EnvironmentSwitch environment = new EnvironmentSwitch();
    private final TestCompiler compiler = new TestCompiler();
    private final FieldReader fields;
    private final Instrumentation instrumentation;

    private volatile TestLibraryClassLoader tools;

    /** Runs code with the agent's probes, for replays and for measuring what a test covers. */
    private volatile ProjectClassLoader probedLoader;

    /** Supplies the classes to describe. */
    private volatile ProjectClassLoader plainLoader;

    /**
     * These run tests as the project's build would. Each environment has its own, since a static initialiser may keep the
     * time zone or the locale.
     */
    private final Map<Environment, ProjectClassLoader> testLoaders = new ConcurrentHashMap<>();

    private volatile Supplier<ProjectClassLoader> newPlainLoader;

    /** Runs the programs of a search, and measures their branch distances. */
    private volatile ProjectClassLoader searchLoader;

    private volatile MutantRunner mutants;
    private volatile StoredScenarioRedactor redactor;

    RequestHandler(Instrumentation instrumentation) {
        Jvm.CURRENT.open(instrumentation, Futures.OPENED);
        this.fields = new FieldReader(type -> Jvm.CURRENT.open(instrumentation, type));
        this.instrumentation = instrumentation;
        Probe.listen(observer);
    }

    void handle(VerifierRequest request, VerifierReply.Builder reply) throws Exception {
        if (request.load != null) {
            load(request.load);
        } else if (request.describe != null) {
            reply.class_info = ClassDescriber.describe(request.describe, plainLoader);
        } else if (request.compile != null) {
            reply.compile_errors = compiler.compile(request.compile);
        } else if (request.index_sources != null) {
            reply.symbol_index = compiler.indexSources(request.index_sources);
        } else if (request.redact != null) {
            if (request.redact.settings != null) {
                redactor = new StoredScenarioRedactor(request.redact.settings, plainLoader);
            }
            reply.redacted = redactor.redact(request.redact.scenario);
        } else if (request.replay != null) {
            environment.apply(request.replay.environment, probedLoader);
            reply.replay = new Replayer(request.replay, probedLoader, observer, fields).replay();
        } else if (request.trials != null) {
            environment.apply(request.trials.programs.get(0).environment, searchLoader);
            reply.trials = TrialRunner.run(request.trials, searchLoader);
        } else if (request.mutate != null) {
            Mutate mutate = request.mutate;
            environment.apply(mutate.test == null ? mutate.program.environment : mutate.test.environment, plainLoader);
            reply.mutation = mutants.run(mutate);
        } else if (request.run_test != null) {
            ProjectClassLoader loader = request.run_test.with_probes
                    ? probedLoader
                    : testLoaders.computeIfAbsent(request.run_test.environment, unused -> newPlainLoader.get());
            environment.apply(request.run_test.environment, loader);
            reply.test_result = GeneratedTestRunner.run(request.run_test, loader, observer, fields);
        }
    }

    /** Replaces the class loaders, which resets the project's static state. */
    private void load(Load load) throws IOException, ReflectiveOperationException {
        if (tools == null) {
            tools = new TestLibraryClassLoader(load, ClassLoader.getPlatformClassLoader());
            ByteBuddyAgent.install(instrumentation, tools);
            MutantHooks mutantHooks = new MutantHooks(name -> probedLoader.classFile(name));
            ClassHooks hooks = probeHooks.withMutantsInstead(mutantHooks::addTo, MutantSwitch.class);
            mutants = new MutantRunner(() -> new ProjectClassLoader(load, hooks, tools, fields), fields);
        }
        probedLoader = new ProjectClassLoader(load, probeHooks, tools, fields);
        if (plainLoader == null || !load.keep_plain) {
            newPlainLoader = () -> new ProjectClassLoader(load, plainHooks, tools, fields);
            plainLoader = newPlainLoader.get();
            testLoaders.clear();
            searchLoader = new ProjectClassLoader(load, searchHooks, tools, fields);
        }
    }
}
