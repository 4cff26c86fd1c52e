package dev.evertest.verifier.mutation;

import java.net.URL;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Puts all mutants of a class into its code. An instruction becomes {@code MutantSwitch.isOn(n) ? replacement :
 * instruction}.
 */
public final class MutantHooks {
    private static final String SWITCH = Type.getInternalName(MutantSwitch.class);

    /** A longer method gets no mutants, since with them it might exceed the JVM's limit of 64 KiB. */
    private static final int MAX_INSTRUCTIONS = 4_000;

    private final Siblings siblings;

    /** {@code classFiles} finds a class of the project or of a library by its binary name, or gives null. */
    public MutantHooks(Function<String, URL> classFiles) {
        this.siblings = new Siblings(classFiles);
    }

    public byte[] addTo(byte[] classFile) {
        ClassNode type = new ClassNode();
        new ClassReader(classFile).accept(type, ClassReader.EXPAND_FRAMES);
        for (MethodNode method : type.methods) {
            if (canMutate(method)) {
                hook(type, method);
            }
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
    }

    private static boolean canMutate(MethodNode method) {
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction.getOpcode() == Opcodes.JSR) {
                return false;
            }
        }
        boolean isWritten = (method.access & Opcodes.ACC_SYNTHETIC) == 0 || method.name.startsWith("lambda$");
        int size = method.instructions.size();
        return isWritten && size > 0 && size <= MAX_INSTRUCTIONS && !method.name.equals("<clinit>");
    }

    /** The new jumps need stack map frames. Those follow from the method's own, so no class has to be loaded. */
    private void hook(ClassNode type, MethodNode method) {
        InsnList code = method.instructions;
        Map<AbstractInsnNode, List<Mutators.Site>> sites = new Mutators(type, method, siblings).sites();
        Map<Label, LabelNode> labels = labelEachNew(code);
        AnalyzerAdapter types = new AnalyzerAdapter(type.name, method.access, method.name, method.desc, null);
        boolean hasFrames = (type.version & 0xffff) >= Opcodes.V1_6;
        for (AbstractInsnNode instruction : code.toArray()) {
            List<Mutators.Site> own = sites.getOrDefault(instruction, List.of());
            LabelNode end = new LabelNode();
            for (Mutators.Site site : own) {
                LabelNode otherwise = new LabelNode();
                InsnList hook = new InsnList();
                hook.add(new LdcInsnNode(MutantSwitch.register(site.mutant)));
                hook.add(new MethodInsnNode(Opcodes.INVOKESTATIC, SWITCH, "isOn", "(I)Z", false));
                hook.add(new JumpInsnNode(Opcodes.IFEQ, otherwise));
                hook.add(site.replacement);
                if (!site.returns) {
                    hook.add(new JumpInsnNode(Opcodes.GOTO, end));
                }
                hook.add(target(otherwise, hasFrames ? frameOf(types, labels) : null));
                code.insertBefore(instruction, hook);
            }
            instruction.accept(types);
            if (own.stream().anyMatch(site -> !site.returns)) {
                code.insert(instruction, target(end, hasFrames ? frameOf(types, labels) : null));
            }
        }
    }

    /** Returns the method's labels. A frame names an object that is not yet constructed by the label of its {@code new}. */
    private static Map<Label, LabelNode> labelEachNew(InsnList code) {
        for (AbstractInsnNode instruction : code.toArray()) {
            if (instruction.getOpcode() == Opcodes.NEW) {
                code.insertBefore(instruction, new LabelNode());
            }
        }
        Map<Label, LabelNode> labels = new HashMap<>();
        for (AbstractInsnNode instruction : code) {
            if (instruction instanceof LabelNode) {
                labels.put(((LabelNode) instruction).getLabel(), (LabelNode) instruction);
            }
        }
        return labels;
    }

    /** Ends in a {@code nop}, since the next instruction may have a frame too, and no offset may have two. */
    private static InsnList target(LabelNode label, FrameNode frame) {
        InsnList target = new InsnList();
        target.add(label);
        if (frame != null) {
            target.add(frame);
        }
        target.add(new InsnNode(Opcodes.NOP));
        return target;
    }

    /** Returns null in a class file of Java 6 that has no frames, which is then verified without them. */
    private static FrameNode frameOf(AnalyzerAdapter types, Map<Label, LabelNode> labels) {
        if (types.locals == null) {
            return null;
        }
        Object[] locals = frameTypes(types.locals, labels);
        Object[] stack = frameTypes(types.stack, labels);
        return new FrameNode(Opcodes.F_NEW, locals.length, locals, stack.length, stack);
    }

    /** A long or a double takes two slots, and only one entry of a frame. */
    private static Object[] frameTypes(List<Object> slots, Map<Label, LabelNode> labels) {
        List<Object> types = new ArrayList<>();
        for (int i = 0; i < slots.size(); i++) {
            Object slot = slots.get(i);
            types.add(slot instanceof Label ? labels.get(slot) : slot);
            if (slot.equals(Opcodes.LONG) || slot.equals(Opcodes.DOUBLE)) {
                i++;
            }
        }
        return types.toArray();
    }
}
