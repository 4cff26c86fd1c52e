package dev.evertest.verifier.replay;

import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Statement;
import dev.evertest.protocol.Value;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Evaluates the expressions of a program by reflection, so that the analyzer can try a plan without compiling it. An
 * exception from the project's code arrives wrapped in an {@code InvocationTargetException}.
 */
public final class Interpreter {
    private static final int RESULT_VARIABLE = 0;

    /** Holds the future, the publisher or the stream that the focal call has returned. */
    private static final int LAZY_VARIABLE = -1;

    /**
     * These create an instance without running a constructor of its class, as the bundle's helper class does. They are
     * kept because the JDK defines a new class for each.
     */
    private static final ClassValue<Constructor<?>> BLANK_CONSTRUCTORS = new ClassValue<>() {
        @Override
        protected Constructor<?> computeValue(Class<?> type) {
            try {
                return blankConstructor(type);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
    };

    private final ProjectClassLoader loader;
    private final ReplayMocks mocks;
    private final Map<Integer, Object> variables = Collections.synchronizedMap(new HashMap<>());
    private final Deque<Runnable> undoings = new ConcurrentLinkedDeque<>();
    private volatile MethodId lastInvoked;

    public Interpreter(ProjectClassLoader loader, ReplayMocks mocks) {
        this.mocks = mocks;
        this.loader = loader;
    }

    /** Evaluates a statement, keeps the value in the statement's variable, and returns it. */
    public Object execute(Statement statement) throws ReflectiveOperationException {
        Object value = evaluate(statement.expression);
        variables.put(statement.variable, value);
        return value;
    }

    public Object evaluate(Expression expression) throws ReflectiveOperationException {
        List<Object> operands = expression.kind == Expression.Kind.CALLBACK ? List.of() : operands(expression);
        switch (expression.kind) {
            case LITERAL:
                return literal(expression.literal);
            case VARIABLE:
                return variables.get(expression.variable);
            case INVOKE:
                return invoke(expression.member, operands);
            case GET:
                return field(expression.member).get(operands.isEmpty() ? null : operands.get(0));
            case SET:
                assign(
                        field(expression.member),
                        operands.size() == 1 ? null : operands.get(0),
                        operands.get(operands.size() - 1));
                return null;
            case ARRAY:
                Object array = Array.newInstance(loader.type(expression.member.class_name), operands.size());
                for (int i = 0; i < operands.size(); i++) {
                    Array.set(array, i, operands.get(i));
                }
                return array;
            case BLANK:
                return BLANK_CONSTRUCTORS
                        .get(loader.type(expression.member.class_name))
                        .newInstance();
            case MOCK:
                return mocks.mock(
                        loader.type(expression.member.class_name),
                        expression.variable,
                        operands.isEmpty() ? null : operands.get(0),
                        expression.literal != null);
            case MOCK_STATIC:
                return mocks.mockStatic(loader.type(expression.member.class_name), expression.literal != null);
            case CALLBACK:
                Expression callback = expression.operands.get(0);
                List<Object> given = operands(callback);
                return mocks.callBack(() -> invoke(callback.member, given));
            case ARGUMENT:
                Object[] arguments = expression.literal == null
                        ? mocks.currentArguments()
                        : mocks.argumentsOfCall(expression.literal.int_value);
                return arguments[expression.variable];
            case BYTES:
                return expression.data.toByteArray();
        }
        throw new IllegalArgumentException("no such expression: " + expression.kind);
    }

    /** Replaces the focal call's result with what its future, publisher or stream gives, if the program asks for that. */
    public void await(Program program) throws ReflectiveOperationException {
        if (program.awaiting != null) {
            Object lazy = result();
            setResult(null);
            variables.put(LAZY_VARIABLE, lazy);
            if (lazy == null) {
                throw new InvocationTargetException(new NullPointerException());
            }
            setResult(evaluate(program.awaiting));
        }
    }

    /** Returns the value in an array of one, so that it may be null, or returns null if the expression throws. */
    public Object[] tryEvaluate(Expression expression) {
        try {
            return new Object[] {evaluate(expression)};
        } catch (ReflectiveOperationException | RuntimeException | LinkageError threw) {
            return null;
        }
    }

    /** Evaluates the operands of an expression, from left to right. */
    public List<Object> operands(Expression expression) throws ReflectiveOperationException {
        List<Object> operands = new ArrayList<>();
        for (Expression operand : expression.operands) {
            operands.add(evaluate(operand));
        }
        return operands;
    }

    /** Calls a constructor or a method. The first operand of an instance method is its receiver. */
    public Object invoke(MethodId member, List<Object> operands) throws ReflectiveOperationException {
        lastInvoked = member;
        if (member.name.equals("forName") && member.class_name.equals(Class.class.getName())) {
            // Class.forName uses its caller's class loader, which here would be the verifier's own.
            return loader.type((String) operands.get(0));
        }
        Executable executable = loader.executable(member);
        if (executable instanceof Constructor) {
            return ((Constructor<?>) executable).newInstance(operands.toArray());
        }
        Method method = (Method) executable;
        return Modifier.isStatic(method.getModifiers())
                ? method.invoke(null, operands.toArray())
                : method.invoke(
                        operands.get(0), operands.subList(1, operands.size()).toArray());
    }

    /** Returns the last call that was begun, which is the one to blame if the program hangs. Any thread may ask. */
    public MethodId lastInvoked() {
        return lastInvoked;
    }

    /** Returns the result of the focal call, or null if it has none. */
    Object result() {
        return variables.get(RESULT_VARIABLE);
    }

    /** Lets later expressions refer to the result of the focal call. */
    public void setResult(Object result) {
        variables.put(RESULT_VARIABLE, result);
    }

    /**
     * Runs a program's teardown, and takes back its assignments to objects' fields. An object that the program has got
     * from a factory may be one that all later runs share.
     */
    public void tearDown(Program program) {
        program.teardown.forEach(this::tryEvaluate);
        undoings.forEach(Runnable::run);
    }

    private void assign(Field field, Object target, Object value) throws IllegalAccessException {
        Object old = field.get(target);
        field.set(target, value);
        if (target != null) {
            undoings.push(() -> {
                try {
                    field.set(target, old);
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException("it has just been set", e);
                }
            });
        }
    }

    private Field field(MethodId member) throws ReflectiveOperationException {
        Field field = loader.type(member.class_name).getDeclaredField(member.name);
        field.trySetAccessible();
        return field;
    }

    private Object literal(Value value) throws ReflectiveOperationException {
        if (value.text != null) {
            // A string literal in a compiled test is interned, and code may compare it with ==.
            return TextCodec.string(value.text).intern();
        }
        if (value.constant != null) {
            return field(new MethodId(value.constant.type, value.constant.name, ""))
                    .get(null);
        }
        if (value.class_name != null) {
            return loader.type(value.class_name);
        }
        if (value.byte_value != null) {
            return value.byte_value.byteValue();
        }
        if (value.short_value != null) {
            return value.short_value.shortValue();
        }
        if (value.char_value != null) {
            return (char) value.char_value.intValue();
        }
        return Arrays.<Object>asList(
                        value.boolean_value, value.int_value, value.long_value, value.float_value, value.double_value)
                .stream()
                .filter(Objects::nonNull)
                .findAny()
                .orElse(null);
    }

    private static Constructor<?> blankConstructor(Class<?> type) throws ReflectiveOperationException {
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        return (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, Object.class.getConstructor());
    }
}
