//! A material: one row of a dataset.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Task;
use super::normalise::same_letters;
use crate::chem::Molecule;
use crate::error::{BadInput, bad_input};

/// The columns whose value singles out a material, in any domain. An organism or a molecular
/// formula does not: many materials share one.
const IDENTIFIERS: [&str; 9] =
    ["name", "smiles", "formula", "mp_id", "uniprot_id", "ec", "cas", "inchikey", "id"];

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

impl Split {
    fn id(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Test => "test",
            Self::Example => "example",
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for Split {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let mut all = [Self::Dev, Self::Test, Self::Example].into_iter();
        all.find(|split| split.id().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| bad_input!("\"{text}\" is no split; use dev, test or example"))
    }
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

    /// Its value for a task, if the task in its form can be scored against that.
    pub fn truth(&self, task: &Task) -> Option<&str> {
        self.value(&task.id).filter(|value| task.can_score(value))
    }

    /// Every string that identifies it in running text: name, SMILES, a crystal's formula, ids.
    pub fn aliases(&self) -> Vec<&str> {
        let mut aliases = vec![self.name.as_str()];
        for alias in IDENTIFIERS.iter().filter_map(|column| self.identifier(column)) {
            if !aliases.contains(&alias) {
                aliases.push(alias);
            }
        }
        aliases
    }

    /// Whether the two are one substance by name, structure, a crystal's formula or an id.
    pub fn same_as(&self, other: &Self) -> bool {
        let agree = |column: &&str| match (self.identifier(column), other.identifier(column)) {
            // Letter case tells benzene from cyclohexane, and CO from Co.
            (Some(own), Some(theirs)) if *column == "formula" => own == theirs,
            (Some(own), Some(theirs)) if *column == "smiles" => same_structure(own, theirs),
            (Some(own), Some(theirs)) => same_letters(own, theirs),
            _ => false,
        };
        self.name == other.name || IDENTIFIERS.iter().any(agree)
    }

    fn identifier(&self, column: &str) -> Option<&str> {
        self.value(column).filter(|value| match column {
            // Isomers share a formula, and many enzymes an unfinished EC number such as 3.4.21.-.
            "formula" => self.value("smiles").is_none(),
            "ec" => !value.ends_with('-'),
            // A row number would be found in any text.
            "id" => !value.bytes().all(|byte| byte.is_ascii_digit()),
            _ => true,
        })
    }
}

fn same_structure(one: &str, other: &str) -> bool {
    // Canonical SMILES are slow, and only isomers can share one.
    let atoms = |smiles: &str| {
        let mut letters: Vec<u8> = smiles.to_ascii_lowercase().into_bytes();
        letters.retain(|letter| letter.is_ascii_alphabetic() && *letter != b'h');
        letters.sort_unstable();
        letters
    };
    let canonical = |smiles| Molecule::parse(smiles).ok().map(|molecule| molecule.canonical());
    one == other
        || (atoms(one) == atoms(other)
            && canonical(one).is_some_and(|own| Some(own) == canonical(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_structure_is_one_material_however_it_is_written() {
        let of = |smiles: &str| Material {
            name: smiles.into(),
            split: Split::Dev,
            values: [("smiles".into(), smiles.into())].into(),
        };
        assert!(of("CCO").same_as(&of("OCC")) && of("c1ccccc1").same_as(&of("C1=CC=CC=C1")));
        assert!(!of("CCO").same_as(&of("COC")) && !of("c1ccccc1").same_as(&of("C1CCCCC1")));
    }
}
