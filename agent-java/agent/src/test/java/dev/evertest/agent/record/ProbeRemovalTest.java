package dev.evertest.agent.record;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.evertest.core.instrument.Instrumenter;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.track.ProbeFlags;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;

class ProbeRemovalTest {
    /** In these methods branch 0 is the entry, and branches 1 and 2 are the outcomes of the only condition. */
    static final class Hot {
        private Hot() {}

        static int alone(int n) {
            return n > 0 ? n : 0;
        }

        static int helped(int n) {
            return relay(n) + 1;
        }

        private static int relay(int n) {
            return sign(n) * 2;
        }

        private static int sign(int n) {
            return n > 0 ? 1 : 0;
        }
    }

    private final MethodTable methods = new MethodTable(method -> {});
    private final Sampler sampler = new Sampler(SamplingProfile.PRODUCTION, methods);
    private final CaptureRetries retries = new CaptureRetries();
    private int changes;
    private boolean jvmAgrees = true;
    private final ProbeRemoval removal =
            new ProbeRemoval(methods, sampler, retries, classes -> ++changes > 0 && jvmAgrees, 0);

    ProbeRemovalTest() throws IOException {
        watch(Hot.class, "ProbeRemovalTest$Hot.class");
    }

    @Test
    void probesAreRemovedOnlyIfThatIsWorthCompilingAgain() {
        removal.tick(List.of(running("alone", 100_000)), SECONDS.toNanos(10));
        assertEquals(0, changes);
        removal.tick(List.of(running("alone", 2_000_000)), SECONDS.toNanos(11));
        assertEquals("{2}", state("alone").method.remainingProbes.branches.toString());
        removal.tick(List.of(running("helped", 2_000_000)), SECONDS.toNanos(20));
        assertEquals(1, changes);
    }

    @Test
    void droppedCoverageKeepsItsProbe() {
        MethodState alone = running("alone", 2_000_000);
        retries.schedule(alone.markSeen(new long[] {0b101}, null));
        removal.tick(List.of(alone), SECONDS.toNanos(10));
        assertEquals("{2}", alone.method.remainingProbes.branches.toString());
    }

    @Test
    void coverageThatManyMethodsHaveDroppedWaitsFiveMinutesWithoutAProbe() throws IOException {
        MethodState alone = running("alone", 2_000_000);
        retries.schedule(alone.markSeen(new long[] {0b101}, null));
        watch(ClassReader.class, "SymbolTable.class");
        watch(ClassReader.class, "ClassReader.class");
        methods.all()
                .filter(method -> method.nestFlag != alone.method.nestFlag)
                .forEach(method -> retries.schedule(sampler.stateOf(method).markSeen(new long[] {1}, null)));
        removal.tick(List.of(alone), SECONDS.toNanos(10));
        assertEquals("{}", alone.method.remainingProbes.branches.toString());

        retries.runDue(true);
        removal.tick(List.of(), MINUTES.toNanos(5));
        assertNotNull(alone.method.remainingProbes);
        removal.tick(List.of(), MINUTES.toNanos(6));
        assertNull(alone.method.remainingProbes);
        assertEquals("{2}", ProbeFlags.unseen(alone.method).toString());
    }

    @Test
    void onlyAMethodThatCanReachAHelpersUnseenBranchReportsForIt() {
        state("relay").markSeen(new long[] {1}, null);
        state("sign").markSeen(new long[] {0b11}, null);
        removal.tick(List.of(running("alone", 2_000_000), running("helped", 5_000)), SECONDS.toNanos(10));
        assertTrue(state("helped").method.remainingProbes.reportsForHelpers);
        assertFalse(state("alone").method.remainingProbes.reportsForHelpers);
    }

    @Test
    void newCoverageRestoresProbesWithinTheHourAndIsThenUnseenAgain() {
        MethodState alone = running("alone", 2_000_000);
        MethodState helped = running("helped", 2_000_000);
        removal.tick(List.of(alone, helped), SECONDS.toNanos(10));
        alone.markSeen(new long[] {0b101}, null);
        alone.requestProbesBack();

        removal.tick(List.of(), MINUTES.toNanos(29));
        assertNotNull(alone.method.remainingProbes);
        removal.tick(List.of(), MINUTES.toNanos(30));
        assertNull(alone.method.remainingProbes);
        assertEquals("{2}", ProbeFlags.unseen(alone.method).toString());
        assertNotNull(helped.method.remainingProbes);
        removal.tick(List.of(), HOURS.toNanos(25));
        assertNull(helped.method.remainingProbes);
    }

    @Test
    void aJvmThatRefusesIsNotAskedAgain() {
        jvmAgrees = false;
        removal.tick(List.of(running("alone", 2_000_000)), SECONDS.toNanos(10));
        removal.tick(List.of(running("alone", 2_000_000)), SECONDS.toNanos(20));
        assertNull(state("alone").method.remainingProbes);
        assertEquals(1, changes);
    }

    private void watch(Class<?> neighbour, String classFile) throws IOException {
        try (InputStream in = neighbour.getResourceAsStream(classFile)) {
            new Instrumenter(methods, reason -> {}).watchCode(in.readAllBytes());
        }
    }

    /** Takes a method through two periods at this rate of calls, all of which take branch 1. */
    private MethodState running(String name, int callsPerSecond) {
        MethodState state = state(name);
        state.markSeen(new long[] {0b11}, null);
        for (int period = 0; period < 2; period++) {
            for (int call = 0; call < SamplingProfile.PRODUCTION.watchedCalls; call++) {
                state.window.admit(0);
            }
            ProbeFlags.armAfter(state.method, 0);
            state.window.admit(SECONDS.toNanos(SamplingProfile.PRODUCTION.countedCalls) / callsPerSecond);
            state.window.startNextPeriod(SECONDS.toNanos(1));
        }
        return state;
    }

    private MethodState state(String name) {
        return sampler.stateOf(methods.all()
                .filter(method -> method.id.name.equals(name))
                .findAny()
                .orElseThrow());
    }
}
