package dev.evertest.agent;

import dev.evertest.agent.baseline.BaselineReporter;
import dev.evertest.agent.record.CollaboratorClassifier;
import dev.evertest.agent.record.Recorder;
import dev.evertest.agent.record.ThreadStacks;
import dev.evertest.agent.send.Outbox;
import dev.evertest.agent.send.ReportSource;
import dev.evertest.agent.send.Sender;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.MemoryLimits;
import dev.evertest.core.integrations.jdk.Futures;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.track.CallTracker;
import dev.evertest.core.track.LambdaWrappers;
import dev.evertest.protocol.Rules;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/** Puts the agent's parts together and starts its one thread. */
final class AgentStartup {
    private AgentStartup() {}

    static void start(AgentOptions options, Instrumentation instrumentation, boolean isAttaching)
            throws IOException, ClassNotFoundException {
        CompilerDirectives.add(instrumentation);
        DropCounter drops = new DropCounter();
        Rules rules = options.initialRules();
        // A baseline's queue has no ceiling, since a lost report would make tested code look untested.
        long queueCeiling = options.mode == AgentOptions.Mode.BASELINE ? Long.MAX_VALUE : MemoryLimits.OUTBOX;
        Outbox outbox = new Outbox(drops, rules.limits.queue_bytes, queueCeiling);
        ProgramVocabulary programVocabulary = new ProgramVocabulary(options.scope, drops);
        FieldReader fields =
                new FieldReader(type -> Jvm.CURRENT.open(instrumentation, type), programVocabulary::noteCaptured);
        CollaboratorClassifier classifier = new CollaboratorClassifier(options.scope, fields, rules);
        Retransformer retransformer = new Retransformer(instrumentation, drops);
        CallTracker tracker = options.mode == AgentOptions.Mode.BASELINE
                ? new BaselineReporter(outbox, drops)
                : new Recorder(
                        options.mode,
                        rules,
                        fields,
                        classifier,
                        outbox,
                        drops,
                        options.rest ? retransformer::retransform : null);
        Sender sender =
                new Sender(options, (ReportSource) tracker, tracker.methods(), programVocabulary, outbox, drops);

        if (options.rest && ThreadStacks.HAS_VIRTUAL_THREADS) {
            Jvm.CURRENT.open(instrumentation, Class.forName(ThreadStacks.CONTAINERS, false, null));
        }
        Jvm.CURRENT.open(instrumentation, LambdaWrappers.OPENED);
        Jvm.CURRENT.open(instrumentation, Futures.OPENED);
        Probe.listen(tracker);
        // Retransform-capable transformers run last, so JaCoCo still sees the class file that it will report on.
        instrumentation.addTransformer(
                new ProbeTransformer(options, tracker.methods(), classifier, programVocabulary.vocabulary, drops),
                true);
        if (isAttaching) {
            retransformer.watch(options.scope);
        }
        thread("evertest-agent", sender).start();
        Runtime.getRuntime().addShutdownHook(thread("evertest-flush", sender::finish));
    }

    /** Makes a daemon thread in the root group, where the application does not count it among its own. */
    private static Thread thread(String name, Runnable work) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = Jvm.CURRENT.newThread(root, work, name);
        thread.setDaemon(true);
        thread.setContextClassLoader(AgentStartup.class.getClassLoader());
        return thread;
    }
}
