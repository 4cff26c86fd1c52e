package dev.evertest.agent.record;

import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.MethodTable;
import dev.evertest.core.instrument.TaskCreator;
import dev.evertest.core.instrument.WatchedMethod;

/** Deals with what is new in a lambda that runs after its creator has returned, and that no capture is tied to. */
final class LambdaCreators {
    private final MethodTable methods;
    private final Sampler sampler;

    LambdaCreators(MethodTable methods, Sampler sampler) {
        this.methods = methods;
        this.sampler = sampler;
    }

    /** Makes the focal methods that may have created a lambda take snapshots of their next calls. */
    void arm(WatchedMethod lambda) {
        // javac names a lambda's body after the method that it is written in.
        String[] name = lambda.id.name.split("\\$", -1);
        if (name.length != 3 || !name[0].equals("lambda")) {
            return;
        }
        for (WatchedMethod method : methods.ofClass(lambda.id.class_name)) {
            if (method.role == MethodRole.FOCAL
                    && (method.id.name.equals(name[1])
                            || method.sites.stream().anyMatch(site -> site.calls(name[1])))) {
                sampler.armForSamples(sampler.stateOf(method));
            }
        }
    }

    /** Returns the focal method that hands a helper over as a task, or null. */
    WatchedMethod ofTask(WatchedMethod helper) {
        TaskCreator creator = helper.creator;
        for (WatchedMethod method : methods.ofClass(helper.id.class_name)) {
            if (creator != null && creator.is(method) && method.role == MethodRole.FOCAL && !method.isConstructor()) {
                return method;
            }
        }
        return null;
    }
}
