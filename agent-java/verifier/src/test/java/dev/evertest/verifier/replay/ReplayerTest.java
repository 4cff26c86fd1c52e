package dev.evertest.verifier.replay;

import static dev.evertest.verifier.Programs.expression;
import static dev.evertest.verifier.Programs.program;
import static dev.evertest.verifier.Programs.value;
import static dev.evertest.verifier.Programs.variable;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Expression.Kind;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Replay;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import dev.evertest.verifier.Fixture;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayerTest {
    private static Fixture project;

    @BeforeAll
    static void compile(@TempDir Path folder) throws IOException {
        project = Fixture.compile(folder, """
                class Cart {
                    int total;
                    String note = "unread";

                    Cart(int cents) {
                        if (cents < 0) throw new IllegalArgumentException("negative");
                        total = cents;
                    }
                    int add(int cents) { return total += capped(cents); }
                    private int capped(int cents) { return cents > 100 ? 100 : cents; }
                    int share(int people) {
                        return total / people;
                    }
                    int shareOrAll(int people) {
                        try { return share(people); } catch (ArithmeticException none) { return total; }
                    }
                    String coupon() { return total > 1000 ? "gold" : null; }
                    int couponLength() { return coupon().length(); }
                }""");
    }

    @Test
    void recordsTheResultAndTheReceiverBeforeAndAfter() throws Exception {
        Capture capture = replay(onCartOf(5, "add", 7)).scenario.capture;

        assertEquals(value(12), capture.after.result);
        assertEquals(value(5), totalIn(capture.before));
        assertEquals(value(12), totalIn(capture.after));
    }

    @Test
    void labelsAnObjectWithTheRecordedNodeThatItsVariableStandsFor() throws Exception {
        State before = replay(onCartOf(5, "add", 7)).scenario.capture.before;

        assertEquals(0, before.heap.nodes.get(before.receiver.node).recorded);
    }

    @Test
    void theBehaviourIncludesTheBranchesOfHelpers() throws Exception {
        Behaviour small = replay(onCartOf(5, "add", 7)).scenario.behaviour;
        Behaviour large = replay(onCartOf(5, "add", 700)).scenario.behaviour;

        assertEquals(
                List.of("add", "capped"),
                small.paths.stream().map(path -> path.method.name).toList());
        assertEquals(small.paths.get(0), large.paths.get(0));
        assertNotEquals(small.paths.get(1).branches, large.paths.get(1).branches);
    }

    @Test
    void reportsOnlyTheFieldsThatTheFocalCallRead() throws Exception {
        Expression readsNote = expression(Kind.GET, new MethodId("shop.Cart", "note", ""), variable(1));

        assertEquals(List.of("total"), replay(onCartOf(5, "add", 7).observe(List.of(readsNote))).fields_read);
    }

    @Test
    void observesExpressionsAfterTheCallAndLeavesOutOneThatThrows() throws Exception {
        Expression throwing = project.call("Cart#share", variable(1), 0);
        Expression half = project.call("Cart#share", variable(1), 2);

        Replay replay = replay(onCartOf(5, "add", 7).observe(List.of(throwing, half, variable(0))));

        assertEquals(
                Arrays.asList(null, value(6), value(12)),
                replay.observed.stream().map(it -> it.result).toList());
    }

    @Test
    void describesAnExceptionWithItsLine() throws Exception {
        Scenario scenario = replay(onCartOf(5, "share", 0)).scenario;

        assertEquals("java.lang.ArithmeticException", scenario.behaviour.thrown.type);
        assertEquals(12, scenario.capture.failure.line);
        assertFalse(scenario.capture.failure.explicit);
        assertNull(scenario.capture.after.result);
    }

    @Test
    void reportsTheHandlerThatTookAnException() throws Exception {
        Replay replay = replay(onCartOf(5, "shareOrAll", 0));

        assertNull(replay.scenario.behaviour.thrown);
        assertEquals(
                List.of("shareOrAll"),
                replay.caught.stream().map(it -> it.handler.method.name).toList());
    }

    @Test
    void reportsWhichMethodLastReturnedNull() throws Exception {
        Replay replay = replay(program(project.call("Cart#couponLength", variable(1)), project.call("Cart#<init>", 5)));

        assertEquals("coupon", replay.last_null_from.name);
    }

    @Test
    void aSetupThatThrowsIsNotTakenForTheFocalCall() throws Exception {
        Replay replay = replay(onCartOf(-1, "add", 7));

        assertEquals("java.lang.IllegalArgumentException: negative", replay.setup_error);
        assertNull(replay.scenario);
    }

    private static Program.Builder onCartOf(int cents, String method, int argument) throws IOException {
        return program(project.call("Cart#" + method, variable(1), argument), project.call("Cart#<init>", cents));
    }

    private static Replay replay(Program.Builder program) throws Exception {
        // A heap shows its nodes only once it has been sent.
        return Replay.ADAPTER.decode(
                Fixture.replay(project.probedLoader(), program).encode());
    }

    private static Value totalIn(State state) {
        return state.heap.nodes.get(state.receiver.node).fields.stream()
                .filter(field -> field.name.equals("total"))
                .findFirst()
                .orElseThrow()
                .value;
    }
}
