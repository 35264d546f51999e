//! Finding questions by parts of their material's and their task's names.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::entry::{Entry, Pick, entries};
use crate::dataset::Domain;
use crate::engine::Setup;
use crate::tui::dialog::ranked;

const ALSO_KNOWN_BY: [&str; 6] =
    ["formula", "molecular_formula", "ec", "uniprot_id", "mp_id", "id"];
/// What a material's whole name adds to the score of a match.
const EXACT_BONUS: u32 = 100;

/// The materials of one setup. On a large table a search takes too long for the thread that draws.
pub struct Index {
    setup: Setup,
    /// Every material, with the text that it is found by. The first search makes it.
    names: OnceLock<Vec<(Entry, String)>>,
}

#[derive(Default)]
pub struct Found {
    /// The best first.
    entries: Vec<Entry>,
    /// By domain, the task that the last words name.
    tasks: BTreeMap<usize, NamedTask>,
    score: u32,
}

struct NamedTask {
    id: String,
    score: u32,
}

/// Sorts the best match first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_inexact: bool,
    score: Reverse<u32>,
    tie: usize,
    entry: Entry,
}

impl Found {
    pub fn count(&self) -> usize {
        self.entries.len()
    }
}

impl Index {
    pub fn new(setup: Setup) -> Self {
        Self { setup, names: OnceLock::new() }
    }

    /// Tries each division of the words into a material and a task.
    pub fn search(&self, text: &str) -> Found {
        let words: Vec<&str> = text.split_whitespace().collect();
        let divisions = (0..=words.len())
            .map(|at| self.matching(&words[..at].join(" "), &words[at..].join(" ")));
        let best = divisions.filter(|found| found.count() > 0).max_by_key(|found| found.score);
        best.unwrap_or_default()
    }

    /// The question at this place among what a search found.
    pub fn pick(&self, found: &Found, at: usize) -> Option<Pick> {
        let entry = found.entries.get(at)?;
        Some(entry.pick(&found.tasks.get(&entry.domain)?.id, &self.setup))
    }

    fn names(&self) -> &[(Entry, String)] {
        let with_names = |entry: Entry| {
            let material = entry.material_in(&self.setup);
            let others = ALSO_KNOWN_BY.iter().filter_map(|column| material.value(column));
            (entry, others.fold(material.name.clone(), |names, other| names + " " + other))
        };
        self.names.get_or_init(|| entries(&self.setup).into_iter().map(with_names).collect())
    }

    fn matching(&self, material: &str, task: &str) -> Found {
        let mut tasks = BTreeMap::new();
        for (at, domain) in self.setup.workspace.dataset.domains.iter().enumerate() {
            if let Some(named) = self.best_task(domain, task) {
                tasks.insert(at, named);
            }
        }
        let possible: Vec<_> =
            self.names().iter().filter(|(entry, _)| tasks.contains_key(&entry.domain)).collect();

        let mut ranks = Vec::new();
        for (index, score) in ranked(material, possible.iter().map(|(_, names)| names)) {
            let (entry, _) = *possible[index];
            let name = &entry.material_in(&self.setup).name;
            // Without a material's name, the selected one stays.
            let is_other = *name != self.setup.material;
            ranks.push(Rank {
                is_inexact: !name.eq_ignore_ascii_case(material),
                score: Reverse(score + tasks[&entry.domain].score),
                tie: if material.is_empty() { is_other.into() } else { name.len() },
                entry,
            });
        }
        ranks.sort_unstable();

        let score = match ranks.first() {
            Some(Rank { is_inexact: true, score: Reverse(score), .. }) => *score,
            Some(Rank { is_inexact: false, score: Reverse(score), .. }) => score + EXACT_BONUS,
            None => 0,
        };
        Found { entries: ranks.into_iter().map(|rank| rank.entry).collect(), tasks, score }
    }

    /// Without words, the selected task stays.
    fn best_task(&self, domain: &Domain, words: &str) -> Option<NamedTask> {
        let names = domain.tasks.iter().map(|task| format!("{} {}", task.label(), task.name));
        let order =
            |(index, score): &(usize, u32)| (Reverse(*score), domain.tasks[*index].id.len());
        let (index, score) = ranked(words, names).into_iter().min_by_key(order)?;
        let id = if words.is_empty() { &self.setup.task } else { &domain.tasks[index].id };
        Some(NamedTask { id: id.clone(), score })
    }
}
