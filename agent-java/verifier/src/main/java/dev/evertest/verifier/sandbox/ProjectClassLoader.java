package dev.evertest.verifier.sandbox;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.Load;
import dev.evertest.protocol.MethodId;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.Type;

/**
 * Loads the project and its libraries, with {@link ClassHooks}, and hides the verifier's own classes from them. A new
 * instance gives them fresh static state.
 */
public final class ProjectClassLoader extends ClassLoader {
    private static final List<Class<?>> PRIMITIVES = List.of(
            boolean.class,
            byte.class,
            short.class,
            char.class,
            int.class,
            long.class,
            float.class,
            double.class,
            void.class);

    static {
        registerAsParallelCapable();
    }

    public final StaticStateTracker staticState;
    public final WatchScope watched;

    private final TestLibraryClassLoader tools;
    private final ClassHooks hooks;

    /** A search calls the same few members again and again, so each is looked up once. */
    private final Map<MethodId, Executable> executables = new ConcurrentHashMap<>();

    public ProjectClassLoader(Load load, ClassHooks hooks, TestLibraryClassLoader tools, FieldReader fields) {
        super(tools);
        this.tools = tools;
        this.staticState = new StaticStateTracker(this, fields);
        this.watched = new WatchScope(load.include, load.exclude);
        this.hooks = hooks;
    }

    /**
     * Loads a class by its type name, such as {@code int[]} or {@code com.acme.Order$Line}, without initialising it.
     */
    public Class<?> type(String name) throws ClassNotFoundException {
        if (name.endsWith("[]")) {
            return java.lang.reflect.Array.newInstance(type(name.substring(0, name.length() - 2)), 0)
                    .getClass();
        }
        for (Class<?> primitive : PRIMITIVES) {
            if (primitive.getName().equals(name)) {
                return primitive;
            }
        }
        return Class.forName(name, false, this);
    }

    /** Finds a constructor, or a method that the class declares or publicly inherits, and makes it accessible. */
    public Executable executable(MethodId member) throws ClassNotFoundException, NoSuchMethodException {
        Executable found = executables.get(member);
        if (found == null) {
            Class<?> owner = type(member.class_name);
            Class<?>[] parameters = parameterTypes(member.descriptor);
            found = member.name.equals("<init>")
                    ? owner.getDeclaredConstructor(parameters)
                    : method(owner, member.name, parameters);
            found.trySetAccessible();
            executables.put(member, found);
        }
        return found;
    }

    /** Finds a class's file on the project's class path. Returns null for a class of the JDK, or a missing one. */
    public URL classFile(String name) {
        return tools.classFile(name);
    }

    /** Tells whether a class is the project's own, and not a library's. */
    boolean isOwn(String name) {
        URL file = classFile(name);
        return file != null && tools.isOwn(file);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Class<?> callback = hooks.callbackNamed(name);
        if (callback != null) {
            return callback;
        }
        URL file = classFile(name);
        if (file == null) {
            if (watched.contains(name)) {
                FileUsage.noteLasting(name.replace('.', '/') + ".class");
            }
            throw new ClassNotFoundException(name);
        }
        try {
            byte[] bytes = hooks.read(file, watched.contains(name), tools.isOwn(file));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private Class<?>[] parameterTypes(String descriptor) throws ClassNotFoundException {
        Type[] types = Type.getArgumentTypes(descriptor);
        Class<?>[] classes = new Class<?>[types.length];
        for (int i = 0; i < types.length; i++) {
            classes[i] = type(types[i].getClassName());
        }
        return classes;
    }

    private static Method method(Class<?> owner, String name, Class<?>[] parameters) throws NoSuchMethodException {
        try {
            return owner.getDeclaredMethod(name, parameters);
        } catch (NoSuchMethodException inherited) {
            return owner.getMethod(name, parameters);
        }
    }
}
