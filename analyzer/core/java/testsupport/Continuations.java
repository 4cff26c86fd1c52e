package testsupport;

import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;

/** Lets a test call a suspend function whose collaborators answer at once, so that it returns its result directly. */
public final class Continuations {
    private Continuations() {}

    public static <T> Continuation<T> neverResumed() {
        return new Continuation<T>() {
            @Override
            public CoroutineContext getContext() {
                return EmptyCoroutineContext.INSTANCE;
            }

            @Override
            public void resumeWith(Object result) {
                throw new AssertionError("The function has waited, so the test did not see its result");
            }
        };
    }
}
