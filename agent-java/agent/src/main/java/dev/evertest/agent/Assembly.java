package dev.evertest.agent;

import dev.evertest.agent.baseline.BaselineReporter;
import dev.evertest.agent.record.Recognition;
import dev.evertest.agent.record.Recorder;
import dev.evertest.agent.send.Outbox;
import dev.evertest.agent.send.Sender;
import dev.evertest.agent.send.Source;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.BootstrapClasses;
import dev.evertest.core.instrument.Scope;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.track.Tracker;
import dev.evertest.protocol.Rules;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/** Puts the agent's parts together and starts its one thread. */
final class Assembly {
    private Assembly() {}

    static void start(Options options, Instrumentation instrumentation, boolean running) throws IOException {
        Drops drops = new Drops();
        Rules rules = options.firstRules();
        Outbox outbox = new Outbox(drops, rules.limits.queue_bytes);
        FieldReader fields = new FieldReader(type -> BootstrapClasses.open(instrumentation, type));
        Recognition recognition = new Recognition(options.scope, fields, rules);
        Tracker tracker = options.mode == Options.Mode.BASELINE
                ? new BaselineReporter(outbox, drops)
                : new Recorder(options.mode, rules, fields, recognition, outbox, drops);
        Sender sender = new Sender(options, (Source) tracker, tracker.methods(), outbox, drops);

        Probe.listen(tracker);
        // Retransform-capable transformers run last, so JaCoCo still sees the class file that it will report on.
        instrumentation.addTransformer(new Transformer(options, tracker.methods(), recognition, drops), true);
        if (running) {
            watchLoaded(options.scope, instrumentation, drops);
        }
        thread("evertest-agent", sender).start();
        Runtime.getRuntime().addShutdownHook(thread("evertest-flush", sender::finish));
    }

    /** Each class by itself, so that one which the JVM refuses does not keep the probes from the rest. */
    private static void watchLoaded(Scope scope, Instrumentation instrumentation, Drops drops) {
        for (Class<?> type : instrumentation.getAllLoadedClasses()) {
            if (scope.contains(type.getName()) && instrumentation.isModifiableClass(type)) {
                try {
                    instrumentation.retransformClasses(type);
                } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError refused) {
                    drops.count("class left alone: " + refused.getClass().getName());
                }
            }
        }
    }

    /** In the root group, where the application does not count it among its own. */
    private static Thread thread(String name, Runnable work) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = new Thread(root, work, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Assembly.class.getClassLoader());
        return thread;
    }
}
