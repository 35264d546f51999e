//! The task file, which defines a domain.

use std::sync::Arc;

use serde::Deserialize;

use super::{Task, Trait};

/// A domain's definition, as written in TOML.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskFile {
    pub domain: String,
    /// Relative to the task file.
    pub table: Option<String>,
    pub identity: Vec<Column>,
    #[serde(default)]
    pub columns: Vec<Column>,
    #[serde(default)]
    pub traits: Vec<Trait>,
    pub tasks: Vec<Arc<Task>>,
}

/// A column that is no task: identity, a given, a trait or an id.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Column {
    pub id: String,
    pub name: String,
    pub unit: Option<String>,
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Whether a user may name a material by this column's value.
    #[serde(default)]
    pub names_material: bool,
}
