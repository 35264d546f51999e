//! Traits: properties of a material that reports can group by.

use serde::{Deserialize, Serialize};

use super::{Choice, Material, TraitGroup};
use crate::chem::{self, Formula};

/// A way to sort materials into groups.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trait {
    pub id: String,
    pub name: String,
    pub(super) column: String,
    derive: Option<Derive>,
    /// Bins numbers. Without edges each value is a group.
    #[serde(default)]
    pub(super) edges: Vec<f64>,
}

/// What to compute from the column's value.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Derive {
    Elements,
    Atoms,
    CrystalSystem,
}

impl Trait {
    /// Whether it bins this column's own values, which must then be numbers.
    pub(super) fn bins(&self, column: &str) -> bool {
        self.column == column && self.derive.is_none() && !self.edges.is_empty()
    }

    /// The material's group, when the value that decides it is known.
    pub(super) fn group(&self, material: &Material) -> Option<TraitGroup> {
        let value = material.value(&self.column)?;
        let number = match self.derive {
            Some(Derive::Elements) => Formula::parse(value).ok()?.counts().len() as f64,
            Some(Derive::Atoms) => Formula::parse(value).ok()?.counts().values().sum(),
            Some(Derive::CrystalSystem) => return crystal_system(value.parse().ok()?),
            None => match value.parse::<f64>() {
                Ok(number) if number.is_finite() => number,
                _ if self.edges.is_empty() => {
                    return Some(TraitGroup { rank: 0, label: value.to_owned() });
                }
                _ => return None,
            },
        };

        if self.edges.is_empty() {
            return Some(TraitGroup { rank: number as usize, label: number.to_string() });
        }
        let rank = self.edges.partition_point(|&edge| edge <= number);
        Some(TraitGroup { rank, label: Choice::between(&self.edges, rank).label() })
    }
}

/// Ranked by the system's first space group, which is the order of rising symmetry.
fn crystal_system(space_group: u32) -> Option<TraitGroup> {
    let system = chem::crystal_system(space_group)?;
    let first = (1..=space_group).find(|&group| chem::crystal_system(group) == Some(system))?;
    Some(TraitGroup { rank: first as usize, label: system.to_owned() })
}
