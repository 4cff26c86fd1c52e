//! Rebuilds the JDK's value types from the parts that the agent recorded of them.

use evertest_catalog::JDK_VALUES;
use evertest_proto::{JavaType, Value, value::Kind};

use crate::java::{
    Classes,
    classes::{id_of, name_of},
    expr::Expr,
    types::{self, OBJECT, generic, named},
};

const CHARSETS: [&str; 6] = ["UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "US-ASCII", "ISO-8859-1"];

const LOCALES: [(&str, &str); 9] = [
    ("und", "ROOT"),
    ("en", "ENGLISH"),
    ("en-US", "US"),
    ("en-GB", "UK"),
    ("de", "GERMAN"),
    ("de-DE", "GERMANY"),
    ("fr", "FRENCH"),
    ("fr-FR", "FRANCE"),
    ("ja-JP", "JAPAN"),
];

/// The types that the agent records as a constructor's arguments. A scenario cannot make the verifier call any other
/// constructor of the JDK.
const CONSTRUCTED: &str = "AffineTransform BasicStroke Color DecimalFormat DecimalFormatSymbols Dimension \
    Ellipse2D$Double FieldPosition Font GradientPaint Insets Line2D$Double Line2D$Float Point Point2D$Double \
    Point2D$Float Polygon Rectangle Rectangle2D$Double Rectangle2D$Float ReentrantLock ReentrantReadWriteLock \
    SimpleDateFormat SimpleTimeZone StampedLock";

/// The cap, join, mitre limit and dashes of a stroke that was given only a width.
const PLAIN_STROKE: [Expr; 4] = [
    Expr::Literal(Value { kind: Some(Kind::IntValue(2)) }),
    Expr::Literal(Value { kind: Some(Kind::IntValue(0)) }),
    Expr::Literal(Value { kind: Some(Kind::FloatValue(10.0)) }),
    Expr::NULL,
];

/// Whether the `equals` of this type compares all the parts that `value` builds it from.
pub fn has_equals(type_name: &str) -> bool {
    let by_package = ["java.time.", "java.math.", "java.sql.", "java.lang.reflect.", "java.util.Optional", "java.nio."];
    let drawn = ["Color", "Font", "BasicStroke", "Dimension", "Insets", "Point", "Rectangle"];
    let simple = ["UUID", "BitSet", "Currency", "Locale", "TimeZone", "Date", "AbstractMap$SimpleEntry"];
    let is_exception = type_name.ends_with("Exception");
    (by_package.iter().any(|prefix| type_name.starts_with(prefix)) && !is_exception)
        || type_name.strip_prefix("java.util.").is_some_and(|name| simple.contains(&name))
        || type_name
            .strip_prefix("java.awt.")
            .is_some_and(|name| drawn.contains(&name) || (name.starts_with("geom.") && !name.contains("Line2D")))
        || ["java.net.URI", "java.io.File", "java.net.Inet4Address", "java.net.Inet6Address"].contains(&type_name)
}

pub fn value(classes: &Classes, type_name: &str, parts: Vec<Expr>, declared: &JavaType) -> Option<Expr> {
    let text = match parts.first() {
        Some(Expr::Literal(Value { kind: Some(Kind::Text(text)) })) => text.to_string(),
        _ => String::new(),
    };
    let is_empty = parts.first().is_none_or(|part| *part == Expr::NULL)
        || (text.is_empty() && parts[0].ty().name == types::STRING);
    let ty = classes.nameable(&generic(type_name, type_arguments(classes, type_name, &parts, declared)));
    let call = |member: &str, arguments: Vec<Expr>| {
        Expr::jdk(&format!("{type_name}#{member}"), None, arguments, ty.clone())
            .with(|invoke| invoke.diamond = !ty.arguments.is_empty())
    };
    let constant = |name: &str| Expr::constant(type_name, name, ty.clone());
    let numbers: Vec<_> = text.split(['-', ':', 'T']).map_while(|number| number.parse().ok()).map(Expr::int).collect();
    let is_plain_date = numbers.len() == text.split(['-', ':', 'T']).count() && !text.starts_with('+');

    Some(match type_name.rsplit('.').next()? {
        _ if classes.is_subtype(type_name, "java.lang.Throwable") => return exception(classes, type_name, parts),
        _ if !type_name.starts_with("java.") => return None,
        _ if let Some(chain) = JDK_VALUES.of(type_name) => {
            return from_catalog(classes, type_name, chain[0], parts, ty);
        }
        "Clock" => call("fixed(java.time.Instant,java.time.ZoneId)", parts),
        "CompletableFuture" if parts.len() > 1 => call("failedFuture(java.lang.Throwable)", parts[1..].into()),
        "CompletableFuture" => call("completedFuture(java.lang.Object)", parts),
        "Collections$ReverseComparator" => {
            Expr::jdk("java.util.Collections#reverseOrder()", None, parts, named("java.util.Comparator"))
        }
        "BasicStroke" if parts.get(1..5) == Some(&PLAIN_STROKE[..]) => call("<init>(float)", parts[..1].into()),
        "BigDecimal" | "BigInteger" if text == "0" => constant("ZERO"),
        "LocalDate" if is_plain_date => call("of(int,int,int)", numbers),
        "LocalTime" | "LocalDateTime" if is_plain_date => {
            call(&format!("of({})", vec!["int"; numbers.len()].join(",")), numbers)
        }
        "Duration" if let Some((unit, count)) = whole_units(&text) => {
            call(&format!("of{unit}(long)"), vec![Expr::int(count)])
        }
        "ZoneOffset" if text == "Z" => constant("UTC"),
        "ZoneOffset" | "ZoneId" => call("of(java.lang.String)", parts),
        _ if type_name.starts_with("java.time.") => call("parse(java.lang.CharSequence)", parts),
        "UUID" => call("fromString(java.lang.String)", parts),
        "Currency" => call("getInstance(java.lang.String)", parts),
        "URI" => call("create(java.lang.String)", parts),
        "URL" => {
            let uri = Expr::jdk("java.net.URI#create(java.lang.String)", None, parts, named("java.net.URI"));
            let url = Expr::jdk("java.net.URI#toURL()", Some(uri), Vec::new(), ty);
            url.with(|it| it.throws.push("java.net.MalformedURLException".into()))
        }
        "TimeZone" => call("getTimeZone(java.lang.String)", parts),
        "Path" => {
            let arguments = [parts, vec![Expr::Array(types::STRING.into(), Vec::new())]].concat();
            Expr::jdk("java.nio.file.Paths#get(java.lang.String,java.lang.String...)", None, arguments, ty)
        }
        "Locale" => match LOCALES.iter().find(|(tag, _)| *tag == text) {
            Some((_, name)) => constant(name),
            None => call("forLanguageTag(java.lang.String)", parts),
        },
        "Charset" if CHARSETS.contains(&text.as_str()) => {
            Expr::constant("java.nio.charset.StandardCharsets", &text.replace('-', "_"), ty)
        }
        "Charset" => call("forName(java.lang.String)", parts),
        "Pattern" if parts.get(1) == Some(&Expr::int(0)) => call("compile(java.lang.String)", parts[..1].into()),
        "Pattern" => call("compile(java.lang.String,int)", parts),
        "StringBuilder" | "StringBuffer" | "StringWriter" | "CharArrayWriter" if is_empty => {
            call("<init>()", Vec::new())
        }
        "StringWriter" | "CharArrayWriter" => Expr::jdk(
            &format!("{type_name}#append(java.lang.CharSequence)"),
            Some(call("<init>()", Vec::new())),
            parts,
            ty,
        ),
        "BigDecimal" | "BigInteger" | "MathContext" | "File" | "StringBuilder" | "StringBuffer" | "StringReader" => {
            call("<init>(java.lang.String)", parts)
        }
        "BufferedReader" => call("<init>(java.io.Reader)", parts),
        "BufferedInputStream" => call("<init>(java.io.InputStream)", parts),
        "BitSet" => call("valueOf(long[])", parts),
        "Object" | "ByteArrayOutputStream" => call("<init>()", Vec::new()),
        "ByteArrayInputStream" => call("<init>(byte[])", parts),
        "ByteBuffer" if parts.len() > 1 => byte_buffer(parts)?,
        "ByteBuffer" => call("wrap(byte[])", parts),
        "CharBuffer" => call("wrap(java.lang.CharSequence)", parts),
        "Date" | "Time" | "Timestamp" | "AtomicLong" | "Random" => call("<init>(long)", parts),
        "AtomicInteger" | "ParsePosition" => call("<init>(int)", parts),
        "AtomicBoolean" => call("<init>(boolean)", parts),
        "AtomicReference" => call("<init>(java.lang.Object)", parts),
        "AbstractMap$SimpleEntry" => call("<init>(java.lang.Object,java.lang.Object)", parts),
        "Optional" | "OptionalInt" | "OptionalLong" | "OptionalDouble" if parts == [Expr::NULL] => {
            call("empty()", Vec::new())
        }
        "Optional" => call("of(java.lang.Object)", parts),
        "OptionalInt" | "OptionalLong" | "OptionalDouble" => call(&format!("of({})", parts.first()?.ty().name), parts),
        "String$CaseInsensitiveComparator" => Expr::constant(
            types::STRING,
            "CASE_INSENSITIVE_ORDER",
            classes.nameable(&generic("java.util.Comparator", vec![named(types::STRING)])),
        ),
        "GregorianCalendar" => calendar(parts)?,
        _ if type_name.starts_with("java.lang.reflect.") => return reflected(type_name, parts, ty),
        name if CONSTRUCTED.split(' ').any(|known| known == name) => return constructed(classes, type_name, parts),
        _ => return None,
    })
}

/// Returns an in-memory replacement for a file, a socket or the console that is only written to.
pub fn sink(classes: &Classes, type_name: &str, declared: &JavaType) -> Option<Expr> {
    let new = |class: &str, parameter: &str, arguments| {
        Expr::jdk(&format!("{class}#<init>({parameter})"), None, arguments, named(class))
    };
    let (text, bytes) =
        (new("java.io.StringWriter", "", Vec::new()), new("java.io.ByteArrayOutputStream", "", Vec::new()));
    let is_sink = |of: &str| classes.is_subtype(type_name, of);
    let sinks =
        if is_sink("java.io.Writer") || (is_sink("java.lang.Appendable") && declared.name == "java.lang.Appendable") {
            [text.clone(), new("java.io.PrintWriter", "java.io.Writer", vec![text])]
        } else if is_sink("java.io.OutputStream") {
            [bytes.clone(), new("java.io.PrintStream", "java.io.OutputStream", vec![bytes])]
        } else {
            return None;
        };
    sinks.into_iter().find(|sink| classes.is_subtype(&sink.ty().name, &declared.name))
}

/// Builds a value with the public constructor that takes exactly these parts.
fn constructed(classes: &Classes, type_name: &str, parts: Vec<Expr>) -> Option<Expr> {
    let fits = |method: &&evertest_proto::MethodInfo| {
        let (id, given) = (id_of(method), parts.iter().map(|part| part.ty().name));
        let taken = id.parameter_types();
        id.is_constructor()
            && classes.can_use(type_name, method.modifiers)
            && taken.len() == parts.len()
            && taken.iter().zip(given).all(|(parameter, part)| classes.accepts(parameter, &part))
    };
    classes.call(classes.get(type_name)?.methods.iter().find(fits)?, None, parts)
}

/// Reads a duration such as `PT48H` or `PT0.25S`, if it is a whole number of one unit.
fn whole_units(duration: &str) -> Option<(&'static str, i32)> {
    let amount = duration.strip_prefix("PT")?;
    let (number, unit) = amount.split_at_checked(amount.len().checked_sub(1)?)?;
    Some(match (number.strip_prefix("0."), unit) {
        (Some(fraction), "S") if fraction.len() <= 3 => ("Millis", format!("{fraction:0<3}").parse().ok()?),
        (_, "H") if number.parse::<i32>().ok()? % 24 == 0 => ("Days", number.parse::<i32>().ok()? / 24),
        (_, "H") => ("Hours", number.parse().ok()?),
        (_, "M") => ("Minutes", number.parse().ok()?),
        _ => ("Seconds", number.parse().ok()?),
    })
}

/// Builds a value by the factory that the catalog names for it.
fn from_catalog(classes: &Classes, type_name: &str, factory: &str, mut parts: Vec<Expr>, ty: JavaType) -> Option<Expr> {
    // A latch counts in an `int`, and tells its count as a `long`.
    if let [Expr::Literal(Value { kind: Some(Kind::LongValue(count)) })] = parts[..] {
        parts[0] = Expr::int(count.try_into().ok()?);
    }
    if factory == "new" {
        return Some(constructed(classes, type_name, parts)?.with(|it| it.ty = ty));
    }
    let mut methods = classes.lineage(type_name).into_iter().flat_map(|class| classes.static_methods(&class.name));
    let method = methods.find(|it| name_of(it) == factory && it.parameters.len() == parts.len())?;
    classes.call(&method, None, parts)
}

/// Builds a buffer from its bytes, its position, and whether it is direct, read-only and little-endian.
fn byte_buffer(parts: Vec<Expr>) -> Option<Expr> {
    const BUFFER: &str = "java.nio.ByteBuffer";
    let [bytes, position, is_direct, is_read_only, is_little_endian] = <[Expr; 5]>::try_from(parts).ok()?;
    let is_set = |flag: Expr| flag == Expr::literal(Kind::BooleanValue(true));
    let step =
        |target, member: &str, arguments| Expr::jdk(&format!("{BUFFER}#{member}"), target, arguments, named(BUFFER));
    let mut buffer = step(None, "wrap(byte[])", vec![bytes.clone()]);
    if is_set(is_direct) {
        let empty = step(None, "allocateDirect(int)", vec![Expr::Length(bytes.clone().into())]);
        buffer = step(Some(step(Some(empty), "put(byte[])", vec![bytes])), "flip()", Vec::new());
    }
    let order = Expr::constant("java.nio.ByteOrder", "LITTLE_ENDIAN", named("java.nio.ByteOrder"));
    let steps = [
        (position != Expr::int(0), "position(int)", vec![position]),
        (is_set(is_read_only), "asReadOnlyBuffer()", Vec::new()),
        (is_set(is_little_endian), "order(java.nio.ByteOrder)", vec![order]),
    ];
    let needed = steps.into_iter().filter(|(is_needed, ..)| *is_needed);
    Some(needed.fold(buffer, |buffer, (_, member, arguments)| step(Some(buffer), member, arguments)))
}

fn type_arguments(classes: &Classes, type_name: &str, parts: &[Expr], declared: &JavaType) -> Vec<JavaType> {
    let count = classes.get(type_name).map_or(0, |class| class.type_variables.len());
    if type_name.starts_with("java.lang.reflect.") {
        return Vec::new();
    }
    (0..count)
        .map(|index| super::collections::argument_type(declared, count, index, parts.iter().skip(index).take(1)))
        .collect()
}

fn exception(classes: &Classes, type_name: &str, mut parts: Vec<Expr>) -> Option<Expr> {
    while parts.last() == Some(&Expr::NULL) {
        parts.pop();
    }
    // An exception's constructor may take both its message and its cause, one of them, or neither.
    let some = [&parts[..], parts.get(..1).unwrap_or_default(), parts.get(1..).unwrap_or_default(), &[]];
    some.into_iter().find_map(|parts| constructed(classes, type_name, parts.into()))
}

fn calendar(parts: Vec<Expr>) -> Option<Expr> {
    const BUILDER: &str = "java.util.Calendar$Builder";
    let [millis, zone] = <[Expr; 2]>::try_from(parts).ok()?;
    let step =
        |target, member: &str, arguments| Expr::jdk(&format!("{BUILDER}#{member}"), target, arguments, named(BUILDER));
    let timed = step(Some(step(None, "<init>()", Vec::new())), "setInstant(long)", vec![millis]);
    let zoned = step(Some(timed), "setTimeZone(java.util.TimeZone)", vec![zone]);
    Some(step(Some(zoned), "build()", Vec::new()).with(|invoke| invoke.ty = named("java.util.Calendar")))
}

/// Rebuilds an object of `java.lang.reflect` by looking it up in the class or member that declares it.
fn reflected(type_name: &str, mut parts: Vec<Expr>, ty: JavaType) -> Option<Expr> {
    let owner = (!parts.is_empty()).then(|| parts.remove(0))?;
    let classes_from =
        |first: usize| [&parts[..first], &[Expr::Array("java.lang.Class".into(), parts[first..].into())]].concat();
    let (member, arguments) = match type_name.strip_prefix("java.lang.reflect.")? {
        "Field" => ("getDeclaredField(java.lang.String)", parts),
        "Method" if !parts.is_empty() => ("getDeclaredMethod(java.lang.String,java.lang.Class...)", classes_from(1)),
        "Constructor" => ("getDeclaredConstructor(java.lang.Class...)", classes_from(0)),
        "TypeVariable" => {
            let all = Expr::jdk(
                "java.lang.reflect.GenericDeclaration#getTypeParameters()",
                Some(owner),
                Vec::new(),
                named(OBJECT),
            );
            return Some(Expr::Index(Box::new(all), Box::new(parts.pop()?), wildcard_of(type_name)));
        }
        _ => return None,
    };
    let ty = if type_name.ends_with("Constructor") { wildcard_of(type_name) } else { ty };
    let found = Expr::jdk(&format!("java.lang.Class#{member}"), Some(owner), arguments, ty);
    Some(found.with(|invoke| invoke.throws.push("java.lang.ReflectiveOperationException".into())))
}

fn wildcard_of(type_name: &str) -> JavaType {
    generic(type_name, vec![types::wildcard()])
}
