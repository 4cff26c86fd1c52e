package dev.evertest.verifier.replay;

import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.MockCall;
import dev.evertest.protocol.Stub;
import dev.evertest.protocol.Value;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.objectweb.asm.Type;

/**
 * The mocks of one program. During the focal call they answer from the program's stubs, and report each call. Any
 * thread may call them.
 */
public final class ReplayMocks implements CollaboratorPredicate {
    /** Without this limit, a loop that waits for another answer would fill the memory. */
    private static final int MAX_CALLS = 500;

    /** The limit of all calls, since a delegate or an observed getter may wait for another answer too. */
    private static final int MAX_CALLS_WITH_UNREPORTED = 2_000;

    /** No mock has its stubs during the setup, so a setup that asks this often is waiting for an answer in vain. */
    private static final int MAX_CALLS_IN_SETUP = 50;

    private final MockitoBridge mockito;

    /** For each mock, the node of the recording that it stands for. */
    private final IdentityHashMap<Object, Integer> nodeByMock = new IdentityHashMap<>();

    private final IdentityHashMap<Object, String> typeByMock = new IdentityHashMap<>();
    private final DelegateCopies copies = new DelegateCopies();
    private final List<Stub> stubs;
    private final BitSet usedStubs = new BitSet();

    /** The arguments of each reported call, in order. */
    private final List<Object[]> callArguments = new ArrayList<>();

    /** The mocks whose default methods run for real, and the classes whose static methods do unless they have a stub. */
    private final Set<Object> partlyReal = Collections.newSetFromMap(new IdentityHashMap<>());

    /** One thread answers at a time. It lets go of this while a stub calls back. */
    private final ReentrantLock lock = new ReentrantLock();

    private final Thread thread = Thread.currentThread();
    private boolean usedOtherThreads;
    private Object[] currentArguments;
    private AnswerListener answerListener = (invocation, method, outcome, threw) -> {};
    private Interpreter interpreter;
    private volatile CallListener callListener;

    /** The listener and a stub's expressions may call mocks themselves, and those calls are not the focal call's. */
    private boolean isAnswering;

    private boolean createdAny;
    private int answerCount;

    /** A delegate is running, and what it asks of other mocks is not reported. */
    private boolean isForwarding;

    /** Is told of each call of a mock before it is answered. */
    public interface CallListener {
        /** The arguments are not yet in {@code call}, since only some listeners need a snapshot of them. */
        void called(MockCall.Builder call, List<Object> arguments);
    }

    /** Is told of each call of a mock after it is answered. */
    interface AnswerListener {
        void answered(MockitoBridge.Invocation invocation, MethodId method, Object outcome, boolean threw);
    }

    /** A call of a function that a mock was given. */
    interface Callback {
        Object run() throws ReflectiveOperationException;
    }

    public ReplayMocks(ProjectClassLoader loader, List<Stub> stubs) {
        this.mockito = new MockitoBridge(loader);
        this.stubs = stubs;
    }

    /** Creates a mock that passes its calls on to {@code delegate} or, if that is null, answers from the stubs. */
    Object mock(Class<?> type, int node, Object delegate, boolean isPartlyReal) throws ReflectiveOperationException {
        createdAny = true;
        Object mock = mockito.create("mock", type, call -> inTurn(call, delegate));
        nodeByMock.put(mock, node);
        typeByMock.put(mock, type.getName());
        if (isPartlyReal) {
            partlyReal.add(mock);
        }
        return mock;
    }

    Object mockStatic(Class<?> type, boolean isPartlyReal) throws ReflectiveOperationException {
        createdAny = true;
        if (isPartlyReal) {
            partlyReal.add(type);
        }
        return mockito.create("mockStatic", type, call -> inTurn(call, null));
    }

    /** Runs a stub's callback, whose calls of mocks are the focal call's own. */
    Object callBack(Callback callback) throws ReflectiveOperationException {
        Object[] arguments = currentArguments;
        isAnswering = false;
        lock.unlock();
        try {
            return callback.run();
        } finally {
            lock.lock();
            isAnswering = true;
            currentArguments = arguments;
        }
    }

    boolean usedOtherThreads() {
        return usedOtherThreads;
    }

    /** Makes the mocks answer from the stubs and report to {@code next}, until this is called with a null listener. */
    public void answerWith(Interpreter evaluator, CallListener next) {
        interpreter = evaluator;
        callListener = next;
    }

    void onAnswered(AnswerListener next) {
        answerListener = next;
    }

    /** Returns the arguments of the call that is being answered. */
    Object[] currentArguments() {
        return currentArguments;
    }

    Object[] argumentsOfCall(int position) {
        return callArguments.get(position);
    }

    public void close() throws ReflectiveOperationException {
        if (createdAny) {
            mockito.clearMocks();
        }
    }

    @Override
    public String typeOf(Object object, String held, Class<?> holder) {
        return typeByMock.get(object);
    }

    private Object inTurn(MockitoBridge.Invocation invocation, Object delegate) throws ReflectiveOperationException {
        lock.lock();
        try {
            usedOtherThreads |= thread != Thread.currentThread();
            return delegate == null ? answer(invocation) : forward(invocation, delegate);
        } finally {
            lock.unlock();
        }
    }

    private Object answer(MockitoBridge.Invocation invocation) throws ReflectiveOperationException {
        Method method = invocation.method;
        Integer node = nodeByMock.get(invocation.mock);
        CallListener activeListener = isAnswering ? null : callListener;
        boolean isInSetup = interpreter == null;
        if (node != null && ++answerCount > (isInSetup ? MAX_CALLS_IN_SETUP : MAX_CALLS_WITH_UNREPORTED)) {
            throw new InvocationTargetException(new AssertionError("mocks were called " + answerCount + " times"));
        }
        Integer position = activeListener == null ? null : stubFor(node, invocation);
        boolean isReal = node == null
                ? partlyReal.contains(method.getDeclaringClass())
                : method.isDefault() && partlyReal.contains(invocation.mock);
        if (position == null && isReal) {
            return invocation.realAnswer();
        }
        // A mock gives Mockito's default, unreported, outside the focal call and for a toString without a stub.
        if (position == null && (activeListener == null || method.getName().equals("toString"))) {
            return invocation.defaultAnswer();
        }
        currentArguments = invocation.arguments;
        if (isForwarding) {
            return position == null ? invocation.defaultAnswer() : applyStub(stubs.get(position), invocation);
        }
        return reported(
                invocation,
                position,
                call -> position == null ? call.defaultAnswer() : applyStub(stubs.get(position), call));
    }

    private Object forward(MockitoBridge.Invocation invocation, Object delegate) throws ReflectiveOperationException {
        boolean wasAnswering = isAnswering;
        MockitoBridge.Answer real = call -> {
            boolean wasForwarding = isForwarding;
            isForwarding = true;
            isAnswering = wasAnswering;
            try {
                if (callListener != null && copies.holdsStateOf(call.mock, delegate)) {
                    return call.realAnswer();
                }
                call.method.setAccessible(true);
                return call.method.invoke(delegate, call.arguments);
            } finally {
                isForwarding = wasForwarding;
            }
        };
        return callListener == null || wasAnswering || isForwarding
                ? real.to(invocation)
                : reported(invocation, null, real);
    }

    /** Answers a call that the focal call makes, and tells the listeners. {@code position} is that of its stub. */
    private Object reported(MockitoBridge.Invocation invocation, Integer position, MockitoBridge.Answer source)
            throws ReflectiveOperationException {
        if (callArguments.size() == MAX_CALLS) {
            throw new InvocationTargetException(new AssertionError("a mock was called " + MAX_CALLS + " times"));
        }
        callArguments.add(invocation.arguments);
        Method method = invocation.method;
        Integer node = nodeByMock.get(invocation.mock);
        CallListener activeListener = callListener;
        MethodId id =
                new MethodId(method.getDeclaringClass().getName(), method.getName(), Type.getMethodDescriptor(method));
        isAnswering = true;
        try {
            activeListener.called(
                    new MockCall.Builder().collaborator(node).method(id).stub(position),
                    Arrays.asList(invocation.arguments));
            Object answer = source.to(invocation);
            answerListener.answered(invocation, id, answer, false);
            return answer;
        } catch (InvocationTargetException thrown) {
            answerListener.answered(invocation, id, thrown.getCause(), true);
            throw thrown;
        } finally {
            isAnswering = false;
        }
    }

    /** Applies a stub's side effects, and then returns or throws its result. */
    private Object applyStub(Stub stub, MockitoBridge.Invocation invocation) throws ReflectiveOperationException {
        for (Expression effect : stub.effects) {
            interpreter.evaluate(effect);
        }
        Object result = stub.result == null ? invocation.defaultAnswer() : interpreter.evaluate(stub.result);
        if (stub.throws_) {
            throw new InvocationTargetException((Throwable) result);
        }
        return result;
    }

    /**
     * Returns the position of the method's next unused stub, or else of its last one, as Mockito would. Returns null if
     * it has none. Stubs are matched by name and parameter count, because generics make the descriptors differ.
     */
    private Integer stubFor(Integer node, MockitoBridge.Invocation invocation) {
        Method method = invocation.method;
        List<Integer> own = new ArrayList<>();
        for (int i = 0; i < stubs.size(); i++) {
            Stub stub = stubs.get(i);
            if (Objects.equals(stub.collaborator, node)
                    && stub.method.name.equals(method.getName())
                    && Type.getArgumentCount(stub.method.descriptor) == method.getParameterCount()
                    && (node != null
                            || stub.method.class_name.equals(
                                    method.getDeclaringClass().getName()))) {
                own.add(i);
            }
        }
        Integer next = own.stream()
                .filter(i -> !usedStubs.get(i))
                .min(Comparator.comparing(i -> !hasSameArguments(stubs.get(i), invocation.arguments)))
                .orElse(own.isEmpty() ? null : own.get(own.size() - 1));
        if (next != null) {
            usedStubs.set(next);
        }
        return next;
    }

    private static boolean hasSameArguments(Stub stub, Object[] arguments) {
        for (int i = 0; i < stub.arguments.size(); i++) {
            Value recorded = stub.arguments.get(i);
            Object plain = recorded.text != null
                    ? TextCodec.string(recorded.text)
                    : recorded.int_value != null ? (Object) recorded.int_value : recorded.long_value;
            if (plain != null && !plain.equals(arguments[i])) {
                return false;
            }
        }
        return true;
    }
}
