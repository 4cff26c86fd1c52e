package dev.evertest.core.redact;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Redaction;
import dev.evertest.protocol.Value;
import java.io.IOException;
import java.io.InputStream;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests strict mode, in which a word stays only if the program knows it. */
class StrictModeTest {
    /** The class file of this class supplies the words that the program knows. */
    static final class Program {
        final char[] vowels = {'u', 'o', 'i', 'e', 'a'};
        final byte[] magic = {-2, 0, 3, 99, -77};

        int queueOf(String comment, char grade, long limit) {
            return comment.contains("wants refund") && grade == 'Q' && limit > 7_654_321 ? 1 : 0;
        }
    }

    static final class Product {
        final String sku = "Walnut-desk";
        final String note = "Walnut lover";
        final String password = "Walnut";
    }

    private static Redactor redactor(Redaction.Mode mode, String... keep) throws IOException {
        Vocabulary vocabulary = Vocabulary.standard();
        try (InputStream file = Program.class.getResourceAsStream("StrictModeTest$Program.class")) {
            vocabulary.learnClass(file.readAllBytes());
        }
        return new Redactor(new RedactOptions(mode, List.of(), List.of(), List.of(keep)), vocabulary);
    }

    private static List<Value> arguments(Object... values) throws IOException {
        return new Recording("", values).redactedBy(redactor(Redaction.Mode.STRICT)).before.arguments;
    }

    private static List<String> texts(Object... values) throws IOException {
        return arguments(values).stream().map(value -> value.text.utf8).collect(Collectors.toList());
    }

    @Test
    void aWordOfLettersThatTheJvmDoesNotKnowIsReplaced() throws IOException {
        String unassigned = "\u0378\u0379\u0380";
        String standIn = texts(unassigned).get(0);
        assertEquals(3, standIn.codePoints().filter(Character::isLetter).count(), standIn);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Wendeline wants REFUND! | Demoville wants REFUND!",
                "queueLimit=42, grade Q, 7654321 | queueLimit=42, grade Q, 7654321",
                "Müller Иванов 李秀英 | Fóobar Ламбда 子辰未",
                "(608) 555-0173, 90417 | (623) 456-7890, 92345",
                "ida@gmail.com | bar@acme.test",
                "https://www.hartsook.de/refund?limit=3 | https://www.example.com/refund?limit=3",
                "84.17.201.9 10.4.77.2 127.0.0.1 | 192.0.2.100 10.0.0.2 127.0.0.1",
                "[2a03:2880::25de]:80 | [2001:db8::1]:80",
                "123e4567-e89b-12d3-a456-426614174000 | 00000000-0000-1000-a000-000000000001",
                "2099-03-01T10:00:07.123456Z PT15M | 2099-03-01T10:00:07.123456Z PT15M",
                "1984-02-29, 28.11.1975, 3 March 1990 | 1984-06-01, 01.06.1975, 1 June 1990",
                "29.02.84, 2/29/84, 84-02-28, 1984-2-9 | 01.06.84, 2/06/84, 84-06-03, 1984-6-1",
                "1984年2月29日 | 1984年6月01日",
                "06.12.34.56.78; 1.2.30; 10,20,30,40 | 02.34.56.78.90; 1.2.30; 10,20,30,40",
                "608 - 555 - 0173; 608–555–0173; (608)-555-0173 | 623 - 456 - 7890; 623–456–7890; (623)-456-7890",
                "7,654,917.31; 7’654’917; 76,54,917 | 7,234,567.89; 7’234’567; 72,34,567",
                "yyyy-MM-dd 0xC0FFEE 1,000,000 | yyyy-MM-dd 0xA1BBCC 1,000,000",
                "G%C3%B6ran%20\\u674e\\nrefund | X%C3%A9xyz%20\\u793A\\nrefund",
                "978-0-13-468599-1 | 978-4-56-789013-7"
            })
    void keepsWhatTheProgramKnowsAndMakesUpTheRest(String text, String expected) throws IOException {
        assertEquals(List.of(expected), texts(text));
    }

    @Test
    void theProgramsOwnArraysStay() throws IOException {
        assertFalse(new Recording("", new Program()).redactedBy(redactor(Redaction.Mode.STRICT)).redacted);
    }

    @Test
    void aStandInDoesNotDependOnTheValue() throws IOException {
        assertEquals(texts("Smith, 6085550173"), texts("Jones, 6179940281"));
    }

    @Test
    void equalityOrderAndContainmentStay() throws IOException {
        assertEquals(List.of("Bravo", "ALPHA", "alpha", "alp"), texts("Smith", "JONES", "jones", "jon"));
        Object[] many = IntStream.range(0, 3_000)
                .mapToObj(n -> "k" + (char) ('g' + n % 20) + (char) ('g' + n / 20 % 20) + (char) ('g' + n / 400))
                .toArray();
        assertEquals(many.length, texts(many).stream().distinct().count());
    }

    @Test
    void longNumbersKeepTheirSizeOrderAndSmallDistances() throws IOException {
        long now = System.currentTimeMillis();
        List<Value> values =
                arguments(6_085_550_173L, 6_085_550_174L, 6_385_550_111L, now, 250_000L, 99_417L, Long.MAX_VALUE);
        assertEquals(
                List.of(6_234_567_890L, 6_234_567_891L, 6_234_568_002L, now, 250_000L, 99_417L, Long.MAX_VALUE),
                values.stream().map(value -> value.long_value).collect(Collectors.toList()));
        assertEquals(48.86, arguments(48.858370).get(0).double_value);
        assertEquals(2_034_567_890, arguments(2_106_550_173).get(0).int_value);
    }

    @Test
    void anIdIsNotTakenForATimeOfAnotherMonth() throws IOException {
        long id = System.currentTimeMillis() / 1_000 * 1_000 + 2_840_229_417L;
        String sent = arguments(id, Long.toString(id)).toString();
        assertFalse(sent.contains(Long.toString(id)), sent);
    }

    @Test
    void aCopyStaysACopyAcrossTypesAndIntoTheResult() throws IOException {
        Capture capture = new Recording("id comment", 804_417, "/804417/Hartsook")
                .returns("refund HARTSOOK 804417")
                .redactedBy(redactor(Redaction.Mode.STRICT));
        assertEquals(823_456, capture.before.arguments.get(0).int_value);
        assertEquals("/823456/Anywhere", capture.before.arguments.get(1).text.utf8);
        assertEquals("refund ANYWHERE 823456", capture.after.result.text.utf8);
        assertEquals(List.of("823456", "Anywhere"), capture.redaction.stand_ins);
    }

    @Test
    void theShortPartsOfAReplacedInputDoNotLeaveAsOutputs() throws IOException {
        Capture capture = new Recording("comment", "6085550173")
                .returns(List.of("608", 555, "01-73"))
                .redactedBy(redactor(Redaction.Mode.STRICT));
        String sent = capture.after.toString();
        assertFalse(sent.contains("608") || sent.contains("555") || sent.contains("73"), sent);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Cannot invoke \"Tier.rate()\" because \"tier\" is null | Cannot invoke \"Tier.rate()\" because \"tier\" is null",
                "Index 12 out of bounds for length 3 | Index 12 out of bounds for length 3",
                "For input string: \"Hartsook\" | For input string: \"Anywhere\"",
                "Invalid value 608 555 0173 | Invalid value 623 456 7890"
            })
    void theJdksWordingStaysInAMessage(String message, String expected) throws IOException {
        Capture capture = new Recording("", "Hartsook").fails(message).redactedBy(redactor(Redaction.Mode.STRICT));
        assertEquals(expected, capture.failure.message.utf8);
    }

    @Test
    void anOldDateIsReplacedAsItMayBeABirthday() throws IOException {
        LocalDate recent = LocalDate.of(2099, 2, 17);
        String sent = new Recording(
                        "", LocalDate.of(1984, 2, 29), LocalDate.of(1984, 2, 29).atStartOfDay(), recent)
                .redactedBy(redactor(Redaction.Mode.STRICT))
                .toString();
        assertTrue(sent.contains("1984-06-01") && sent.contains("2099-02-17") && !sent.contains("02-29"), sent);
    }

    @Test
    void theRulesHoldEvenForWordsOfTheProgram() throws IOException {
        Capture capture = new Recording("password", "refund").redactedBy(redactor(Redaction.Mode.STRICT));
        assertEquals(List.of("foobar"), capture.redaction.secret_stand_ins);
        assertFalse(capture.toString().contains("refund"));
    }

    @ParameterizedTest
    @CsvSource({
        "desk,true,false",
        "sku,true,false",
        "dev.evertest.core.redact.StrictModeTest$Product#note,false,true",
        "dev.evertest.core.redact.StrictModeTest$Product,true,true",
        "dev,false,false",
        "password,false,false"
    })
    void theUserKeepsWordsFieldsAndTypesButNoSecret(String entry, boolean hasSku, boolean hasNote) throws IOException {
        String sent = new Recording("product", new Product())
                .redactedBy(redactor(Redaction.Mode.STRICT, entry))
                .toString();
        assertEquals(
                List.of(hasSku, hasNote, false),
                List.of(sent.contains("-desk"), sent.contains("lover"), sent.contains("Walnut")));
    }

    @ParameterizedTest
    @CsvSource({"STRICT,RULES,STRICT", "RULES,STRICT,STRICT", "RULES,RULES,RULES", "RULES,UNKNOWN,RULES"})
    void aCollectorCanOnlyMakeItStricter(Redaction.Mode own, Redaction.Mode asked, Redaction.Mode expected)
            throws IOException {
        Redactor redactor = redactor(own);
        redactor.follow(asked, List.of(), List.of());
        Capture capture = new Recording("comment", "epilepsy").redactedBy(redactor);
        assertEquals(expected, capture.redaction.mode);
        assertEquals(expected == Redaction.Mode.RULES, capture.toString().contains("epilepsy"));
    }
}
