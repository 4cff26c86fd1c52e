package dev.evertest.core.instrument;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodNode;

/** Reads parameter names from debug information, or from what {@code javac -parameters} writes. */
public final class ParameterNames {
    private ParameterNames() {}

    /** Returns a name for each parameter, which is empty if the class file does not have it. */
    public static List<String> of(MethodNode method) {
        Type[] types = Type.getArgumentTypes(method.desc);
        List<String> names = new ArrayList<>();
        int slot = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
        for (int i = 0; i < types.length; i++) {
            String name = method.parameters != null && method.parameters.size() == types.length
                    ? method.parameters.get(i).name
                    : null;
            names.add((name != null ? name : localName(method, slot)).intern());
            slot += types[i].getSize();
        }
        return Immutable.listCopy(names);
    }

    private static String localName(MethodNode method, int slot) {
        if (method.localVariables != null) {
            for (LocalVariableNode local : method.localVariables) {
                if (local.index == slot) {
                    return local.name;
                }
            }
        }
        return "";
    }
}
