package dev.evertest.core.integrations.reactive;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.SequenceListener;
import dev.evertest.core.snapshot.Supertypes;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Observes the publishers of any reactive library in the {@link Catalog}, through that library's own operators for side
 * effects. Those neither subscribe nor change the demand, and they pass the subscriber's context on.
 */
public final class Publishers {
    /** A public class with such a name has more methods than its publisher type, and the application may cast to it. */
    private static final Pattern SPECIALISED = Pattern.compile("(?:Connectable|Grouped).*|.*(?:Processor|Subject)");

    /** Holds the operators of each class that ends a chain, by their names. */
    private static final ClassValue<Map<String, Method>> OPERATORS = new ClassValue<Map<String, Method>>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    /** Whether an operator's publisher can stand for one of this class, without the application's noticing. */
    private static final ClassValue<Boolean> IS_PLAIN = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            if (type == Object.class || includes(type.getName())) {
                return true;
            }
            boolean isSpecialised = Modifier.isPublic(type.getModifiers())
                    && SPECIALISED.matcher(type.getSimpleName()).matches();
            // Some can be waited for on an event loop, where the usual way of waiting throws.
            boolean waitsDifferently = Arrays.stream(type.getDeclaredMethods())
                    .anyMatch(method -> Catalog.WAITING_METHODS.matches(method.getName()));
            return Catalog.DEFERRING_TYPES.matches(type.getName())
                    && !isSpecialised
                    && !waitsDifferently
                    && get(type.getSuperclass());
        }
    };

    private Publishers() {}

    public static boolean includes(String type) {
        return isSingle(type) || Catalog.MULTI_PUBLISHERS.matches(type) || Catalog.PUBLISHER_INTERFACES.matches(type);
    }

    /** Returns the library's type of a value that is declared as a standard interface, and else the declared type. */
    public static String typeOf(Object value, String declared) {
        if (value != null && Catalog.PUBLISHER_INTERFACES.matches(declared)) {
            for (String type : Supertypes.of(value.getClass())) {
                if (isSingle(type) || Catalog.MULTI_PUBLISHERS.matches(type)) {
                    return type;
                }
            }
        }
        return declared;
    }

    public static boolean isSingle(String type) {
        return Catalog.SINGLE_PUBLISHERS.matches(type);
    }

    /** Returns a publisher of the declared type that also reports its signals, or null if none can take this one's place. */
    public static Object observe(Object publisher, String type, SequenceListener listener)
            throws ReflectiveOperationException {
        if (isConstant(publisher)) {
            reportConstant(publisher, listener);
            return publisher;
        }
        List<String> factory =
                Catalog.FUNCTION_FACTORIES.of(publisher.getClass().getName());
        if (!factory.isEmpty()) {
            return remake((Callable<?>) publisher, factory.get(0), listener);
        }
        if (Catalog.PUBLISHER_INTERFACES.matches(type) || !IS_PLAIN.get(publisher.getClass())) {
            return null;
        }
        Class<?> declared = Class.forName(type, false, publisher.getClass().getClassLoader());
        Object observed = apply(publisher, declared, Catalog.ITEM_OPERATORS.of(type), listener::onItem);
        observed =
                apply(observed, declared, Catalog.FAILURE_OPERATORS.of(type), it -> listener.onFailure((Throwable) it));
        return apply(observed, declared, Catalog.COMPLETION_OPERATORS.of(type), it -> listener.onCompletion());
    }

    /** Whether a value is a publisher that holds its one item or its failure, so that it can be read as it is. */
    public static boolean isConstant(Object value) {
        return value != null
                && Catalog.CONSTANT_PUBLISHERS.matches(value.getClass().getName());
    }

    public static void reportConstant(Object publisher, SequenceListener listener) {
        new ObservedSource((Callable<?>) publisher, listener, true).run();
    }

    /** Makes a publisher of the same class, since only that is waited for in the same way. */
    private static Object remake(Callable<?> publisher, String factory, SequenceListener listener)
            throws ReflectiveOperationException {
        for (Method method : publisher.getClass().getMethods()) {
            if (method.getName().equals(factory)
                    && method.getParameterTypes()[0].isAssignableFrom(ObservedSource.class)) {
                return method.invoke(null, new ObservedSource(publisher, listener, false));
            }
        }
        throw new NoSuchMethodException(factory);
    }

    private static Object apply(Object publisher, Class<?> declared, List<String> chain, Consumer<Object> action)
            throws ReflectiveOperationException {
        if (chain.isEmpty()) {
            return publisher;
        }
        Object target = publisher;
        Class<?> type = declared;
        for (String name : chain.subList(0, chain.size() - 1)) {
            Method step = type.getMethod(name);
            target = step.invoke(target);
            type = step.getReturnType();
        }
        Method operator = operator(type, chain.get(chain.size() - 1));
        return operator.invoke(target, function(operator.getParameterTypes()[0], action));
    }

    /** Of an operator's overloads that take one function, this finds the one whose function is told the most. */
    private static Method operator(Class<?> type, String name) throws NoSuchMethodException {
        Method found = OPERATORS.get(type).get(name);
        if (found == null) {
            found = Arrays.stream(type.getMethods())
                    .filter(method -> method.getName().equals(name) && method.getParameterCount() == 1)
                    .max(Comparator.comparingInt(method -> parameterCountOf(method.getParameterTypes()[0])))
                    .orElseThrow(() -> new NoSuchMethodException(name));
            OPERATORS.get(type).put(name, found);
        }
        return found;
    }

    private static int parameterCountOf(Class<?> function) {
        return Arrays.stream(function.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .mapToInt(Method::getParameterCount)
                .max()
                .orElse(-1);
    }

    private static Object function(Class<?> type, Consumer<Object> action) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.invoke(action, arguments);
            }
            action.accept(arguments == null ? null : arguments[0]);
            return null;
        });
    }
}
