//! What the core may ask of the project's source files.

use evertest_proto::MethodId;

/// The project's sources. The analyzer implements this with a parser, which keeps I/O out of this crate.
pub trait Source {
    fn author_of(&self, method: &MethodId) -> Author;

    /// Returns the conditions of a method on one line, in the order of their jumps in the bytecode.
    fn conditions(&self, method: &MethodId, line: u32) -> Vec<Condition>;

    /// Returns what the `return` statement on a line returns.
    fn returned(&self, method: &MethodId, line: u32) -> Option<Term>;

    /// Returns the local variables in which a method keeps what its calls of `callee` return.
    fn variables_for(&self, method: &MethodId, callee: &str) -> Vec<String>;

    /// Lists what a method does with each time that it reads from the clock.
    fn uses_of_the_time(&self, method: &MethodId) -> Vec<TimeUse>;
}

/// Who wrote a method, and to what end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Person,
    Generator,
    /// A person wrote it, but only to configure the application or to wire it together.
    Wiring,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeUse {
    /// The code asks only whether it is before or after another time, so the answer changes once at most.
    Compared,
    Other,
}

/// A part of a boolean expression that has no `&&`, `||` or `!` around it, and so compiles to one jump.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub term: Term,
    /// The value of `term` that leads into the block which the whole expression guards.
    pub enters_when: bool,
    /// With that value no further condition has to hold, as the last of a chain of `&&` does not.
    pub is_decisive: bool,
    /// The block that it guards is one of two ways to go on: it has an `else`, or ends the method.
    pub has_alternative: bool,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Choice,
    Loop,
    /// The hidden test of an enhanced `for`. Its term is what the loop runs over.
    ForEach,
}

/// An expression of the source, as far as a test's name can use it.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Name(String),
    /// A local variable of this name that holds what a lookup such as `findById(id)` has answered.
    Found(String),
    Field(Box<Term>, String),
    Call {
        target: Option<Box<Term>>,
        name: String,
        arguments: Vec<Term>,
    },
    Binary(Box<Term>, String, Box<Term>),
    /// The two outcomes of a conditional expression.
    Either(Box<Term>, Box<Term>),
    InstanceOf(Box<Term>, String),
    /// A new object of the class with this simple name.
    New(String),
    Null,
    Number(String),
    Character(char),
    Text(String),
    Other,
}
