package dev.evertest.agent.record;

import dev.evertest.bootstrap.Call;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Shape;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.track.Failures;
import dev.evertest.core.track.Origin;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.objectweb.asm.Type;

/** Turns a call into a scenario. */
final class Camera {
    /** A call's inputs, as they were when it began. */
    static final class Entry {
        final Snapshot snapshot;
        final State state;
        final int bytes;

        private Entry(Snapshot snapshot, State state) {
            this.snapshot = snapshot;
            this.state = state;
            this.bytes = State.ADAPTER.encodedSize(state);
        }
    }

    private final FieldReader fields;
    private final MethodTable methods;

    Camera(FieldReader fields, MethodTable methods) {
        this.fields = fields;
        this.methods = methods;
    }

    Entry atEntry(WatchedMethod method, Call call, Limits limits) {
        Snapshot snapshot = new Snapshot(fields, limits);
        return new Entry(snapshot, snapshot.take(receiverOf(method, call), argumentsOf(call), false, null));
    }

    /** With no {@code entry}, the inputs are taken as they are now. */
    Scenario atExit(WatchedMethod method, Behaviour behaviour, Call call, Entry entry, Origin origin, Limits limits) {
        Entry before = entry == null ? atEntry(method, call, limits) : entry;
        Capture.Builder capture =
                new Capture.Builder().late(entry == null).before(before.state).parameter_names(method.parameterNames);
        if (origin != null) {
            capture.failure = Failures.describe(call.thrown, origin, fields, methods);
        }
        if (origin == null || entry != null) {
            boolean hasResult = origin == null && (method.isConstructor() || !method.id.descriptor.endsWith(")V"));
            Object result = call.values[method.isConstructor() ? 0 : call.values.length - 1];
            capture.after =
                    before.snapshot.later().take(receiverOf(method, call), argumentsOf(call), hasResult, result);
        }
        CallStack.describe(method, methods, capture);
        return new Scenario(behaviour, capture.build());
    }

    /** Loads what a capture needs, so that an application's thread need not. */
    void warmUp(Limits limits) {
        Object sample = List.of(Optional.of(Shape.of("a", Type.INT_TYPE)), Thread.State.NEW);
        Capture.Builder capture = new Capture.Builder()
                .before(new Snapshot(fields, limits).take(null, List.of(sample), false, null))
                .failure(Failures.describe(new IllegalStateException(), null, fields, methods));
        new Scenario(null, capture.build()).encode();
    }

    private static Object receiverOf(WatchedMethod method, Call call) {
        return method.isConstructor() ? null : call.values[0];
    }

    private static List<Object> argumentsOf(Call call) {
        return Arrays.asList(call.values).subList(1, call.values.length - 1);
    }
}
