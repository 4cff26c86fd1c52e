package dev.evertest.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.MalformedParametersException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.ParameterNode;

/**
 * Puts the names of parameters back into a class that was loaded before the agent came. To retransform such a class, the
 * JVM makes its class file anew, and older versions leave those names out. Spring, Jackson and MyBatis all read them.
 */
final class ParameterNameKeeper implements ClassFileTransformer {
    /** For each class, the parameters of its methods by their name and descriptor. */
    private final Map<Class<?>, Map<String, List<ParameterNode>>> noted =
            Collections.synchronizedMap(new WeakHashMap<>());

    /** This must run before the class is first retransformed. */
    void note(Class<?> type) {
        Map<String, List<ParameterNode>> methods = new HashMap<>();
        try {
            for (Constructor<?> constructor : type.getDeclaredConstructors()) {
                add(methods, "<init>" + Type.getConstructorDescriptor(constructor), constructor);
            }
            for (Method method : type.getDeclaredMethods()) {
                add(methods, method.getName() + Type.getMethodDescriptor(method), method);
            }
        } catch (LinkageError | MalformedParametersException unreadable) {
            // The application cannot read the remaining names either.
        }
        if (!methods.isEmpty()) {
            noted.put(type, methods);
        }
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String internalName, Class<?> redefined, ProtectionDomain domain, byte[] classFile) {
        Map<String, List<ParameterNode>> methods = redefined == null ? null : noted.get(redefined);
        if (methods == null) {
            return null;
        }
        ClassNode type = new ClassNode();
        new ClassReader(classFile).accept(type, 0);
        for (MethodNode method : type.methods) {
            method.parameters = method.parameters == null ? methods.get(method.name + method.desc) : method.parameters;
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    private static void add(Map<String, List<ParameterNode>> methods, String key, Executable method) {
        List<ParameterNode> parameters = new ArrayList<>();
        for (Parameter parameter : method.getParameters()) {
            String name = parameter.isNamePresent() ? parameter.getName() : null;
            parameters.add(new ParameterNode(name, parameter.getModifiers()));
            if (name != null) {
                methods.put(key, parameters);
            }
        }
    }
}
