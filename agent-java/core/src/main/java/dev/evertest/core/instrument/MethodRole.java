package dev.evertest.core.instrument;

import dev.evertest.catalog.Catalog;
import dev.evertest.catalog.NameList;
import java.util.Collections;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InnerClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** How evertest treats a method, which decides the probes that it gets. */
public enum MethodRole {
    /** A test can call the method directly. */
    FOCAL,
    /** A test cannot call the method, so it counts as part of the focal method that calls it. */
    HELPER,
    /** The method is {@code main}, a static initialiser or a trivial handler. Only its exceptions are recorded. */
    ENTRY_POINT,
    /** The method is a test in the project's own suite. */
    TEST,
    /** The method is trivial or generated, and gets no probes. */
    IGNORED;

    public static MethodRole of(ClassNode type, MethodNode method, OriginalInstructions code) {
        if (isTest(type, method)) {
            return TEST;
        }
        if (method.name.startsWith("lambda$") || KotlinIdioms.isMovedBody(method.name)) {
            return HELPER;
        }
        if ((method.access & Opcodes.ACC_SYNTHETIC) != 0
                || hasAnnotation(Catalog.BEAN_FACTORY_ANNOTATIONS, method.visibleAnnotations)
                || isGenerated(type, method, code)
                || KotlinIdioms.isGenerated(type, method)) {
            return IGNORED;
        }
        // Which view a route shows is behaviour, even if its method only returns that name.
        if (isTrivial(method, code) && !hasAnnotation(Catalog.ROUTE_ANNOTATIONS, method.visibleAnnotations)) {
            return HandlerMethods.isHandler(type, method) ? ENTRY_POINT : IGNORED;
        }
        if (method.name.equals("<clinit>") || isMain(method)) {
            return ENTRY_POINT;
        }
        return (method.access & Opcodes.ACC_PRIVATE) != 0 || !isAccessibleToTests(type) ? HELPER : FOCAL;
    }

    /**
     * Whether a method is a test, by its annotation or by JUnit 3's rule. That rule is applied only to direct subclasses
     * of {@code TestCase}, because following the hierarchy would load classes.
     */
    static boolean isTest(ClassNode type, MethodNode method) {
        boolean hasJUnit3Signature = Catalog.TEST_METHOD_PREFIXES.matches(method.name)
                && (method.access & Opcodes.ACC_PUBLIC) != 0
                && method.desc.equals("()V");
        return hasAnnotation(Catalog.TEST_ANNOTATIONS, method.visibleAnnotations)
                || (hasJUnit3Signature
                        && type.superName != null
                        && Catalog.TEST_BASE_CLASSES.matches(type.superName.replace('/', '.')));
    }

    /** Whether a test is meant to end in an exception, which JUnit 4's and TestNG's annotations can declare. */
    static boolean expectsException(MethodNode method) {
        for (AnnotationNode annotation : orEmpty(method.visibleAnnotations)) {
            List<Object> values = orEmpty(annotation.values);
            // ASM lists each attribute's name, followed by its value.
            for (int i = 0; i < values.size(); i += 2) {
                if (Catalog.EXPECTED_EXCEPTION_ATTRIBUTES.matches((String) values.get(i))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean isMain(MethodNode method) {
        return method.name.equals("main")
                && (method.desc.equals("([Ljava/lang/String;)V") || method.desc.equals("()V"));
    }

    /** Whether javac wrote the method for an enum or a record, or a code generator has marked it as its own. */
    private static boolean isGenerated(ClassNode type, MethodNode method, OriginalInstructions code) {
        if ((type.access & Opcodes.ACC_ENUM) != 0
                && (method.name.equals("<init>")
                        || (method.desc.equals("()[L" + type.name + ";") && method.name.equals("values"))
                        || (method.desc.startsWith("(Ljava/lang/String;)") && method.name.equals("valueOf")))) {
            return true;
        }
        for (AbstractInsnNode instruction : code.instructions) {
            if (instruction instanceof InvokeDynamicInsnNode
                    && ((InvokeDynamicInsnNode) instruction).bsm.getOwner().equals("java/lang/runtime/ObjectMethods")) {
                return true;
            }
        }
        return hasAnnotation(Catalog.GENERATED_ANNOTATIONS, type.visibleAnnotations)
                || hasAnnotation(Catalog.GENERATED_ANNOTATIONS, type.invisibleAnnotations)
                || hasAnnotation(Catalog.GENERATED_ANNOTATIONS, method.visibleAnnotations)
                || hasAnnotation(Catalog.GENERATED_ANNOTATIONS, method.invisibleAnnotations);
    }

    /** Whether the catalog lists one of the annotations. ASM gives null for a member that has none. */
    public static boolean hasAnnotation(NameList listed, List<AnnotationNode> annotations) {
        for (AnnotationNode annotation : orEmpty(annotations)) {
            if (listed.matches(classNameOf(annotation))) {
                return true;
            }
        }
        return false;
    }

    /** Whether the method is an accessor, or a constructor that only stores. These move values and decide nothing. */
    private static boolean isTrivial(MethodNode method, OriginalInstructions code) {
        int stores = 0;
        for (AbstractInsnNode instruction : code.instructions) {
            int opcode = instruction.getOpcode();
            if (opcode == Opcodes.PUTFIELD || opcode == Opcodes.PUTSTATIC) {
                stores++;
            } else if (!onlyMovesValues(instruction, method) && !KotlinIdioms.checksParameter(instruction)) {
                return false;
            }
        }
        return stores <= 1 || method.name.equals("<init>");
    }

    private static boolean onlyMovesValues(AbstractInsnNode instruction, MethodNode method) {
        int opcode = instruction.getOpcode();
        if (instruction instanceof MethodInsnNode) {
            MethodInsnNode call = (MethodInsnNode) instruction;
            boolean jdk = call.owner.startsWith("java/");
            return call.name.equals("<init>")
                    ? method.name.equals("<init>") && call.desc.equals("()V")
                    : jdk && (call.name.equals("copyOf") || call.name.startsWith("unmodifiable"));
        }
        if (opcode == Opcodes.GETFIELD) {
            // Reading a field of anything but `this` can fail.
            return OriginalInstructions.isThis(OriginalInstructions.before(instruction), method);
        }
        return opcode <= Opcodes.ALOAD
                || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.PUTFIELD)
                || opcode == Opcodes.NEW
                || opcode == Opcodes.DUP;
    }

    /** Whether a test can refer to the class. An enum constant's body has no name, but a test reaches it through the constant. */
    private static boolean isAccessibleToTests(ClassNode type) {
        if ((type.access & Opcodes.ACC_ENUM) != 0 && !type.superName.equals("java/lang/Enum")) {
            return true;
        }
        for (InnerClassNode inner : type.innerClasses) {
            boolean encloses = type.name.equals(inner.name) || type.name.startsWith(inner.name + "$");
            if (encloses && (inner.outerName == null || (inner.access & Opcodes.ACC_PRIVATE) != 0)) {
                return false;
            }
        }
        return true;
    }

    static String classNameOf(AnnotationNode annotation) {
        return annotation.desc.substring(1, annotation.desc.length() - 1).replace('/', '.');
    }

    static <T> List<T> orEmpty(List<T> list) {
        return list == null ? Collections.emptyList() : list;
    }
}
