package dev.evertest.core.instrument;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Numbers a method's branches and throw sites. The numbers are the same with and without JaCoCo. */
public final class ControlFlow {
    /** One outcome of a conditional jump or a switch, or the entry of a {@code catch} clause. */
    public static final class Branch {
        /** The jump or the switch. It is null for the entry of a {@code catch} clause. */
        public final AbstractInsnNode from;
        /** The target. It is null for a jump that is not taken. */
        public final LabelNode to;

        Branch(AbstractInsnNode from, LabelNode to) {
            this.from = from;
            this.to = to;
        }
    }

    /** Holds the source line of each branch. Branch 0 is the method's entry. */
    public final List<Integer> branchLines = new ArrayList<>();

    /** Site 0 stands for an unknown place. */
    public final List<ThrowSite> sites = new ArrayList<>();

    /** Branch {@code n} is at index {@code n - 1}. */
    public final List<Branch> branches = new ArrayList<>();

    /** Holds the instructions that a compiler has added for its own ends. They have no branches and no mutants. */
    public final Set<AbstractInsnNode> scaffolding;

    final Map<AbstractInsnNode, Integer> siteOf = new HashMap<>();

    /** Holds the instructions that rethrow a caught exception, which keeps the site that it had. */
    final Set<AbstractInsnNode> rethrows = new HashSet<>();

    final List<CatchClause> catches = new ArrayList<>();

    private final OriginalInstructions code;

    public ControlFlow(OriginalInstructions code) {
        this.code = code;
        this.scaffolding = KotlinIdioms.scaffolding(code);
        branchLines.add(code.firstLine());
        sites.add(new ThrowSite(0, false));
        findBranches();
        findCatches();
        findSites();
    }

    static boolean fallsThrough(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        return opcode != Opcodes.GOTO
                && opcode != Opcodes.ATHROW
                && (opcode < Opcodes.TABLESWITCH || opcode > Opcodes.RETURN);
    }

    private void findBranches() {
        for (int position = 0; position < code.instructions.size(); position++) {
            AbstractInsnNode instruction = code.instructions.get(position);
            if (scaffolding.contains(instruction)) {
                continue;
            }
            if (instruction instanceof JumpInsnNode && !asksIfAssertionsAreOn(position)) {
                LabelNode target = ((JumpInsnNode) instruction).label;
                boolean inverted = OriginalInstructions.isInverted(instruction.getOpcode());
                addBranch(instruction, inverted ? null : target, position);
                addBranch(instruction, inverted ? target : null, position);
            }
            for (LabelNode target : OriginalInstructions.switchTargets(instruction)) {
                addBranch(instruction, target, position);
            }
        }
    }

    /** Assertions are on under a test runner and off in production, which must not count as another behaviour. */
    private boolean asksIfAssertionsAreOn(int jumpPosition) {
        AbstractInsnNode tested = code.instructions.get(Math.max(jumpPosition - 1, 0));
        return tested instanceof FieldInsnNode && ((FieldInsnNode) tested).name.equals("$assertionsDisabled");
    }

    private void findCatches() {
        Set<LabelNode> handlers = new HashSet<>();
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            if (block.type == null) {
                continue;
            }
            if (handlers.add(block.handler)) {
                addBranch(null, block.handler, code.positionFrom(block.handler));
            }
            catches.add(new CatchClause(block.type.replace('/', '.'), code.linesWithCalls(block)));
        }
    }

    private void addBranch(AbstractInsnNode from, LabelNode to, int position) {
        branches.add(new Branch(from, to));
        branchLines.add(code.lineAt(position));
    }

    private void findSites() {
        Set<Integer> handlers = new HashSet<>();
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            handlers.add(code.positionFrom(block.handler));
        }
        Map<Integer, Boolean> holdsCaught = new HashMap<>();
        Map<Integer, Integer> siteByLine = new LinkedHashMap<>();
        for (int position = 0; position < code.instructions.size(); position++) {
            AbstractInsnNode instruction = code.instructions.get(position);
            int opcode = instruction.getOpcode();
            if (opcode == Opcodes.ASTORE) {
                holdsCaught.put(((VarInsnNode) instruction).var, handlers.contains(position));
            } else if (opcode == Opcodes.ATHROW && holdsCaught.getOrDefault(thrownLocal(position), false)) {
                rethrows.add(instruction);
            } else if (mayThrow(instruction)) {
                int line = code.lineAt(position);
                boolean explicit = opcode == Opcodes.ATHROW
                        ? !KotlinIdioms.isLibrarysThrow(code, position)
                        : KotlinIdioms.checksParameter(instruction);
                if (siteByLine.putIfAbsent(explicit ? ~line : line, sites.size()) == null) {
                    sites.add(new ThrowSite(line, explicit));
                }
                int site = siteByLine.get(explicit ? ~line : line);
                siteOf.put(instruction, site);
                if (instruction instanceof MethodInsnNode) {
                    sites.get(site).addCallee(((MethodInsnNode) instruction).name);
                }
            }
        }
    }

    private int thrownLocal(int throwPosition) {
        int position = throwPosition - 1;
        if (position > 0 && code.instructions.get(position).getOpcode() == Opcodes.CHECKCAST) {
            position--;
        }
        AbstractInsnNode load = code.instructions.get(Math.max(position, 0));
        return load.getOpcode() == Opcodes.ALOAD ? ((VarInsnNode) load).var : -1;
    }

    private boolean mayThrow(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        switch (opcode) {
            case Opcodes.IDIV:
            case Opcodes.LDIV:
            case Opcodes.IREM:
            case Opcodes.LREM:
            case Opcodes.CHECKCAST:
            case Opcodes.MONITORENTER:
            case Opcodes.MULTIANEWARRAY:
                return true;
            case Opcodes.GETFIELD:
                return !OriginalInstructions.isThis(OriginalInstructions.before(instruction), code.method);
            case Opcodes.NEW:
                return false;
            default:
                return (opcode >= Opcodes.IALOAD && opcode <= Opcodes.SALOAD)
                        || (opcode >= Opcodes.IASTORE && opcode <= Opcodes.SASTORE)
                        || (opcode >= Opcodes.PUTFIELD && opcode <= Opcodes.ATHROW);
        }
    }
}
