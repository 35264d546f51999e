//! The most common of several values.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The value that most items have. Of equals, the earliest.
pub fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    struct Seen {
        times: usize,
        first: usize,
    }

    let mut seen = BTreeMap::new();
    for (position, item) in items.enumerate() {
        seen.entry(item).or_insert(Seen { times: 0, first: position }).times += 1;
    }
    let (item, _) = seen.into_iter().max_by_key(|(_, seen)| (seen.times, Reverse(seen.first)))?;
    Some(item)
}
