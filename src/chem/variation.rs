//! Structures that a chemist may count as one: tautomers, and a compound and its salts.

use std::collections::BTreeSet;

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

/// Organic acids that usually stand beside a compound only to make its salt.
const ACIDS: &[&str] = &[
    "OC=O",                                              // formic
    "CC(=O)O",                                           // acetic
    "OC(=O)C(F)(F)F",                                    // trifluoroacetic
    "CC(O)C(=O)O",                                       // lactic
    "OC(=O)C(=O)O",                                      // oxalic
    "OC(=O)CCC(=O)O",                                    // succinic
    "OC(=O)C=CC(=O)O",                                   // maleic and fumaric
    "OC(=O)CC(O)C(=O)O",                                 // malic
    "OC(=O)C(O)C(O)C(=O)O",                              // tartaric
    "OC(=O)CC(O)(CC(=O)O)C(=O)O",                        // citric
    "OCC(O)C(O)C(O)C(O)C(=O)O",                          // gluconic
    "OC(=O)c1ccccc1",                                    // benzoic
    "CS(=O)(=O)O",                                       // methanesulfonic
    "OS(=O)(=O)C(F)(F)F",                                // triflic
    "OS(=O)(=O)c1ccccc1",                                // benzenesulfonic
    "Cc1ccc(cc1)S(=O)(=O)O",                             // toluenesulfonic
    "CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2",                  // camphorsulfonic
    "Oc1c(cc(cc1[N+](=O)[O-])[N+](=O)[O-])[N+](=O)[O-]", // picric
    "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O", // pamoic
];

/// Organic bases and cations that do the same for an acid.
const BASES: &[&str] = &[
    "CCN(CC)CC",                // triethylamine
    "C1CCC(CC1)NC1CCCCC1",      // dicyclohexylamine
    "NC(CO)(CO)CO",             // tromethamine
    "CNCC(O)C(O)C(O)C(O)CO",    // meglumine
    "C[N+](C)(C)CCO",           // choline
    "CCCC[N+](CCCC)(CCCC)CCCC", // tetrabutylammonium
];

/// Carbonates, cyanides and thiocyanates have carbon but count as inorganic.
const INORGANIC: &[&str] = &["OC(=O)O", "C#N", "SC#N"];

/// What a part of a salt is. The later it stands here, the likelier it is the compound itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Inorganic,
    Acid,
    Base,
    Compound,
}

impl Part {
    fn of(neutral: &Molecule) -> Self {
        let is_among = |listed: &[&str]| {
            let mut listed = listed.iter().filter_map(|smiles| Molecule::parse(smiles).ok());
            listed.any(|known| known.canonical_flat() == neutral.canonical_flat())
        };

        if !neutral.formula().counts().contains_key("C") || is_among(INORGANIC) {
            Self::Inorganic
        } else if is_among(ACIDS) {
            Self::Acid
        } else if is_among(BASES) {
            Self::Base
        } else {
            Self::Compound
        }
    }
}

impl Molecule {
    /// The structure that stands for all its variations: without counter-ions and charges, and
    /// the canonical tautomer. `None` where that cannot be worked out.
    pub fn parent(&self, variations: &[Variation]) -> Option<Self> {
        let mut parent = self.clone();
        if variations.contains(&Variation::Salts) {
            parent = parent.without_counter_ions()?;
        }
        if variations.contains(&Variation::Tautomers) {
            let graph = guarded(|| smiles::parse(&parent.canonical()))?.ok()?;
            parent =
                Self::parse(&guarded(|| smiles::rdkit_canonical_tautomer(&graph))?.ok()?).ok()?;
        }
        Some(parent)
    }

    /// A counter-ion is known by what it is, since it may be larger than the compound.
    fn without_counter_ions(&self) -> Option<Self> {
        let neutral = |written: &str| {
            let uncharged = || {
                let graph = chem::uncharge(&smiles::parse(written).ok()?);
                smiles::rdkit_canonical_smiles(&graph).ok()
            };
            let molecule = Self::parse(&guarded(uncharged)??).ok()?;
            Some((Part::of(&molecule), molecule.canonical()))
        };
        let parts: BTreeSet<_> = self.canonical().split('.').map(neutral).collect::<Option<_>>()?;

        // An inorganic salt has no parent: NaCl is not KCl.
        let (main, _) = parts.last()?;
        if *main == Part::Inorganic {
            return Some(self.clone());
        }
        let kept = parts.iter().filter(|(part, _)| part == main).map(|(_, smiles)| smiles.as_str());
        Self::parse(&kept.collect::<Vec<_>>().join(".")).ok()
    }
}
