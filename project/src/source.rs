//! Reads from the sources what the class files lack, such as Javadoc and parameter names.

use std::{cell::OnceCell, collections::HashMap, ops::Range, rc::Rc};

use anyhow::Result;
use evertest_catalog::GENERATED_ANNOTATIONS;
use evertest_proto::{MethodId, package_of, simple_name};
use tree_sitter::Node;

use crate::{
    Encoding, Project, Tree,
    signature::{is_method, match_score, parameter_types},
    syntax::{Syntax, children, descendants, last_segment},
};

/// Finds the source files of the project's classes, and caches them.
pub struct Sources {
    trees: Vec<(Tree, Encoding)>,
    parsed: HashMap<String, Option<Rc<SourceFile>>>,
}

pub struct SourceFile {
    /// The path within its source folder, such as `com/acme/Pricing.java`.
    pub path: String,
    pub(crate) syntax: Syntax,
    /// Maps a name to the byte ranges of the methods and constructors that have it.
    methods: OnceCell<HashMap<String, Vec<Range<usize>>>>,
}

/// What a method's source says of it, outside its body.
pub struct Header {
    pub javadoc: String,
    pub annotations: Vec<String>,
    pub parameter_names: Vec<String>,
    pub is_varargs: bool,
}

impl Sources {
    pub fn open(project: &Project) -> Result<Sources> {
        let mut trees = Vec::new();
        for module in &project.modules {
            for root in &module.sources {
                trees.push((Tree::open(root)?, module.encoding()));
            }
        }
        Ok(Sources { trees, parsed: HashMap::new() })
    }

    /// Finds the file that declares a class. `file_name` is the one that its class file names, or is empty.
    pub fn of(&mut self, class_name: &str, file_name: &str) -> Result<Option<Rc<SourceFile>>> {
        let path = Sources::path_of(class_name, file_name);
        // A scenario's class name must not lead out of the sources.
        if path.split('/').any(|part| ["", ".."].contains(&part)) {
            return Ok(None);
        }
        if !self.parsed.contains_key(&path) {
            // By Kotlin's convention, the folders of the packages that all files share are left out.
            let shortened = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
            let places = Vec::from_iter([&*path].into_iter().chain(shortened.filter(|_| path.ends_with(".kt"))));
            let declaration = format!("package {}", package_of(class_name));
            let read = |(tree, encoding): &mut (Tree, Encoding)| {
                let text_at = |place: &&str| {
                    let text = tree.read(place).map(|bytes| Some(encoding.decode(&bytes?)));
                    text.map(|text| text.filter(|text| **place == path || text.contains(&declaration))).transpose()
                };
                places.iter().find_map(text_at)
            };
            let text = self.trees.iter_mut().find_map(read).transpose()?;
            let parse = |text: String| SourceFile { path: path.clone(), ..SourceFile::parse(&text) };
            self.parsed.insert(path.clone(), text.map(parse).map(Rc::new));
        }
        Ok(self.parsed[&path].clone())
    }

    /// Returns where [`Sources::of`] looks, below each source folder.
    pub fn path_of(class_name: &str, file_name: &str) -> String {
        let top_level = format!("{}.java", simple_name(class_name.split('$').next().unwrap_or(class_name)));
        let file_name = if file_name.is_empty() { &top_level } else { file_name };
        format!("{}/{file_name}", package_of(class_name).replace('.', "/")).trim_start_matches('/').to_owned()
    }
}

impl SourceFile {
    pub fn parse(text: &str) -> SourceFile {
        SourceFile { path: String::new(), syntax: Syntax::parse(text.into()), methods: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        &self.syntax.text
    }

    /// Kotlin is parsed as Java, which is right only for the expressions that the two languages share.
    pub(crate) fn is_kotlin(&self) -> bool {
        self.path.ends_with(".kt")
    }

    pub fn header(&self, method: &MethodId) -> Option<Header> {
        let (syntax, declaration) = (&self.syntax, self.declaration(method)?);
        let parameters = Vec::from_iter(
            declaration
                .child_by_field_name("parameters")
                .into_iter()
                .flat_map(children)
                .filter(|it| it.kind().ends_with("_parameter")),
        );
        let name = |parameter: &Node| {
            syntax
                .name_of(children(*parameter).find(|it| it.kind() == "variable_declarator").unwrap_or(*parameter))
                .into()
        };
        Some(Header {
            javadoc: syntax.javadoc(declaration).map_or("", |javadoc| syntax.text_of(javadoc)).into(),
            annotations: syntax.annotations(declaration).into_iter().map(String::from).collect(),
            parameter_names: parameters.iter().map(name).collect(),
            is_varargs: parameters.last().is_some_and(|last| last.kind() == "spread_parameter"),
        })
    }

    /// Returns the exceptions that a method's Javadoc names, as written.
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

    /// Returns the binary names that a type written in this class could have, the likeliest first.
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
        if self.is_kotlin() {
            return self.line(line).contains(&format!("{method_name}("));
        }
        descendants(self.syntax.root()).any(|node| {
            node.kind() == "method_invocation"
                && self.syntax.name_of(node) == method_name
                && (node.start_position().row..=node.end_position().row).contains(&row)
        })
    }

    /// Returns the text above the members of the file's first class, where a generator leaves its notice.
    pub fn preamble(&self) -> &str {
        let body = children(self.syntax.root()).find_map(|node| node.child_by_field_name("body"));
        &self.text()[..body.map_or(0, |body| body.start_byte())]
    }

    /// Whether a method or a class around it has `@Generated`, or MyBatis Generator's tag in its Javadoc.
    pub fn is_marked_as_generated(&self, method: &MethodId) -> bool {
        let is_marked = |declaration: Node| {
            let javadoc = self.syntax.javadoc(declaration).map_or("", |it| self.syntax.text_of(it));
            self.syntax.annotations(declaration).into_iter().any(|it| GENERATED_ANNOTATIONS.has_simple_name(it))
                || ["@mbg.generated", "@mbggenerated"].iter().any(|tag| javadoc.contains(tag))
        };
        let first_class = || children(self.syntax.root()).find(|node| node.child_by_field_name("body").is_some());
        std::iter::successors(self.declaration(method).or_else(first_class), Node::parent).any(is_marked)
    }

    /// Whether the file has no method of this name or no such constructor, as when an annotation processor has added it to the class file.
    pub fn lacks(&self, method: &MethodId) -> bool {
        let is_implicit = method.name.starts_with('<') || method.name.contains('$') || self.syntax.root().has_error();
        (!is_implicit && !self.methods().contains_key(&method.name)) || self.lacks_constructor(method)
    }

    /// The compiler itself adds constructors only to records, enums and classes that declare none, and gives the last kind no
    /// parameters but the outer object and captured variables.
    fn lacks_constructor(&self, method: &MethodId) -> bool {
        let (class, outer) = (simple_name(&method.class_name), method.class_name.rsplit_once('$').map(|it| it.0));
        let types = method.parameter_types();
        let written = types.len() - usize::from(outer.is_some() && types.first().map(String::as_str) == outer);
        let is_its_class = |node: Node| node.kind() == "class_declaration" && self.syntax.name_of(node) == class;
        let may_be_it = |at: &Range<usize>| {
            let node = self.syntax.root().named_descendant_for_byte_range(at.start, at.end);
            let declared = node.and_then(|node| parameter_types(&self.syntax, node));
            declared.is_none_or(|declared| (written..=types.len()).contains(&declared.len()))
        };
        method.is_constructor()
            && written > 0
            && !self.syntax.root().has_error()
            && !self.methods().get(class).is_some_and(|all| all.iter().any(may_be_it))
            && descendants(self.syntax.root()).any(is_its_class)
    }

    pub fn line(&self, line: u32) -> &str {
        self.syntax.text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default()
    }

    pub(crate) fn declaration(&self, method: &MethodId) -> Option<Node<'_>> {
        let class = simple_name(&method.class_name);
        let name = if method.is_constructor() { class } else { &method.name };
        let overloads = self
            .methods()
            .get(name)?
            .iter()
            .filter_map(|at| self.syntax.root().named_descendant_for_byte_range(at.start, at.end));
        let own = overloads.filter(|node| {
            self.class_around(*node).is_some_and(|around| around == class || class.parse::<u32>().is_ok())
        });
        let scored =
            own.filter_map(|node| Some((match_score(parameter_types(&self.syntax, node).as_deref(), method)?, node)));
        scored.max_by_key(|(match_score, _)| *match_score).map(|(_, node)| node)
    }

    fn methods(&self) -> &HashMap<String, Vec<Range<usize>>> {
        self.methods.get_or_init(|| {
            let mut methods = HashMap::<_, Vec<_>>::new();
            for node in descendants(self.syntax.root()).filter(is_method) {
                methods.entry(self.syntax.name_of(node).into()).or_default().push(node.byte_range());
            }
            methods
        })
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
    fn every_line_ending_reads_alike() {
        let folder = tempfile::tempdir().unwrap();
        let descriptor = "(Ljava/lang/Object;Ljava/lang/String;)I".into();
        let method = MethodId { class_name: "Parser".into(), name: "read".into(), descriptor };
        for ending in ["\n", "\r\n", "\r"] {
            std::fs::write(folder.path().join("Parser.java"), SOURCE.replace('\n', ending)).unwrap();
            let modules = vec![crate::Module { sources: vec![folder.path().into()], ..Default::default() }];
            let source = Sources::open(&Project { modules, tool: None }).unwrap().of("Parser", "").unwrap().unwrap();
            assert_eq!(source.documented_exceptions(&method), ["Broken"], "{ending:?}");
            assert!(source.calls(11, "requireNonNull"), "{ending:?}");
        }
    }

    #[test]
    fn a_constructor_is_lacking_if_neither_the_source_nor_the_compiler_gives_it() {
        let source =
            SourceFile::parse("class Order<Id> { Order(Id id, int... lines) {} class Line {} record Key(int id) {} }");
        let lacks = |class: &str, descriptor: &str| {
            source.lacks(&MethodId { class_name: class.into(), name: "<init>".into(), descriptor: descriptor.into() })
        };
        assert!(lacks("Order", "(J)V") && lacks("Order$Line", "(LOrder;I)V"));
        assert!(!lacks("Order", "(Ljava/lang/Object;[I)V"));
        assert!(!lacks("Order$Line", "(LOrder;)V") && !lacks("Order$Key", "(I)V") && !lacks("Order$1Local", "(I)V"));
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
