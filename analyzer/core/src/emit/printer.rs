//! Prints expressions, and notes what they need: imports, resources and the helper class.

use std::collections::{BTreeMap, BTreeSet};

use evertest_catalog::FIELD_ACCESS_CLASSES;
use evertest_proto::{GeneratedTest, JavaType, Resource, Text, Value, digest, java_type, simple_name, value::Kind};
use heck::ToUpperCamelCase;

use super::{assertions, imports::Imports, layout::Doc, variables::plain_name};
use crate::{
    java::{
        Classes,
        classes::is_jdk,
        expr::{Expr, FieldAccess, Invoke, Lambda, RESULT, Statement, VariableId, default_value, keeps_real_methods},
        literal, types,
    },
    test::{EXECUTOR_CLASS, HELPER_CLASS, MOCKITO, Style},
};

/// Longer texts and byte arrays go into a resource file.
const LONGEST_TEXT: usize = 1_000;
const MOST_BYTES: usize = 64;

const INVOCATION: &str = "invocation";
const KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue default do double else \
    enum extends false final finally float for goto if implements import instanceof int interface java long native new \
    null package private protected public return short static strictfp super switch synchronized this throw throws \
    transient true try void volatile while";

pub struct Printer<'a> {
    /// See `Draft::mocks_answer_anything`.
    pub mocks_answer_anything: bool,
    classes: Classes<'a>,
    style: Style,
    imports: Imports,
    variables: BTreeMap<VariableId, String>,
    names: BTreeSet<String>,
    resources: BTreeMap<String, Vec<u8>>,
    uses_reflection: bool,
    uses_mocks: bool,
    texts: BTreeSet<String>,
}

impl<'a> Printer<'a> {
    pub fn new(classes: Classes<'a>, style: Style) -> Self {
        // A variable would hide a package of the same name.
        let names = KEYWORDS
            .split(' ')
            .chain(classes.package.split('.').take(1))
            .chain([INVOCATION])
            .map(String::from)
            .collect();
        Printer {
            mocks_answer_anything: false,
            classes,
            style,
            uses_reflection: false,
            uses_mocks: false,
            imports: Imports::default(),
            variables: BTreeMap::new(),
            names,
            resources: BTreeMap::new(),
            texts: BTreeSet::new(),
        }
    }

    /// Returns a test in which only what the printed code needs is filled in: imports, resources and flags.
    pub fn needs(self) -> GeneratedTest {
        GeneratedTest {
            imports: self.imports.lines.into_iter().collect(),
            resources: self.resources.into_iter().map(|(path, content)| Resource { path, content }).collect(),
            uses_reflection: self.uses_reflection,
            uses_mocks: self.uses_mocks,
            production_text: self.texts.into_iter().collect(),
            ..Default::default()
        }
    }

    pub fn class(&mut self, type_name: &str) -> String {
        self.uses_mocks |= type_name.starts_with("org.mockito.");
        self.imports.name(&self.classes, type_name)
    }

    pub fn static_import(&mut self, class: &str, member: &str) -> String {
        self.uses_mocks |= class.starts_with("org.mockito.");
        self.imports.static_member(class, member)
    }

    /// Declares a variable, and returns `Type name`. If the wanted name says little, the variable is named after its
    /// type.
    pub fn declare(&mut self, variable: VariableId, ty: &JavaType, wanted: &str) -> String {
        self.declare_field(variable, ty, &plain_name(wanted, ty))
    }

    /// Declares a variable under the wanted name, numbered if that is taken, and returns `Type name`.
    pub fn declare_field(&mut self, variable: VariableId, ty: &JavaType, wanted: &str) -> String {
        let name = self.fresh_name(wanted);
        self.variables.insert(variable, name.clone());
        format!("{} {name}", self.ty(ty))
    }

    pub fn fresh_name(&mut self, wanted: &str) -> String {
        let wanted = if KEYWORDS.split(' ').any(|keyword| keyword == wanted) {
            format!("the{}", wanted.to_upper_camel_case())
        } else {
            wanted.into()
        };
        let numbered = (1..).map(|n| if n == 1 { wanted.clone() } else { format!("{wanted}{n}") });
        numbered.into_iter().find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    pub fn statement(&mut self, statement: &Statement) -> Doc {
        let value = self.expr(statement.expr());
        match statement {
            Statement::Do(_) => value,
            Statement::Let { variable, ty, name, value: made }
                if self.style.var && has_just_that_type(&self.classes, made, ty) =>
            {
                let name = self.fresh_name(&plain_name(name, ty));
                self.variables.insert(*variable, name.clone());
                Doc::prefixed(format!("var {name} = "), value)
            }
            Statement::Let { variable, ty, name, .. } => {
                Doc::prefixed(format!("{} = ", self.declare(*variable, ty, name)), value)
            }
        }
    }

    pub fn expr(&mut self, expr: &Expr) -> Doc {
        match expr {
            Expr::Mock(_, ty) => {
                let class = (ty.arguments.is_empty() || !infers_mocks(&self.classes)).then(|| Expr::class(&ty.name));
                let mut arguments = Vec::from_iter(class.map(|class| self.expr(&class)));
                if self.mocks_answer_anything {
                    arguments.push(Doc::Atom(self.static_import(MOCKITO, "RETURNS_MOCKS")));
                }
                Doc::call(&self.static_import(MOCKITO, "mock"), arguments)
            }
            Expr::PartialMock(_, ty) => self.mock("mock", &ty.name, true),
            Expr::MockStatic(class) => self.mock("mockStatic", class, keeps_real_methods(class)),
            Expr::Callback(call) => self.expr(call),
            Expr::Invoke(_) if is_plain_executor(expr) => Doc::Atom("Runnable::run".into()),
            Expr::Argument { index, .. } => Doc::Atom(format!("{INVOCATION}.getArgument({index})")),
            Expr::MethodReference(method) => Doc::Atom(format!("{}::{}", self.class(&method.class_name), method.name)),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::Assert(check) => self.expr(&assertions::of(check, self.style, &self.classes)),
            Expr::Literal(value) => self.literal(value),
            Expr::Bytes(bytes) => self.bytes(bytes),
            Expr::Node(..) => Doc::Atom("null".into()),
            Expr::Variable(variable, _) => Doc::Atom(self.variables[variable].clone()),
            Expr::Invoke(invoke) => self.invocation(invoke),
            Expr::Get(field) if field.reflective => self.reflective("get", field, None),
            Expr::Get(field) => self.field(field),
            Expr::Set(field, value) if field.reflective => self.reflective("set", field, Some(value)),
            Expr::Set(field, value) => Doc::prefixed(format!("{} = ", self.field(field).flat()), self.expr(value)),
            Expr::Array(element, items) => self.array(element, items),
            Expr::Index(array, index, _) => {
                Doc::Atom(format!("{}[{}]", self.operand(array).flat(), self.expr(index).flat()))
            }
            Expr::Length(array) => Doc::Atom(format!("{}.length", self.operand(array).flat())),
            Expr::Cast(ty, inner) => {
                let inner = self.expr(inner);
                // `(Object) -1` would be a subtraction.
                let inner = if inner.flat().starts_with('-') { Doc::call("", vec![inner]) } else { inner };
                Doc::prefixed(format!("({}) ", self.ty(ty)), inner)
            }
            Expr::Blank(class, ty) if *class == ty.name => {
                let literal = Doc::Atom(format!("{}.class", self.class(class)));
                self.helper("blank", vec![literal])
            }
            Expr::Blank(class, ty) => {
                let arguments =
                    vec![Doc::Atom(literal::quoted(class)), Doc::Atom(format!("{}.class", self.class(&ty.name)))];
                self.helper("blank", arguments)
            }
        }
    }

    fn mock(&mut self, factory: &str, class: &str, keeps_real_methods: bool) -> Doc {
        let mut arguments = vec![self.expr(&Expr::class(class))];
        arguments.extend(keeps_real_methods.then(|| Doc::Atom(self.static_import(MOCKITO, "CALLS_REAL_METHODS"))));
        Doc::call(&self.static_import(MOCKITO, factory), arguments)
    }

    /// Prints a lambda that is given the call's result or its failure.
    pub fn consumer(&mut self, name: &str, body: &[Statement]) -> Doc {
        let name = self.fresh_name(name);
        self.variables.insert(RESULT, name.clone());
        let mut statements = Vec::from_iter(body.iter().map(|statement| self.statement(statement)));
        match statements.len() {
            1 => Doc::prefixed(format!("{name} -> "), statements.remove(0)),
            _ => Doc::Block(format!("{name} ->"), statements),
        }
    }

    fn lambda(&mut self, lambda: &Lambda) -> Doc {
        let head = if lambda.answers { format!("{INVOCATION} ->") } else { "() ->".into() };
        match &lambda.result {
            Expr::Invoke(invoke)
                if !lambda.answers
                    && invoke.target.is_none()
                    && invoke.arguments.is_empty()
                    && is_jdk(&invoke.member.class_name) =>
            {
                Doc::Atom(format!("{}::{}", self.class(&invoke.member.class_name), invoke.member.name))
            }
            result if lambda.body.is_empty() => Doc::prefixed(head + " ", self.expr(result)),
            result => {
                let outer = self.names.clone();
                let mut statements: Vec<_> = lambda.body.iter().map(|statement| self.statement(statement)).collect();
                statements
                    .push(Doc::prefixed(if lambda.throws { "throw " } else { "return " }.into(), self.expr(result)));
                self.names = outer;
                Doc::Block(head, statements)
            }
        }
    }

    fn ty(&mut self, ty: &JavaType) -> String {
        let element = ty.name.trim_end_matches("[]");
        let arguments: Vec<_> = ty.arguments.iter().map(|argument| self.ty(argument)).collect();
        let arguments = if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
        let bound = match ty.kind() {
            java_type::Kind::Wildcard => return "?".into(),
            java_type::Kind::WildcardExtends => "? extends ",
            java_type::Kind::WildcardSuper => "? super ",
            java_type::Kind::Class | java_type::Kind::Variable => "",
        };
        format!("{bound}{}{arguments}{}", self.class(element), &ty.name[element.len()..])
    }

    /// Prints an expression that a dot will follow, in parentheses if it needs them.
    fn operand(&mut self, expr: &Expr) -> Doc {
        let doc = self.expr(expr);
        if matches!(expr, Expr::Cast(..)) || matches!(doc, Doc::Text(ref pieces) if pieces.len() > 40) {
            Doc::call("", vec![doc])
        } else {
            doc
        }
    }

    fn invocation(&mut self, invoke: &Invoke) -> Doc {
        if let ("copyOf", [start, length]) = (invoke.member.name.as_str(), &invoke.arguments[..])
            && (matches!(start, Expr::Array(_, items) if items.is_empty()) || *start == Expr::Bytes(Vec::new()))
        {
            return Doc::Atom(self.expr(start).flat().replacen("[0]", &format!("[{}]", self.expr(length).flat()), 1));
        }
        self.uses_reflection |= invoke.member.class_name == HELPER_CLASS;
        let mut arguments: Vec<&Expr> = invoke.arguments.iter().collect();
        if let Some(Expr::Array(_, items)) = invoke.arguments.last().filter(|_| invoke.spreads) {
            // A lone null or array would be taken for the varargs themselves.
            let is_ambiguous =
                matches!(&items[..], [only] if only.ty().name.is_empty() || only.ty().name.ends_with("[]"));
            if !is_ambiguous && arguments.len() - 1 + items.len() >= invoke.fewest_spread {
                arguments.pop();
                arguments.extend(items);
            }
        }
        let target = invoke.target.as_ref().map(|target| self.operand(target));
        let mut arguments = Vec::from_iter(arguments.into_iter().map(|argument| self.expr(argument)));
        if invoke.member.class_name == types::MAP && invoke.member.name == "of" {
            // A key stays on the line of its value.
            let entry = |pair: &[Doc]| Doc::prefixed(pair[0].flat() + ", ", pair[1].clone());
            arguments = arguments.chunks(2).map(entry).collect();
        }
        let (member, diamond) = (&invoke.member, if invoke.diamond { "<>" } else { "" });
        match (target, member.is_constructor()) {
            (Some(outer), true) => {
                outer.then(Doc::call(&format!(".new {}{diamond}", simple_name(&member.class_name)), arguments))
            }
            (Some(target), false) => target.then(Doc::call(&format!(".{}", member.name), arguments)),
            (None, true) => Doc::call(&format!("new {}{diamond}", self.class(&member.class_name)), arguments),
            (None, false) if invoke.imported => {
                Doc::call(&self.static_import(&member.class_name, &member.name), arguments)
            }
            (None, false) => {
                let witness = invoke.type_argument.as_ref().map(|ty| format!("<{}>", self.ty(ty))).unwrap_or_default();
                Doc::call(&format!("{}.{witness}{}", self.class(&member.class_name), member.name), arguments)
            }
        }
    }

    fn field(&mut self, field: &FieldAccess) -> Doc {
        let owner = match &field.target {
            Some(target) => self.operand(target).flat(),
            None => self.class(&field.owner),
        };
        Doc::Atom(format!("{owner}.{}", field.name))
    }

    fn reflective(&mut self, verb: &str, field: &FieldAccess, value: Option<&Expr>) -> Doc {
        let mut arguments: Vec<_> = field.target.iter().map(|target| self.expr(target)).collect();
        arguments.push(Doc::Atom(literal::quoted(&field.name)));
        arguments.extend(value.map(|value| self.expr(value)));
        let Some(library) = FIELD_ACCESS_CLASSES.entries().find(|class| self.classes.get(class).is_some()) else {
            return self.helper(verb, arguments);
        };
        self.uses_reflection = true;
        Doc::call(&format!("{}.{verb}Field", self.class(library)), arguments)
    }

    fn helper(&mut self, method: &str, arguments: Vec<Doc>) -> Doc {
        self.uses_reflection |= !["text", "bytes"].contains(&method);
        Doc::call(&format!("{}.{method}", self.class(HELPER_CLASS)), arguments)
    }

    fn array(&mut self, element: &str, items: &[Expr]) -> Doc {
        let name = self.class(element);
        if items
            .iter()
            .all(|item| matches!(item, Expr::Literal(value) if literal::is_identical(value, &default_value(element))))
            && items.len() != 1
        {
            let (innermost, dimensions) = name.split_at(name.find('[').unwrap_or(name.len()));
            return Doc::Atom(format!("new {innermost}[{}]{dimensions}", items.len()));
        }
        let item = |item: &Expr| match item {
            Expr::Literal(Value { kind: Some(Kind::ShortValue(number)) }) if element == "short" => {
                Doc::Atom(number.to_string())
            }
            item => self.expr(item),
        };
        Doc::Group { open: format!("new {name}[] {{"), items: items.iter().map(item).collect(), close: "}" }
    }

    fn bytes(&mut self, bytes: &[u8]) -> Doc {
        let text = str::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() > 1 && !text.chars().any(|c| c.is_control() && !c.is_whitespace()));
        match text {
            _ if bytes.iter().all(|&byte| byte == 0) => Doc::Atom(format!("new byte[{}]", bytes.len())),
            Some(text) => {
                let charset = Expr::constant(
                    "java.nio.charset.StandardCharsets",
                    "UTF_8",
                    types::named("java.nio.charset.Charset"),
                );
                self.expr(&Expr::jdk(
                    "java.lang.String#getBytes(java.nio.charset.Charset)",
                    Some(Expr::text(text)),
                    vec![charset],
                    types::named("byte[]"),
                ))
            }
            None if bytes.len() > MOST_BYTES => self.resource("bytes", "bin", bytes),
            None => Doc::Group {
                open: "new byte[] {".into(),
                items: bytes.iter().map(|&byte| Doc::Atom((byte as i8).to_string())).collect(),
                close: "}",
            },
        }
    }

    fn literal(&mut self, value: &Value) -> Doc {
        match &value.kind {
            Some(Kind::Text(text)) => self.text(text),
            Some(Kind::Constant(constant)) => Doc::Atom(format!("{}.{}", self.class(&constant.r#type), constant.name)),
            Some(Kind::ClassName(name)) => Doc::Atom(format!("{}.class", self.class(name))),
            _ => Doc::Atom(literal::primitive(value)),
        }
    }

    fn text(&mut self, text: &Text) -> Doc {
        self.texts.extend(Some(text.to_string()).filter(|text| !text.trim().is_empty()));
        if text.utf8.len() > LONGEST_TEXT {
            return self.resource("text", "txt", text.utf8.as_bytes());
        }
        Doc::Text(text.units().into_iter().map(|unit| literal::escaped(unit, '"')).collect())
    }

    fn resource(&mut self, method: &str, extension: &str, content: &[u8]) -> Doc {
        let file = format!("{}.{extension}", digest([content]));
        self.resources.insert(format!("{}/{file}", evertest_proto::package_of(HELPER_CLASS)), content.into());
        self.helper(method, vec![Doc::Atom(literal::quoted(&file))])
    }
}

/// Whether javac is sure to give `var` the declared type. Without that type it could not infer all type arguments.
fn has_just_that_type(classes: &Classes, value: &Expr, ty: &JavaType) -> bool {
    let is_plain = ty.arguments.is_empty() && ty.name != types::OBJECT && value.ty() == *ty;
    match value {
        Expr::Mock(..) | Expr::Cast(..) => is_plain,
        Expr::Invoke(call) if call.member.is_constructor() => is_plain && call.member.class_name == ty.name,
        Expr::Invoke(call) => match (call.member.class_name.as_str(), call.member.name.as_str()) {
            ("org.mockito.ArgumentCaptor", "forClass") => ty.arguments.iter().all(|it| it.arguments.is_empty()),
            // This is the value of a captor.
            ("", "getValue") => true,
            (class, _) if class.starts_with("java.time.") => is_plain,
            _ => classes.method(&call.member).is_some_and(|method| method.returns.as_ref() == Some(ty)),
        },
        _ => false,
    }
}

/// Whether an expression makes a direct executor that needs to be no more than a method reference.
pub fn is_plain_executor(expr: &Expr) -> bool {
    matches!(expr, Expr::Invoke(made) if made.member.class_name == EXECUTOR_CLASS && made.ty.name == types::EXECUTOR)
}

/// Whether Mockito has the `mock()` that takes its type from its variable.
pub fn infers_mocks(classes: &Classes) -> bool {
    classes.offers(MOCKITO, "mock", "([Ljava/lang/Object;)")
}
