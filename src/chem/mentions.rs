//! Finds the structures that prose mentions.

use std::collections::BTreeSet;

use super::{Molecule, syntax};

/// Bounds the work on a long text: no more candidates than this reach the chemistry library.
const MAX_CANDIDATES: usize = 64;

/// The SMILES in a text, as written and in order, each structure once.
///
/// Words, formulas and bonds (`NO`, `CO2`, `C=O`) are often valid SMILES too. So a candidate needs
/// three atoms and syntax that prose lacks, unless the text calls it a SMILES.
pub fn mentioned_smiles(text: &str) -> Vec<String> {
    let mut candidates = Vec::new();
    let mut announced = false;
    for word in text.split(|c: char| !c.is_ascii_graphic() || ",;|>*\"'${}".contains(c)) {
        let bare = bare(word.split_once("SMILES:").map_or(word, |(_, rest)| rest));
        let is_cue = word.to_ascii_lowercase().contains("smiles");
        let quoted = word.contains('`');
        if is_likely(bare, announced || is_cue, quoted) && !candidates.contains(&bare) {
            candidates.push(bare);
        }
        if candidates.len() == MAX_CANDIDATES {
            break;
        }
        announced =
            (is_cue && !word.ends_with('.')) || (announced && matches!(bare, "" | "is" | "string"));
    }

    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for smiles in candidates {
        if let Ok(molecule) = Molecule::parse(smiles)
            && seen.insert(molecule.canonical())
        {
            found.push(smiles.to_owned());
        }
    }
    found
}

/// The word without the punctuation and brackets of its sentence.
fn bare(word: &str) -> &str {
    let mut word = word.trim_matches(|c| "`.:!?_<=".contains(c)).trim_start_matches(['(', '`']);
    let mut surplus = word.matches(')').count().saturating_sub(word.matches('(').count());
    while surplus > 0
        && let Some(rest) = word.strip_suffix(')')
    {
        word = rest.trim_end_matches(['`', '.']);
        surplus -= 1;
    }
    word
}

fn is_likely(word: &str, announced: bool, quoted: bool) -> bool {
    let Ok(atoms) = syntax::atom_places(word).map(|places| places.len()) else {
        return false;
    };
    let structural = word.contains(|c: char| c.is_ascii_digit() || "=#([".contains(c));
    // `C-C=O` and `C1-C2-C1` are how prose points at part of a structure.
    let points_at_bonds = word.contains("C-") && !word.contains("[C-") || word.contains("-C");
    let chain = atoms > 3 && word.contains("CC");
    (announced && word != "I")
        || (atoms >= 3 && !points_at_bonds && (structural || chain || quoted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structures_are_found_in_prose_and_markdown() {
        let text = "Aspirin (CC(=O)Oc1ccccc1C(=O)O) and **c1ccccc1**, or `C1=CC=CC=C1`. \
                    Take (`CCO`), OCCO and CC(C)=O>>CC(C)O. Its SMILES is CO.\nSMILES:CN";
        let expected =
            ["CC(=O)Oc1ccccc1C(=O)O", "c1ccccc1", "CCO", "OCCO", "CC(C)=O", "CC(C)O", "CO", "CN"];
        assert_eq!(mentioned_smiles(text), expected);
    }

    #[test]
    fn words_formulas_and_bonds_are_not_structures() {
        let text = "I see NO CO2, CNS or SOS in C9H8O4. PROS/CONS: (S)-C=O, C-C=O, C/N/O, [1], \
                    C13, C1-C2, CCl4, Co(III), B) cons, `NO`. Read the SMILES. C is next.";
        assert_eq!(mentioned_smiles(text), [""; 0]);
    }
}
