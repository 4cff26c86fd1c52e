//! Merges the tests of one method that differ only in their literals into a parameterized test.

use std::collections::{BTreeMap, BTreeSet};

use evertest_core::{emit::TABLE_NAME, synthesis::naming::table_name};
use evertest_project::{MARKER, TestMethod};
use evertest_proto::{BehaviourId, BundledTest, TableRow};

/// Two tests read as well by themselves, and their names say more.
const FEWEST_ROWS: usize = 3;

/// The tests that share one method, each with its row.
pub struct Table<'a> {
    pub rows: Vec<(&'a BundledTest, &'a TableRow)>,
}

/// Groups the tests that have the same code, unless they all expect the same. The test of a crash stands by itself.
pub fn tables(tests: &[BundledTest]) -> Vec<Table<'_>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for bundled in tests.iter().filter(|it| it.crash.is_empty()) {
        if let Some(analysis) = bundled.analysis.as_ref().filter(|it| it.symptom.is_none())
            && let Some(row) = analysis.test.as_ref().and_then(|test| test.row.as_ref())
        {
            groups
                .entry((&analysis.module, &bundled.method, &row.code, &row.imports))
                .or_default()
                .push((bundled, row));
        }
    }
    let tables = groups.into_values().map(|rows| Table { rows });
    tables.filter(|it| it.rows.len() >= FEWEST_ROWS && it.varies(it.rows[0].1.columns.len() - 1)).collect()
}

impl Table<'_> {
    pub fn method(&self, javadoc: &str) -> TestMethod {
        let mut rows = Vec::from_iter(self.rows.iter().map(|(bundled, row)| (BehaviourId(bundled.id.clone()), *row)));
        rows.sort_by_cached_key(|(_, row)| Vec::from_iter(row.cells.iter().map(|it| (it.len(), it))));
        TestMethod {
            id: rows[0].0.clone(),
            imports: rows[0].1.imports.clone(),
            code: format!("{javadoc}\n{}", parameterized_test(&self.name(), &rows)),
            class_annotations: Vec::new(),
            members: Vec::new(),
        }
    }

    fn name(&self) -> String {
        let (bundled, row) = self.rows[0];
        let inputs = row.columns.iter().enumerate().take(row.columns.len() - 1);
        let deciding = Vec::from_iter(inputs.filter(|(column, _)| self.varies(*column)).map(|(_, name)| name.as_str()));
        let style = bundled.analysis.iter().flat_map(|it| &it.test).next().map(|test| test.name_style());
        table_name(bundled.method.rsplit('#').next().unwrap_or_default(), &deciding, style.unwrap_or_default())
    }

    fn varies(&self, column: usize) -> bool {
        BTreeSet::from_iter(self.rows.iter().map(|(_, row)| &row.cells[column])).len() > 1
    }
}

/// Writes the method for rows that have the same code. Each row has the id of its test, so that a reviewer can delete one.
pub fn parameterized_test(name: &str, rows: &[(BehaviourId, &TableRow)]) -> String {
    let line = |(id, row): &(BehaviourId, &TableRow)| {
        format!("    \"{}\", // {MARKER}{id}\n", row.cells.join(", ").trim_end())
    };
    let method = rows[0].1.code.replacen(&format!("void {TABLE_NAME}("), &format!("void {name}("), 1);
    format!("@ParameterizedTest\n@CsvSource({{\n{}}})\n{method}", String::from_iter(rows.iter().map(line)))
}
