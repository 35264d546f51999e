//! What is slow to work out from a cell, kept for the process: each task of a dataset needs it again.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

const MOST_KEPT: usize = 200_000;

/// A function of a text, with its results so far.
pub(super) struct Memo<T> {
    work_out: fn(&str) -> T,
    known: LazyLock<Mutex<HashMap<String, T>>>,
}

impl<T: Clone> Memo<T> {
    pub const fn new(work_out: fn(&str) -> T) -> Self {
        Self { work_out, known: LazyLock::new(Mutex::default) }
    }

    pub fn get(&self, text: &str) -> T {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = known().get(text) {
            return result.clone();
        }

        let result = (self.work_out)(text);
        let mut known = known();
        if known.len() < MOST_KEPT {
            known.insert(text.to_owned(), result.clone());
        }
        result
    }
}
