//! Domains, tasks, materials and the questions made from them.

mod domain;
mod material;
mod options;
mod question;
mod select;
mod task;
mod task_file;
mod traits;
mod wording;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

pub use domain::Domain;
pub use material::{Material, Split};
pub use options::{Choice, Letter, Options};
pub use question::{Question, Rubric, TraitGroup};
pub use select::Selection;
pub use task::{AnswerKind, ListItems, Task};
pub use traits::Trait;

use crate::error::{BadInput, bad_input};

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
        static BUILT_IN: LazyLock<Dataset> = LazyLock::new(|| Dataset {
            domains: ["molecule", "enzyme", "crystal"].into_iter().filter_map(built_in).collect(),
            notes: Vec::new(),
        });
        &BUILT_IN
    }

    /// What `--data` names: a table, a task file, a folder of them, or `paper`.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        Err(bad_input!("{}: this build reads only the built-in data", path.display()))
    }

    pub fn domain(&self, id: &str) -> Option<&Domain> {
        self.domains.iter().find(|domain| material::same_letters(&domain.id, id))
    }

    /// The traits that reports can group by, each id once.
    pub fn traits(&self) -> Vec<&Trait> {
        let mut traits: Vec<&Trait> = Vec::new();
        for one in self.domains.iter().flat_map(|domain| &domain.traits) {
            if traits.iter().all(|known| known.id != one.id) {
                traits.push(one);
            }
        }
        traits
    }
}

impl Task {
    /// The truth that a cell holds, as the file reader takes it; `None` for an unknown one.
    pub fn clean_truth(&self, cell: &str) -> Result<Option<String>, String> {
        Ok(Some(cell.trim().to_owned()).filter(|truth| !truth.is_empty()))
    }
}

fn built_in(id: &str) -> Option<Domain> {
    static DATA: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/data");
    let text = |extension: &str| DATA.get_file(format!("{id}.{extension}"))?.contents_utf8();
    let mut domain = Domain::new(&toml::from_str(text("toml")?).expect("a valid task file"));
    for row in csv::Reader::from_reader(text("csv")?.as_bytes()).deserialize() {
        let mut values: BTreeMap<String, String> = row.expect("a valid table");
        values.retain(|_, value| !value.is_empty() && value != "N/A");
        let split = values.remove("split")?.parse().ok()?;
        let name = values.get("name").or(values.get("formula"))?.clone();
        domain.materials.push(Arc::new(Material { name, split, values }));
    }
    Some(domain)
}
