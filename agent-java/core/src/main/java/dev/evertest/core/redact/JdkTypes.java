package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import java.util.Set;

/** Tells what the parts of a JDK value are, since a stand-in for them must be valid for that type. */
final class JdkTypes {
    enum Content {
        /** The parts say nothing of a person, and a stand-in would not be valid. */
        IMPERSONAL,
        /** The first part is a date or a time, as text or in milliseconds. */
        TIME,
        /** The first part is a regular expression or a format. */
        PATTERN,
        /** The parts may be anything, and are redacted like other values. */
        ANY
    }

    private static final Set<String> IMPERSONAL = Immutable.set(
            "java.lang.Runtime$Version",
            "java.math.MathContext",
            "java.nio.charset.Charset",
            "java.time.Duration",
            "java.time.Period",
            "java.time.ZoneId",
            "java.time.ZoneOffset",
            "java.time.temporal.ValueRange",
            "java.time.temporal.WeekFields",
            "java.util.Currency",
            "java.util.Locale",
            "java.util.Random",
            "java.util.SimpleTimeZone",
            "java.util.TimeZone");

    private static final Set<String> PATTERNS =
            Immutable.set("java.text.DecimalFormat", "java.text.SimpleDateFormat", "java.util.regex.Pattern");

    private static final Set<String> IN_MILLISECONDS = Immutable.set(
            "java.sql.Date", "java.sql.Time", "java.sql.Timestamp", "java.util.Date", "java.util.GregorianCalendar");

    private JdkTypes() {}

    static Content contentOf(String type) {
        if (IMPERSONAL.contains(type) || type.startsWith("java.lang.reflect.")) {
            return Content.IMPERSONAL;
        }
        if (IN_MILLISECONDS.contains(type) || (type.startsWith("java.time.") && !type.equals("java.time.Clock"))) {
            return Content.TIME;
        }
        return PATTERNS.contains(type) ? Content.PATTERN : Content.ANY;
    }
}
