package dev.evertest.core.integrations.jdk;

import dev.evertest.catalog.Catalog;
import dev.evertest.core.integrations.FieldAccess;
import dev.evertest.core.integrations.SequenceListener;
import dev.evertest.core.integrations.ValueReader;
import dev.evertest.core.jvm.Immutable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.TypeVariable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.text.DecimalFormat;
import java.text.ParsePosition;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * Splits the JDK's value types into parts. The analyzer's {@code rebuild::jdk} module rebuilds values from these parts.
 *
 * <p>It handles only the JDK's own classes, never an application's subclass, so calling their methods is safe.
 */
public final class JdkValues implements ValueReader {
    /** A value of these classes can be parsed back from its {@code toString}. */
    private static final Set<String> PRINTABLE = JdkClasses.names(
            "java.",
            "time.LocalDate time.LocalTime"
                    + " time.LocalDateTime time.Instant time.Duration time.Period time.ZonedDateTime time.OffsetDateTime"
                    + " time.OffsetTime time.YearMonth time.Year time.MonthDay time.ZoneOffset util.UUID util.Currency"
                    + " net.URI io.File math.MathContext");

    /** These classes hold one value, in a field named {@code value}. */
    private static final Set<String> HOLDERS = JdkClasses.names(
            "java.util.",
            "Optional"
                    + " concurrent.atomic.AtomicInteger concurrent.atomic.AtomicLong concurrent.atomic.AtomicReference");

    /** Maps a class to the fields that one of its constructors takes, in the order of the parameters. */
    private static final Map<String, String> CONSTRUCTOR_FIELDS = Immutable.map(
            Immutable.entry("java.awt.BasicStroke", "width cap join miterlimit dash dash_phase"),
            Immutable.entry("java.awt.Dimension", "width height"),
            Immutable.entry("java.awt.Font", "name style size"),
            Immutable.entry("java.awt.GradientPaint", "p1 color1 p2 color2 cyclic"),
            Immutable.entry("java.awt.Insets", "top left bottom right"),
            Immutable.entry("java.awt.Point", "x y"),
            Immutable.entry("java.awt.Polygon", "xpoints ypoints npoints"),
            Immutable.entry("java.awt.Rectangle", "x y width height"),
            Immutable.entry("java.awt.geom.AffineTransform", "m00 m10 m01 m11 m02 m12"),
            Immutable.entry("java.awt.geom.Ellipse2D$Double", "x y width height"),
            Immutable.entry("java.awt.geom.Line2D$Double", "x1 y1 x2 y2"),
            Immutable.entry("java.awt.geom.Line2D$Float", "x1 y1 x2 y2"),
            Immutable.entry("java.awt.geom.Point2D$Double", "x y"),
            Immutable.entry("java.awt.geom.Point2D$Float", "x y"),
            Immutable.entry("java.awt.geom.Rectangle2D$Double", "x y width height"),
            Immutable.entry("java.awt.geom.Rectangle2D$Float", "x y width height"),
            Immutable.entry("java.text.DecimalFormatSymbols", "locale"),
            Immutable.entry("java.text.FieldPosition", "field"),
            Immutable.entry("java.text.SimpleDateFormat", "pattern locale"),
            Immutable.entry("java.util.SimpleTimeZone", "rawOffset ID"));

    /** Printing a longer number takes too long. */
    private static final int MAX_NUMBER_BITS = 8_192;

    /** The constructor of {@code Random} XORs the seed with this number, as its Javadoc specifies. */
    private static final long SEED_SCRAMBLE = 0x5DEECE66DL;

    private final FieldAccess fields;

    public JdkValues(FieldAccess fields) {
        this.fields = fields;
    }

    @Override
    public boolean handles(Class<?> type, Set<String> supertypes) {
        return JdkClasses.contains(type);
    }

    @Override
    public Parts read(Object value, int budget) throws ReflectiveOperationException {
        String name = value.getClass().getName();
        if (isPrintableBigNumber(value) || PRINTABLE.contains(name)) {
            return new Parts(name, value.toString());
        }
        if (HOLDERS.contains(name)) {
            return new Parts(name, fields.read(value, "value"));
        }
        if (CONSTRUCTOR_FIELDS.containsKey(name)) {
            List<Object> arguments = new ArrayList<>();
            for (String field : CONSTRUCTOR_FIELDS.get(name).split(" ", -1)) {
                arguments.add(fields.read(value, field));
            }
            return new Parts(name, arguments.toArray());
        }
        List<String> factoryAndGetters = Catalog.JDK_VALUES.of(name);
        if (!factoryAndGetters.isEmpty()) {
            Object[] arguments = new Object[factoryAndGetters.size() - 1];
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] =
                        value.getClass().getMethod(factoryAndGetters.get(i + 1)).invoke(value);
            }
            return new Parts(name, arguments);
        }
        switch (name) {
            case "java.lang.Object":
            case "java.lang.String$CaseInsensitiveComparator":
            case "java.util.Collections$ReverseComparator":
            case "java.util.concurrent.locks.ReentrantLock":
            case "java.util.concurrent.locks.ReentrantReadWriteLock":
            case "java.util.concurrent.locks.StampedLock":
                return new Parts(name);
            case "java.time.ZoneRegion":
                return new Parts("java.time.ZoneId", value.toString());
            case "java.time.Clock$SystemClock":
            case "java.time.Clock$FixedClock":
                return new Parts("java.time.Clock", ((Clock) value).instant(), ((Clock) value).getZone());
            case "java.text.DecimalFormat":
                return new Parts(name, ((DecimalFormat) value).toPattern(), fields.read(value, "symbols"));
            case "java.util.concurrent.CompletableFuture":
            case "java.util.concurrent.FutureTask":
                return future(value);
            case "java.awt.Color":
                int argb = intField(value, "value");
                List<Integer> channels = Immutable.list(argb >> 16 & 0xff, argb >> 8 & 0xff, argb & 0xff, argb >>> 24);
                return new Parts(
                        name, channels.subList(0, argb >>> 24 == 0xff ? 3 : 4).toArray());
            case "sun.nio.fs.UnixPath":
                return new Parts("java.nio.file.Path", value.toString());
            case "java.net.URL":
                // Printing a URL runs its handler, which may be the application's.
                boolean isPlain =
                        JdkClasses.contains(fields.read(value, "handler").getClass());
                return isPlain ? new Parts(name, value.toString()) : null;
            case "java.util.Locale":
                return new Parts(name, ((Locale) value).toLanguageTag());
            case "sun.util.calendar.ZoneInfo":
                return new Parts("java.util.TimeZone", ((TimeZone) value).getID());
            case "java.util.regex.Pattern":
                return new Parts(name, ((Pattern) value).pattern(), ((Pattern) value).flags());
            case "java.util.BitSet":
                return ((BitSet) value).length() > MAX_NUMBER_BITS
                        ? null
                        : new Parts(name, (Object) ((BitSet) value).toLongArray());
            case "java.util.Random":
                return new Parts(name, ((AtomicLong) fields.read(value, "seed")).get() ^ SEED_SCRAMBLE);
            case "java.text.ParsePosition":
                return new Parts(name, ((ParsePosition) value).getIndex());
            case "java.util.Date":
            case "java.sql.Date":
            case "java.sql.Time":
            case "java.sql.Timestamp":
                return date(name, (Date) value);
            case "java.util.GregorianCalendar":
                return Boolean.TRUE.equals(fields.read(value, "isTimeSet"))
                        ? new Parts(name, fields.read(value, "time"), fields.read(value, "zone"))
                        : null;
            case "java.util.OptionalInt":
            case "java.util.OptionalLong":
            case "java.util.OptionalDouble":
                return new Parts(name, (Boolean) fields.read(value, "isPresent") ? fields.read(value, "value") : null);
            case "java.util.concurrent.atomic.AtomicBoolean":
                return new Parts(name, (Integer) fields.read(value, "value") != 0);
            case "java.util.AbstractMap$SimpleEntry":
            case "java.util.AbstractMap$SimpleImmutableEntry":
            case "java.util.KeyValueHolder":
            case "java.util.HashMap$Node":
            case "java.util.LinkedHashMap$Entry":
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) value;
                return new Parts("java.util.AbstractMap$SimpleEntry", entry.getKey(), entry.getValue());
            default:
                Parts parts = readBuffer(name, value, budget);
                return parts != null ? parts : readOther(name, value);
        }
    }

    /** Reads what a builder or writer holds, or what a reader or stream has left. Returns null for any other class. */
    private Parts readBuffer(String name, Object value, int budget) throws ReflectiveOperationException {
        Object content;
        switch (name) {
            case "java.lang.StringBuilder":
            case "java.lang.StringBuffer":
                content = characters(value, budget);
                break;
            case "java.io.StringWriter":
                content = characters(fields.read(value, "buf"), budget);
                break;
            case "java.io.CharArrayWriter":
                int count = intField(value, "count");
                content = count > budget ? null : new String((char[]) fields.read(value, "buf"), 0, count);
                break;
            case "java.io.BufferedReader":
                content = intField(value, "nextChar") < intField(value, "nChars") ? null : fields.read(value, "in");
                break;
            case "java.io.BufferedInputStream":
                content = intField(value, "pos") < intField(value, "count") ? null : fields.read(value, "in");
                break;
            case "java.io.StringReader":
                content = remainingText(value, budget);
                break;
            case "java.io.ByteArrayInputStream":
                content = bytes(value, "buf", intField(value, "pos"), intField(value, "count"), budget);
                break;
            case "java.io.ByteArrayOutputStream":
                content = bytes(value, "buf", 0, intField(value, "count"), budget);
                break;
            case "java.nio.HeapCharBuffer":
            case "java.nio.HeapCharBufferR":
                CharBuffer text = (CharBuffer) value;
                return text.remaining() > budget ? null : new Parts("java.nio.CharBuffer", text.toString());
            case "java.nio.HeapByteBuffer":
            case "java.nio.HeapByteBufferR":
            case "java.nio.DirectByteBuffer":
            case "java.nio.DirectByteBufferR":
                return byteBuffer((ByteBuffer) value, budget);
            default:
                return null;
        }
        return content == null ? null : new Parts(name, content);
    }

    /**
     * The parts of a plain buffer are its bytes. Any other also has its position, and whether it is direct, read-only and
     * little-endian.
     */
    private Parts byteBuffer(ByteBuffer buffer, int budget) throws ReflectiveOperationException {
        if (buffer.limit() > budget || (buffer.isDirect() && !isAllocated(buffer))) {
            return null;
        }
        // What comes before the position may be another request's, so it is left as zeros.
        byte[] bytes = new byte[buffer.limit()];
        buffer.duplicate().get(bytes, buffer.position(), buffer.remaining());
        boolean isLittleEndian = buffer.order().equals(ByteOrder.LITTLE_ENDIAN);
        return buffer.position() == 0 && !buffer.isDirect() && !buffer.isReadOnly() && !isLittleEndian
                ? new Parts("java.nio.ByteBuffer", (Object) bytes)
                : new Parts(
                        "java.nio.ByteBuffer",
                        bytes,
                        buffer.position(),
                        buffer.isDirect(),
                        buffer.isReadOnly(),
                        isLittleEndian);
    }

    /** Reading memory that has been freed would crash the JVM, so the JDK must own it and still have its cleaner listed. */
    private boolean isAllocated(ByteBuffer direct) throws ReflectiveOperationException {
        Object viewed = fields.read(direct, "att");
        if (viewed != null) {
            return viewed instanceof ByteBuffer && isAllocated((ByteBuffer) viewed);
        }
        Object cleaner = fields.read(direct, "cleaner");
        return cleaner != null && fields.read(direct, "fd") == null && fields.read(cleaner, "next") != cleaner;
    }

    /** Reads charsets, exceptions and reflection objects. Returns null for any other class. */
    private Parts readOther(String name, Object value) throws ReflectiveOperationException {
        if (value instanceof Charset) {
            return new Parts("java.nio.charset.Charset", ((Charset) value).name());
        }
        if (value instanceof Throwable) {
            Object cause = fields.read(value, "cause");
            return new Parts(name, fields.read(value, "detailMessage"), cause == value ? null : cause);
        }
        if (value instanceof Field) {
            return new Parts(name, ((Field) value).getDeclaringClass(), ((Field) value).getName());
        }
        if (value instanceof Method) {
            Method method = (Method) value;
            return member(name, method.getParameterTypes(), method.getDeclaringClass(), method.getName());
        }
        if (value instanceof Constructor) {
            Constructor<?> constructor = (Constructor<?>) value;
            return member(name, constructor.getParameterTypes(), constructor.getDeclaringClass());
        }
        if (name.equals("sun.reflect.generics.reflectiveObjects.TypeVariableImpl")) {
            TypeVariable<?> variable = (TypeVariable<?>) value;
            TypeVariable<?>[] all = variable.getGenericDeclaration().getTypeParameters();
            return new Parts(
                    "java.lang.reflect.TypeVariable",
                    variable.getGenericDeclaration(),
                    Arrays.asList(all).indexOf(variable));
        }
        return null;
    }

    /** The parts of a future that has ended are its value, or else null and its failure. */
    private static Parts future(Object future) {
        List<Object> parts = new ArrayList<>();
        boolean hasEnded = Futures.report(future, new SequenceListener() {
            @Override
            public void onItem(Object value) {
                parts.add(value);
            }

            @Override
            public void onFailure(Throwable exception) {
                parts.addAll(Arrays.asList(null, exception));
            }
        });
        return hasEnded ? new Parts("java.util.concurrent.CompletableFuture", parts.toArray()) : null;
    }

    private static Parts member(String type, Class<?>[] parameters, Object... first) {
        List<Object> parts = new ArrayList<>(Arrays.asList(first));
        parts.addAll(Arrays.asList(parameters));
        return new Parts(type, parts.toArray());
    }

    /** Reads a clone, because after a deprecated setter {@code getTime} writes to the date. */
    @SuppressWarnings("JavaUtilDate")
    private static Parts date(String name, Date date) {
        return new Parts(name, ((Date) date.clone()).getTime());
    }

    /** Reads a builder's text from its fields, because a {@code StringBuffer}'s methods take its lock. */
    private String characters(Object builder, int budget) throws ReflectiveOperationException {
        int count = intField(builder, "count");
        if (count > budget) {
            return null;
        }
        Object value = fields.read(builder, "value");
        // Java 8 keeps characters, and later versions keep bytes in one of two encodings.
        if (value instanceof char[]) {
            return new String((char[]) value, 0, count);
        }
        byte[] bytes = (byte[]) value;
        return (Byte) fields.read(builder, "coder") == 0
                ? new String(bytes, 0, count, StandardCharsets.ISO_8859_1)
                : ByteBuffer.wrap(bytes, 0, count * 2)
                        .order(ByteOrder.nativeOrder())
                        .asCharBuffer()
                        .toString();
    }

    private String remainingText(Object stringReader, int budget) throws ReflectiveOperationException {
        // From Java 24 on, a StringReader delegates to the reader that Reader.of makes.
        Object reader = fields.has(stringReader, "r") ? fields.read(stringReader, "r") : stringReader;
        String text = (String) fields.read(reader, fields.has(reader, "cs") ? "cs" : "str");
        int next = intField(reader, "next");
        return text == null || text.length() - next > budget ? null : text.substring(next);
    }

    private byte[] bytes(Object owner, String field, int from, int to, int budget) throws ReflectiveOperationException {
        return to - from > budget ? null : Arrays.copyOfRange((byte[]) fields.read(owner, field), from, to);
    }

    private int intField(Object owner, String name) throws ReflectiveOperationException {
        return (Integer) fields.read(owner, name);
    }

    private static boolean isPrintableBigNumber(Object value) {
        Object digits = value instanceof BigDecimal ? ((BigDecimal) value).unscaledValue() : value;
        return digits.getClass() == BigInteger.class && ((BigInteger) digits).bitLength() <= MAX_NUMBER_BITS;
    }
}
