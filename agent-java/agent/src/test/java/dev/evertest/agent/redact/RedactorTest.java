package dev.evertest.agent.redact;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.snapshot.Collaborators;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.snapshot.Tape;
import dev.evertest.core.snapshot.Texts;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Failure;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Scenario;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedactorTest {
    private final Redactor redactor = new Redactor(List.of("policyId"), List.of(Diagnosis.class.getName()));

    static final class Customer {
        final String name = "Quillon Varga";
        final char[] password = "hunter-two".toCharArray();
        final LocalDate birthDate = LocalDate.of(1984, 2, 29);
        final long phoneNumber = 491_701_234_567L;
        final Diagnosis condition = new Diagnosis();
        final Map<String, String> headers = Map.of("X-Api-Key", "opensesame");
        final String plan = "premium";
    }

    static final class Diagnosis {
        final List<String> notes = List.of("tonsillitis");
    }

    /** A call of {@code Desk#handle} with one argument, which returns {@code result} or has it as its message. */
    private Capture redact(String parameter, Object argument, String result) {
        Snapshot snapshot =
                new Snapshot(new FieldReader(type -> {}), Collaborators.NONE, new Limits(8, 100, 100_000, 0));
        Capture capture = new Capture.Builder()
                .parameter_names(List.of(parameter))
                .before(snapshot.take(null, List.of(argument), "(Ljava/lang/Object;)V", false, null))
                .after(snapshot.later().take(null, List.of(argument), "(Ljava/lang/Object;)V", true, result))
                .failure(new Failure.Builder().message(Texts.of(result, false)).build())
                .build();
        Behaviour behaviour = new Behaviour.Builder()
                .method(new MethodId("Desk", "handle", ""))
                .build();
        return redactor.redact(List.of(new Scenario(behaviour, capture)), Assertions::fail)
                .get(0)
                .capture;
    }

    private String redact(String text) {
        return redact("message", text, "").before.arguments.get(0).text.utf8;
    }

    @Test
    void anAnswerIsSecretByItsKeyOrByWhatWasAsked() {
        FieldReader fields = new FieldReader(type -> {});
        Snapshot snapshot = new Snapshot(fields, Collaborators.NONE, new Limits(8, 100, 100_000, 0));
        Capture.Builder capture = new Capture.Builder().before(snapshot.take(null));
        Tape tape = new Tape(snapshot, fields);
        for (String call :
                List.of("getHeader Authorization opensesame", "hash opensesame digested", "getHeader Accept plain")) {
            String[] words = call.split(" ", -1);
            tape.begin(
                            null,
                            CallSite.parse("s Web " + words[0] + " (Ljava/lang/String;)Ljava/lang/String;"),
                            List.of(words[1]))
                    .returned(words[2]);
        }
        tape.addTo(capture);
        Behaviour behaviour = new Behaviour.Builder()
                .method(new MethodId("Desk", "handle", ""))
                .build();
        String sent = redactor.redact(List.of(new Scenario(behaviour, capture.build())), Assertions::fail)
                .toString();
        assertEquals(
                List.of(false, false, true),
                List.of(sent.contains("opensesame"), sent.contains("digested"), sent.contains("plain")));
    }

    @Test
    void replacesByNameByKeyAndByType() {
        Capture capture = redact("customer", new Customer(), "");
        for (String secret : List.of("Quillon", "1984-02-29", "491701234567", "tonsillitis", "opensesame")) {
            assertFalse(capture.toString().contains(secret), secret);
        }
        assertNotEquals("hunter-two", Marks.arrayText(capture.before.heap.nodes.get(1)));
        assertTrue(capture.toString().contains("premium"));
        assertTrue(capture.redacted);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "card 4111 1111 1111 1111 12/29 | 1111 1111",
                "paid by 5500-0000-0000-0004. | 0000-0004",
                "write to ada.l+shop@example.org soon | ada.l",
                "Authorization: Bearer abc123def456 | abc123def456",
                "jwt eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0. end | eyJzdWIiOiJ4In0",
                "jdbc:pg://app:swordfish@db/shop | swordfish",
                "{\"password\": \"swordfish\"} | swordfish",
                "key q7Xw2ZrVb9LmK4pHs6Yd here | q7Xw2ZrVb9",
                "call +49 170 1234567 | 170 1234567",
                "IBAN DE89 3704 0044 0532 0130 00 | 3704 0044"
            })
    void replacesByFormAndKeepsTheShape(String text, String secret) {
        String redacted = redact(text);
        assertFalse(redacted.contains(secret), redacted);
        assertEquals(shapeOf(text), shapeOf(redacted));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order 1234567890123456 of 2026-12-24",
                "AbstractSingletonProxyFactoryBean2",
                "123e4567-e89b-12d3-a456-426614174000",
                "Basic understanding of a@b"
            })
    void leavesOrdinaryTextAlone(String text) {
        assertEquals(text, redact(text));
    }

    @Test
    void aCardStaysValidAndTheSameHoweverItIsWritten() {
        String standIn = redact("4111 1111 1111 1111").replace(" ", "");
        assertTrue(SensitiveText.isCard(standIn));
        assertEquals(standIn, redact("4111111111111111"));
    }

    @Test
    void aSecretIsTheSameWhereverItAppearsAndIsRememberedForOtherCalls() {
        String standIn = redact("password", "walnut-58", "").before.arguments.get(0).text.utf8;
        assertNotEquals("walnut-58", standIn);
        assertEquals("try " + standIn + " again", redact("try walnut-58 again"));
    }

    @Test
    void whatIsDerivedFromASecretGoesToo() {
        String encoded = Base64.getEncoder().encodeToString("oak".getBytes(StandardCharsets.UTF_8));
        assertFalse(redact("pin", "oak", encoded).toString().contains(encoded));
    }

    @ParameterizedTest
    @CsvSource({
        "adminPassword,true",
        "PASSWORD_HASH,true",
        "addressLine2,true",
        "emails,true",
        "login,true",
        "loginAttempts,false",
        "policy_id,true",
        "customerName,true",
        "passwordLength,false",
        "emailService,false",
        "metaphone,false",
        "productName,false",
        "token,false",
        "shipping,false"
    })
    void theLastWordsOfANameDecide(String name, boolean sensitive) {
        assertEquals(sensitive, redact(name, "two words", "").redacted);
    }

    private static String shapeOf(String text) {
        return text.replaceAll("[a-z]", "a").replaceAll("[A-Z]", "A").replaceAll("\\d", "0");
    }
}
