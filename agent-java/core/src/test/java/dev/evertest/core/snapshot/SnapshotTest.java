package dev.evertest.core.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Node;
import dev.evertest.protocol.State;
import dev.evertest.protocol.Value;
import java.io.IOException;
import java.io.StringReader;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.Type;

class SnapshotTest {
    private static final Limits LIMITS = new Limits(4, 10, 4_000, 0);

    /** Surefire opens the JDK's packages here. */
    private final Snapshot snapshot = new Snapshot(new FieldReader(type -> {}), CollaboratorPredicate.NONE, LIMITS);

    /** Fails the test if any of its code runs. */
    private static final class UnreadableList extends AbstractList<String> {
        @Override
        public String get(int index) {
            throw new AssertionError("read");
        }

        @Override
        public int size() {
            throw new AssertionError("measured");
        }
    }

    private State take(Object... arguments) {
        return Decoded.of(snapshot.take(
                null, List.of(arguments), "(" + "Ljava/lang/Object;".repeat(arguments.length) + ")V", false, null));
    }

    @Test
    void aValueInTheHeapIsEncodedAsTheSameValueAmongTheArguments() {
        Object[] values = {
            -7,
            Integer.MIN_VALUE,
            0,
            true,
            false,
            'a',
            '\uffff',
            -1L,
            0.5,
            2f,
            (byte) -3,
            (short) 9,
            "",
            "plain",
            "\u00e9\ud800",
            Thread.State.NEW,
            int[].class,
            new int[0]
        };
        for (Object value : values) {
            State state = take(value, new Object[] {value, null});
            Node array = state.heap.nodes.get(state.arguments.get(1).node);
            assertEquals(List.of(state.arguments.get(0), new Value.Builder().build()), array.items);
        }
    }

    @Test
    void neverRunsACollectionOfTheApplicationEvenBehindAWrapper() {
        List<String> wrapped = Collections.unmodifiableList(Collections.synchronizedList(new UnreadableList()));
        List<Node.Kind> kinds =
                take(new UnreadableList(), wrapped, Collections.unmodifiableList(new ArrayList<>())).heap.nodes.stream()
                        .map(node -> node.kind)
                        .collect(Collectors.toList());
        assertEquals(List.of(Node.Kind.OBJECT, Node.Kind.OPAQUE, Node.Kind.LIST), kinds);
        assertEquals("some", ArgumentShape.of(wrapped, Type.getType(List.class)));
    }

    @Test
    void aBufferIsNotCutWhereOnlyItsStartIsUsed() {
        Node buffer = take((Object) Arrays.copyOf("abc".toCharArray(), 8_192))
                .heap
                .nodes
                .get(0);
        assertEquals(List.of(3, 8_192, false), List.of(buffer.items.size(), buffer.length, buffer.cut));
    }

    @Test
    void resourcesAndLambdasAreOpaque() {
        Object pool = new ForkJoinPool(1) {};
        Runnable lambda = () -> {};
        for (Node node : take(pool, lambda).heap.nodes) {
            assertEquals(Node.Kind.OPAQUE, node.kind, node.type);
        }
    }

    @Test
    void keepsSharedReferencesAndCycles() {
        Map<String, Object> map = new HashMap<>();
        map.put("self", map);
        State state = take(map, map);
        assertEquals(1, state.heap.nodes.size());
        assertEquals(state.arguments.get(1), state.heap.nodes.get(0).items.get(1));
    }

    @Test
    void marksWhatALimitCuts() {
        Object deep = List.of(List.of(List.of(List.of(List.of(1)))));
        State state = take(new int[11], "word ".repeat(1_000), "x".repeat(5_000).getBytes(UTF_8), deep);
        List<Boolean> cuts = state.heap.nodes.stream().map(node -> node.cut).collect(Collectors.toList());
        assertEquals(List.of(true, true, false, false, false, false, true), cuts);
        assertEquals(10, state.heap.nodes.get(0).items.size());
        assertTrue(state.arguments.get(1).text.cut);
    }

    private static final class Box {
        @SuppressWarnings("UnusedVariable")
        private final Object content;

        Box(Object content) {
            this.content = content;
        }
    }

    private static Snapshot ofNearObjects(Object... arguments) {
        Snapshot near = Snapshot.ofNearObjects(
                new FieldReader(type -> {}), CollaboratorPredicate.NONE, new Limits(30, 50, 16_000, 0));
        near.copy(null, List.of(arguments), "(" + "Ljava/lang/Object;".repeat(arguments.length) + ")V", false, null);
        return near;
    }

    private static List<Integer> listSizes(Snapshot snapshot) {
        return Decoded.of(snapshot.state()).heap.nodes.stream()
                .filter(node -> node.kind == Node.Kind.LIST)
                .map(node -> node.items.size())
                .collect(Collectors.toList());
    }

    private static List<Integer> table() {
        return new ArrayList<>(Collections.nCopies(40, 7));
    }

    @Test
    void aFarCollectionIsCutShortUntilItIsAskedFor() {
        Snapshot near = ofNearObjects(List.of(new Box(table())), new Box(new Box(table())));
        assertEquals(List.of(1, 40, 5), listSizes(near));
        near.readFarObjects();
        assertEquals(List.of(1, 40, 40), listSizes(near));
        assertTrue(Decoded.of(near.state()).heap.nodes.stream().noneMatch(node -> node.cut));
    }

    @Test
    void aFarCollectionThatHasLostAnItemStaysAsItWasRead() {
        List<Box> table = new ArrayList<>();
        table().forEach(number -> table.add(new Box(number)));
        Snapshot near = ofNearObjects(new Box(new Box(table)));
        State atEntry = Decoded.of(near.state());
        table.remove(0);
        near.readFarObjects();
        assertEquals(atEntry, Decoded.of(near.state()));
    }

    @Test
    void aFarObjectIsReadWholeOnceItComesAsAnAnswer() {
        List<Integer> table = table();
        Snapshot near = ofNearObjects(new Box(new Box(table)));
        near.add(table, "java.util.List");
        assertEquals(List.of(40), listSizes(near));
    }

    @Test
    void oneArgumentsFarObjectsLeaveRoomForThoseOfAnother() {
        Object large = new Box(new Box(new Box(List.of("x".repeat(1_000), new Box(1)))));
        Object deep = new Box(new Box(new Box(new Box(new Box(new Box(List.of(1, 2, 3)))))));
        Snapshot near = ofNearObjects(large, deep);
        assertEquals(List.of(2, 3), listSizes(near));
        assertEquals(
                1,
                Decoded.of(near.state()).heap.nodes.stream()
                        .filter(node -> node.cut)
                        .count());
    }

    @Test
    void staysNearItsBudgetHoweverWideTheGraph() {
        List<List<String>> wide = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            wide.add(new ArrayList<>(Collections.nCopies(10, "some text ".repeat(15))));
        }
        assertTrue(take(wide).encode().length < LIMITS.scenario_bytes);
    }

    @Test
    void readsAStreamWithoutConsumingIt() throws IOException {
        StringReader reader = new StringReader("abc");
        assertEquals('a', reader.read());
        assertEquals("bc", take(reader).heap.nodes.get(0).items.get(0).text.utf8);
        assertEquals('b', reader.read());
    }

    @Test
    void keepsALoneSurrogate() {
        StringBuilder builder = new StringBuilder("a");
        builder.setLength(2);
        builder.setCharAt(1, '\uD83D');
        assertEquals(
                "a\uD83D",
                TextCodec.string(take(builder).heap.nodes.get(0).items.get(0).text));
    }

    @Test
    void aCutLeavesNoPartOfACardNumber() {
        assertEquals("pay with", TextCodec.start("pay with 4111 1111 1111 1111 today", 24).utf8);
    }

    @Test
    void aLaterSnapshotKnowsTheSameObjects() {
        List<String> list = new ArrayList<>();
        take(new int[0], list);
        State after = Decoded.of(snapshot.later().take(list));
        assertEquals(1, after.heap.nodes.get(0).earlier);
    }
}
