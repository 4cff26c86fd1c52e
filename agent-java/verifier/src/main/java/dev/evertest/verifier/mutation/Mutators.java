package dev.evertest.verifier.mutation;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.instrument.ControlFlow;
import dev.evertest.core.instrument.OriginalInstructions;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Mutant;
import dev.evertest.verifier.describe.Comparisons;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Lists the mutants of one method, each as the code that takes the place of one instruction. */
final class Mutators {
    /** The arithmetic instructions from {@code iadd} on come in groups of four, one for each type. */
    private static final List<String> ARITHMETIC = List.of("+", "-", "*", "/", "%");

    /** The instructions from {@code ishl} on come in pairs, for int and for long. */
    private static final List<String> BITWISE = List.of("<<", ">>", ">>>", "&", "|", "^");

    private static final Map<String, String> OTHER_OPERATOR = Map.ofEntries(
            Map.entry("+", "-"),
            Map.entry("-", "+"),
            Map.entry("*", "/"),
            Map.entry("/", "*"),
            Map.entry("%", "*"),
            Map.entry("<<", ">>"),
            Map.entry(">>", "<<"),
            Map.entry(">>>", "<<"),
            Map.entry("&", "|"),
            Map.entry("|", "&"),
            Map.entry("^", "&"));

    /** One mutant, with its code. */
    static final class Site {
        final InsnList replacement;
        /** Whether the replacement leaves the method. */
        final boolean returns;

        Mutant mutant;

        private Site(Mutant mutant, InsnList replacement, boolean returns) {
            this.mutant = mutant;
            this.replacement = replacement;
            this.returns = returns;
        }
    }

    /** Writes a replacement. */
    private interface Code {
        void writeTo(GeneratorAdapter out);
    }

    private final MethodNode method;
    private final MethodId id;
    private final Siblings siblings;
    private final Set<AbstractInsnNode> decisions = new HashSet<>();
    private final Set<AbstractInsnNode> scaffolding;
    private final Map<AbstractInsnNode, List<Integer>> branchesBefore;
    private final Map<AbstractInsnNode, List<Site>> sites = new LinkedHashMap<>();

    /** How many mutants of each kind, with each token, the lines have so far. */
    private final Map<List<Object>, Integer> counts = new HashMap<>();

    private AbstractInsnNode instruction;
    private int line;
    private int ordinal;

    Mutators(ClassNode type, MethodNode method, Siblings siblings) {
        this.method = method;
        this.id = new MethodId(type.name.replace('/', '.'), method.name, method.desc);
        this.siblings = siblings;
        ControlFlow flow = new ControlFlow(new OriginalInstructions(method));
        flow.branches.forEach(branch -> decisions.add(branch.from));
        this.scaffolding = flow.scaffolding;
        this.branchesBefore = Reachability.branchesBefore(method, flow);
        this.line = flow.branchLines.get(0);
    }

    /** Returns the mutants of each instruction that has any. The first node of the code stands for the whole body. */
    Map<AbstractInsnNode, List<Site>> sites() {
        instruction = method.instructions.getFirst();
        mutateBody();
        for (AbstractInsnNode next : method.instructions) {
            instruction = next;
            if (next instanceof LineNumberNode) {
                line = ((LineNumberNode) next).line;
            } else if (next.getOpcode() >= 0 && !scaffolding.contains(next)) {
                mutate(next.getOpcode());
            }
        }
        for (List<Site> own : sites.values()) {
            own.forEach(site -> site.mutant = site.mutant
                    .newBuilder()
                    .on_line(counts.get(keyOf(site.mutant)))
                    .build());
        }
        return sites;
    }

    private void mutateBody() {
        Type returned = Type.getReturnType(method.desc);
        if (method.name.equals("hashCode") && method.desc.equals("()I") && (method.access & Opcodes.ACC_STATIC) == 0) {
            add(Mutant.Kind.BODY, "", "System.identityHashCode(this)", out -> {
                out.loadThis();
                out.visitMethodInsn(
                        Opcodes.INVOKESTATIC, "java/lang/System", "identityHashCode", "(Ljava/lang/Object;)I", false);
                out.returnValue();
            });
        } else if (!method.name.equals("<init>")) {
            add(Mutant.Kind.BODY, "", defaultOf(returned), out -> {
                pushDefault(out, returned);
                out.returnValue();
            });
        }
    }

    private void mutate(int opcode) {
        if (instruction instanceof JumpInsnNode && decisions.contains(instruction)) {
            mutateJump((JumpInsnNode) instruction);
        } else if (opcode >= Opcodes.IADD && opcode <= Opcodes.DREM) {
            mutateOperator(ARITHMETIC, Opcodes.IADD, 4);
        } else if (opcode >= Opcodes.ISHL && opcode <= Opcodes.LXOR) {
            mutateOperator(BITWISE, Opcodes.ISHL, 2);
        } else if (opcode >= Opcodes.INEG && opcode <= Opcodes.DNEG) {
            add(Mutant.Kind.SIGN, "-", "", out -> {});
        } else if (instruction instanceof IincInsnNode) {
            IincInsnNode increment = (IincInsnNode) instruction;
            String sign = increment.incr < 0 ? "-" : "+";
            add(Mutant.Kind.OPERATOR, sign, OTHER_OPERATOR.get(sign), out -> out.iinc(increment.var, -increment.incr));
        } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.ARETURN) {
            mutateResult(Type.getReturnType(method.desc));
        } else if (opcode == Opcodes.PUTFIELD) {
            removeAssignment((FieldInsnNode) instruction);
        } else if (instruction instanceof MethodInsnNode) {
            mutateCall((MethodInsnNode) instruction);
        } else if (instruction instanceof InvokeDynamicInsnNode) {
            mutateConcatenation((InvokeDynamicInsnNode) instruction);
        } else {
            mutateConstant(constantOf(opcode));
        }
    }

    private void mutateJump(JumpInsnNode jump) {
        int opcode = jump.getOpcode();
        add(Mutant.Kind.NEGATION, "", "", out -> {});
        lastSite().replacement.add(new JumpInsnNode(Comparisons.negated(opcode), jump.label));
        int shifted = Comparisons.withOtherBoundary(opcode);
        if (shifted != opcode) {
            add(Mutant.Kind.BOUNDARY, "", "", out -> {});
            lastSite().replacement.add(new JumpInsnNode(shifted, jump.label));
        }
    }

    private void mutateOperator(List<String> operators, int firstOpcode, int types) {
        int offset = instruction.getOpcode() - firstOpcode;
        String operator = operators.get(offset / types);
        String other = OTHER_OPERATOR.get(operator);
        add(
                Mutant.Kind.OPERATOR,
                operator,
                other,
                out -> out.visitInsn(firstOpcode + operators.indexOf(other) * types + offset % types));
    }

    private void mutateResult(Type returned) {
        boolean isObject = returned.getSort() >= Type.ARRAY;
        String replacement = isObject ? "null" : returned.getSort() == Type.BOOLEAN ? "!" : "+ 1";
        add(Mutant.Kind.RESULT, "", replacement, out -> {
            if (isObject) {
                out.pop();
                pushDefault(out, returned);
            } else if (returned.getSort() == Type.BOOLEAN) {
                out.not();
            } else {
                out.push(1);
                out.cast(Type.INT_TYPE, returned);
                out.math(GeneratorAdapter.ADD, returned);
            }
            out.returnValue();
        });
    }

    private void removeAssignment(FieldInsnNode field) {
        // A compiler's own fields, such as the one for the outer object, have a dollar sign.
        if (!field.name.contains("$")) {
            add(Mutant.Kind.ASSIGNMENT, field.name, "", out -> {
                pop(out, Type.getType(field.desc));
                out.pop();
            });
        }
    }

    private void mutateCall(MethodInsnNode call) {
        if (call.name.equals("<init>")
                || call.name.contains("$")
                || Catalog.IGNORED_TYPES.matches(call.owner.replace('/', '.'))) {
            return;
        }
        Type returned = Type.getReturnType(call.desc);
        boolean hasReceiver = call.getOpcode() != Opcodes.INVOKESTATIC;
        int next = call.getNext().getOpcode();
        // A call that returns its receiver's type is a link of a chain, and the receiver takes the place of its result.
        boolean isLink = hasReceiver && returned.equals(Type.getObjectType(call.owner));
        if (isLink || returned.getSort() == Type.VOID || next == Opcodes.POP || next == Opcodes.POP2) {
            add(Mutant.Kind.CALL, call.name, "", out -> {
                Type[] parameters = Type.getArgumentTypes(call.desc);
                for (int i = parameters.length - 1; i >= 0; i--) {
                    pop(out, parameters[i]);
                }
                if (hasReceiver && !isLink) {
                    out.pop();
                }
                pushDefault(out, isLink ? Type.VOID_TYPE : returned);
            });
        }
        String sibling = siblings.of(call);
        if (sibling != null) {
            add(
                    Mutant.Kind.SIBLING,
                    call.name,
                    sibling,
                    out -> out.visitMethodInsn(call.getOpcode(), call.owner, sibling, call.desc, call.itf));
        }
    }

    /** Since Java 9 a concatenation is one instruction, which holds its literal parts itself. */
    private void mutateConcatenation(InvokeDynamicInsnNode site) {
        if (site.name.equals("makeConcatWithConstants")) {
            add(Mutant.Kind.CONCATENATION, "", "", out -> {
                site.accept(out);
                out.push("x");
                out.visitMethodInsn(
                        Opcodes.INVOKEVIRTUAL,
                        "java/lang/String",
                        "concat",
                        "(Ljava/lang/String;)Ljava/lang/String;",
                        false);
            });
        }
    }

    private void mutateConstant(Object constant) {
        Object other = null;
        if (constant instanceof String) {
            other = constant.equals("") ? "x" : "";
        } else if (constant instanceof Integer && !buildsArray()) {
            // 0 and 1 are swapped, because they may be false and true.
            other = constant.equals(1) ? 0 : (Integer) constant + 1;
        } else if (constant instanceof Long) {
            other = (Long) constant + 1;
        } else if (constant instanceof Float) {
            other = (Float) constant + 1;
        } else if (constant instanceof Double) {
            other = (Double) constant + 1;
        }
        Object replacement = other;
        if (replacement != null) {
            Mutant.Kind kind = constant instanceof String ? Mutant.Kind.TEXT : Mutant.Kind.NUMBER;
            add(kind, constant.toString(), replacement.toString(), out -> out.visitLdcInsn(replacement));
        }
    }

    /** Whether a number is the length or an index of an array that the compiler fills, as for variable arguments. */
    private boolean buildsArray() {
        AbstractInsnNode previous = instruction.getPrevious();
        int next = instruction.getNext().getOpcode();
        return next == Opcodes.ANEWARRAY
                || next == Opcodes.NEWARRAY
                || (previous != null && previous.getOpcode() == Opcodes.DUP);
    }

    /** Returns null if the instruction pushes no constant. */
    private Object constantOf(int opcode) {
        if (opcode >= Opcodes.ICONST_M1 && opcode <= Opcodes.DCONST_1) {
            return List.<Object>of(-1, 0, 1, 2, 3, 4, 5, 0L, 1L, 0f, 1f, 2f, 0.0, 1.0)
                    .get(opcode - Opcodes.ICONST_M1);
        }
        if (opcode == Opcodes.BIPUSH || opcode == Opcodes.SIPUSH) {
            return ((IntInsnNode) instruction).operand;
        }
        return instruction instanceof LdcInsnNode ? ((LdcInsnNode) instruction).cst : null;
    }

    private void add(Mutant.Kind kind, String token, String replacement, Code code) {
        MethodNode written = new MethodNode();
        code.writeTo(new GeneratorAdapter(written, method.access, method.name, method.desc));
        String name = id.class_name + " " + id.name + id.descriptor + " " + ordinal++;
        Mutant.Builder mutant = new Mutant.Builder()
                .id(UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits())
                .method(id)
                .kind(kind)
                .line(line)
                .token(token)
                .replacement(replacement)
                .branches(branchesBefore.getOrDefault(instruction, List.of()));
        mutant.position(counts.merge(keyOf(mutant.build()), 1, Integer::sum) - 1);
        boolean returns = kind == Mutant.Kind.BODY || kind == Mutant.Kind.RESULT;
        sites.computeIfAbsent(instruction, any -> new ArrayList<>())
                .add(new Site(mutant.build(), written.instructions, returns));
    }

    private Site lastSite() {
        List<Site> own = sites.get(instruction);
        return own.get(own.size() - 1);
    }

    private static List<Object> keyOf(Mutant mutant) {
        return List.of(mutant.line, mutant.kind, mutant.token);
    }

    private static void pop(GeneratorAdapter out, Type type) {
        out.visitInsn(type.getSize() == 2 ? Opcodes.POP2 : Opcodes.POP);
    }

    private static void pushDefault(GeneratorAdapter out, Type type) {
        if (type.getSort() >= Type.ARRAY) {
            out.visitInsn(Opcodes.ACONST_NULL);
        } else if (type.getSort() != Type.VOID) {
            out.push(0);
            out.cast(Type.INT_TYPE, type);
        }
    }

    private static String defaultOf(Type type) {
        switch (type.getSort()) {
            case Type.VOID:
                return "";
            case Type.BOOLEAN:
                return "false";
            default:
                return type.getSort() >= Type.ARRAY ? "null" : "0";
        }
    }
}
