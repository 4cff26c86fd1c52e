package dev.evertest.agent.record;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.snapshot.ArgumentShape;
import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.track.Continuation;
import dev.evertest.core.track.ExceptionOrigin;
import dev.evertest.core.track.FailureDescriber;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.State;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collections;
import java.util.Optional;
import org.objectweb.asm.Type;

/** Turns a call into a scenario. */
final class ScenarioCapturer {
    /** Holds a call's inputs as they were when it began, and the log of its interactions since. */
    static final class InputsAtEntry {
        final Snapshot snapshot;
        final int bytes;
        final InteractionLog interactions;

        /** If the call waits for its continuation, this holds what could be seen only as it returned. */
        private volatile Capture.Builder atReturn;

        private InputsAtEntry(Snapshot snapshot, int bytes, FieldReader fields) {
            this.snapshot = snapshot;
            this.bytes = bytes;
            this.interactions = new InteractionLog(snapshot, fields);
        }
    }

    private final FieldReader fields;
    private final CollaboratorPredicate collaborators;
    private final MethodTable methods;

    ScenarioCapturer(FieldReader fields, CollaboratorPredicate collaborators, MethodTable methods) {
        this.fields = fields;
        this.collaborators = collaborators;
        this.methods = methods;
    }

    InputsAtEntry atEntry(WatchedMethod method, CallReport call, Limits limits) {
        Snapshot snapshot = Snapshot.ofNearObjects(fields, collaborators, limits);
        Object receiver = method.isConstructor() ? null : call.values[0];
        if (receiver != null && hasOnlyItsInterface(receiver.getClass(), method)) {
            snapshot.addCollaborator(receiver, method.id.class_name);
        }
        return new InputsAtEntry(snapshot, copy(snapshot, method, call, false), fields);
    }

    /** Notes the callers of a call that waits for its continuation and, unless the result is yet to come, its values. */
    void atReturn(WatchedMethod method, CallReport call, InputsAtEntry entry, Continuation continuation) {
        Capture.Builder capture = new Capture.Builder();
        CallStack.describe(method, methods, capture);
        capture.after = continuation.isAwaited() ? null : after(method, call, entry, true);
        entry.atReturn = capture;
    }

    /** Makes a late scenario of a call that has long returned. Returns null if a collaborator has made its task crash. */
    Scenario ofCrashedTask(
            WatchedMethod method, Behaviour behaviour, CallReport call, ExceptionOrigin origin, Limits limits) {
        Scenario scenario = atExit(method, behaviour, call, null, origin, null, limits);
        if (scenario == null) {
            return null;
        }
        Capture.Builder capture = scenario.capture.newBuilder();
        capture.continuation = new dev.evertest.protocol.Continuation(false, false, true, true, true);
        return new Scenario(behaviour, capture.build());
    }

    /**
     * Completes a scenario. If {@code entry} is null, the inputs are taken as they are now. Returns null if the call
     * only let a collaborator's exception through, since that is no behaviour of its own. The scenario has no
     * inputs if its log is incomplete. {@code continuation} may be null.
     */
    Scenario atExit(
            WatchedMethod method,
            Behaviour behaviour,
            CallReport call,
            InputsAtEntry entry,
            ExceptionOrigin origin,
            Continuation continuation,
            Limits limits) {
        InputsAtEntry before = entry == null ? atEntry(method, call, limits) : entry;
        Capture.Builder capture = before.atReturn == null ? new Capture.Builder() : before.atReturn;
        capture.late(entry == null).parameter_names(method.parameterNames);
        capture.continuation = continuation == null ? null : continuation.message();
        if (origin != null) {
            boolean isEmitted = capture.continuation != null
                    && !continuation.hasCrashedWith(call.thrown)
                    && before.interactions.wasGiven(call.thrown);
            if (isEmitted || isFromCollaborator(origin, method, before, entry != null)) {
                return null;
            }
            // A crash may never come again, so its scenario gets all that it can hold.
            before.interactions.readFarObjects();
            capture.failure = FailureDescriber.describe(call.thrown, origin, fields, methods);
            capture.cause = FailureDescriber.causeOf(origin, fields, methods);
            if (capture.cause != null && isFromCollaborator(origin.root, method, before, entry != null)) {
                capture.cause =
                        capture.cause.newBuilder().from_collaborator(true).build();
            }
            if (entry == null) {
                origin.root.answers().forEach(before.interactions::addLastAnswers);
            }
        }
        before.interactions.addTo(capture);
        if (origin != null ? entry != null : capture.after == null) {
            capture.after = after(method, call, before, origin == null);
        }
        if (before.atReturn == null) {
            CallStack.describe(method, methods, capture);
        }
        return new Scenario(behaviour, capture.build());
    }

    private static State after(WatchedMethod method, CallReport call, InputsAtEntry before, boolean returned) {
        boolean hasResult = returned && (method.isConstructor() || !method.id.descriptor.endsWith(")V"));
        return before.interactions.takeLater(snapshot -> {
            copy(snapshot, method, call, hasResult);
            return snapshot.state();
        });
    }

    /** Whether the method is a default one, and its receiver a lambda, a proxy or an anonymous object, which no test can rebuild. */
    private static boolean hasOnlyItsInterface(Class<?> receiver, WatchedMethod method) {
        boolean isFunction = receiver.getSuperclass() == Object.class
                && (receiver.isSynthetic() || Jvm.CURRENT.isAnonymous(receiver));
        return (isFunction || receiver.getSuperclass() == Proxy.class)
                && !receiver.getName().equals(method.id.class_name);
    }

    private static boolean isFromCollaborator(
            ExceptionOrigin origin, WatchedMethod method, InputsAtEntry inputs, boolean hasInteractions) {
        return (hasInteractions && !origin.isInLambdaOf(method))
                ? inputs.interactions.endsWith(origin.exception())
                : FailureDescriber.cameThrough(origin.exception(), inputs.snapshot.collaboratorClasses(), method);
    }

    /** Loads the classes that a capture needs, so that an application's thread need not load them. */
    void warmUp(Limits limits) {
        Snapshot snapshot = new Snapshot(fields, collaborators, limits);
        Capture.Builder capture = new Capture.Builder()
                .before(snapshot.take(
                        Immutable.list(Optional.of(ArgumentShape.of("a", Type.INT_TYPE)), Thread.State.NEW)))
                .failure(FailureDescriber.describe(new IllegalStateException(), null, fields, methods));
        InteractionLog interactions = new InteractionLog(snapshot, fields);
        interactions
                .begin(null, CallSite.parse("s A a ()V"), Collections.emptyList(), null)
                .returned(null, false);
        interactions.addTo(capture);
        interactions.close();
        new Scenario(null, capture.build()).encode();
    }

    private static int copy(Snapshot snapshot, WatchedMethod method, CallReport call, boolean hasResult) {
        int last = call.values.length - 1;
        return snapshot.copy(
                method.isConstructor() ? null : call.values[0],
                Arrays.asList(call.values).subList(1, last),
                method.id.descriptor,
                hasResult,
                call.values[method.isConstructor() ? 0 : last]);
    }
}
