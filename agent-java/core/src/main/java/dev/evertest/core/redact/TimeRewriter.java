package dev.evertest.core.redact;

import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Value;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Replaces the JDK's date and time objects where they may be personal. A stand-in is always a valid value. */
final class TimeRewriter {
    private static final long DAY = TimeUnit.DAYS.toMillis(1);

    /** A {@code Date} that stands for a day is midnight in some zone, and all zones differ by a multiple of this. */
    private static final long ZONE_STEP = TimeUnit.MINUTES.toMillis(15);

    private static final Pattern DATE = Pattern.compile("(?<year>[+-]?\\d{4,10})-\\d\\d-\\d\\d");
    private static final Pattern DAY_OR_MIDNIGHT =
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d(?:T00:00(?::00)?(?:[Z+-].*)?)?");

    /** The stand-ins for the types that hold no whole date. A {@code Year} stays, as the year of every date does. */
    private static final Map<String, String> FIXED = Immutable.map(
            Immutable.entry("java.time.LocalTime", "12:34"),
            Immutable.entry("java.time.OffsetTime", "12:34Z"),
            Immutable.entry("java.time.MonthDay", "--06-01"));

    private final boolean isStrict;
    private final SecretFinder secrets;
    private final StandIns standIns;

    TimeRewriter(boolean isStrict, SecretFinder secrets, StandIns standIns) {
        this.isStrict = isStrict;
        this.secrets = secrets;
        this.standIns = standIns;
    }

    Value rewrite(String type, Value time, boolean isMarked) {
        if (time.long_value != null) {
            boolean isDay = time.long_value % ZONE_STEP == 0;
            boolean isSecret = isMarked || secrets.isKnown(NumberRewriter.printed(time));
            return new Value.Builder()
                    .long_value(millis(time.long_value, isSecret, isDay))
                    .build();
        }
        if (time.text == null) {
            return time;
        }
        String text = TextCodec.string(time.text);
        boolean isSecret = isMarked || secrets.isKnown(text);
        String standIn;
        if (isSecret && FIXED.containsKey(type)) {
            standIn = standIns.replace(text, true, () -> FIXED.get(type));
        } else if (isSecret && type.equals("java.time.YearMonth")) {
            standIn = standIns.replace(text, true, () -> text.replaceFirst("\\d\\d$", "06"));
        } else {
            standIn = withOtherDay(text, isSecret, DAY_OR_MIDNIGHT.matcher(text).matches());
        }
        return new Value.Builder().text(TextCodec.of(standIn, false)).build();
    }

    private long millis(long millis, boolean isSecret, boolean isDay) {
        if (!isSecret && !(isStrict && isDay)) {
            return millis;
        }
        LocalDate day = LocalDate.ofEpochDay(Math.floorDiv(millis, DAY));
        LocalDate other = LocalDate.parse(withOtherDay(day.toString(), isSecret, isDay));
        long standIn = millis + (other.toEpochDay() - day.toEpochDay()) * DAY;
        if (standIn != millis) {
            standIns.replace("", isSecret, () -> Long.toString(Math.abs(standIn)));
        }
        return standIn;
    }

    private String withOtherDay(String text, boolean isSecret, boolean isDay) {
        Matcher date = DATE.matcher(text);
        if (!(isSecret || (isStrict && isDay)) || !date.lookingAt()) {
            return text;
        }
        String time = text.substring(date.end());
        if (TextFormat.YEAR_FIRST.findIn(date.group()).isEmpty()) {
            // Nobody alive was born in such a year, so the date matters only if a rule has found it.
            return isSecret ? standIns.replace(date.group(), true, () -> date.group("year") + "-06-01") + time : text;
        }
        boolean isKept = !isSecret && FormatStandIns.isKeptUnlessSecret(TextFormat.YEAR_FIRST, date.group());
        return isKept ? text : standIns.format(TextFormat.YEAR_FIRST, date.group(), isSecret) + time;
    }
}
