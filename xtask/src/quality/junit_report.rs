//! Reads the XML reports that Surefire and JUnit's console write.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::Result;
use evertest_project::Tree;
use roxmltree::{Document, Node};

/// How a test ended. A test that runs several times, with other parameters, has the last of its endings in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Passed,
    Skipped,
    Failed,
}

/// The ending of each test, keyed as `com.acme.PricingTest#total`.
pub type Endings = BTreeMap<String, Ending>;

pub fn read(folder: &Path) -> Result<Endings> {
    let mut endings = Endings::new();
    for file in Tree::open(folder)?.files(".xml")? {
        endings.extend(parse(&fs::read_to_string(folder.join(file))?)?);
    }
    Ok(endings)
}

fn parse(xml: &str) -> Result<Endings> {
    let mut endings = Endings::new();
    for case in Document::parse(xml)?.descendants().filter(|node| node.has_tag_name("testcase")) {
        let [class, name] = ["classname", "name"].map(|name| case.attribute(name).unwrap_or_default());
        let method = name.split('(').next().unwrap_or(name);
        let worst = endings.entry(format!("{class}#{method}")).or_insert(Ending::Passed);
        *worst = ending(case).max(*worst);
    }
    Ok(endings)
}

fn ending(case: Node) -> Ending {
    let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
    if has("failure") || has("error") {
        Ending::Failed
    } else if has("skipped") {
        Ending::Skipped
    } else {
        Ending::Passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_has_the_worst_ending_of_its_runs() {
        let xml = r#"<testsuite>
            <testcase classname="A" name="a()"><system-out/></testcase>
            <testcase classname="A" name="b(int)[1]"><error/></testcase>
            <testcase classname="A" name="b(int)[2]"/>
            <testcase classname="A" name="c"><skipped/></testcase>
        </testsuite>"#;
        let expected = [("A#a", Ending::Passed), ("A#b", Ending::Failed), ("A#c", Ending::Skipped)];
        assert_eq!(parse(xml).unwrap(), Endings::from(expected.map(|(test, ending)| (test.to_owned(), ending))));
    }
}
