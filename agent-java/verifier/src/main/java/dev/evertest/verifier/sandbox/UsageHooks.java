package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Makes a method tell {@link FileUsage} of its own class, and of the classes whose static fields or class literals it
 * uses. These hooks must be added after the {@link FieldAccessHooks}, so that an initialiser reports before it counts.
 */
final class UsageHooks extends MethodVisitor {
    private final String className;
    private final boolean isStaticInitializer;

    private UsageHooks(MethodVisitor next, String className, boolean isStaticInitializer) {
        super(Opcodes.ASM9, next);
        this.className = className;
        this.isStaticInitializer = isStaticInitializer;
    }

    static byte[] addTo(byte[] classFile) {
        ClassReader reader = new ClassReader(classFile);
        String className = reader.getClassName();
        FileUsage.addSupertype(className, reader.getSuperName());
        for (String implemented : reader.getInterfaces()) {
            FileUsage.addSupertype(className, implemented);
        }
        try {
            return MethodRewriter.rewrite(
                    classFile,
                    (next, access, name, descriptor) -> new UsageHooks(next, className, name.equals("<clinit>")));
        } catch (MethodTooLargeException | ClassTooLargeException tooLarge) {
            FileUsage.noteLasting(className + ".class");
            return classFile;
        }
    }

    @Override
    public void visitCode() {
        super.visitCode();
        int number = FileUsage.numberOf(className);
        report(isStaticInitializer ? ~number : number);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String type) {
        if (opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC) {
            reportOther(owner);
        }
        super.visitFieldInsn(opcode, owner, name, type);
    }

    @Override
    public void visitLdcInsn(Object constant) {
        if (constant instanceof Type && ((Type) constant).getSort() == Type.OBJECT) {
            reportOther(((Type) constant).getInternalName());
        }
        super.visitLdcInsn(constant);
    }

    private void reportOther(String other) {
        if (!other.equals(className) && !other.startsWith("java/")) {
            report(FileUsage.numberOf(other));
        }
    }

    private void report(int number) {
        super.visitLdcInsn(number);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, Type.getInternalName(Guard.class), "noteUsage", "(I)V", false);
    }
}
