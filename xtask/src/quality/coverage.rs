//! Compares with JaCoCo what production, the suite and the bundle cover.

use std::collections::BTreeMap;

use anyhow::Result;
use roxmltree::{Document, ParsingOptions};

use super::{project::LibraryProject, report::Share};

pub type Gaps = BTreeMap<String, Gap>;

/// What production covers on one line and the suite misses, and how much of that the bundle covers.
pub struct Gap {
    pub branches: Share,
    pub instructions: Share,
}

pub fn new_branches(project: &LibraryProject) -> Result<Share> {
    Ok(gaps(project, &["suite"])?.into_values().map(|gap| gap.branches).sum())
}

/// Returns the gap of each line, keyed as `com/acme/Pricing.java:41`. `suite` names the suite's runs, and may be empty.
/// JaCoCo gives only counts, so what two runs share is derived from their unions.
pub fn gaps(project: &LibraryProject, suite: &[&str]) -> Result<Gaps> {
    let with = |runs: &[&str]| covered(project, &[suite, runs].concat());
    let suite = with(&[])?;
    let with_production = with(&["production"])?;
    let with_bundle = with(&["shipped"])?;
    let with_both = with(&["production", "shipped"])?;
    let gap = |line: &String| {
        let [branches, instructions] = [0, 1].map(|kind| {
            let whole = with_production[line][kind] - suite[line][kind];
            Share { part: whole.saturating_sub(with_both[line][kind] - with_bundle[line][kind]), whole }
        });
        (line.clone(), Gap { branches, instructions })
    };
    Ok(suite.keys().map(gap).collect())
}

/// Counts, for each line, the branches and the instructions that these runs cover together.
fn covered(project: &LibraryProject, runs: &[&str]) -> Result<BTreeMap<String, [usize; 2]>> {
    let xml = project.coverage_xml(runs)?;
    let document = Document::parse_with_options(&xml, ParsingOptions { allow_dtd: true, ..Default::default() })?;
    let mut lines = BTreeMap::new();
    for line in document.descendants().filter(|node| node.has_tag_name("line")) {
        let names: Vec<_> = line.ancestors().filter_map(|node| node.attribute("name")).collect();
        let [number, branches, instructions] =
            ["nr", "cb", "ci"].map(|name| line.attribute(name).unwrap_or_default().parse());
        lines.insert(format!("{}/{}:{}", names[1], names[0], number?), [branches?, instructions?]);
    }
    Ok(lines)
}
