//! Domains, tasks, materials and the questions made from them.

mod adapt;
mod assumed;
mod beside;
mod built_in;
mod check;
mod convert;
mod domain;
mod field;
mod finding;
mod header;
mod hold_out;
mod label;
mod layout;
mod material;
mod names;
mod normalise;
mod number;
mod open;
mod options;
pub mod paper;
mod profile;
mod question;
mod record;
mod replicates;
mod rows;
mod select;
mod setup;
mod steps;
mod table;
mod task;
mod task_file;
#[cfg(test)]
mod tests;
mod traits;
mod unmeasured;
mod validate;
mod value;
mod wording;

pub use domain::Domain;
pub use finding::{Finding, Severity};
pub use hold_out::HoldOutBy;
pub use material::{Material, Split};
pub use number::significant;
pub use options::{Choice, Letter, Options};
pub use question::{Neighbours, Question, Rubric, ShownAnalogue, TraitGroup};
pub use select::Selection;
pub use setup::{Answer, ColumnView, Draft, Preview, Role, Setup};
pub use table::is_table;
pub use table::{OutputCell, OutputFormat};
pub use task::{AnswerKind, ListItems, Task};
pub use traits::Trait;
pub use unmeasured::Unmeasured;
pub use value::{Bound, Form, Measured};

/// Domains, and what reading them turned up.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub domains: Vec<Domain>,
    /// What was skipped or reinterpreted, a line each, for the user.
    pub notes: Vec<String>,
    /// It is a table without a task file, and its built-in tasks are hardly what it was made for.
    pub needs_setup: bool,
    /// The notes in full, for `check`.
    findings: Vec<Finding>,
}

impl Dataset {
    pub fn domain(&self, id: &str) -> Option<&Domain> {
        self.domains.iter().find(|domain| normalise::same_letters(&domain.id, id))
    }
}
