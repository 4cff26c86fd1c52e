package dev.evertest.verifier;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLClassLoader;

/** The project's own Mockito, which the verifier is not compiled against. */
final class Mockito {
    private static final String MAIN = "org.mockito.Mockito";
    private static final String ANSWER = "org.mockito.stubbing.Answer";

    private final ClassLoader loader;

    /** A call of a mock. */
    final class Invocation {
        final Object mock;
        final Method method;

        /** With the varargs in their array. */
        final Object[] arguments;

        private final Object invocation;

        private Invocation(Object invocation) throws ReflectiveOperationException {
            this.invocation = invocation;
            this.mock = ask("getMock");
            this.method = (Method) ask("getMethod");
            this.arguments = (Object[]) ask("getRawArguments");
        }

        Object defaultAnswer() throws ReflectiveOperationException {
            return call(ANSWER, type(MAIN).getField("RETURNS_DEFAULTS").get(null), "answer", invocation);
        }

        Object realAnswer() throws ReflectiveOperationException {
            return ask("callRealMethod");
        }

        private Object ask(String name) throws ReflectiveOperationException {
            return type("org.mockito.invocation.Invocation").getMethod(name).invoke(invocation);
        }
    }

    /** An InvocationTargetException stands for its cause. */
    interface Answer {
        Object to(Invocation invocation) throws ReflectiveOperationException;
    }

    Mockito(ClassLoader loader) {
        this.loader = loader;
    }

    /** Mockito would start a process to attach its agent, which the guards refuse. Given this, it has no need to. */
    static void handOver(Instrumentation instrumentation, URLClassLoader tools)
            throws IOException, ReflectiveOperationException {
        URL installer = tools.findResource("net/bytebuddy/agent/Installer.class");
        if (installer != null && installer.getProtocol().equals("jar")) {
            instrumentation.appendToSystemClassLoaderSearch(
                    ((JarURLConnection) installer.openConnection()).getJarFile());
            Class.forName("net.bytebuddy.agent.Installer", true, ClassLoader.getSystemClassLoader())
                    .getMethod("premain", String.class, Instrumentation.class)
                    .invoke(null, "", instrumentation);
        }
    }

    /** {@code factory} is {@code mock} or {@code mockStatic}. */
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
        Object proxy = Proxy.newProxyInstance(type(ANSWER).getClassLoader(), new Class<?>[] {type(ANSWER)}, handler);
        return type(MAIN).getMethod(factory, Class.class, type(ANSWER)).invoke(null, mocked, proxy);
    }

    /** Does what Mockito's extension does before a test. Closing the result does what it does after. */
    AutoCloseable startSession(Object test, boolean strict) throws ReflectiveOperationException {
        String builderType = "org.mockito.session.MockitoSessionBuilder";
        Class<?> strictness = type("org.mockito.quality.Strictness");
        Object builder = type(MAIN).getMethod("mockitoSession").invoke(null);
        type(builderType).getMethod("initMocks", Object.class).invoke(builder, test);
        call(
                builderType,
                builder,
                "strictness",
                strictness.getField(strict ? "STRICT_STUBS" : "LENIENT").get(null));
        Object session = call(builderType, builder, "startMocking");
        return () -> call("org.mockito.MockitoSession", session, "finishMocking");
    }

    /** Mocks that refer to each other are otherwise never freed. */
    void forgetMocks() throws ReflectiveOperationException {
        call("org.mockito.MockitoFramework", type(MAIN).getMethod("framework").invoke(null), "clearInlineMocks");
    }

    private Object call(String owner, Object target, String name, Object... arguments)
            throws ReflectiveOperationException {
        for (Method method : type(owner).getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(owner + "#" + name + ". Use Mockito 4 or newer");
    }

    private Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName(name, true, loader);
    }
}
