//! Converting a value between two units that are given as text.

use std::cell::RefCell;

use unicode_normalization::UnicodeNormalization;

use crate::chem::units::Unit;

/// A value in another unit. A unit that chemprompt does not know still converts to itself.
pub(super) fn convert(value: f64, from: &str, to: &str) -> Option<f64> {
    let spelling = |unit: &str| unit.nfkc().filter(|c| !" ^".contains(*c)).collect::<String>();
    if from == to {
        return Some(value);
    }
    match (known_unit(from), known_unit(to)) {
        (Some(from), Some(to)) => from.convert(value, to),
        _ => (spelling(from) == spelling(to)).then_some(value),
    }
}

/// A table names the same few units in every row, so each is parsed once.
fn known_unit(text: &str) -> Option<Unit> {
    const REMEMBERED: usize = 32;
    thread_local!(static UNITS: RefCell<Vec<(String, Option<Unit>)>> = RefCell::default());
    UNITS.with_borrow_mut(|units| {
        if let Some((_, unit)) = units.iter().find(|(known, _)| known == text) {
            return *unit;
        }
        let unit = Unit::parse(text);
        units.truncate(REMEMBERED);
        units.insert(0, (text.to_owned(), unit));
        unit
    })
}
