//! A list task's own names for its items.

use super::items::{self, Item};
use super::plain::plain_text;
use crate::dataset::{AnswerKind, ListItems, Task};

pub struct Glossary {
    pub kind: ListItems,
    /// Each name that the task file gives, the usual ones too.
    entries: Vec<Entry>,
}

struct Entry {
    name: Item,
    usual: Item,
}

impl Glossary {
    pub fn of(task: &Task) -> Self {
        let AnswerKind::List { items: kind, synonyms, .. } = &task.answer else {
            return Self { kind: ListItems::Names, entries: Vec::new() };
        };

        let item = |name: &String| Item::new(&plain_text(name), *kind);
        let mut entries = Vec::new();
        for (usual, others) in synonyms {
            let names = [usual].into_iter().chain(others);
            entries.extend(names.map(|name| Entry { name: item(name), usual: item(usual) }));
        }
        Self { kind: *kind, entries }
    }

    pub fn names(&self) -> impl Iterator<Item = Item> {
        self.entries.iter().map(|entry| entry.name.clone())
    }

    /// The items under their usual names, each once.
    pub fn usual(&self, said: impl IntoIterator<Item = Item>) -> Vec<Item> {
        items::distinct(said.into_iter().map(|item| {
            let entry = self.entries.iter().find(|entry| entry.name.is_same(&item));
            entry.map_or(item, |entry| entry.usual.clone())
        }))
    }

    /// The items of a truth, under their usual names.
    pub fn items(&self, truth: &str) -> Vec<Item> {
        self.usual(items::of_truth(&plain_text(truth), self.kind))
    }
}
