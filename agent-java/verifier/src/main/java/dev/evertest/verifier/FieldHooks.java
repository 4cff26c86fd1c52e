package dev.evertest.verifier;

import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Makes a method of the project tell the {@link Guard} of the fields that it uses. */
final class FieldHooks extends MethodVisitor {
    private final boolean isInitialiser;

    private FieldHooks(MethodVisitor next, boolean isInitialiser) {
        super(Opcodes.ASM9, next);
        this.isInitialiser = isInitialiser;
    }

    static byte[] addTo(byte[] classFile) {
        return JdkPatches.rewrite(
                classFile, (next, access, name, descriptor) -> new FieldHooks(next, name.equals("<clinit>")));
    }

    @Override
    public void visitCode() {
        super.visitCode();
        if (isInitialiser) {
            changeDepth(Opcodes.ICONST_1);
        }
    }

    @Override
    public void visitInsn(int opcode) {
        if (isInitialiser && opcode == Opcodes.RETURN) {
            changeDepth(Opcodes.ICONST_M1);
        }
        super.visitInsn(opcode);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String type) {
        if (opcode == Opcodes.GETFIELD) {
            tell("read", name);
        } else if (opcode != Opcodes.PUTFIELD && !isInitialiser && !owner.startsWith("java/") && !name.contains("$")) {
            tell("useStatic", owner.replace('/', '.') + " " + name);
        }
        super.visitFieldInsn(opcode, owner, name, type);
    }

    /** The JDK's code has no hooks, so what it reads for the project is told here. */
    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean readsAny = owner.equals("java/lang/reflect/Field")
                && name.startsWith("get")
                && descriptor.startsWith("(Ljava/lang/Object;)");
        if (readsAny || name.equals("writeObject") || (name.equals("clone") && opcode == Opcodes.INVOKESPECIAL)) {
            tell("read", "*");
        } else if (name.equals("getMessage") || name.equals("getLocalizedMessage")) {
            tell("read", "detailMessage");
        }
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    /** A record's {@code equals}, {@code hashCode} and {@code toString} read its fields through handles. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Handle && ((Handle) argument).getTag() == Opcodes.H_GETFIELD) {
                tell("read", ((Handle) argument).getName());
            }
        }
        super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
    }

    private void tell(String guardMethod, String what) {
        super.visitLdcInsn(what);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, JdkPatches.GUARD, guardMethod, "(Ljava/lang/String;)V", false);
    }

    private void changeDepth(int constantOpcode) {
        super.visitInsn(constantOpcode);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, JdkPatches.GUARD, "initialise", "(I)V", false);
    }
}
