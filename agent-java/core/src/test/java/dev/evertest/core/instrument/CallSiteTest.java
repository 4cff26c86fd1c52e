package dev.evertest.core.instrument;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

class CallSiteTest {
    /** The tests of {@code evertest_catalog::reads_environment} have the same cases. */
    @ParameterizedTest
    @CsvSource({
        "java/time/LocalDate, now, (Ljava/time/ZoneId;)Ljava/time/LocalDate;, true",
        "java/util/UUID, randomUUID, ()Ljava/util/UUID;, true",
        "com/acme/TenantContextHolder, get, ()Lcom/acme/Tenant;, true",
        "java/time/Instant, now, (Ljava/time/Clock;)Ljava/time/Instant;, false",
        "com/acme/Times, now, ()Ljava/time/Instant;, false",
        "com/acme/TenantContextHolder, clear, ()V, false"
    })
    void aStaticCallIsRecordedOnlyIfItReadsTheEnvironment(
            String owner, String name, String descriptor, boolean expected) {
        assertEquals(expected, isRecorded(new MethodInsnNode(Opcodes.INVOKESTATIC, owner, name, descriptor)));
    }

    @ParameterizedTest
    @CsvSource({
        "com/acme/Prices, find, true",
        "java/sql/Connection, commit, true",
        "java/lang/ThreadLocal, get, true",
        "com/acme/Till, total, false",
        "com/acme/Prices, toString, false",
        "org/slf4j/Logger, info, false",
        "java/util/List, size, false"
    })
    void anInstanceCallIsRecordedIfItsTargetMayBeACollaborator(String owner, String name, boolean expected) {
        assertEquals(expected, isRecorded(new MethodInsnNode(Opcodes.INVOKEVIRTUAL, owner, name, "()V")));
    }

    private static boolean isRecorded(MethodInsnNode call) {
        InsnList code = new InsnList();
        code.add(call);
        code.add(new InsnNode(Opcodes.RETURN));
        ClassNode caller = new ClassNode();
        caller.name = "com/acme/Till";
        return CallSite.constantFor(call, caller) != null;
    }
}
