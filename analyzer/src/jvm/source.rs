//! Answers the core's questions about the project's sources.

use evertest_core::{
    java::{Author, Condition, Jvm, Source, Term, TimeUse},
    judge::authorship::{SourceFacts, author_of},
};
use evertest_proto::{MethodId, package_of};

use super::ModuleSession;

/// A source file that cannot be read counts as missing here. The judge stage has read it before, and reported the error.
impl Source for ModuleSession<'_> {
    fn author_of(&self, method: &MethodId) -> Author {
        self.authors
            .get(method, &self.verifier.dependencies, || self.find_author(method).ok_or(()))
            .unwrap_or(Author::Person)
    }

    fn conditions(&self, method: &MethodId, line: u32) -> Vec<Condition> {
        self.source(&method.class_name).ok().flatten().map(|file| file.conditions(method, line)).unwrap_or_default()
    }

    fn returned(&self, method: &MethodId, line: u32) -> Option<Term> {
        self.source(&method.class_name).ok()??.returned(method, line)
    }

    fn variables_for(&self, method: &MethodId, callee: &str) -> Vec<String> {
        self.source(&method.class_name)
            .ok()
            .flatten()
            .map(|file| file.variables_for(method, callee))
            .unwrap_or_default()
    }

    fn uses_of_the_time(&self, method: &MethodId) -> Vec<TimeUse> {
        self.source(&method.class_name).ok().flatten().map_or(vec![TimeUse::Other], |it| it.uses_of_the_time(method))
    }
}

impl ModuleSession<'_> {
    fn find_author(&self, method: &MethodId) -> Option<Author> {
        let class = self.verifier.class(&method.class_name)?;
        let path = format!("/{}/{}", package_of(&class.name).replace('.', "/"), class.source_file).replace("//", "/");
        let file = self.source(&class.name).ok().flatten().filter(|file| file.path.ends_with(".java"));
        let facts = SourceFacts {
            preamble: file.as_ref().map_or("", |file| file.preamble()),
            is_marked: file.as_ref().is_some_and(|file| file.is_marked_as_generated(method)),
            is_in_build_folder: self.context.generated_sources.iter().any(|generated| generated.ends_with(&path)),
            is_undeclared: file.as_ref().is_some_and(|file| file.lacks(method)),
        };
        self.method(method, |info| author_of(&self.classes(), &class, info, &facts))
    }
}
