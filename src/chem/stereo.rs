//! Configurations by the rules of Cahn, Ingold and Prelog.

use chematic::chem::{CipMode, assign_cip_with_mode};
use chematic::core::{BondOrder, CipCode, Molecule as Graph};

use super::guard::guarded;

/// For each atom: `R`, `S`, `r` or `s` at a centre, and `E` or `Z` at both ends of a double bond.
/// Where the rules cannot be followed to their end there is no letter.
pub(super) fn configurations(graph: &Graph) -> Vec<Option<char>> {
    let assigned = guarded(|| assign_cip_with_mode(graph, CipMode::Accurate).ok()).flatten();

    let mut letters = vec![None; graph.atom_count()];
    for (atom, code) in assigned.unwrap_or_default().assignments {
        let letter = match code {
            CipCode::R => 'R',
            CipCode::S => 'S',
            CipCode::LowerR => 'r',
            CipCode::LowerS => 's',
            CipCode::E => 'E',
            CipCode::Z => 'Z',
        };
        letters[atom.0 as usize] = Some(letter);

        for (other, bond) in graph.neighbors(atom) {
            if matches!(letter, 'E' | 'Z') && graph.bond(bond).order == BondOrder::Double {
                letters[other.0 as usize] = Some(letter);
            }
        }
    }
    letters
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chem::tests::references;

    #[test]
    fn configurations_agree_with_rdkit() {
        for rdkit in references() {
            let letters = configurations(&chematic::smiles::parse(&rdkit.smiles).unwrap());
            let ours: String = letters.into_iter().flatten().collect();
            assert_eq!(ours, rdkit.configurations, "{}", rdkit.name);
        }
    }
}
