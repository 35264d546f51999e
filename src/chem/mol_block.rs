//! MOL blocks, the structures in MOL and SDF files.

use chematic::{mol, smiles};

use super::guard::guarded;

/// Hydrogens included. It keeps the library's recursion shallow.
const MAX_ATOMS: usize = 999;

/// The canonical SMILES of a V2000 or V3000 block, with its stereochemistry, or why it has none.
/// A block without atoms gives an empty SMILES.
pub fn smiles_of_mol_block(block: &str) -> Result<String, String> {
    let is_v3000 = block.lines().nth(3).is_some_and(|counts| counts.contains("V3000"));
    let work = || {
        let read = if is_v3000 {
            mol::read_mol_v3000_with_diagnostics(block)
        } else {
            mol::read_mol_with_diagnostics(block)
        };
        let graph = read.map_err(|error| error.to_string())?.mol;
        if graph.atom_count() > MAX_ATOMS {
            return Err(format!("it has more than {MAX_ATOMS} atoms"));
        }

        smiles::rdkit_canonical_smiles(&graph).map_err(|error| error.to_string())
    };
    guarded(work).unwrap_or_else(|| Err("it is not supported".into()))
}
