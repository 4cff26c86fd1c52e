package dev.evertest.core.redact;

import dev.evertest.core.instrument.CallSite;
import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.Decoded;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.InteractionLog;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.core.snapshot.TextCodec;
import dev.evertest.protocol.Behaviour;
import dev.evertest.protocol.Capture;
import dev.evertest.protocol.Failure;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.Scenario;
import dev.evertest.protocol.StaticRead;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assertions;

/** One call of {@code Desk#handle}, captured from real objects as the agent captures it. */
final class Recording {
    private static final FieldReader FIELDS = new FieldReader(type -> {});
    private static final Pattern CHARACTER = Pattern.compile("Value\\{char_value=(\\d+)}(?:, )?");

    private final Snapshot snapshot =
            new Snapshot(FIELDS, CollaboratorPredicate.NONE, new Limits(16, 1_000, 1 << 20, 0));
    private final InteractionLog interactions = new InteractionLog(snapshot, FIELDS);
    private final Capture.Builder capture = new Capture.Builder();
    private final List<StaticRead> reads = new ArrayList<>();
    private final List<Object> arguments;
    private final String descriptor;
    private Object result;

    /** {@code parameters} has the names of the arguments, separated by spaces. */
    Recording(String parameters, Object... arguments) {
        this.arguments = Arrays.asList(arguments);
        this.descriptor = descriptorOf(arguments.length);
        capture.parameter_names(List.of(parameters.split(" ", -1)));
        snapshot.copy(null, this.arguments, descriptor, false, null);
    }

    Recording calls(String method, Object answer, Object... given) {
        interactions
                .begin(null, CallSite.parse("s Web " + method + " " + descriptorOf(given.length)), List.of(given), null)
                .returned(answer, false);
        return this;
    }

    /** Adds a collaborator's call without its argument, as a late capture would have it. */
    Recording answered(String method, String parameter, Object answer) {
        interactions
                .begin(
                        null,
                        CallSite.parse("s Web " + method + " (" + parameter + ")Ljava/lang/Object;"),
                        List.of(),
                        null)
                .returned(answer, false);
        return this;
    }

    Recording reads(String field, Object value) {
        reads.add(new StaticRead("Desk", field, snapshot.add(value, "java.lang.Object"), ""));
        return this;
    }

    Recording returns(Object value) {
        result = value;
        return this;
    }

    Recording fails(String message) {
        capture.failure(new Failure.Builder()
                .types(List.of("java.lang.NullPointerException"))
                .message(TextCodec.of(message, false))
                .build());
        return this;
    }

    Capture redactedBy(Redactor redactor) {
        Behaviour behaviour = new Behaviour.Builder()
                .method(new MethodId("Desk", "handle", ""))
                .build();
        return redactor.redact(List.of(new Scenario(behaviour, unredacted())), Assertions::fail)
                .get(0)
                .capture;
    }

    Capture unredacted() {
        interactions.addTo(capture);
        return Decoded.of(capture.static_reads(reads)
                .before(snapshot.state())
                .after(snapshot.later().take(null, arguments, descriptor, true, result))
                .build());
    }

    /** Writes out all that a capture holds, so that text is found whether it travels as strings, characters or bytes. */
    static String readable(Capture capture) {
        Matcher characters = CHARACTER.matcher(capture.toString());
        String text = characters.replaceAll(
                match -> Matcher.quoteReplacement(String.valueOf((char) Integer.parseInt(match.group(1)))));
        String wire = capture.encodeByteString().utf8();
        return text + wire + wire.replace("\0", "");
    }

    private static String descriptorOf(int parameters) {
        return "(" + "Ljava/lang/Object;".repeat(parameters) + ")Ljava/lang/Object;";
    }
}
