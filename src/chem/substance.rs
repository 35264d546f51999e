//! Decides whether what a user typed is a SMILES or a formula.

use std::sync::LazyLock;

use regex::Regex;

use super::{Formula, Molecule, ParseError};

/// A way to write a substance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Smiles,
    Formula,
}

impl Notation {
    /// A valid SMILES is a SMILES. So is a broken one, though `C1CCCCC` would pass for C6.
    pub fn of(text: &str) -> Self {
        // Only SMILES has aromatic runs, and no formula counts to 1 or brackets one atom.
        static ONLY_SMILES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let letters = r"^(\[[^\]]*\]?|Cl|Br|[BCNOPSFIbcnops]|[^A-Za-z])*$";
            let signs = r"[=#%/\\]|CC($|[^l])|[A-Za-z]1($|[^0-9.])|\([A-Z]\)|\([A-Z]?$|[+-]\]";
            [letters, signs].map(|pattern| Regex::new(pattern).expect("a valid pattern"))
        });
        let text = text.trim();
        // A cage compound such as La@C82 is the one formula with `@`.
        let is_smiles = Molecule::parse(text).is_ok()
            || (text.contains('@') && Formula::parse(text).is_err())
            || ["#", "c1c", "cc1", "ccc"].iter().any(|sign| text.contains(sign))
            || ONLY_SMILES.iter().all(|pattern| pattern.is_match(text));
        if is_smiles { Self::Smiles } else { Self::Formula }
    }

    /// Whether a chemist could mean either, as with `CO`: methanol or carbon monoxide.
    pub fn is_ambiguous(text: &str) -> bool {
        let each_once = |formula: Formula| formula.counts().values().all(|count| *count == 1.0);
        text.trim().chars().all(|c| c.is_ascii_alphabetic())
            && Formula::parse(text).is_ok_and(each_once)
            && Molecule::parse(text).is_ok()
    }

    /// Whether the text can be read this way.
    pub fn check(self, text: &str) -> Result<(), ParseError> {
        match self {
            Self::Smiles => Molecule::parse(text).map(drop),
            Self::Formula => Formula::parse(text).map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_smiles_is_not_taken_for_a_formula() {
        for text in ["CO", "CCO", "C1CCCCC", "CC(C)(C)(C)C", "c1ccccc", "CC(=O", "C[C@H(N)O"] {
            assert_eq!(Notation::of(text), Notation::Smiles, "{text}");
        }
        for text in [
            "Co",
            "CO2",
            "CCl4",
            "C9H8O4",
            "CH3COOH",
            "CH2=CH2",
            "C(NO2)4",
            "SnO2",
            "C12F10",
            "CuSO4·5H2O",
            "Cs1.5C60",
            "Ca(OH",
            "K4[Fe(CN)6]",
            "ScCl3",
            "Dy3N@C80",
            "N@C60",
            "C6H5CCH",
        ] {
            assert_eq!(Notation::of(text), Notation::Formula, "{text}");
        }
    }

    #[test]
    fn only_short_plain_texts_read_both_ways() {
        let both = ["CO", "NO", "C", "Co", "CCO", "C=O", "H2O"].map(Notation::is_ambiguous);
        assert_eq!(both, [true, true, true, false, false, false, false]);
    }
}
