package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Makes a method report to the {@link Guard} which instance fields it reads, which static fields it uses, and
 * whether it sets a thread-local. A test need not set a field that is never read, and {@link StaticStateTracker} follows the static ones.
 */
final class FieldAccessHooks extends MethodVisitor {
    private static final String GUARD = Type.getInternalName(Guard.class);

    private final String className;
    private final boolean isStaticInitializer;

    private FieldAccessHooks(MethodVisitor next, String className, boolean isStaticInitializer) {
        super(Opcodes.ASM9, next);
        this.className = className;
        this.isStaticInitializer = isStaticInitializer;
    }

    static byte[] addTo(byte[] classFile) {
        String className = new ClassReader(classFile).getClassName().replace('/', '.');
        return MethodRewriter.rewrite(
                classFile,
                (next, access, name, descriptor) -> new FieldAccessHooks(next, className, name.equals("<clinit>")));
    }

    @Override
    public void visitCode() {
        super.visitCode();
        if (isStaticInitializer) {
            changeInitializerDepth(Opcodes.ICONST_1);
        }
    }

    @Override
    public void visitInsn(int opcode) {
        if (isStaticInitializer && opcode == Opcodes.RETURN) {
            changeInitializerDepth(Opcodes.ICONST_M1);
        }
        super.visitInsn(opcode);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String type) {
        if (opcode == Opcodes.GETFIELD) {
            callGuard("noteFieldRead", name);
        } else if (opcode != Opcodes.PUTFIELD
                && !isStaticInitializer
                && !owner.startsWith("java/")
                && !name.contains("$")) {
            callGuard("noteStaticAccess", owner.replace('/', '.') + " " + name);
        }
        super.visitFieldInsn(opcode, owner, name, type);
    }

    /**
     * The JDK's own code has no hooks, so the reads that it makes for the project are reported at the call. The name
     * {@code *} stands for every field.
     */
    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean readsByReflection = owner.equals("java/lang/reflect/Field")
                && name.startsWith("get")
                && descriptor.startsWith("(Ljava/lang/Object;)");
        if (readsByReflection
                || name.equals("writeObject")
                || (name.equals("clone") && opcode == Opcodes.INVOKESPECIAL)) {
            callGuard("noteFieldRead", "*");
        } else if (name.equals("getMessage") || name.equals("getLocalizedMessage")) {
            callGuard("noteFieldRead", "detailMessage");
        } else if (name.equals("set") && owner.endsWith("ThreadLocal")) {
            callGuard("noteThreadLocalSet", className);
        }
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    /** A record's {@code equals}, {@code hashCode} and {@code toString} read its fields through handles. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Handle && ((Handle) argument).getTag() == Opcodes.H_GETFIELD) {
                callGuard("noteFieldRead", ((Handle) argument).getName());
            }
        }
        super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
    }

    private void callGuard(String guardMethod, String field) {
        super.visitLdcInsn(field);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, guardMethod, "(Ljava/lang/String;)V", false);
    }

    private void changeInitializerDepth(int constantOpcode) {
        super.visitInsn(constantOpcode);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, GUARD, "changeInitializerDepth", "(I)V", false);
    }
}
