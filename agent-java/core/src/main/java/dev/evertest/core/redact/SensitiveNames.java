package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Tells from the name of a field, parameter, method or map key whether its value is a secret or personal data.
 *
 * <p>The last words decide: {@code adminPassword} and {@code passwordHash} are sensitive, while
 * {@code passwordLength} and {@code emailService} are not.
 */
final class SensitiveNames {
    private static final Pattern WORD_BREAK =
            Pattern.compile("[^\\p{L}]+|(?<=\\p{Ll})(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})");

    private static final List<String> BUILT_IN =
            Immutable.list(("password passwd pwd pw passphrase passcode pin otp secret"
                            + " credential apikey accesskey secretkey privatekey signingkey encryptionkey authorization cookie"
                            + " sessionid jwt apitoken accesstoken authtoken refreshtoken bearertoken sessiontoken csrftoken"
                            + " idtoken resettoken cardnumber creditcard accountnumber accountno routingnumber cvv cvc iban ssn socialsecurity taxid passport"
                            + " email phone telephone mobile msisdn address street postcode postalcode zip zipcode firstname"
                            + " lastname fullname surname forename givenname familyname middlename maidenname username"
                            + " login loginname customername holdername cardholder birth birthday birthdate dob nationalid"
                            + " housenumber houseno cardexpiry securitycode latitude longitude lat lon lng")
                    .split(" ", -1));

    /** These words may follow a sensitive word without changing its meaning, as in {@code phoneNumber}. */
    private static final Set<String> NEUTRAL_SUFFIXES = Immutable.set(
            "number",
            "no",
            "hash",
            "value",
            "text",
            "string",
            "str",
            "line",
            "digits",
            "bytes",
            "chars",
            "header",
            "confirmation",
            "list");

    /** These words denote people, so the {@code name} of one is personal data. */
    private static final Set<String> PEOPLE = Immutable.set(
            "person",
            "user",
            "customer",
            "employee",
            "patient",
            "member",
            "contact",
            "guest",
            "passenger",
            "student",
            "owner",
            "recipient",
            "subscriber",
            "author",
            "buyer",
            "applicant",
            "principal",
            "authentication");

    /** These words may follow what a class describes in its name, as in {@code CustomerDto}. */
    private static final Set<String> DATA_CLASS_SUFFIXES = Immutable.set(
            "dto", "entity", "record", "request", "response", "form", "info", "details", "profile", "data");

    /** A field or parameter with one of these names holds the name of the value beside it, as in a key-value pair. */
    private static final Set<String> LABELS = Immutable.set(
            ("name key label field id type header param parameter" + " property attribute question first left")
                    .split(" ", -1));

    /** A field or parameter with one of these names holds the value of such a pair. */
    private static final Set<String> LABELLED_VALUES =
            Immutable.set("value values val content text data answer input second right".split(" ", -1));

    /** The name of a timestamp or a duration ends with one of these words. */
    private static final Set<String> TIMES = Immutable.set(
            ("at time timestamp seconds millis ms micros nanos epoch" + " deadline expiry expires now").split(" ", -1));

    private static final Pattern BIRTH = Pattern.compile("(?i)birth|born|dob");
    private static final int MAX_NAME_LENGTH = 64;

    /** Tells an access token from a lexer's token, which is short or has spaces. */
    private static final Pattern CREDENTIAL_TOKEN = Pattern.compile("\\S{12,}");

    /** The name of the date on which something ends has one of these words. */
    private static final Set<String> EXPIRIES = Immutable.set("exp", "expiry", "expiration", "expires", "thru");

    /** Matches a month and a year as a payment card shows them. */
    private static final Pattern CARD_DATE = Pattern.compile("(?:(?:0[1-9]|1[0-2]) ?[/-]?|[1-9] ?[/-]) ?(?:20)?\\d\\d");

    private enum Meaning {
        HARMLESS,
        SENSITIVE,
        /** The value is sensitive if its class describes a person. */
        NAME,
        /** The value is sensitive if it looks like a credential. */
        TOKEN,
        /** The value is sensitive if its class is a card, or if it is written as on one. */
        EXPIRY
    }

    private final Set<String> endings = new HashSet<>(BUILT_IN);
    private final TextCache<Meaning> meanings = new TextCache<>(this::meaningOf);
    private final TextCache<String> subjects = new TextCache<>(SensitiveNames::subjectOf);

    private final TextCache<String> lastWords = new TextCache<>(name -> {
        List<String> words = words(name);
        return words.isEmpty() ? "" : words.get(words.size() - 1);
    });

    /** {@code names} are sensitive in addition to the built-in ones. */
    SensitiveNames(List<String> names) {
        for (String name : names) {
            endings.add(String.join("", words(name)));
        }
    }

    /** {@code owner} is the class that has the member, and {@code text} its value if that is a string. */
    boolean isSensitive(String name, String owner, String text) {
        Meaning meaning = name.length() > MAX_NAME_LENGTH ? Meaning.HARMLESS : meanings.of(name);
        return meaning == Meaning.SENSITIVE
                || (meaning == Meaning.NAME && PEOPLE.contains(subjects.of(owner)))
                || (meaning == Meaning.TOKEN && matches(CREDENTIAL_TOKEN, text))
                || (meaning == Meaning.EXPIRY
                        && (matches(CARD_DATE, text) || subjects.of(owner).equals("card")));
    }

    private static boolean matches(Pattern pattern, String text) {
        return text != null && pattern.matcher(text).matches();
    }

    boolean isLabel(String name) {
        return LABELS.contains(lastWordOf(name));
    }

    boolean isLabelledValue(String name) {
        return LABELLED_VALUES.contains(lastWordOf(name));
    }

    boolean isTime(String name) {
        return (TIMES.contains(lastWordOf(name)) || name.endsWith("pochSecond"))
                && !BIRTH.matcher(name).find();
    }

    private String lastWordOf(String name) {
        return name.length() > MAX_NAME_LENGTH ? "" : lastWords.of(name);
    }

    private Meaning meaningOf(String name) {
        List<String> words = words(name);
        for (int end = words.size(); end > 0; end--) {
            for (int start = 0; start < end; start++) {
                if (isSensitiveEnding(String.join("", words.subList(start, end)))) {
                    return Meaning.SENSITIVE;
                }
            }
            if (!NEUTRAL_SUFFIXES.contains(words.get(end - 1))) {
                break;
            }
        }
        String last = lastWords.of(name);
        if (last.equals("name")) {
            return words.size() > 1 && PEOPLE.contains(words.get(words.size() - 2)) ? Meaning.SENSITIVE : Meaning.NAME;
        }
        if (last.equals("token")) {
            return Meaning.TOKEN;
        }
        return Collections.disjoint(words, EXPIRIES) ? Meaning.HARMLESS : Meaning.EXPIRY;
    }

    /** Whether a word is one of the sensitive endings, or the plural of one. */
    private boolean isSensitiveEnding(String word) {
        return endings.contains(word)
                || (word.endsWith("s") && endings.contains(word.substring(0, word.length() - 1)))
                || (word.endsWith("es") && endings.contains(word.substring(0, word.length() - 2)));
    }

    /** Returns the word for what a class describes, such as "card" for {@code CreditCardDto}. */
    private static String subjectOf(String className) {
        List<String> words = words(className.substring(className.lastIndexOf('.') + 1));
        int last = words.size() - 1;
        while (last > 0 && DATA_CLASS_SUFFIXES.contains(words.get(last))) {
            last--;
        }
        return last < 0 ? "" : words.get(last);
    }

    private static List<String> words(String name) {
        List<String> words = new ArrayList<>();
        for (String word : WORD_BREAK.split(name, -1)) {
            if (!word.isEmpty()) {
                words.add(word.toLowerCase(Locale.ROOT));
            }
        }
        return words;
    }
}
