package dev.evertest.core.redact;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Redaction;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the rules by name, type and format. They run in rules mode, because strict mode would hide a miss. */
class RulesTest {
    private final Redactor redactor = new Redactor(
            new RedactOptions(Redaction.Mode.RULES, List.of("policyId"), List.of(Diagnosis.class.getName()), List.of()),
            Vocabulary.standard());

    static final class Customer {
        final String name = "Quillon Varga";
        final char[] password = "hunter-two".toCharArray();
        final LocalDate birthDate = LocalDate.of(1984, 2, 29);
        final long phoneNumber = 491_701_234_567L;
        final String accountNumber = "00417733";
        final Diagnosis condition = new Diagnosis();
        final Map<String, String> headers = Map.of("X-Api-Key", "opensesame");
        final String plan = "premium";
    }

    static final class Diagnosis {
        final List<String> notes = List.of("tonsillitis");
    }

    static final class Entry {
        final String name;
        final String value;

        Entry(String name, String value) {
            this.name = name;
            this.value = value;
        }
    }

    private String sent(Recording recording) {
        return Recording.readable(recording.redactedBy(redactor));
    }

    private String redact(String text) {
        return new Recording("message", text)
                .redactedBy(redactor)
                .before
                .arguments
                .get(0)
                .text
                .utf8;
    }

    private static void assertHolds(String sent, List<String> kept, String... secrets) {
        kept.forEach(text -> assertTrue(sent.contains(text), text + " is missing from " + sent));
        List.of(secrets).forEach(secret -> assertFalse(sent.contains(secret), secret + " is in " + sent));
    }

    @Test
    void replacesByNameByKeyAndByType() {
        String sent = sent(new Recording("customer", new Customer()));
        assertHolds(sent, List.of("premium"), "Quillon", "hunter", "1984-02-29", "491701234567", "417733");
        assertHolds(sent, List.of("redacted=true"), "tonsillitis", "opensesame");
    }

    @Test
    void theShortNumbersOfAnAddressAndACardAreSecrets() {
        String sent =
                sent(new Recording("shipZip zip houseNumber cardExpiry zipCount", "22100", 75_321, 914, "09/31", 617));
        assertHolds(sent, List.of("617"), "22100", "75321", "914", "09/31");
    }

    static final class CreditCard {
        int expYear = 2931;
        int uses = 617;
    }

    @Test
    void anExpiryIsSecretOnACardOrInItsForm() {
        String names = "card expiryDate validThru securityCode expiresIn";
        String sent = sent(new Recording(names, new CreditCard(), "12/2029", "08/33", "7481", "3600"));
        assertHolds(sent, List.of("617", "3600"), "2931", "12/2029", "08/33", "7481");
    }

    @Test
    void aSecretUrlKeepsItsScheme() {
        String sent = sent(new Recording("address", "https://quillon.io/varga"));
        assertHolds(sent, List.of("https://"), "quillon", "varga");
    }

    @Test
    void anAnswerIsSecretByItsNameByItsKeyOrByWhatWasAsked() {
        String sent = sent(new Recording("id", 7)
                .calls("getHeader", "opensesame", "Authorization")
                .calls("hash", "digested", "opensesame")
                .calls("getPasswordBytes", "swordfish".getBytes(StandardCharsets.UTF_8))
                .calls("findPinByOwner", "4711", 7)
                .calls("findPlanByEmail", List.of("premium"), "ada")
                .calls("getHeader", "plain", "Accept"));
        assertHolds(sent, List.of("plain", "premium"), "opensesame", "digested", "swordfish", "4711");
    }

    @Test
    void anAnswerToTextThatWasNotCapturedIsSecret() {
        String sent = sent(new Recording("id", 7)
                .answered("getHeader", "Ljava/lang/String;", "opensesame")
                .answered("planOf", "I", "premium"));
        assertHolds(sent, List.of("premium"), "opensesame");
    }

    @Test
    void aFinderMarksEachArgumentByItsOwnCriterion() {
        LocalDate day = LocalDate.of(2025, 2, 17);
        String sent =
                sent(new Recording("day plan", day, "premium").calls("findByBirthDateAndPlan", 1, day, "premium"));
        assertHolds(sent, List.of("premium"), "02-17");
    }

    @ParameterizedTest
    @ValueSource(ints = {-44, 813, 1887, 2527, 12_000})
    void aSecretDateKeepsOnlyItsYear(int year) {
        String sent = sent(new Recording("birthDate", LocalDate.of(year, 3, 15)));
        assertHolds(sent, List.of(LocalDate.of(year, 6, 1).toString()), "03-15");
    }

    @Test
    void aSecretOfAnyPrimitiveTypeIsReplaced() {
        Capture capture = new Recording("pin pin pin pin pin", 84250.75, 52.5186f, 'Q', (byte) 77, (short) 4711)
                .redactedBy(redactor);
        assertHolds(capture.toString(), List.of(), "8425", "52.", "53.", "char_value=81", "=77", "4711");
    }

    @Test
    void replacesCoordinatesByNameAndNumbersWhateverSeparatesTheirGroups() {
        String sent = sent(new Recording(
                "homeLatitude lng note", 48.8584, -0.127758, "4111 - 1111 - 1111 - 1111 or +49 – 170 – 9917 355"));
        assertHolds(sent, List.of(" or +"), "48.8", "0.1277", "1111", "9917");
    }

    @Test
    void aSecretTimeStaysValid() {
        Capture capture = new Recording("birth", LocalTime.of(23, 59, 41)).redactedBy(redactor);
        LocalTime standIn =
                LocalTime.parse(capture.before.heap.nodes.get(0).items.get(0).text.utf8);
        assertNotEquals(23, standIn.getHour());
    }

    @Test
    void aValueIsSecretByTheNameBesideIt() {
        List<Object> format = List.of(
                new Entry("password", "otter"),
                new Entry("plan", "basic"),
                new String[] {"lastName", "Quill"},
                List.of("run", "--password", "heron"));
        String sent = sent(new Recording("form key value", format, "cvv", "917"));
        assertHolds(sent, List.of("basic", "lastName"), "otter", "Quill", "heron", "917");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "card 4111 1111 1111 1111 12/29 | 1111 1111",
                "paid by 5500-0000-0000-0004. | 0000-0004",
                "write to ada.l+shop@example.org soon | ada.l",
                "Authorization: Bearer qrs793tuv864 | qrs793tuv864",
                "jdbc:pg://app:swordfish@db/shop | swordfish",
                "{\"password\": \"sword \\\" fish\"} | fish",
                "{\"lastName\":\"van Quill\",\"plan\":1} | Quill",
                "{\"pin\": 4711} | 4711",
                "\"{\\\"surname\\\":\\\"van Quill\\\"}\" | Quill",
                "[{\"name\":\"lastName\",\"value\":\"Quill\"}] | Quill",
                "<auth><pin type='x'>4711</pin></auth> | 4711",
                "<surname><![CDATA[van <Quill>]]></surname> | Quill",
                "<user firstName='Ada Quill'/> | Quill",
                "<entry key=\"password\">heron</entry> | heron",
                "2026-03-01T10:00 pw=heron | heron",
                "call +49 170 9876543 | 170 9876543",
                "from 84.17.201.9:443 | 84.17",
                "IBAN DE89 3704 0044 0532 0130 00 | 3704 0044"
            })
    void replacesByFormatAndKeepsTheLength(String text, String secret) {
        String redacted = redact(text);
        assertFalse(redacted.contains(secret), redacted);
        assertEquals(text.length(), redacted.length(), redacted);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.",
                "q7Xw2ZrVb9LmK4pHs6Yd",
                "9f86d081884c7d659a2feaa0c55ad015",
                "2a03:2880:f12f:83:face:b00c:0:25de",
                "3c:22:fb:91:7e:d4"
            })
    void noPartOfAKeyOrAnAddressIsLeft(String key) {
        String redacted = redact("got " + key + " here");
        for (int start = 0; start + 4 <= key.length(); start++) {
            assertFalse(redacted.contains(key.substring(start, start + 4)), redacted);
        }
    }

    @Test
    void whatFollowsADateInASecretIsReplacedToo() {
        String sent = sent(new Recording("password", "2026-03-01T10:00 heron").returns("2026-03-01T10:00 egret"));
        assertHolds(sent, List.of(), "heron", "egret");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order 1234567890123456 of 2026-12-24",
                "AbstractSingletonProxyFactoryBean2",
                "123e4567-e89b-12d3-a456-426614174000",
                "Basic understanding of a@b",
                "{\"email\": null, \"at\": \"127.0.0.1\", \"by\": \"Order::total\"}"
            })
    void leavesOrdinaryTextAlone(String text) {
        assertEquals(text, redact(text));
    }

    @Test
    void aCardStaysValidAndTheSameHoweverItIsWritten() {
        String[] standIns = redact("4111 1111 1111 1111, 4111111111111111").split(",", -1);
        assertTrue(SensitiveText.isCard(standIns[1].strip()));
        assertEquals(standIns[1].strip(), standIns[0].replace(" ", ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ines@quillon.example",
                "db://jos\u0001:q\u0002illon@host",
                "pw=\u0001quillon",
                "password:\u0000\u0002qu\u0003illon"
            })
    void aSecretIsFoundInBinaryData(String secret) {
        String binary = "\u0001\u0002kept\u0000\u0003%s\u0000\u0005";
        assertHolds(
                sent(new Recording("data", String.format(binary, "plain").getBytes(StandardCharsets.UTF_8))),
                List.of("kept"));
        assertHolds(
                sent(new Recording("data", String.format(binary, secret).getBytes(StandardCharsets.UTF_8))),
                List.of(),
                "illon");
    }

    @Test
    void aSecretIsRememberedForOtherCalls() {
        assertHolds(sent(new Recording("password", "walnut-58")), List.of(), "walnut");
        assertEquals("try foobar-12 again", redact("try walnut-58 again"));
    }

    @Test
    void whatIsDerivedFromASecretIsReplacedToo() {
        String encoded = Base64.getEncoder().encodeToString("oak".getBytes(StandardCharsets.UTF_8));
        assertHolds(sent(new Recording("pin", "oak").returns(encoded).fails(encoded)), List.of(), encoded);
    }

    @ParameterizedTest
    @CsvSource({
        "adminPassword,true",
        "PASSWORD_HASH,true",
        "addressLine2,true",
        "accountNumber,true",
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
        assertEquals(sensitive, new Recording(name, "two words").redactedBy(redactor).redacted);
    }
}
