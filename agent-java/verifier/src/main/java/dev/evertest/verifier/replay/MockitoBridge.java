package dev.evertest.verifier.replay;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Calls the project's own Mockito by reflection, since the verifier is not compiled against any version of it. */
public final class MockitoBridge {
    private static final String MOCKITO_CLASS = "org.mockito.Mockito";
    private static final String ANSWER_CLASS = "org.mockito.stubbing.Answer";

    /** The methods of Mockito's invocations by their names, for each class of invocation. */
    private static final ClassValue<Map<String, Method>> INVOCATION_METHODS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private final ClassLoader loader;

    /** One call of a mock. */
    final class Invocation {
        final Object mock;
        final Method method;

        /** The arguments as the method receives them, so with any varargs in one array. */
        final Object[] arguments;

        private final Object invocation;

        private Invocation(Object invocation) throws ReflectiveOperationException {
            this.invocation = invocation;
            this.mock = callOnInvocation("getMock");
            this.method = (Method) callOnInvocation("getMethod");
            this.arguments = (Object[]) callOnInvocation("getRawArguments");
        }

        Object defaultAnswer() throws ReflectiveOperationException {
            return call(
                    ANSWER_CLASS,
                    type(MOCKITO_CLASS).getField("RETURNS_DEFAULTS").get(null),
                    "answer",
                    invocation);
        }

        Object realAnswer() throws ReflectiveOperationException {
            return callOnInvocation("callRealMethod");
        }

        private Object callOnInvocation(String name) throws ReflectiveOperationException {
            Map<String, Method> known = INVOCATION_METHODS.get(invocation.getClass());
            if (!known.containsKey(name)) {
                known.put(name, type("org.mockito.invocation.Invocation").getMethod(name));
            }
            return known.get(name).invoke(invocation);
        }
    }

    /**
     * Answers the calls of a mock. To make a mock throw, it throws an {@link InvocationTargetException} with that
     * cause.
     */
    interface Answer {
        Object to(Invocation invocation) throws ReflectiveOperationException;
    }

    public MockitoBridge(ClassLoader loader) {
        this.loader = loader;
    }

    /** Creates a mock. {@code factory} names the method of Mockito to use: {@code mock} or {@code mockStatic}. */
    Object create(String factory, Class<?> mocked, Answer answer) throws ReflectiveOperationException {
        InvocationHandler handler = (proxy, method, arguments) -> {
            try {
                return method.getName().equals("answer")
                        ? answer.to(new Invocation(arguments[0]))
                        : method.invoke(answer, arguments);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        };
        Object proxy = Proxy.newProxyInstance(
                type(ANSWER_CLASS).getClassLoader(), new Class<?>[] {type(ANSWER_CLASS)}, handler);
        return type(MOCKITO_CLASS)
                .getMethod(factory, Class.class, type(ANSWER_CLASS))
                .invoke(null, mocked, proxy);
    }

    /** Does what Mockito's JUnit extension does before a test. Closing the result does what it does after one. */
    public AutoCloseable startSession(Object test, boolean strict) throws ReflectiveOperationException {
        String builderType = "org.mockito.session.MockitoSessionBuilder";
        Class<?> strictness = type("org.mockito.quality.Strictness");
        Object builder = type(MOCKITO_CLASS).getMethod("mockitoSession").invoke(null);
        type(builderType).getMethod("initMocks", Object.class).invoke(builder, test);
        call(
                builderType,
                builder,
                "strictness",
                strictness.getField(strict ? "STRICT_STUBS" : "LENIENT").get(null));
        Object session = call(builderType, builder, "startMocking");
        return () -> call("org.mockito.MockitoSession", session, "finishMocking");
    }

    /** Releases all mocks. Mockito would otherwise never free those that refer to each other. Before 2.25 it cannot. */
    public void clearMocks() throws ReflectiveOperationException {
        for (Method method : type("org.mockito.MockitoFramework").getMethods()) {
            if (method.getName().equals("clearInlineMocks")) {
                method.invoke(type(MOCKITO_CLASS).getMethod("framework").invoke(null));
            }
        }
    }

    private Object call(String owner, Object target, String name, Object... arguments)
            throws ReflectiveOperationException {
        for (Method method : type(owner).getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(owner + "#" + name + ". Use Mockito 2.7 or newer");
    }

    private Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(name, true, loader);
    }
}
