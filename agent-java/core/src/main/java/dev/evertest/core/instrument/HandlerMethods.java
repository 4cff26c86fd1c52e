package dev.evertest.core.instrument;

import dev.evertest.catalog.Catalog;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Recognises the methods that other code calls to handle an exception. */
final class HandlerMethods {
    private static final Pattern EXCEPTION_NAME = Pattern.compile(".*(?:Exception|Error|Throwable)");

    private HandlerMethods() {}

    static boolean isHandler(ClassNode type, MethodNode method) {
        return annotatedTypes(method) != null || recoveredType(type, method) != null;
    }

    /** Returns the exceptions that a method with {@code @ExceptionHandler} handles, or null if it has no such annotation. */
    static List<String> annotatedTypes(MethodNode method) {
        for (AnnotationNode annotation : MethodRole.orEmpty(method.visibleAnnotations)) {
            if (Catalog.EXCEPTION_HANDLER_ANNOTATIONS.matches(MethodRole.classNameOf(annotation))) {
                List<String> types = classesIn(MethodRole.orEmpty(annotation.values));
                int parameter = exceptionParameter(method);
                if (types.isEmpty() && parameter >= 0) {
                    types.add(Type.getArgumentTypes(method.desc)[parameter].getClassName());
                }
                return types;
            }
        }
        return null;
    }

    /**
     * Returns the exception that a method handles if its class gives it to a future's {@code exceptionally} or the like,
     * as a lambda or a method reference. Otherwise it returns null.
     */
    static String recoveredType(ClassNode type, MethodNode method) {
        int parameter = exceptionParameter(method);
        for (int i = 0; parameter >= 0 && i < type.methods.size(); i++) {
            for (AbstractInsnNode at : type.methods.get(i).instructions) {
                MethodInsnNode user = refersTo(at, method)
                        ? LambdaSite.userOf(at, Type.getReturnType(((InvokeDynamicInsnNode) at).desc))
                        : null;
                if (user != null && Catalog.RECOVERY_METHODS.matches(user.owner.replace('/', '.'), user.name)) {
                    return Type.getArgumentTypes(method.desc)[parameter].getClassName();
                }
            }
        }
        return null;
    }

    /** Returns the local that holds the exception as the method starts, or -1. */
    static int exceptionLocal(MethodNode method) {
        int parameter = exceptionParameter(method);
        int local = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
        for (int i = 0; i < parameter; i++) {
            local += Type.getArgumentTypes(method.desc)[i].getSize();
        }
        return parameter < 0 ? -1 : local;
    }

    /** Returns the last parameter that is an exception, or -1. It goes by type names, because no class may be loaded. */
    private static int exceptionParameter(MethodNode method) {
        Type[] parameters = Type.getArgumentTypes(method.desc);
        int last = parameters.length - 1;
        while (last >= 0
                && !EXCEPTION_NAME.matcher(parameters[last].getClassName()).matches()) {
            last--;
        }
        return last;
    }

    private static List<String> classesIn(List<?> values) {
        List<String> names = new ArrayList<>();
        for (Object value : values) {
            if (value instanceof Type) {
                names.add(((Type) value).getClassName());
            } else if (value instanceof List) {
                names.addAll(classesIn((List<?>) value));
            }
        }
        return names;
    }

    private static boolean refersTo(AbstractInsnNode instruction, MethodNode method) {
        Handle body = LambdaSite.implementationOf(instruction);
        return body != null
                && body.getName().equals(method.name)
                && body.getDesc().equals(method.desc);
    }
}
