//! Breaks long lines, as the usual Java formatters would.

/// 120 columns, less the indentation that a method gets in its class.
const WIDTH: usize = 116;
const INDENT: usize = 4;
const CONTINUATION: usize = 8;

/// Items up to this length share lines, if all are so small or more than `MANY_ITEMS` are.
const SMALL_ITEM: usize = 12;
const MANY_ITEMS: usize = 5;

#[derive(Clone, Debug)]
pub enum Doc {
    Atom(String),
    /// A string literal, as its escaped characters.
    Text(Vec<String>),
    Group {
        open: String,
        items: Vec<Doc>,
        close: &'static str,
    },
    /// A target, and the calls on it.
    Chain(Vec<Doc>),
    Prefixed(String, Box<Doc>),
    /// A block: the text before its brace, and its statements.
    Block(String, Vec<Doc>),
}

#[derive(Default)]
pub struct Lines {
    lines: Vec<String>,
    indent: usize,
}

impl Doc {
    pub fn call(name: &str, items: Vec<Doc>) -> Doc {
        Doc::Group { open: format!("{name}("), items, close: ")" }
    }

    pub fn prefixed(prefix: String, doc: Doc) -> Doc {
        Doc::Prefixed(prefix, Box::new(doc))
    }

    pub fn then(self, call: Doc) -> Doc {
        let mut links = if let Doc::Chain(links) = self { links } else { vec![self] };
        links.push(call);
        Doc::Chain(links)
    }

    pub fn flat(&self) -> String {
        match self {
            Doc::Atom(text) => text.clone(),
            Doc::Text(characters) => format!("\"{}\"", characters.concat()),
            Doc::Group { open, items, close } => {
                format!("{open}{}{close}", items.iter().map(Doc::flat).collect::<Vec<_>>().join(", "))
            }
            Doc::Chain(links) => links.iter().map(Doc::flat).collect(),
            Doc::Prefixed(prefix, doc) => format!("{prefix}{}", doc.flat()),
            Doc::Block(head, _) => format!("{head} {{\n}}"),
        }
    }

    /// Appends to `out`. The current line is indented by `indent`, and `tail` more characters will follow.
    fn write(&self, out: &mut String, indent: usize, tail: usize) {
        let flat = self.flat();
        let has_block = flat.contains('\n');
        let deeper = indent + CONTINUATION;
        let new_line = |out: &mut String| out.push_str(&format!("\n{:deeper$}", ""));
        match self {
            _ if !has_block && fits(out, flat.len() + tail) => out.push_str(&flat),
            Doc::Block(head, statements) => {
                let inner = indent + INDENT;
                out.push_str(&format!("{head} {{"));
                for statement in statements {
                    out.push_str(&format!("\n{:inner$}", ""));
                    statement.write(out, inner, 1);
                    out.push(';');
                }
                out.push_str(&format!("\n{:indent$}}}", ""));
            }
            Doc::Group { open, items, close } if has_block => {
                out.push_str(open);
                for (position, item) in items.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { ", " });
                    item.write(out, indent, 0);
                }
                out.push_str(close);
            }
            Doc::Atom(text) => out.push_str(text),
            Doc::Prefixed(prefix, doc) => {
                out.push_str(prefix);
                doc.write(out, indent, tail);
            }
            Doc::Text(characters) => {
                out.push('"');
                for (position, character) in characters.iter().enumerate() {
                    let word: usize = characters[position..]
                        .iter()
                        .take(WIDTH / 2)
                        .take_while(|next| *next != " ")
                        .map(String::len)
                        .sum();
                    let starts_word = position > 0 && characters[position - 1] == " ";
                    if position > 0 && !fits(out, 1 + tail + if starts_word { word } else { character.len() }) {
                        out.push('"');
                        new_line(out);
                        out.push_str("+ \"");
                    }
                    out.push_str(character);
                }
                out.push('"');
            }
            Doc::Chain(links) => {
                for (position, link) in links.iter().enumerate() {
                    let follows_a_call = links[0].flat().ends_with(')');
                    let has_room = has_block && fits(out, link.flat().lines().next().map_or(0, str::len));
                    let breaks = position > 0 && !has_room && (links.len() > 2 || follows_a_call);
                    if breaks {
                        new_line(out);
                    }
                    link.write(
                        out,
                        if breaks { deeper } else { indent },
                        if position + 1 == links.len() { tail } else { 0 },
                    );
                }
            }
            Doc::Group { open, items, close } => {
                out.push_str(open);
                let in_one_line = deeper + flat.len() - open.len() + tail <= WIDTH;
                let is_small = |item: &Doc| item.flat().len() <= SMALL_ITEM;
                let has_many_small =
                    items.iter().filter(|item| is_small(item)).count() > MANY_ITEMS.min(items.len().saturating_sub(1));
                for (position, item) in items.iter().enumerate() {
                    let after = if position + 1 == items.len() { close.len() + tail } else { 1 };
                    let shares_line = position > 0
                        && (in_one_line || (has_many_small && items[position - 1..=position].iter().all(is_small)));
                    if shares_line && fits(out, 1 + item.flat().len() + after) {
                        out.push(' ');
                    } else {
                        new_line(out);
                    }
                    item.write(out, deeper, after);
                    out.push_str(if position + 1 == items.len() { "" } else { "," });
                }
                out.push_str(close);
            }
        }
    }
}

fn fits(out: &str, more: usize) -> bool {
    out.len() - out.rfind('\n').map_or(0, |end| end + 1) + more <= WIDTH
}

impl Lines {
    pub fn line(&mut self, text: &str) {
        self.lines.push(format!("{:1$}{text}", "", self.indent));
    }

    /// Adds a blank line, unless a block has just started or the last line is blank.
    pub fn blank(&mut self) {
        if self.lines.last().is_some_and(|last| !last.is_empty() && !last.ends_with('{')) {
            self.lines.push(String::new());
        }
    }

    pub fn open(&mut self, text: &str) {
        self.line(text);
        self.indent += INDENT;
    }

    pub fn close(&mut self, text: &str) {
        self.lines.pop_if(|last| last.is_empty());
        self.indent -= INDENT;
        self.line(text);
    }

    pub fn reopen(&mut self, text: &str) {
        self.close(text);
        self.indent += INDENT;
    }

    /// Starts a `try` block, with its resources if there are any.
    pub fn open_try(&mut self, resources: &[Doc]) {
        let all: Vec<_> = resources.iter().map(Doc::flat).collect();
        let between = format!(";\n{:1$}", "", self.indent + CONTINUATION);
        let head = if all.is_empty() { "try {".into() } else { format!("try ({}) {{", all.join(&between)) };
        self.lines.extend(format!("{:1$}{head}", "", self.indent).lines().map(String::from));
        self.indent += INDENT;
    }

    pub fn statement(&mut self, doc: &Doc) {
        let mut text = " ".repeat(self.indent);
        doc.write(&mut text, self.indent, 1);
        self.lines.extend((text + ";").lines().map(String::from));
    }

    pub fn count(&self) -> usize {
        self.lines.len()
    }

    pub fn text(&self) -> String {
        self.lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breaks_chains_arguments_and_text() {
        let text = Doc::Text("many words ".repeat(11).chars().map(String::from).collect());
        let numbers = Doc::call("List.of", (1_000..1_030).map(|number| Doc::Atom(number.to_string())).collect());
        let chain = Doc::call("Order.builder", vec![])
            .then(Doc::call(".note", vec![text]))
            .then(Doc::call(".lines", vec![numbers]));
        let mut lines = Lines::default();
        lines.statement(&Doc::prefixed("Order order = ".into(), chain.then(Doc::call(".build", vec![]))));
        assert!(lines.text().lines().all(|line| line.len() <= WIDTH));
        insta::assert_snapshot!(lines.text());
    }
}
