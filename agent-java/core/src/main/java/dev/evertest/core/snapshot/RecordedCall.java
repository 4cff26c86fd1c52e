package dev.evertest.core.snapshot;

import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.integrations.kotlin.Coroutines;
import dev.evertest.protocol.Callback;
import dev.evertest.protocol.CollaboratorCall;
import dev.evertest.protocol.MethodId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.objectweb.asm.Type;

/** One call of a collaborator in an {@link InteractionLog}. It is created under the log's lock, and takes that itself later. */
final class RecordedCall implements PendingCall {
    private static final int MAX_CALLBACKS = 10;

    private final InteractionLog log;
    private final Snapshot inputs;
    private final CallSite site;
    private final int position;
    private final CollaboratorCall.Builder call = new CollaboratorCall.Builder();
    private final List<Callback.Builder> callbacks = new ArrayList<>(0);
    private final List<Object> arguments;
    private final ArgumentChanges changes;

    /** The exception that left the last callback. It is not the collaborator's, even if that lets it through. */
    private Throwable thrownByCallback;

    RecordedCall(
            InteractionLog log, int position, Object target, CallSite site, List<Object> arguments, Integer parent) {
        this.log = log;
        this.inputs = log.inputs;
        this.site = site;
        this.position = position;
        this.arguments = arguments;
        Snapshot argumentSnapshot = inputs.forArguments();
        call.collaborator(target == null ? null : inputs.collaboratorNode(target))
                .method(site.method)
                .answer_unused(site.answerUnused)
                .parent(parent)
                .caller(site.caller)
                .arguments(argumentSnapshot.take(null, arguments, site.method.descriptor, false, null));
        inputs.charge(argumentSnapshot);
        changes = new ArgumentChanges(argumentSnapshot, log.fields);
    }

    CollaboratorCall message() {
        call.callbacks = callbacks.stream().map(Callback.Builder::build).collect(Collectors.toList());
        return call.build();
    }

    @Override
    public boolean isMocked() {
        return true;
    }

    @Override
    public Object returned(Object result, boolean mayReplace) {
        return Coroutines.isSuspended(result) ? result : log.lock.get(() -> answer(result, mayReplace), result);
    }

    /** Whether this is the call of a suspend function that has yet to answer to this continuation. */
    boolean owesAnswerTo(Object continuation) {
        return call.answer == null
                && call.thrown == null
                && call.returned_argument == null
                && Coroutines.isSuspendFunction(site.method.descriptor)
                && arguments.get(arguments.size() - 1) == continuation;
    }

    private Object answer(Object result, boolean mayReplace) {
        inputs.readLoaded();
        Type type = Type.getReturnType(site.method.descriptor);
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i) == result && call.arguments.arguments.get(i).node != null) {
                call.returned_argument = i;
            }
        }
        Object used = result;
        if (type.getSort() != Type.VOID && call.returned_argument == null) {
            if (site.kind == CallSite.Kind.INSTANCE) {
                inputs.addCollaborator(result, type.getClassName());
            }
            used = mayReplace ? log.observe(result, type.getClassName()) : result;
            call.answer = inputs.add(InteractionLog.boxedAs(type, result), type.getClassName());
        }
        call.changes = changes.since(inputs);
        return used;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void threw(Throwable exception) {
        log.lock.run(() -> {
            inputs.readLoaded();
            if (exception != thrownByCallback) {
                call.thrown = inputs.add(exception, "java.lang.Throwable");
                log.noteThrown(position, exception);
            }
        });
    }

    @Override
    public PendingCallback calledBack(int function, MethodId method, String descriptor, List<Object> given) {
        return log.lock.get(() -> beginCallback(function, method, descriptor, given), null);
    }

    private PendingCallback beginCallback(int function, MethodId method, String descriptor, List<Object> given) {
        call.callbacks_cut |= callbacks.size() == MAX_CALLBACKS || !log.hasRoomForCallback();
        if (call.callbacks_cut) {
            return null;
        }
        Callback.Builder callback = new Callback.Builder().function(function).method(method);
        Type[] parameters = Type.getArgumentTypes(descriptor);
        for (int i = 0; i < given.size(); i++) {
            callback.arguments.add(inputs.addCallbackArgument(given.get(i), parameters[i].getClassName()));
        }
        callbacks.add(callback);
        return new PendingCallback() {
            @Override
            public int parent() {
                return position;
            }

            @Override
            public void ended(Object result, Throwable thrown) {
                log.lock.run(() -> {
                    thrownByCallback = thrown;
                    callback.threw = thrown != null;
                    if (thrown == null && !method.descriptor.endsWith(")V")) {
                        callback.result = inputs.add(result, "java.lang.Object");
                    }
                });
            }
        };
    }
}
