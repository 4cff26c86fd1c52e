package dev.evertest.core.track;

import dev.evertest.bootstrap.TiedLambda;
import dev.evertest.protocol.MethodId;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.objectweb.asm.Type;

/**
 * Makes the lambda that takes the place of one which a captured call has created. It comes from the JDK's own factory and
 * belongs to the same class, so that the application can tell the two apart neither by type nor in a stack trace.
 */
public final class LambdaWrappers {
    /** The package of this class must be open to the agent. */
    public static final Class<?> OPENED = MethodHandles.Lookup.class;

    /** What is known of one class of lambdas. */
    private static final class Shape {
        final Method method;
        final MethodId id;
        final boolean isWrapper;
        volatile String body;
        volatile MethodHandle invoker;
        volatile MethodHandle factory;

        Shape(Class<?> type) {
            method = Arrays.stream(type.getDeclaredMethods())
                    .filter(it -> Modifier.isPublic(it.getModifiers()) && !Modifier.isStatic(it.getModifiers()))
                    .findFirst()
                    .orElseThrow(IllegalStateException::new);
            id = new MethodId(type.getInterfaces()[0].getName(), method.getName(), Type.getMethodDescriptor(method));
            isWrapper = Arrays.stream(type.getDeclaredFields()).anyMatch(it -> it.getType() == TiedLambda.class);
        }
    }

    private static final ClassValue<Shape> SHAPES = new ClassValue<Shape>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            return new Shape(type);
        }
    };

    private LambdaWrappers() {}

    static boolean isWrapper(Object function) {
        return function.getClass().isSynthetic() && SHAPES.get(function.getClass()).isWrapper;
    }

    /** Returns the method of a lambda's interface. */
    static MethodId methodOf(Object lambda) {
        return SHAPES.get(lambda.getClass()).id;
    }

    static void noteBody(Object lambda, String body) {
        SHAPES.get(lambda.getClass()).body = body;
    }

    /** Returns the class and the name of the method that implements a lambda, or null if that has not been noted. */
    static String bodyOf(Object lambda) {
        return SHAPES.get(lambda.getClass()).body;
    }

    /** Returns the handle that a {@link TiedLambda} runs this lambda with. */
    static MethodHandle invokerOf(Object lambda) throws Throwable {
        return linked(lambda).invoker;
    }

    static Object wrap(Object lambda, TiedLambda tie) throws Throwable {
        return (Object) linked(lambda).factory.invokeExact(tie);
    }

    /** Each class of lambdas gets a class of wrappers of its own, since applications key caches by that class. */
    private static Shape linked(Object lambda) throws Throwable {
        Class<?> type = lambda.getClass();
        Shape shape = SHAPES.get(type);
        if (shape.factory == null) {
            Field trusted = OPENED.getDeclaredField("IMPL_LOOKUP");
            trusted.setAccessible(true);
            Class<?> host = Class.forName(Handover.codeOf(lambda), false, type.getClassLoader());
            MethodHandles.Lookup lookup = ((MethodHandles.Lookup) trusted.get(null)).in(host);
            Class<?> function = type.getInterfaces()[0];
            String name = shape.method.getName();
            MethodType erased = MethodType.methodType(shape.method.getReturnType(), shape.method.getParameterTypes());
            int count = erased.parameterCount();
            shape.invoker = lookup.findVirtual(function, name, erased)
                    .asFixedArity()
                    .asType(MethodType.genericMethodType(count + 1))
                    .asSpreader(Object[].class, count);
            MethodHandle run = lookup.findVirtual(TiedLambda.class, "run", MethodType.genericMethodType(count));
            MethodType captures = MethodType.methodType(function, TiedLambda.class);
            shape.factory = LambdaMetafactory.metafactory(lookup, name, captures, erased, run, erased)
                    .getTarget()
                    .asType(captures.changeReturnType(Object.class));
        }
        return shape;
    }
}
