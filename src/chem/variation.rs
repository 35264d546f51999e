//! Structures that a chemist may count as one: tautomers, and a compound and its salts.

use chematic::{chem, smiles};
use serde::{Deserialize, Serialize};

use super::guard::guarded;
use super::molecule::Molecule;

/// A way in which two structures can differ and still be one compound.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variation {
    Tautomers,
    Salts,
}

impl Molecule {
    /// The structure that stands for all its variations: the largest part without its charges,
    /// and the canonical tautomer. `None` where that cannot be worked out.
    pub fn parent(&self, variations: &[Variation]) -> Option<Self> {
        let work = || {
            let mut graph = smiles::parse(&self.canonical()).ok()?;
            // An inorganic salt has no parent: NaCl is not KCl.
            if variations.contains(&Variation::Salts) && self.formula().counts().contains_key("C") {
                graph = chem::uncharge(&chem::standardize::remove_salts(&graph));
            }

            if variations.contains(&Variation::Tautomers) {
                smiles::rdkit_canonical_tautomer(&graph).ok()
            } else {
                smiles::rdkit_canonical_smiles(&graph).ok()
            }
        };
        Self::parse(&guarded(work)??).ok()
    }
}
