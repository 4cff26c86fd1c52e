package dev.evertest.verifier;

import dev.evertest.protocol.Place;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Tells which of some lines are run. It adds no member to a class, so reflection sees nothing of it. */
public final class LineProbes implements ClassFileTransformer {
    private static boolean[] hits;

    /** Each probe's position, by file and line. */
    private final Map<String, Map<Integer, Integer>> probes = new HashMap<>();

    private final ClassLoader project;

    LineProbes(List<Place> places, ClassLoader project) {
        this.project = project;
        for (int i = 0; i < places.size(); i++) {
            probes.computeIfAbsent(places.get(i).file, file -> new HashMap<>()).put(places.get(i).line, i);
        }
        reset(places.size());
    }

    public static void hit(int probe) {
        hits[probe] = true;
    }

    static BitSet takeHits() {
        BitSet taken = new BitSet();
        for (int i = 0; i < hits.length; i++) {
            taken.set(i, hits[i]);
        }
        reset(hits.length);
        return taken;
    }

    static String fileOf(String internalName, String sourceFile) {
        return internalName.substring(0, internalName.lastIndexOf('/') + 1) + sourceFile;
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (loader != project) {
            return null;
        }
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, ClassReader.SKIP_CODE);
        Map<Integer, Integer> lines = probes.get(fileOf(type.name, type.sourceFile));
        if (lines == null) {
            return null;
        }
        type = new ClassNode();
        new ClassReader(bytes).accept(type, 0);
        type.methods.forEach(method -> probe(method, lines));
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
    }

    private static void reset(int count) {
        hits = new boolean[count];
    }

    private static void probe(MethodNode method, Map<Integer, Integer> lines) {
        Integer due = null;
        for (AbstractInsnNode next : method.instructions.toArray()) {
            if (next instanceof LineNumberNode) {
                due = lines.getOrDefault(((LineNumberNode) next).line, due);
            } else if (due != null && next.getOpcode() >= 0) {
                InsnList call = new InsnList();
                call.add(new LdcInsnNode(due));
                call.add(new MethodInsnNode(
                        Opcodes.INVOKESTATIC, Type.getInternalName(LineProbes.class), "hit", "(I)V"));
                // A frame names an object under construction by the label of its NEW.
                if (next.getOpcode() == Opcodes.NEW) {
                    method.instructions.insert(next, call);
                } else {
                    method.instructions.insertBefore(next, call);
                }
                due = null;
            }
        }
    }
}
