package dev.evertest.verifier.mutation;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds the method that a programmer might have called by mistake: one of the same class, with the same descriptor. */
final class Siblings {
    /** The pairs of the JDK's methods that are easily confused. Every class that has one also has the other. */
    private static final List<List<String>> JDK_PAIRS = List.of(
            List.of("min", "max"),
            List.of("floor", "ceil"),
            List.of("isBefore", "isAfter"),
            List.of("startsWith", "endsWith"),
            List.of("toLowerCase", "toUpperCase"),
            List.of("anyMatch", "allMatch"),
            List.of("plusDays", "minusDays"));

    private static final int KIND_OF_ACCESS = Opcodes.ACC_PUBLIC
            | Opcodes.ACC_PROTECTED
            | Opcodes.ACC_PRIVATE
            | Opcodes.ACC_STATIC
            | Opcodes.ACC_SYNTHETIC;

    private final Function<String, URL> classFiles;
    private final Map<String, List<MethodNode>> methodsByClass = new ConcurrentHashMap<>();

    Siblings(Function<String, URL> classFiles) {
        this.classFiles = classFiles;
    }

    /** Returns the name of the sibling whose name is most like the called one, or null if there is none. */
    String of(MethodInsnNode call) {
        if (call.owner.startsWith("java/")) {
            return ofJdk(call);
        }
        List<MethodNode> methods = methodsByClass.computeIfAbsent(call.owner, this::read);
        MethodNode called = methods.stream()
                .filter(method -> method.name.equals(call.name) && method.desc.equals(call.desc))
                .findAny()
                .orElse(null);
        return methods.stream()
                .filter(method -> called != null && method != called && isInterchangeable(method, called))
                .map(method -> method.name)
                .max(Comparator.comparingInt((String name) -> likeness(name, call.name))
                        .thenComparing(Comparator.reverseOrder()))
                .orElse(null);
    }

    private static String ofJdk(MethodInsnNode call) {
        boolean isArithmetic = call.owner.startsWith("java/math/");
        if (isArithmetic && (call.name.equals("add") || call.name.equals("subtract"))) {
            return call.name.equals("add") ? "subtract" : "add";
        }
        return JDK_PAIRS.stream()
                .filter(pair -> pair.contains(call.name))
                .map(pair -> pair.get(1 - pair.indexOf(call.name)))
                .findAny()
                .orElse(null);
    }

    private static boolean isInterchangeable(MethodNode one, MethodNode other) {
        return one.desc.equals(other.desc)
                && (one.access & KIND_OF_ACCESS) == (other.access & KIND_OF_ACCESS)
                // The same erasure may hide other type arguments, and then javac would reject the mistake.
                && String.valueOf(one.signature).equals(String.valueOf(other.signature))
                && !one.name.startsWith("<");
    }

    /** Counts the characters that two names share at their start and at their end. */
    private static int likeness(String one, String other) {
        int shorter = Math.min(one.length(), other.length());
        int start = 0;
        while (start < shorter && one.charAt(start) == other.charAt(start)) {
            start++;
        }
        int end = 0;
        while (start + end < shorter && one.charAt(one.length() - 1 - end) == other.charAt(other.length() - 1 - end)) {
            end++;
        }
        return start + end;
    }

    private List<MethodNode> read(String owner) {
        URL file = classFiles.apply(owner.replace('/', '.'));
        ClassNode type = new ClassNode();
        if (file != null) {
            try (InputStream in = file.openStream()) {
                new ClassReader(in).accept(type, ClassReader.SKIP_CODE);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return type.methods;
    }
}
