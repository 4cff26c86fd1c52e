//! What the sources say that the class files do not.

use std::{collections::HashMap, path::PathBuf, rc::Rc};

use anyhow::Result;
use evertest_proto::{MethodId, package_of, simple_name};
use tree_sitter::Node;

use crate::{
    Tree,
    signature::{is_method, likeness, parameter_types},
    syntax::{Syntax, descendants, last_segment},
};

pub struct Sources {
    trees: Vec<Tree>,
    parsed: HashMap<String, Option<Rc<SourceFile>>>,
}

pub struct SourceFile {
    /// As `com/acme/Pricing.java`.
    pub path: String,
    syntax: Syntax,
}

impl Sources {
    pub fn open(roots: &[PathBuf]) -> Result<Sources> {
        Ok(Sources { trees: roots.iter().map(|root| Tree::open(root)).collect::<Result<_>>()?, parsed: HashMap::new() })
    }

    /// The file that declares a class. `file_name` is the one in its class file, if it has one.
    pub fn of(&mut self, class_name: &str, file_name: &str) -> Result<Option<Rc<SourceFile>>> {
        let top_level = format!("{}.java", simple_name(class_name.split('$').next().unwrap_or(class_name)));
        let file_name = if file_name.is_empty() { &top_level } else { file_name };
        let path =
            format!("{}/{file_name}", package_of(class_name).replace('.', "/")).trim_start_matches('/').to_owned();
        // A scenario's class name must not lead out of the sources.
        if path.split('/').any(|part| ["", ".."].contains(&part)) {
            return Ok(None);
        }
        if !self.parsed.contains_key(&path) {
            let bytes = self.trees.iter_mut().find_map(|tree| tree.read(&path).transpose()).transpose()?;
            let parse = |bytes: Vec<u8>| SourceFile {
                path: path.clone(),
                ..SourceFile::parse(&String::from_utf8_lossy(&bytes))
            };
            self.parsed.insert(path.clone(), bytes.map(parse).map(Rc::new));
        }
        Ok(self.parsed[&path].clone())
    }
}

impl SourceFile {
    pub fn parse(text: &str) -> SourceFile {
        SourceFile { path: String::new(), syntax: Syntax::parse(text.into()) }
    }

    pub fn text(&self) -> &str {
        &self.syntax.text
    }

    /// The exceptions that a method's Javadoc names, as written.
    pub fn documented_exceptions(&self, method: &MethodId) -> Vec<String> {
        let javadoc = self.declaration(method).and_then(|declaration| self.syntax.javadoc(declaration));
        let words: Vec<_> = javadoc.map_or("", |javadoc| self.syntax.text_of(javadoc)).split_whitespace().collect();
        let is_tag = |word: &str| ["@throws", "@exception"].contains(&word.trim_start_matches(['/', '*']));
        let name_after = |tag: usize| {
            let name = words[tag + 1..].iter().find(|word| !["*", "{@link", "{@code"].contains(word))?;
            name.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c))
                .next()
                .map(|name| name.trim_end_matches('.').into())
        };
        (0..words.len()).filter(|&index| is_tag(words[index])).filter_map(name_after).collect()
    }

    /// The binary names that a type written in this class could have, the likeliest first.
    pub fn meanings(&self, written: &str, class_name: &str) -> Vec<String> {
        let (first, nested) =
            written.split_once('.').map_or((written, String::new()), |(first, rest)| (first, format!("${rest}")));
        let imports = self.syntax.imports();
        let imported =
            imports.iter().filter(|import| last_segment(&import.name) == first).map(|import| import.name.clone());
        let members = class_name
            .match_indices('$')
            .map(|(end, _)| &class_name[..end])
            .chain([class_name])
            .map(|outer| format!("{outer}${first}"));
        let on_demand = imports.iter().filter_map(|import| import.name.strip_suffix(".*"));
        let packages = [package_of(class_name), "java.lang"].into_iter().chain(on_demand);
        let packaged = packages.map(|package| format!("{package}.{first}").trim_start_matches('.').to_owned());
        imported.chain(members).chain(packaged).map(|name| name + &nested).chain([written.into()]).collect()
    }

    /// Whether the statement on a line, which may span others, calls a method of this name.
    pub fn calls(&self, line: u32, method_name: &str) -> bool {
        let row = line.saturating_sub(1) as usize;
        descendants(self.syntax.root()).any(|node| {
            node.kind() == "method_invocation"
                && self.syntax.name_of(node) == method_name
                && (node.start_position().row..=node.end_position().row).contains(&row)
        })
    }

    pub fn line(&self, line: u32) -> &str {
        self.syntax.text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default()
    }

    fn declaration(&self, method: &MethodId) -> Option<Node<'_>> {
        let class = simple_name(&method.class_name);
        let name = if method.is_constructor() { class } else { &method.name };
        let is_candidate = |node: &Node| {
            is_method(node)
                && self.syntax.name_of(*node) == name
                && self.class_around(*node).is_some_and(|around| around == class || class.parse::<u32>().is_ok())
        };
        let likeness = |node: Node| likeness(parameter_types(&self.syntax, node).as_deref(), method);
        let scored =
            descendants(self.syntax.root()).filter(is_candidate).filter_map(|node| Some((likeness(node)?, node)));
        scored.max_by_key(|(likeness, _)| *likeness).map(|(_, node)| node)
    }

    fn class_around(&self, member: Node) -> Option<&str> {
        let mut around = std::iter::successors(member.parent(), Node::parent);
        around.find(|node| node.kind().ends_with("_declaration")).map(|class| self.syntax.name_of(class))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "package a;
        import java.io.IOException;
        class Parser {
            /** @throws IOException if it ends early
             *  @exception
             *     {@link java.text.ParseException} otherwise */
            @Deprecated int read(java.util.List<int[]> rows, String... names) { return 1; }
            /**@throws Broken.*/
            // Kept for old callers.
            <T> int read(T row, String name) {
                return java.util.Objects.requireNonNull(
                    name).length();
            }
            int read(int row, String name) { return 3; }
            static class Inner { /** @throws IllegalStateException always */ int read(int row, String name) { return 4; } }
        }";

    fn documented(class_name: &str, descriptor: &str) -> Vec<String> {
        let method = MethodId { class_name: class_name.into(), name: "read".into(), descriptor: descriptor.into() };
        SourceFile::parse(SOURCE).documented_exceptions(&method)
    }

    #[test]
    fn finds_the_javadoc_of_the_right_overload() {
        assert_eq!(
            documented("a.Parser", "(Ljava/util/List;[Ljava/lang/String;)I"),
            ["IOException", "java.text.ParseException"]
        );
        assert_eq!(documented("a.Parser", "(Ljava/lang/Object;Ljava/lang/String;)I"), ["Broken"]);
        assert_eq!(documented("a.Parser", "(ILjava/lang/String;)I"), [""; 0]);
        assert_eq!(documented("a.Parser$Inner", "(ILjava/lang/String;)I"), ["IllegalStateException"]);
    }

    #[test]
    fn an_import_comes_before_the_package() {
        let meanings = SourceFile::parse(SOURCE).meanings("IOException", "a.Parser");
        assert_eq!(
            meanings[..4],
            ["java.io.IOException", "a.Parser$IOException", "a.IOException", "java.lang.IOException"]
        );
    }

    #[test]
    fn sees_a_call_from_each_of_its_lines() {
        let source = SourceFile::parse(SOURCE);
        assert_eq!([10, 11, 12, 14].map(|line| source.calls(line, "requireNonNull")), [false, true, true, false]);
    }
}
