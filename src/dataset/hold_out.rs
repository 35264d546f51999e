//! Setting materials aside for a fair test, by a rule that adding rows does not disturb.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZero;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Material, Split};
use crate::chem::{Formula, Molecule};
use crate::error::{BadInput, bad_input};
use crate::seed;

/// The share that is held out unless the task file gives another.
const SHARE: f64 = 0.2;
/// How many seeds are tried for the one that comes nearest to the share.
const SEEDS_TRIED: u64 = 64;
/// Fewer materials than this are not worth a thread.
const PER_THREAD: usize = 200;

/// What stays together on one side of a hold-out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldOutBy {
    /// All molecules with one Murcko scaffold.
    Scaffold,
    /// All rows about one substance.
    Random,
}

impl HoldOutBy {
    fn id(self) -> &'static str {
        match self {
            Self::Scaffold => "scaffold",
            Self::Random => "random",
        }
    }

    /// The group that a material belongs to. It depends on no other row.
    fn group(self, identity: &[String], material: &Material) -> String {
        let stated = |id: &str| material.value(id).filter(|_| identity.iter().any(|own| own == id));
        if let Some(Ok(molecule)) = material.value("smiles").map(Molecule::parse) {
            return match self {
                Self::Scaffold => molecule.scaffold(),
                Self::Random => molecule.canonical_flat(),
            };
        }
        if let Some(Ok(formula)) = stated("formula").map(Formula::parse) {
            return formula.hill();
        }
        let first = || identity.iter().find_map(|id| material.value(id));
        stated("sequence").or_else(first).unwrap_or_default().to_lowercase()
    }

    /// The group of each material. Structures are slow to read, so all cores do it.
    fn groups(self, identity: &[String], materials: &[&Material]) -> Vec<String> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let size = materials.len().div_ceil(cores).max(PER_THREAD);
        let mut groups = vec![String::new(); materials.len()];
        std::thread::scope(|scope| {
            for (materials, groups) in materials.chunks(size).zip(groups.chunks_mut(size)) {
                scope.spawn(move || {
                    for (material, group) in materials.iter().zip(groups) {
                        *group = self.group(identity, material);
                    }
                });
            }
        });
        groups
    }
}

impl fmt::Display for HoldOutBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for HoldOutBy {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let mut all = [Self::Scaffold, Self::Random].into_iter();
        all.find(|by| by.id().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| bad_input!("\"{text}\" is no kind of hold-out; use scaffold or random"))
    }
}

/// Which `dev` materials move to `test`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HoldOut {
    pub by: HoldOutBy,
    /// The chance that a group is held out.
    #[serde(default = "default_share")]
    pub share: f64,
    #[serde(default)]
    pub seed: u64,
}

fn default_share() -> f64 {
    SHARE
}

impl HoldOut {
    /// Groups differ in size, so a seed may hold out half of the materials or none. This takes
    /// the seed that comes nearest to the share, among some that follow from `seed`.
    pub fn fitted(by: HoldOutBy, seed: u64, identity: &[String], materials: &[&Material]) -> Self {
        let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
        for group in by.groups(identity, materials) {
            *sizes.entry(group).or_default() += 1;
        }

        let wanted = ((materials.len() as f64 * SHARE).round() as usize).max(1);
        // A task file cannot hold every u64.
        let first = seed % (1 << 48) * SEEDS_TRIED;
        let nth = |offset: u64| Self { by, share: SHARE, seed: first + offset };
        let misfit = |hold_out: &Self| {
            let held = sizes.iter().filter(|(group, _)| hold_out.holds(group));
            let held: usize = held.map(|(_, size)| size).sum();
            let is_all_or_none = held == 0 || held == materials.len();
            (is_all_or_none, held.abs_diff(wanted))
        };
        (0..SEEDS_TRIED).map(nth).min_by_key(misfit).unwrap_or(nth(0))
    }

    fn holds(&self, group: &str) -> bool {
        (seed::number(self.seed, &["hold-out", group]) as f64) < self.share * u64::MAX as f64
    }

    pub fn takes(&self, identity: &[String], material: &Material) -> bool {
        material.split == Split::Dev && self.holds(&self.by.group(identity, material))
    }

    pub fn apply(&self, identity: &[String], materials: &mut [Material]) {
        let groups = self.by.groups(identity, &materials.iter().collect::<Vec<_>>());
        for (material, group) in materials.iter_mut().zip(groups) {
            if material.split == Split::Dev && self.holds(&group) {
                material.split = Split::Test;
            }
        }
    }
}
