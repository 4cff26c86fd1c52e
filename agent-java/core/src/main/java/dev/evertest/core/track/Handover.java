package dev.evertest.core.track;

import dev.evertest.bootstrap.CallReport;
import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.core.jvm.Jvm;
import dev.evertest.core.snapshot.PendingCall;
import dev.evertest.protocol.MethodId;
import org.objectweb.asm.Type;

/** A function that a captured call has given to a collaborator, which may call it back. */
final class Handover {
    final Object function;
    final PendingCall call;

    /** The function's position among the arguments. */
    final int position;

    /** Whether the function is a {@link Tie}'s, which reports its own runs. Any other is known by its body's entry. */
    final boolean isTied;

    /** Whether other requests may use the function too. It then counts only while the collaborator runs on this thread. */
    final boolean isShared;

    /** The captured call, or its resumed copy, that was open on the thread which handed the function over. */
    final OpenCall from;

    /** Whether there is no reason to wait for a callback. */
    volatile boolean hasRun;

    /** {@code wasGiven} says whether the function is among the captured call's inputs. */
    Handover(Object function, PendingCall call, int position, OpenCall from, boolean wasGiven) {
        this.function = function;
        this.call = call;
        this.position = position;
        this.isTied = LambdaWrappers.isWrapper(function);
        // Only an anonymous class within a method has an instance for each call.
        this.isShared = !isTied && (wasGiven || function.getClass().getEnclosingMethod() == null);
        this.from = from;
        this.hasRun = isShared;
    }

    /** Returns the class whose code a lambda or an anonymous object runs, or null for any other object. */
    static String codeOf(Object object) {
        Class<?> type = object == null ? Object.class : object.getClass();
        int lambda = type.getName().indexOf("$$Lambda");
        return lambda > 0 ? type.getName().substring(0, lambda) : Jvm.CURRENT.isAnonymous(type) ? type.getName() : null;
    }

    /** Returns the interface method through which a helper's call has come from this function, or null if it has not. */
    MethodId methodFor(WatchedMethod helper, CallReport entry, ThreadState thread) {
        boolean isElsewhere = isShared && !(from.isSuspended && thread.find(from.original) == from);
        if (isTied || isElsewhere || !helper.id.class_name.equals(codeOf(function))) {
            return null;
        }
        if (!function.getClass().isSynthetic()) {
            return entry.values[0] == function ? helper.id : null;
        }
        MethodId method = LambdaWrappers.methodOf(function);
        String body = LambdaWrappers.bodyOf(function);
        boolean fits = Type.getArgumentCount(method.descriptor) <= helper.parameterTypes.length
                && (body == null || body.equals(helper.id.class_name + "." + helper.id.name));
        return fits ? method : null;
    }
}
