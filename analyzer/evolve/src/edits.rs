//! Small edits to one file, which leave all else in it as it is.

use std::{collections::BTreeSet, ops::Range};

use evertest_project::syntax::{Node, Syntax, children, descendants, last_segment};
use evertest_proto::package_of;

use crate::{
    code::{canonical, nested_name},
    source::margin,
};

/// Stands around a class's binary name in a template.
const MARK: char = '\u{1}';

pub struct Edits<'a> {
    pub syntax: &'a Syntax,
    /// The one that the file ends up in.
    pub package: String,
    /// Each as it follows the word `import`.
    pub new_imports: BTreeSet<String>,
    pub dead_imports: BTreeSet<String>,
    /// The names that the file imports, and that will mean something else or nothing.
    pub freed: BTreeSet<String>,
    list: Vec<(Range<usize>, String)>,
}

/// A class in a template, which is imported where it is used.
pub fn class(binary_name: &str) -> String {
    format!("{MARK}{binary_name}{MARK}")
}

impl<'a> Edits<'a> {
    pub fn new(syntax: &'a Syntax) -> Self {
        let (new_imports, dead_imports, freed) = Default::default();
        Edits { syntax, package: syntax.package().into(), new_imports, dead_imports, freed, list: Vec::new() }
    }

    /// With the edits so far. So inner code is edited first.
    pub fn text(&self, range: Range<usize>) -> String {
        let (mut text, mut done) = (String::new(), range.start);
        for (edited, new) in self.list.iter().filter(|(edited, _)| holds(&range, edited)) {
            text.extend([&self.syntax.text[done..edited.start], new]);
            done = edited.end;
        }
        text + &self.syntax.text[done..range.end]
    }

    /// It takes the place of the edits within it, and gives way to one around it.
    pub fn replace(&mut self, range: Range<usize>, new: impl Into<String>) {
        self.list.retain(|(edited, _)| !holds(&range, edited));
        if self.list.iter().all(|(edited, _)| edited.end <= range.start || range.end <= edited.start) {
            let position = self.list.partition_point(|(edited, _)| edited.start < range.start);
            self.list.insert(position, (range, new.into()));
        }
    }

    /// The new code is not indented.
    pub fn replace_member(&mut self, member: Node, code: &str) {
        let margin = margin(self.syntax, member);
        let lines = code.lines().map(|line| if line.is_empty() { String::new() } else { format!("{margin}{line}") });
        self.replace(member.byte_range(), self.syntax.lines(Vec::from_iter(lines).join("\n").trim_start()));
    }

    /// With its Javadoc and the space before it.
    pub fn remove_member(&mut self, member: Node) {
        let start = self.syntax.javadoc(member).unwrap_or(member).start_byte();
        self.replace(self.syntax.text[..start].trim_end().len()..member.end_byte(), "");
    }

    pub fn spelled(&mut self, template: &str) -> String {
        let part = |(position, part): (usize, &str)| if position % 2 == 1 { self.name(part) } else { part.into() };
        template.split(MARK).enumerate().map(part).collect()
    }

    /// Imports its top-level class, unless that name is taken.
    pub fn name(&mut self, binary_name: &str) -> String {
        let (top, package) = (binary_name.split(['$', '[']).next().unwrap_or_default(), package_of(binary_name));
        let imports = self.syntax.imports().into_iter().map(|it| it.name).filter(|it| !self.freed.contains(it));
        let imports = Vec::from_iter(imports.chain(self.new_imports.iter().cloned()));
        match imports.iter().find(|import| last_segment(import) == last_segment(top)) {
            Some(other) if other != top => return canonical(binary_name),
            None if !["", "java.lang", &self.package].contains(&package)
                && !imports.contains(&format!("{package}.*")) =>
            {
                self.new_imports.insert(top.into());
            }
            _ => {}
        }
        nested_name(binary_name)
    }

    /// The file, less the imports that the edits have left unused.
    pub fn finish(self) -> String {
        if self.list.is_empty() && self.dead_imports.is_empty() {
            return self.syntax.text.clone();
        }
        let mut edited = Syntax::parse(self.text(0..self.syntax.text.len()));
        let (before, after) = (names_used(self.syntax), names_used(&edited));
        let is_dead = |name: &str| {
            let simple = last_segment(name);
            let was_used = before.contains(simple) || self.new_imports.contains(name);
            self.dead_imports.contains(name) || (was_used && simple != "*" && !after.contains(simple))
        };
        let mut text = edited.text.clone();
        let mut seen = BTreeSet::new();
        for import in edited.imports().iter().rev().filter(|it| is_dead(&it.name) || !seen.insert(it.name.clone())) {
            let rest = &text[import.range.end..];
            let ending = ["\n", "\r\n"].iter().find(|ending| rest.starts_with(**ending)).map_or(0, |it| it.len());
            text.replace_range(import.range.start..import.range.end + ending, "");
        }
        let is_used = |import: &&String| import.ends_with('*') || after.contains(last_segment(import));
        let wanted = Vec::from_iter(self.new_imports.iter().filter(is_used).cloned());
        edited = Syntax::parse(text);
        for import in wanted {
            if edited.imports().iter().all(|it| it.name != import) {
                edited.import(&import);
            }
        }
        edited.text
    }
}

pub fn names_used(syntax: &Syntax) -> BTreeSet<String> {
    let code = children(syntax.root()).filter(|node| node.kind() != "import_declaration").flat_map(descendants);
    code.filter(|node| node.kind().ends_with("identifier")).map(|node| syntax.text_of(node).into()).collect()
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
