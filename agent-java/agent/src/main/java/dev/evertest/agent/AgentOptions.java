package dev.evertest.agent;

import dev.evertest.core.instrument.WatchScope;
import dev.evertest.core.jvm.Backports;
import dev.evertest.core.jvm.Immutable;
import dev.evertest.core.redact.RedactOptions;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Redaction;
import dev.evertest.protocol.Rules;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Parses the options after {@code -javaagent:…=}. Each option has an {@code EVERTEST_*} variable too, which the option
 * overrides.
 */
public final class AgentOptions {
    /** Tells whether the user started the JVM, or {@code evertest record} or {@code evertest baseline} did. */
    public enum Mode {
        PRODUCTION,
        RECORD,
        BASELINE
    }

    private static final List<String> KEYS = Immutable.list(
            "collector",
            "service",
            "include",
            "exclude",
            "version",
            "host",
            "enabled",
            "rest",
            "token_file",
            "ca_file",
            "redact_names",
            "redact_types",
            "redact_keep",
            "redact_mode",
            "mode",
            "rules_file");

    private static final Pattern JAVA_NAME =
            Pattern.compile("\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*");

    public final boolean enabled;
    public final Mode mode;

    /** Whether probes may be removed from hot methods. The field is named after its option. */
    public final boolean rest;

    public final URI collector;
    public final int port;
    public final String service;
    public final String version;
    public final String host;
    public final List<String> include;
    public final WatchScope scope;
    public final String tokenFile;
    public final String caFile;
    public final RedactOptions redact;

    private final Map<String, String> values;

    /** Throws an IllegalArgumentException with a message for the user if an option is wrong. */
    static AgentOptions parse(String text, Map<String, String> environment) {
        Map<String, String> values = new HashMap<>();
        for (String key : KEYS) {
            values.put(key, environment.getOrDefault("EVERTEST_" + key.toUpperCase(Locale.ROOT), ""));
        }
        if (values.get("host").isEmpty()) {
            // Asking the JDK for the host's name would take a DNS lookup.
            values.put("host", environment.getOrDefault("HOSTNAME", ""));
        }
        for (String option : split(text == null ? "" : text, ",")) {
            String[] pair = option.split("=", 2);
            if (pair.length < 2 || !KEYS.contains(pair[0])) {
                throw new IllegalArgumentException(
                        "'" + option + "' is not an option. Write key=value, with ',' between"
                                + " options and ';' between prefixes. The keys are " + String.join(", ", KEYS));
            }
            values.put(pair[0], pair[1]);
        }
        return new AgentOptions(values);
    }

    private AgentOptions(Map<String, String> values) {
        this.values = values;
        enabled = oneOf("enabled", "true", "false").equals("true");
        mode = Mode.valueOf(oneOf("mode", "production", "record", "baseline").toUpperCase(Locale.ROOT));
        rest = oneOf("rest", "true", "false").equals("true") && mode == Mode.PRODUCTION;
        collector = address(values.get("collector").isEmpty() ? "http://127.0.0.1:7417" : values.get("collector"));
        port = collector.getPort() >= 0
                ? collector.getPort()
                : collector.getScheme().equals("https") ? 443 : 7417;
        service = required("service", "service=shop");
        version = values.get("version");
        host = values.get("host");
        include = prefixes("include", required("include", "include=com.acme"));
        scope = new WatchScope(include, prefixes("exclude", values.get("exclude")));
        tokenFile = values.get("token_file");
        caFile = values.get("ca_file");
        redact = new RedactOptions(
                Redaction.Mode.valueOf(oneOf("redact_mode", "strict", "rules").toUpperCase(Locale.ROOT)),
                split(values.get("redact_names"), ";"),
                split(values.get("redact_types"), ";"),
                split(values.get("redact_keep"), ";"));
    }

    /**
     * Returns the rules that apply until the collector sends its own. A short program has ended by then, so
     * {@code record} passes its rules in a file.
     */
    Rules initialRules() throws IOException {
        if (values.get("rules_file").isEmpty()) {
            return new Rules.Builder()
                    .enabled(true)
                    .captures_per_second(100)
                    .scenarios_per_behaviour(3)
                    .limits(new Limits(8, 1_000, 256 << 10, 16 << 20))
                    .overhead_percent(5)
                    .build();
        }
        try (InputStream in = new FileInputStream(values.get("rules_file"))) {
            return Rules.ADAPTER.decode(Backports.readAllBytes(in));
        }
    }

    private String required(String key, String example) {
        if (enabled && values.get(key).isEmpty()) {
            throw new IllegalArgumentException("the option '" + key + "' is missing. Add it, as in " + example);
        }
        return values.get(key);
    }

    /** Returns the option's value, which must be one of the choices. The first choice is the default. */
    private String oneOf(String key, String... choices) {
        String value = values.get(key).isEmpty() ? choices[0] : values.get(key);
        if (!Immutable.list(choices).contains(value)) {
            throw new IllegalArgumentException("'" + key + "' is '" + value + "'. Use " + String.join(" or ", choices));
        }
        return value;
    }

    /**
     * Parses a list of packages and classes, in which {@code com/acme} and {@code com.acme.*} mean {@code com.acme}.
     */
    private static List<String> prefixes(String key, String text) {
        List<String> prefixes = new ArrayList<>();
        for (String written : split(text, ";")) {
            String prefix = written.replace('/', '.').replaceFirst("\\.\\*{0,2}$", "");
            if (!JAVA_NAME.matcher(prefix).matches()) {
                throw new IllegalArgumentException("'" + key + "' has '" + written
                        + "', which is no package or class. Write them like com.acme;org.shop.Cart");
            }
            prefixes.add(prefix);
        }
        return prefixes;
    }

    private static URI address(String text) {
        String problem = "'collector' is '" + text + "'. Write it as http://host:7417 or https://host:7417";
        try {
            URI uri = new URI(text);
            if (uri.getHost() == null || !Immutable.list("http", "https").contains(String.valueOf(uri.getScheme()))) {
                throw new IllegalArgumentException(problem);
            }
            return uri;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(problem, e);
        }
    }

    private static List<String> split(String text, String separator) {
        List<String> parts = new ArrayList<>();
        for (String part : text.split(separator, -1)) {
            if (!part.trim().isEmpty()) {
                parts.add(part.trim());
            }
        }
        return parts;
    }
}
