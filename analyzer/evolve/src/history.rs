//! What the repository's history knows: production methods that were changed, each with a test that calls it.

use std::{cell::OnceCell, collections::BTreeMap, fs, path::PathBuf};

use anyhow::Result;
use evertest_analyzer::replace;
use evertest_config::Config;
use evertest_model::evolve::Example;
use evertest_project::{
    Repository,
    outline::{Method, Outline},
    syntax::{Syntax, descendants},
};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::likeness::Bag;

const MOST_COMMITS: usize = 500;
/// A larger commit is a sweep, and its changes have little to do with each other.
const MOST_FILES: usize = 20;
const MOST_PAIRS_A_COMMIT: usize = 10;

pub struct History<'a> {
    repository: &'a Repository,
    cache: PathBuf,
    pairs: OnceCell<Vec<(String, Pair)>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pair {
    /// The test's old code and its new, which are the same if it needed no change.
    test: [String; 2],
    method: [String; 2],
}

/// A change's edits to the syntax tree, and the words in its changed lines.
struct Shape([Bag; 2]);

impl<'a> History<'a> {
    pub fn new(repository: &'a Repository, config: &Config) -> Self {
        History { repository, cache: config.data_folder().join("history.json"), pairs: OnceCell::new() }
    }

    /// The commit in which a test was updated for the change that is most like this one, with how alike, from 0 to 1.
    pub fn most_like(&self, old: &str, new: &str) -> Result<Option<(&str, Example, f64)>> {
        let shape = Shape::of(old, new);
        let updated = self.pairs()?.iter().filter(|(_, pair)| pair.test[0] != pair.test[1]);
        let scored =
            updated.map(|(commit, pair)| (commit, pair, shape.likeness(&Shape::of(&pair.method[0], &pair.method[1]))));
        Ok(scored
            .max_by(|a, b| a.2.total_cmp(&b.2))
            .map(|(commit, pair, likeness)| (commit.as_str(), pair.example(), likeness)))
    }

    /// At most so many whose test was updated, and as many whose test was not, each of another commit.
    pub fn sample(&self, most: usize) -> Result<Vec<Example>> {
        let mut sample = Vec::new();
        for is_updated in [true, false] {
            let mut pairs =
                Vec::from_iter(self.pairs()?.iter().filter(|(_, it)| (it.test[0] != it.test[1]) == is_updated));
            pairs.dedup_by_key(|(commit, _)| commit);
            sample.extend(pairs.into_iter().take(most).map(|(_, pair)| pair.example()));
        }
        Ok(sample)
    }

    /// Each commit is read once. The cache holds nothing that git does not.
    fn pairs(&self) -> Result<&[(String, Pair)]> {
        if let Some(pairs) = self.pairs.get() {
            return Ok(pairs);
        }
        let cached = fs::read(&self.cache).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let (mut cached, mut mined): (BTreeMap<String, Vec<Pair>>, _) = (cached.unwrap_or_default(), Vec::new());
        for (commit, files) in self.repository.edits(MOST_COMMITS)? {
            let pairs = cached.remove(&commit).map_or_else(|| self.mine(&commit, &files), Ok)?;
            mined.push((commit, pairs));
        }
        replace(&self.cache, &serde_json::to_vec(&BTreeMap::from_iter(mined.iter().cloned()))?)?;
        let pairs = mined.into_iter().flat_map(|(commit, pairs)| pairs.into_iter().map(move |it| (commit.clone(), it)));
        Ok(self.pairs.get_or_init(|| pairs.collect()))
    }

    fn mine(&self, commit: &str, files: &[String]) -> Result<Vec<Pair>> {
        let is_test =
            |file: &String| file.ends_with("Test.java") || file.split('/').any(|it| ["test", "tests"].contains(&it));
        if files.len() > MOST_FILES || files.iter().all(is_test) || !files.iter().any(is_test) {
            return Ok(Vec::new());
        }
        let (mut old, mut new) = (Outline::default(), Outline::default());
        for file in files {
            old.add(&self.repository.file(&format!("{commit}^"), file)?, is_test(file));
            new.add(&self.repository.file(commit, file)?, is_test(file));
        }
        let now = |method: &Method| {
            let is_new = |it: &&Method| old.of_class(&it.class_name).all(|old| old.signature != it.signature);
            let likeness = |it: &Method| Bag::of_words(&it.code).likeness(&Bag::of_words(&method.code));
            let same = new.of_class(&method.class_name).find(|it| it.signature == method.signature);
            let renamed =
                || new.of_class(&method.class_name).filter(is_new).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            same.or_else(renamed).map(|it| [method.code.clone(), it.code.clone()])
        };
        let mut pairs = Vec::new();
        for method in old.methods.iter().filter(|it| !it.is_in_tests) {
            let Some(code) = now(method).filter(|[old, new]| old != new) else { continue };
            let tests = old.callers(method).filter(|it| it.is_test).filter_map(now);
            pairs.extend(tests.map(|test| Pair { test, method: code.clone() }));
        }
        pairs.truncate(MOST_PAIRS_A_COMMIT);
        Ok(pairs)
    }
}

impl Pair {
    fn example(&self) -> Example {
        let [method, test] = [&self.method, &self.test].map(|[old, new]| line_diff(old, new));
        let is_updated = self.test[0] != self.test[1];
        Example { method, test: if is_updated { test } else { self.test[0].clone() }, is_updated }
    }
}

impl Shape {
    fn of(old: &str, new: &str) -> Shape {
        let mut counts = BTreeMap::<_, i32>::new();
        for (code, sign) in [(old, -1), (new, 1)] {
            let syntax = Syntax::parse(format!("class A {{ {code} }}"));
            for node in descendants(syntax.root()).filter(|it| !it.is_extra()) {
                let text = if node.child_count() == 0 { syntax.text_of(node) } else { "" };
                *counts.entry((node.parent().map(|it| it.kind_id()), node.kind_id(), text.to_owned())).or_default() +=
                    sign;
            }
        }
        let edits = counts
            .into_iter()
            .filter(|(_, count)| *count != 0)
            .map(|((parent, kind, _), count)| (parent, kind, count > 0));
        let lines = String::from_iter(line_diff(old, new).lines().filter(|it| it.starts_with(['+', '-'])));
        Shape([Bag::of(edits), Bag::of_words(&lines)])
    }

    /// Words mostly tell the class, and so weigh less.
    fn likeness(&self, other: &Shape) -> f64 {
        (2.0 * self.0[0].likeness(&other.0[0]) + self.0[1].likeness(&other.0[1])) / 3.0
    }
}

pub fn line_diff(old: &str, new: &str) -> String {
    TextDiff::from_lines(&format!("{old}\n"), &format!("{new}\n")).unified_diff().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_the_same_form_is_nearer_than_one_with_the_same_words() {
        let change = Shape::of("int total(int n) { return n; }", "int total(int n, Tax tax) { return n; }");
        let same_form = Shape::of("void send(Mail m) { go(m); }", "void send(Mail m, Clock clock) { go(m); }");
        let same_words =
            Shape::of("int total(int n, Tax tax) { return n; }", "int total(int n, Tax tax) { return n + 1; }");
        assert!(change.likeness(&same_form) > change.likeness(&same_words) + 0.3);
    }
}
