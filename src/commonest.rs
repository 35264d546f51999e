//! The most common of several values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The value that most items have. Of equals, the earliest.
pub fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = BTreeMap::new();
    for (position, item) in items.enumerate() {
        seen.entry(item).or_insert((0, Reverse(position))).0 += 1;
    }
    seen.into_iter().max_by_key(|(_, rank)| *rank).map(|(item, _)| item)
}
