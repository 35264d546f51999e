//! Domains, tasks, materials and the questions made from them.

mod material;
mod options;
mod question;
mod task;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use material::{Material, Split};
pub use options::{Choice, Letter, Options};
pub use question::{Question, Rubric, TraitGroup};
pub use task::{AnswerKind, ListItems, Task};

use crate::error::BadInput;

/// A kind of material with its tasks and its rows.
#[derive(Debug, Clone)]
pub struct Domain {
    pub id: String,
    /// Ids of the columns that identify a material, in the order that questions state them.
    pub identity: Vec<String>,
    pub tasks: Vec<Arc<Task>>,
    pub materials: Vec<Arc<Material>>,
    /// The `prompts` folder beside a user's task file.
    pub prompts: Option<PathBuf>,
}

impl Domain {
    /// The question about a material, which need not be one of `materials` or have the truth.
    /// The seed places the truth among the options.
    pub fn question(&self, _material: &Arc<Material>, _task: &Arc<Task>, _seed: u64) -> Question {
        todo!()
    }
    /// The materials that go by a name, id or formula, in any letter case; exact names first.
    pub fn named(&self, _name: &str) -> Vec<&Arc<Material>> {
        todo!()
    }
}

/// Which questions to take. An empty list takes all.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub domains: Vec<String>,
    pub tasks: Vec<String>,
    pub materials: Vec<String>,
    /// Empty means `dev`, except that named materials are then taken from `dev` and `test`.
    pub splits: Vec<Split>,
    /// A seeded sample of this many, spread over tasks and materials, in dataset order.
    pub limit: Option<usize>,
}

/// Domains, and what reading them turned up.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub domains: Vec<Domain>,
    /// What was skipped or reinterpreted, a line each, for the user.
    pub notes: Vec<String>,
}

impl Dataset {
    /// The benchmark compiled into the binary; read once.
    pub fn built_in() -> &'static Self {
        todo!()
    }
    /// What `--data` names: a table, a task file, a folder of them, or `paper`.
    pub fn open(_path: &Path) -> Result<Self, BadInput> {
        todo!()
    }
    pub fn domain(&self, _id: &str) -> Option<&Domain> {
        todo!()
    }
    /// The task with this id, and its domain.
    pub fn task(&self, _id: &str) -> Result<(&Domain, &Arc<Task>), BadInput> {
        todo!()
    }
    /// One question, from any split and with or without a truth.
    pub fn question(&self, _material: &str, _task: &str, _seed: u64) -> Result<Question, BadInput> {
        todo!()
    }
    /// The selected questions that have a truth. Unknown names and an empty result are errors.
    pub fn select(&self, _selection: &Selection, _seed: u64) -> Result<Vec<Question>, BadInput> {
        todo!()
    }
}
