//! What is compared when two structures are: their properties, their fragments and their parents.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use chematic::core::{AtomIdx, BondOrder, Molecule as Graph, implicit_hcount};
use chematic::{chem, smiles};

use super::guard::guarded;
use super::molecule::{donors, hydrogens, read_graph, symbol};

/// Organic acids, bases and solvents that drugs are crystallised with.
#[rustfmt::skip]
const PARTNERS: [&str; 30] = [
    "OC=O", "CC(=O)O", "OC(=O)C(F)(F)F", "OC(=O)O", "OC(=O)C(=O)O", "CC(O)C(=O)O",
    "OC(=O)C=CC(=O)O", "OC(=O)CCC(=O)O", "OC(=O)CC(O)C(=O)O", "OC(=O)C(O)C(O)C(=O)O",
    "OC(=O)CC(O)(CC(=O)O)C(=O)O", "OC(=O)c1ccccc1", "OCC(O)C(O)C(O)C(O)C(=O)O", "CS(=O)(=O)O",
    "CCS(=O)(=O)O", "COS(=O)(=O)O", "OS(=O)(=O)C(F)(F)F", "OS(=O)(=O)c1ccccc1",
    "Cc1ccc(cc1)S(=O)(=O)O", "OC(=O)c1cc2ccccc2c(Cc2c(O)c(cc3ccccc23)C(=O)O)c1O", "NCCO",
    "CCNCC", "CCN(CC)CC", "NC(CO)(CO)CO", "CNCC(O)C(O)C(O)C(O)CO", "C[N+](C)(C)CCO", "CO", "CCO",
    "CC(C)O", "CS(C)=O",
];
/// Metals whose salts are also drawn with a bond.
const IONIC: [&str; 10] = ["Li", "Na", "K", "Rb", "Cs", "Mg", "Ca", "Sr", "Ba", "Ag"];
/// How many bonds a fragment reaches from its central atom.
const RADIUS: usize = 2;

/// A structure as numbers. Equal numbers stand for equal things only within one program.
#[derive(Debug, Clone)]
pub struct Profile {
    pub logp: f64,
    pub weight: f64,
    pub tpsa: f64,
    pub donors: usize,
    pub rings: usize,
    pub rotatable_bonds: usize,
    /// Of its atoms other than hydrogen.
    pub aromatic_share: f64,
    pub halogen_share: f64,
    /// A number for each atom's surroundings out to two bonds, as in a Morgan fingerprint.
    pub fragments: Vec<u64>,
    /// A number for each compound that it is a form of. Salts, solvates, ions, stereoisomers,
    /// isotopologues and the tautomers that move hydrogen among N, O and S have the same.
    pub parents: Vec<u64>,
}

impl Profile {
    pub fn of(smiles: &str) -> Option<Self> {
        let (written, graph) = read_graph(smiles).ok()?;
        guarded(|| {
            let atoms =
                || graph.atoms().map(|(_, atom)| atom).filter(|atom| atom.element.symbol() != "H");
            let share = |count: usize| count as f64 / atoms().count().max(1) as f64;
            let is_halogen = |symbol| matches!(symbol, "F" | "Cl" | "Br" | "I");

            Some(Self {
                logp: smiles::rdkit_crippen_logp_mr(&written)?.0,
                weight: chem::rdkit_molecular_weight(&written),
                tpsa: chem::rdkit_tpsa(&graph),
                donors: donors(&graph),
                rings: chem::rdkit_num_rings(&graph),
                rotatable_bonds: chem::rotatable_bond_count(&graph),
                aromatic_share: share(atoms().filter(|atom| atom.aromatic).count()),
                halogen_share: share(
                    atoms().filter(|atom| is_halogen(atom.element.symbol())).count(),
                ),
                fragments: fragments(&graph),
                parents: parents(&graph),
            })
        })?
    }
}

/// A hash of the numbers, in their order.
pub fn mixed(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, |state: u64, number| {
        let state =
            (state.rotate_left(23) ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 29)
    })
}

/// Each atom's label joined with those of its neighbours. `bond` labels a bond, or leaves it out.
fn widened(
    graph: &Graph,
    labels: &[u64],
    bond: impl Fn(AtomIdx, BondOrder) -> Option<u64>,
) -> Vec<u64> {
    let widen = |(index, _): (AtomIdx, _)| {
        let arm = |(other, link): (AtomIdx, _)| {
            Some(mixed([bond(other, graph.bond(link).order)?, labels[other.0 as usize]]))
        };
        let arms = graph.neighbors(index).filter_map(arm).fold(0, u64::wrapping_add);
        mixed([labels[index.0 as usize], arms])
    };
    graph.atoms().map(widen).collect()
}

fn fragments(graph: &Graph) -> Vec<u64> {
    let label = |(index, atom): (AtomIdx, &chematic::core::Atom)| {
        mixed([
            atom.element.atomic_number().into(),
            graph.degree(index) as u64,
            hydrogens(graph, index) as u64,
            atom.charge as u64,
            atom.aromatic.into(),
        ])
    };
    let bond = |_, order| match order {
        BondOrder::Double => Some(2),
        BondOrder::Triple => Some(3),
        BondOrder::Aromatic => Some(4),
        _ => Some(1),
    };

    let mut labels: Vec<u64> = graph.atoms().map(label).collect();
    let mut fragments = labels.clone();
    for _ in 0..RADIUS {
        labels = widened(graph, &labels, bond);
        fragments.extend(&labels);
    }
    fragments
}

/// A connected part of a structure, as its neutral form.
struct Part {
    key: u64,
    has_carbon: bool,
    is_water: bool,
}

fn parents(graph: &Graph) -> Vec<u64> {
    static PARTNER_KEYS: LazyLock<HashSet<u64>> = LazyLock::new(|| {
        let graphs = PARTNERS.iter().filter_map(|smiles| read_graph(smiles).ok());
        graphs.flat_map(|(_, graph)| parts(&graph)).map(|part| part.key).collect()
    });
    let parts = parts(graph);
    let keys = |wanted: &dyn Fn(&Part) -> bool| -> BTreeSet<u64> {
        parts.iter().filter(|part| wanted(part)).map(|part| part.key).collect()
    };

    let mut parents = keys(&|part| part.has_carbon && !PARTNER_KEYS.contains(&part.key));
    if parents.is_empty() {
        parents = keys(&|part| part.has_carbon);
    }
    if parents.is_empty() {
        parents.insert(mixed(keys(&|part| !part.is_water)));
    }
    parents.into_iter().collect()
}

/// Bond orders, and which atoms other than carbon hold the hydrogens, make no difference to a key.
fn parts(graph: &Graph) -> Vec<Part> {
    let is_linked = |atom| symbol(graph, atom) != "H" && !IONIC.contains(&symbol(graph, atom));
    let is_carbon = |atom| symbol(graph, atom) == "C";
    let label = |(index, atom): (AtomIdx, &chematic::core::Atom)| {
        let fixed_hydrogens = if is_carbon(index) { hydrogens(graph, index) } else { 0 };
        mixed([atom.element.atomic_number().into(), fixed_hydrogens as u64])
    };
    let mut labels: Vec<u64> = graph.atoms().map(label).collect();
    // Far enough to tell isomers apart. Where it is not, two compounds are taken for one.
    for _ in 0..12 {
        labels = widened(graph, &labels, |other, _| is_linked(other).then_some(1));
    }

    // The hydrogens that an atom has once it is neutral and free of metal.
    let when_neutral = |atom: AtomIdx| {
        let cut = graph.neighbors(atom).filter(|(other, _)| !is_linked(*other)).count();
        i64::from(implicit_hcount(graph, atom)) + cut as i64 - i64::from(graph.atom(atom).charge)
    };

    let mut parts = Vec::new();
    let mut seen = vec![false; graph.atom_count()];
    for (start, _) in graph.atoms().filter(|(index, _)| symbol(graph, *index) != "H") {
        if std::mem::replace(&mut seen[start.0 as usize], true) {
            continue;
        }
        if !is_linked(start) {
            let key = graph.atom(start).element.atomic_number().into();
            parts.push(Part { key, has_carbon: false, is_water: false });
            continue;
        }

        let mut atoms = vec![start];
        let mut next = 0;
        while let Some(&atom) = atoms.get(next) {
            next += 1;
            for (other, _) in graph.neighbors(atom) {
                if is_linked(other) && !seen[other.0 as usize] {
                    seen[other.0 as usize] = true;
                    atoms.push(other);
                }
            }
        }

        let skeleton = atoms.iter().map(|atom| labels[atom.0 as usize]).fold(0, u64::wrapping_add);
        let hydrogens: i64 = atoms.iter().map(|atom| when_neutral(*atom)).sum();
        parts.push(Part {
            key: mixed([skeleton, hydrogens as u64]),
            has_carbon: atoms.iter().any(|atom| is_carbon(*atom)),
            is_water: atoms.len() == 1
                && symbol(graph, start) == "O"
                && graph.atom(start).charge == 0,
        });
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share_a_parent(one: &str, other: &str) -> bool {
        let [one, other] = [one, other].map(|smiles| Profile::of(smiles).unwrap().parents);
        one.iter().any(|parent| other.contains(parent))
    }

    #[test]
    fn the_forms_of_a_compound_share_a_parent() {
        for forms in [
            "CC(=O)O CC(=O)[O-].[Na+] CC(=O)O[Na] [2H]C([2H])([2H])C(=O)O CC(=O)O[Ca]OC(C)=O.O",
            "C[C@H](N)C(=O)O C[C@@H]([NH3+])C([O-])=O Cl.CC(N)C(=O)O",
            "CN CN.Cc1ccc(cc1)S(=O)(=O)O C[NH3+].[O-]S(=O)(=O)O",
            "Oc1ccccn1 O=C1NC=CC=C1",
            "C/C=C/C C/C=C\\C",
            "[Na+].[Cl-] [Na]Cl O.[Cl-].[Na+]",
        ] {
            let forms: Vec<&str> = forms.split(' ').collect();
            assert!(forms.iter().all(|form| share_a_parent(forms[0], form)), "{forms:?}");
        }
    }

    #[test]
    fn isomers_and_salts_of_one_acid_do_not() {
        for pair in [
            "C=CCC CC=CC",
            "Clc1ccccc1Cl Clc1ccc(Cl)cc1",
            "Oc1ccc(O)cc1 O=C1C=CC(=O)C=C1",
            "CCCN.CC(=O)O CCCCN.CC(=O)O",
            "CCCN.Cl CCCCN.Cl",
            "[Na+].[Cl-] [K+].[Cl-]",
        ] {
            let (one, other) = pair.split_once(' ').unwrap();
            assert!(!share_a_parent(one, other), "{pair}");
        }
    }
}
