//! Prepares the maps that ignore the case of their keys, such as the rows of a query, for a test that writes plain maps.

use evertest_catalog::CASE_INSENSITIVE_MAP_CLASSES;
use evertest_proto::{Capture, value::Kind};

use crate::{java::Classes, values::stand_ins::text_of};

/// Spells each key of such an input as the class under test does. A database often gives a column's name in capitals.
pub fn respell_keys(classes: Classes, focal_class: &str, capture: &mut Capture) {
    let before = capture.before.iter_mut().flat_map(|state| &mut state.heap).flat_map(|heap| &mut heap.nodes);
    let after = capture.after.iter_mut().flat_map(|state| &mut state.heap).flat_map(|heap| &mut heap.nodes);
    let inputs = before.chain(after.filter(|node| node.earlier.is_some()));
    let maps = Vec::from_iter(inputs.filter(|node| CASE_INSENSITIVE_MAP_CLASSES.matches(&node.r#type)));
    let Some(class) = (!maps.is_empty()).then(|| classes.get(focal_class)).flatten() else { return };
    let constants = Vec::from_iter(class.methods.iter().flat_map(|method| &method.constants).filter_map(text_of));
    for key in maps.into_iter().flat_map(|map| map.items.iter_mut().step_by(2)) {
        let recorded = text_of(key).unwrap_or_default();
        if let Some(spelled) = constants.iter().find(|constant| constant.eq_ignore_ascii_case(&recorded)) {
            key.kind = Some(Kind::Text(spelled.as_str().into()));
        }
    }
}
