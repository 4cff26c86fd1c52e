//! The expression tree of a test. The same expression is run by the verifier and printed as Java.

use evertest_proto::{self as proto, JavaType, MethodId, Value, expression, value::Kind};

use crate::java::types::{OBJECT, STRING, generic, named};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A value that is no object of the heap: null, a primitive, a string, an enum constant or a class.
    Literal(Value),
    Bytes(Vec<u8>),
    /// A recorded object, before it has been given a variable.
    Node(u32, JavaType),
    Variable(VariableId, JavaType),
    Invoke(Box<Invoke>),
    Get(Box<FieldAccess>),
    Set(Box<FieldAccess>, Box<Expr>),
    /// A new array: the type of its elements, and the elements.
    Array(String, Vec<Expr>),
    /// An array access: the array, the index, and the type of the element.
    Index(Box<Expr>, Box<Expr>, JavaType),
    Length(Box<Expr>),
    Cast(JavaType, Box<Expr>),
    /// An object that is allocated without running a constructor: its class, and the type that a test can declare it
    /// as.
    Blank(String, JavaType),
    /// A mock in place of the collaborator with this node number.
    Mock(u32, JavaType),
    /// Such a mock of an interface, whose default methods run for real.
    PartialMock(u32, JavaType),
    /// A call of `Mockito.mockStatic` for this class.
    MockStatic(String),
    /// An argument that a mock was given: in the call at position `call`, or else in the call that is being answered.
    Argument {
        call: Option<u32>,
        index: u32,
        ty: JavaType,
    },
    /// A stub's call of a function that it was given.
    Callback(Box<Expr>),
    // These are only printed, never interpreted.
    MethodReference(MethodId),
    Lambda(Box<Lambda>),
    Assert(Box<Check>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Equals {
        expected: Expr,
        actual: Expr,
    },
    Same {
        expected: Expr,
        actual: Expr,
    },
    /// The value is not `unexpected`, which is always null.
    Differs {
        unexpected: Expr,
        actual: Expr,
    },
    /// The list `actual` has elements whose `getter` gives the items of the array `expected`. Only AssertJ can say so.
    Extracts {
        expected: Expr,
        actual: Expr,
        getter: MethodId,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    /// Whether the lambda is a Mockito `Answer`, which takes the invocation. Any other lambda has no parameter.
    pub answers: bool,
    pub body: Vec<Statement>,
    pub result: Expr,
    /// The lambda throws its result.
    pub throws: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableId(pub u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invoke {
    pub member: MethodId,
    /// The object that a method is called on, or that an inner class's constructor gets as its outer object.
    pub target: Option<Expr>,
    pub arguments: Vec<Expr>,
    pub ty: JavaType,
    /// An array as the last argument may be written as its elements, if that makes at least `fewest_spread` arguments.
    /// With fewer, javac might choose another overload.
    pub spreads: bool,
    pub fewest_spread: usize,
    /// A constructor is written with `<>`.
    pub diamond: bool,
    /// A static method is written without its class.
    pub imported: bool,
    /// The type argument that is written before a static method's name, where javac could not infer it.
    pub type_argument: Option<JavaType>,
    /// The checked exceptions that the method declares.
    pub throws: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldAccess {
    /// The object that has the field, or `None` for a static field.
    pub target: Option<Expr>,
    pub owner: String,
    pub name: String,
    pub ty: JavaType,
    /// A test cannot see the field, so it is accessed by reflection.
    pub reflective: bool,
}

/// One statement of a test.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Let { variable: VariableId, ty: JavaType, name: String, value: Expr },
    Do(Expr),
}

/// The variable that holds the focal call's result.
pub const RESULT: VariableId = VariableId(0);
/// The variable that holds the future, the publisher or the stream from which that result is taken.
pub const LAZY_RESULT: VariableId = VariableId(u32::MAX);

/// Numbers the variables that hold no recorded object. Those that do are numbered after their nodes.
pub struct Variables(u32);

impl Variables {
    /// Starts a series of numbers. Each part of a test that declares variables uses its own, so that they never clash.
    pub fn series(number: u32) -> Variables {
        Variables(number << 24)
    }

    /// Returns the declaration of a new variable, and the expression that reads it.
    pub fn declare(&mut self, name: &str, ty: JavaType, value: Expr) -> (Statement, Expr) {
        self.0 += 1;
        let variable = VariableId(self.0);
        (Statement::Let { variable, ty: ty.clone(), name: name.into(), value }, Expr::Variable(variable, ty))
    }
}

impl Check {
    pub fn sides(&self) -> [&Expr; 2] {
        let (Check::Equals { expected, actual }
        | Check::Same { expected, actual }
        | Check::Extracts { expected, actual, .. }
        | Check::Differs { unexpected: expected, actual }) = self;
        [expected, actual]
    }

    pub fn sides_mut(&mut self) -> [&mut Expr; 2] {
        let (Check::Equals { expected, actual }
        | Check::Same { expected, actual }
        | Check::Extracts { expected, actual, .. }
        | Check::Differs { unexpected: expected, actual }) = self;
        [expected, actual]
    }

    pub fn statement(self) -> Statement {
        Statement::Do(Expr::Assert(Box::new(self)))
    }
}

impl Expr {
    pub const NULL: Expr = Expr::Literal(Value { kind: None });

    pub fn literal(kind: Kind) -> Expr {
        Expr::Literal(Value { kind: Some(kind) })
    }

    pub fn int(number: i32) -> Expr {
        Expr::literal(Kind::IntValue(number))
    }

    pub fn long(number: i64) -> Expr {
        Expr::literal(Kind::LongValue(number))
    }

    pub fn text(text: &str) -> Expr {
        Expr::literal(Kind::Text(text.into()))
    }

    pub fn constant(owner: &str, name: &str, ty: JavaType) -> Expr {
        Expr::Get(Box::new(FieldAccess { target: None, owner: owner.into(), name: name.into(), ty, reflective: false }))
    }

    /// Calls a member of the JDK, which is written as in `java.util.List#of(java.lang.Object[])`.
    pub fn jdk(member: &str, target: Option<Expr>, arguments: Vec<Expr>, ty: JavaType) -> Expr {
        let (class_name, rest) = member.split_once('#').expect("a class, then a member");
        let (name, parameters) = rest.trim_end_matches(')').split_once('(').expect("a name, then parameters");
        let spreads = parameters.ends_with("...");
        let parameters: String = parameters
            .split(',')
            .filter(|name| !name.is_empty())
            .map(|name| descriptor(&name.replace("...", "[]")))
            .collect();
        // The verifier finds a method by its parameters alone.
        let member =
            MethodId { class_name: class_name.into(), name: name.into(), descriptor: format!("({parameters})V") };
        Expr::Invoke(Box::new(Invoke { member, target, arguments, ty, spreads, ..Default::default() }))
    }

    /// Calls a static method of a test library through a static import. Such a call is only printed, never interpreted.
    pub fn imported(class: &str, name: &str, arguments: Vec<Expr>, ty: JavaType) -> Expr {
        Expr::jdk(&format!("{class}#{name}()"), None, arguments, ty).with(|invoke| invoke.imported = true)
    }

    /// Appends a call to a test library's fluent chain. Such a call is only printed, never interpreted.
    pub fn then(self, name: &str, arguments: Vec<Expr>, ty: JavaType) -> Expr {
        Expr::jdk(&format!("#{name}()"), Some(self), arguments, ty)
    }

    pub fn class(name: &str) -> Expr {
        Expr::literal(Kind::ClassName(name.into()))
    }

    pub fn message(self) -> Expr {
        Expr::jdk("java.lang.Throwable#getMessage()", Some(self), Vec::new(), named(STRING))
    }

    /// Wraps the expression in a lambda: `() -> self`.
    pub fn deferred(self) -> Expr {
        Expr::Lambda(Box::new(Lambda { answers: false, body: Vec::new(), result: self, throws: false }))
    }

    /// Changes an invocation; leaves any other expression as it is.
    pub fn with(mut self, change: impl FnOnce(&mut Invoke)) -> Expr {
        if let Expr::Invoke(invoke) = &mut self {
            change(invoke);
        }
        self
    }

    pub fn cast(self, ty: JavaType) -> Expr {
        Expr::Cast(ty, Box::new(self))
    }

    /// Returns the expression's static type. The type of `null` has an empty name.
    pub fn ty(&self) -> JavaType {
        match self {
            Expr::Literal(value) => named(literal_type(value)),
            Expr::Bytes(_) => named("byte[]"),
            Expr::Node(_, ty)
            | Expr::Variable(_, ty)
            | Expr::Cast(ty, _)
            | Expr::Blank(_, ty)
            | Expr::Mock(_, ty)
            | Expr::PartialMock(_, ty)
            | Expr::Argument { ty, .. }
            | Expr::Index(.., ty) => ty.clone(),
            Expr::Length(_) => named("int"),
            Expr::Callback(call) => call.ty(),
            Expr::Invoke(invoke) => invoke.ty.clone(),
            Expr::Get(field) if field.reflective => named(OBJECT),
            Expr::Get(field) => field.ty.clone(),
            Expr::MockStatic(class) => generic("org.mockito.MockedStatic", vec![named(class)]),
            Expr::Set(..) | Expr::Assert(_) | Expr::Lambda(_) | Expr::MethodReference(_) => named("void"),
            Expr::Array(element, _) => named(&format!("{element}[]")),
        }
    }

    /// Returns the direct subexpressions, in the order of evaluation.
    pub fn parts(&self) -> Vec<&Expr> {
        match self {
            Expr::Invoke(invoke) => invoke.target.iter().chain(&invoke.arguments).collect(),
            Expr::Get(field) => field.target.iter().collect(),
            Expr::Set(field, value) => field.target.iter().chain([&**value]).collect(),
            Expr::Array(_, items) => items.iter().collect(),
            Expr::Index(array, index, _) => vec![array, index],
            Expr::Cast(_, inner) | Expr::Length(inner) | Expr::Callback(inner) => vec![inner],
            Expr::Lambda(lambda) => lambda.body.iter().map(Statement::expr).chain([&lambda.result]).collect(),
            Expr::Assert(check) => check.sides().into(),
            _ => Vec::new(),
        }
    }

    /// Returns the expression and all its subexpressions, at any depth.
    pub fn all(&self) -> Vec<&Expr> {
        std::iter::once(self).chain(self.parts().into_iter().flat_map(Expr::all)).collect()
    }

    /// Replaces each outermost part for which `replacement` gives something.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
        if let Some(replaced) = replacement(self) {
            *self = replaced;
            return;
        }
        let parts: Vec<&mut Expr> = match self {
            Expr::Invoke(invoke) => invoke.target.iter_mut().chain(&mut invoke.arguments).collect(),
            Expr::Get(field) => field.target.iter_mut().collect(),
            Expr::Set(field, value) => field.target.iter_mut().chain([&mut **value]).collect(),
            Expr::Array(_, items) => items.iter_mut().collect(),
            Expr::Index(array, index, _) => vec![array, index],
            Expr::Cast(_, inner) | Expr::Length(inner) | Expr::Callback(inner) => vec![inner],
            Expr::Lambda(lambda) => {
                lambda.body.iter_mut().map(Statement::expr_mut).chain([&mut lambda.result]).collect()
            }
            Expr::Assert(check) => check.sides_mut().into(),
            _ => Vec::new(),
        };
        parts.into_iter().for_each(|part| part.replace(replacement));
    }

    /// Whether this is null, zero, false, or an empty array, collection or `Optional`.
    pub fn is_default(&self) -> bool {
        match self {
            Expr::Literal(value) => *value == default_value(literal_type(value)),
            Expr::Array(_, items) => items.is_empty(),
            Expr::Invoke(made) => {
                let is_empty = |argument: &Expr| !matches!(argument, Expr::Literal(_)) && argument.is_default();
                made.member.class_name.starts_with("java.util.") && made.arguments.iter().all(is_empty)
            }
            _ => false,
        }
    }

    pub fn calls_back(&self) -> bool {
        self.all().iter().any(|part| matches!(part, Expr::Callback(_)))
    }

    pub fn nodes(&self) -> Vec<u32> {
        self.all()
            .into_iter()
            .filter_map(|part| if let Expr::Node(node, _) = part { Some(*node) } else { None })
            .collect()
    }

    /// Converts the expression for the verifier. A node that has no variable becomes null.
    pub fn to_proto(&self) -> proto::Expression {
        let mut expression = proto::Expression {
            operands: self.parts().into_iter().map(Expr::to_proto).collect(),
            ..Default::default()
        };
        let member = |class_name: &str, name: &str| {
            Some(MethodId { class_name: class_name.into(), name: name.into(), ..Default::default() })
        };
        let kind;
        (kind, expression.member) = match self {
            Expr::Cast(_, inner) => return inner.to_proto(),
            Expr::Node(..) | Expr::Lambda(_) | Expr::Assert(_) | Expr::MethodReference(_) => {
                return Expr::NULL.to_proto();
            }
            Expr::Callback(_) => (expression::Kind::Callback, None),
            Expr::Mock(node, ty) | Expr::PartialMock(node, ty) => {
                expression.variable = *node;
                expression.literal = matches!(self, Expr::PartialMock(..)).then(Value::default);
                (expression::Kind::Mock, member(&ty.name, ""))
            }
            Expr::MockStatic(class) => {
                expression.literal = keeps_real_methods(class).then(Value::default);
                (expression::Kind::MockStatic, member(class, ""))
            }
            Expr::Argument { call, index, .. } => {
                expression.literal = call.map(|call| Value { kind: Some(Kind::IntValue(call as i32)) });
                expression.variable = *index;
                (expression::Kind::Argument, None)
            }
            Expr::Index(..) | Expr::Length(_) => {
                let member = if expression.operands.len() == 1 {
                    "getLength(java.lang.Object)"
                } else {
                    "get(java.lang.Object,int)"
                };
                let operands = self.parts().into_iter().cloned().collect();
                return Expr::jdk(&format!("java.lang.reflect.Array#{member}"), None, operands, self.ty()).to_proto();
            }
            Expr::Literal(value) => {
                expression.literal = Some(value.clone());
                (expression::Kind::Literal, None)
            }
            Expr::Bytes(bytes) => {
                expression.data = bytes.clone();
                (expression::Kind::Bytes, None)
            }
            Expr::Variable(variable, _) => {
                expression.variable = variable.0;
                (expression::Kind::Variable, None)
            }
            Expr::Invoke(invoke) => (expression::Kind::Invoke, Some(invoke.member.clone())),
            Expr::Get(field) => (expression::Kind::Get, member(&field.owner, &field.name)),
            Expr::Set(field, _) => (expression::Kind::Set, member(&field.owner, &field.name)),
            Expr::Array(element, _) => (expression::Kind::Array, member(element, "")),
            Expr::Blank(class, _) => (expression::Kind::Blank, member(class, "")),
        };
        expression.set_kind(kind);
        expression
    }
}

impl Statement {
    pub fn expr(&self) -> &Expr {
        let (Statement::Let { value, .. } | Statement::Do(value)) = self;
        value
    }

    /// Returns the variable that the statement declares, if any.
    pub fn variable(&self) -> Option<Expr> {
        if let Statement::Let { variable, ty, .. } = self { Some(Expr::Variable(*variable, ty.clone())) } else { None }
    }

    pub fn is_assertion(&self) -> bool {
        matches!(self.expr(), Expr::Assert(_))
    }

    pub fn expr_mut(&mut self) -> &mut Expr {
        let (Statement::Let { value, .. } | Statement::Do(value)) = self;
        value
    }

    pub fn to_proto(&self) -> proto::Statement {
        let variable = if let Statement::Let { variable, .. } = self { Some(variable.0) } else { None };
        proto::Statement { variable, expression: Some(self.expr().to_proto()) }
    }
}

/// Whether the static methods of a mocked class run for real unless they have a stub. Those of a clock or a context
/// holder do, and those that reach outside must not.
pub fn keeps_real_methods(class: &str) -> bool {
    class.starts_with("java.") || evertest_catalog::CONTEXT_HOLDER_SUFFIXES.matches(class)
}

/// Returns the name of a literal's type, which is empty for null and for an object of the heap.
pub fn literal_type(value: &Value) -> &str {
    match &value.kind {
        None | Some(Kind::Node(_)) => "",
        Some(Kind::BooleanValue(_)) => "boolean",
        Some(Kind::ByteValue(_)) => "byte",
        Some(Kind::ShortValue(_)) => "short",
        Some(Kind::CharValue(_)) => "char",
        Some(Kind::IntValue(_)) => "int",
        Some(Kind::LongValue(_)) => "long",
        Some(Kind::FloatValue(_)) => "float",
        Some(Kind::DoubleValue(_)) => "double",
        Some(Kind::Text(_)) => STRING,
        Some(Kind::Constant(constant)) => &constant.r#type,
        Some(Kind::ClassName(_)) => "java.lang.Class",
    }
}

/// Returns the value that a field of this type has before it is assigned.
pub fn default_value(type_name: &str) -> Value {
    let kind = match type_name {
        "boolean" => Kind::BooleanValue(false),
        "byte" => Kind::ByteValue(0),
        "short" => Kind::ShortValue(0),
        "char" => Kind::CharValue(0),
        "int" => Kind::IntValue(0),
        "long" => Kind::LongValue(0),
        "float" => Kind::FloatValue(0.0),
        "double" => Kind::DoubleValue(0.0),
        _ => return Value::default(),
    };
    Value { kind: Some(kind) }
}

fn descriptor(type_name: &str) -> String {
    match type_name {
        "boolean" => "Z".into(),
        "long" => "J".into(),
        "byte" | "short" | "char" | "int" | "float" | "double" => type_name[..1].to_uppercase(),
        _ => type_name.strip_suffix("[]").map_or_else(
            || format!("L{};", type_name.replace('.', "/")),
            |element| format!("[{}", descriptor(element)),
        ),
    }
}
