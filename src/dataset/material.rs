//! A material: one row of a dataset.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a material is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    /// For tuning.
    Dev,
    /// For the final measurement.
    Test,
    /// Only for worked examples; never scored.
    Example,
}

/// One molecule, enzyme, crystal or other thing that questions are about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// Unique in its domain, and accepted by `ask`.
    pub name: String,
    pub split: Split,
    /// Known values by column id: identity, truths in their task's unit, and further columns.
    pub values: BTreeMap<String, String>,
}

impl Material {
    pub fn value(&self, column: &str) -> Option<&str> {
        self.values.get(column).map(String::as_str)
    }
}
