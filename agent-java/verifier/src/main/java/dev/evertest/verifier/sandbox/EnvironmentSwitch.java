package dev.evertest.verifier.sandbox;

import dev.evertest.bootstrap.Guard;
import dev.evertest.protocol.Environment;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sets the time zone, locale, date, iteration order and machine that the project's code sees. */
public final class EnvironmentSwitch {
    /** The real values of the system properties that differ between machines, read before any run can change them. */
    private final Map<String, String> machineProperties = Stream.of("user.dir", "user.home", "user.name", "os.version")
            .collect(Collectors.toMap(name -> name, System::getProperty));

    /** Applies an environment to the whole JVM, and makes {@code loader} the calling thread's context class loader. */
    public void apply(Environment environment, ClassLoader loader) {
        Thread.currentThread().setContextClassLoader(loader);
        TimeZone.setDefault(TimeZone.getTimeZone(environment.time_zone));
        Locale.setDefault(Locale.forLanguageTag(environment.locale));
        // Some hours are added too, so that the time of day differs as well as the date.
        Guard.clockOffsetMillis = Duration.ofDays(environment.days_ahead)
                .plusHours(environment.days_ahead % 24 + environment.hours_ahead)
                .toMillis();
        Guard.reversesOrder = environment.reversed_sets;
        machineProperties.forEach((name, value) -> System.setProperty(name, value + environment.machine));
    }
}
