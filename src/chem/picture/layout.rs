//! Lays a molecule out in the plane: RDKit's depiction, retried and relaxed where atoms crowd.

use chematic::core::{BondOrder, Molecule as Graph, implicit_hcount};
use chematic::smiles::{self, RdkitSmilesParams};

use super::Ink;
use super::point::{Point, point};
use super::skeleton::{Atom, Bond, Label, Skeleton, Style};
use crate::chem::Molecule;
use crate::chem::guard::guarded;
use crate::chem::stereo::configurations;

const RDKIT_BOND: f64 = 1.5;
/// A crowded molecule is laid out again from other first atoms, up to this many atoms in all.
const EFFORT: usize = 600;

/// The skeleton of a molecule, or just its formula if it cannot be laid out.
pub fn or_formula(molecule: &Molecule) -> Skeleton {
    of(molecule).unwrap_or_else(|| Skeleton::named(molecule.charged_formula()))
}

pub fn of(molecule: &Molecule) -> Option<Skeleton> {
    let graph = guarded(|| smiles::parse(&molecule.canonical()))?.ok()?;
    let size = graph.atom_count();
    let attempts = (EFFORT / size.max(1)).clamp(1, size.clamp(1, 10));

    let mut best: Option<(f64, Skeleton)> = None;
    for attempt in 0..attempts {
        let Some(mut skeleton) = guarded(|| depict(&graph, attempt * size / attempts)).flatten()
        else {
            continue;
        };
        relax(&mut skeleton);
        let total = strain(&skeleton);
        if best.as_ref().is_none_or(|(least, _)| total < *least) {
            best = Some((total, skeleton));
        }
        if total < 0.01 {
            break;
        }
    }

    let (_, mut skeleton) = best?;
    place_double_bonds(&mut skeleton);
    if skeleton.smiles.contains(['@', '/', '\\']) {
        let written = guarded(|| smiles::parse(&skeleton.smiles))?.ok()?;
        for (atom, letter) in skeleton.atoms.iter_mut().zip(configurations(&written)) {
            atom.configuration = letter;
        }
    }
    Some(skeleton)
}

/// RDKit's depiction of the Kekulé form, written from the given atom.
fn depict(graph: &Graph, root: usize) -> Option<Skeleton> {
    let form = RdkitSmilesParams { kekule: true, rooted_at_atom: Some(root), ..Default::default() };
    let written = smiles::rdkit_smiles(graph, &form).ok()?;
    let graph = smiles::parse(&written).ok()?;
    let places = smiles::rdkit_2d_coords(&graph).ok()?;
    if places.len() != graph.atom_count() || !places.as_flattened().iter().all(|x| x.abs() < 1e4) {
        return None;
    }

    let atoms = graph.atoms().zip(places).map(|((index, _), [x, y])| Atom {
        at: point(x, -y) * (1.0 / RDKIT_BOND),
        label: label(&graph, index),
        neighbours: graph.neighbors(index).map(|(other, _)| other.0 as usize).collect(),
        hydrogens: implicit_hcount(&graph, index),
        ..Atom::default()
    });

    let wedges = wedges(&graph);
    let bonds = graph.bonds().map(|(_, bond)| {
        let atoms = [bond.atom1, bond.atom2].map(|atom| atom.0 as usize);
        let style = match bond.order {
            BondOrder::Double => Style::Double(0.0),
            BondOrder::Triple | BondOrder::Quadruple => Style::Triple,
            _ => Style::Single,
        };
        let wedge = wedges.iter().find(|wedge| atoms.iter().all(|atom| wedge.atoms.contains(atom)));
        wedge.cloned().unwrap_or(Bond { atoms, style })
    });
    Some(Skeleton { atoms: atoms.collect(), bonds: bonds.collect(), smiles: written })
}

/// The library tells which bonds it would wedge only in a MOL block.
fn wedges(graph: &Graph) -> Vec<Bond> {
    if !graph.atoms().any(|(_, atom)| atom.chirality.is_tetrahedral()) {
        return Vec::new();
    }
    let block = smiles::rdkit_mol_block_2d(graph).unwrap_or_default();
    let wedge = |line: &str| {
        let field = |n: usize| line.get(n * 3..n * 3 + 3)?.trim().parse::<usize>().ok();
        let style = match field(3)? {
            1 => Style::Wedge,
            6 => Style::Hash,
            _ => return None,
        };
        Some(Bond { atoms: [field(0)?.checked_sub(1)?, field(1)?.checked_sub(1)?], style })
    };
    block.lines().skip(4 + graph.atom_count()).filter_map(wedge).collect()
}

fn label(graph: &Graph, index: chematic::core::AtomIdx) -> Option<Label> {
    let atom = graph.atom(index);
    let symbol = atom.element.symbol();
    let orders: Vec<_> = graph.neighbors(index).map(|(_, bond)| graph.bond(bond).order).collect();
    let hydrogens = implicit_hcount(graph, index);
    let valence = orders.iter().map(|order| order.order_int()).sum::<u8>() + hydrogens;

    // A corner stands for an ordinary carbon. Two atoms, or the middle of an allene, make none.
    let is_corner = (symbol, atom.charge, atom.isotope, valence) == ("C", 0, None, 4)
        && !orders.is_empty()
        && graph.atom_count() > 2
        && orders != [BondOrder::Double; 2];
    if is_corner {
        return None;
    }

    let raised = |n: u16| script(n, "⁰¹²³⁴⁵⁶⁷⁸⁹");
    let sign = if atom.charge > 0 { "⁺" } else { "⁻" };
    Some(Label {
        symbol: atom.isotope.map(raised).unwrap_or_default() + symbol,
        hydrogens: match hydrogens {
            0 => String::new(),
            1 => "H".into(),
            n => format!("H{}", script(n.into(), "₀₁₂₃₄₅₆₇₈₉")),
        },
        charge: match atom.charge.unsigned_abs() {
            0 => String::new(),
            1 => sign.into(),
            n => raised(n.into()) + sign,
        },
        ink: Ink::of_element(symbol),
    })
}

fn script(number: u16, digits: &str) -> String {
    number.to_string().bytes().filter_map(|d| digits.chars().nth(usize::from(d - b'0'))).collect()
}

/// Crowded atoms and stretched bonds; 0 for a clean layout.
fn strain(skeleton: &Skeleton) -> f64 {
    let ends = skeleton.bonds.iter().map(|bond| skeleton.ends(bond));
    let stretch = ends.map(|[from, to]| ((to - from).length() - 1.0).powi(2));
    (0..skeleton.atoms.len()).map(|atom| crowding(skeleton, atom)).chain(stretch).sum()
}

/// How much an atom and its bonds get in the way of the others; 0 when they are clear.
fn crowding(skeleton: &Skeleton, index: usize) -> f64 {
    let atom = &skeleton.atoms[index];
    let short_of = |wanted: f64, distance: f64| (wanted - distance).max(0.0).powi(2);
    let mut total = 0.0;
    for bond in skeleton.bonds.iter().filter(|bond| !bond.atoms.contains(&index)) {
        let [from, to] = skeleton.ends(bond);
        if (from - atom.at).length() > 4.0 {
            continue;
        }
        total += short_of(
            if atom.label.is_some() { 0.8 } else { 0.65 },
            atom.at.distance_to([from, to]),
        );

        for other in atom.neighbours.iter().filter(|other| !bond.atoms.contains(other)) {
            let end = skeleton.atoms[*other].at;
            let splits = |a: Point, b: Point, c: Point, d: Point| {
                (b - a).cross(c - a) * (b - a).cross(d - a) < 0.0
            };
            total +=
                0.2 * f64::from(splits(from, to, atom.at, end) && splits(atom.at, end, from, to));
        }
    }
    total
}

/// Moves crowded atoms a little: an end atom swings about its neighbour, and any other shifts.
fn relax(skeleton: &mut Skeleton) {
    for index in (0..skeleton.atoms.len()).cycle().take(2 * skeleton.atoms.len()) {
        let atom = &skeleton.atoms[index];
        let crowded = crowding(skeleton, index);
        let moves: Vec<_> = match atom.neighbours[..] {
            [parent] if crowded > 0.01 => {
                let arm = atom.at - skeleton.atoms[parent].at;
                let swing = |step: i32, length: f64| {
                    let swung = arm.unit().turned(f64::from(step * 10).to_radians()) * length;
                    (swung - arm, 0.002 * f64::from(step).abs() + 0.2 * (1.0 - length))
                };
                (-6..=6).flat_map(|step| [swing(step, 1.0), swing(step, 0.75)]).collect()
            }
            [_, _, ..] if crowded > 0.25 => {
                let way = |step: i32| point(1.0, 0.0).turned(f64::from(step * 30).to_radians());
                (0..12)
                    .flat_map(|step| [(way(step) * 0.25, 0.05), (way(step) * 0.5, 0.1)])
                    .collect()
            }
            _ => continue,
        };
        take_best_move(skeleton, index, &moves);
    }
}

/// Of these shifts, each with its price, makes the one that helps most. End atoms come along.
fn take_best_move(skeleton: &mut Skeleton, index: usize, moves: &[(Point, f64)]) {
    let is_end = |atom: &usize| skeleton.atoms[*atom].neighbours.len() == 1;
    let ends = skeleton.atoms[index].neighbours.iter().copied().filter(is_end);
    let group: Vec<_> = ends.chain([index]).map(|atom| (atom, skeleton.atoms[atom].at)).collect();
    let before = turns(skeleton, index);
    let shift_group = |skeleton: &mut Skeleton, shift: Point| {
        for (atom, start) in &group {
            skeleton.atoms[*atom].at = *start + shift;
        }
    };

    let stay = (Point::default(), 0.0);
    let mut candidates = Vec::new();
    for &(shift, price) in moves.iter().chain([&stay]) {
        shift_group(skeleton, shift);
        // While no bond crosses the line of another, wedges still mean the same stereoisomer.
        let keeps_stereo =
            before.iter().zip(turns(skeleton, index)).all(|(old, new)| old * new > -1e-6);
        if keeps_stereo {
            let cost: f64 = group.iter().map(|(atom, _)| crowding(skeleton, *atom)).sum();
            candidates.push((cost + price, shift));
        }
    }

    let best = candidates.into_iter().min_by(|(one, _), (other, _)| one.total_cmp(other));
    shift_group(skeleton, best.map(|(_, shift)| shift).unwrap_or_default());
}

/// Which way each pair of bonds turns, at an atom and at its neighbours.
fn turns(skeleton: &Skeleton, index: usize) -> Vec<f64> {
    let mut turns = Vec::new();
    for centre in skeleton.atoms[index].neighbours.iter().chain([&index]) {
        let Atom { at, neighbours, .. } = &skeleton.atoms[*centre];
        let arms: Vec<_> = neighbours.iter().map(|other| skeleton.atoms[*other].at - *at).collect();
        for (count, arm) in arms.iter().enumerate() {
            turns.extend(arms[..count].iter().map(|earlier| earlier.cross(*arm)));
        }
    }
    turns
}

/// The second line goes inside a ring, most of all an unsaturated one, or inside a chain's bend.
fn place_double_bonds(skeleton: &mut Skeleton) {
    let is_double = |bond: &Bond| matches!(bond.style, Style::Double(_));
    let unsaturated: Vec<_> =
        skeleton.bonds.iter().filter(|bond| is_double(bond)).flat_map(|bond| bond.atoms).collect();
    for index in 0..skeleton.bonds.len() {
        let bond = &skeleton.bonds[index];
        let ends = bond.atoms.map(|atom| &skeleton.atoms[atom]);
        if !is_double(bond) || ends.iter().any(|atom| atom.neighbours.len() == 1) {
            continue;
        }

        let mut lean = 0.0;
        for end in bond.atoms {
            for other in skeleton.atoms[end].neighbours.iter().filter(|n| !bond.atoms.contains(n)) {
                let side = (ends[1].at - ends[0].at).cross(skeleton.atoms[*other].at - ends[0].at);
                let weight = 1.0 + f64::from(unsaturated.contains(other));
                let ring = ring_size(skeleton, end, *other).map_or(1.0, |size| 4.0 + 9.0 / size);
                lean += side.signum() * weight * ring;
            }
        }
        skeleton.bonds[index].style = Style::Double(lean.signum());
    }
}

/// The size of the smallest ring through the bond between two atoms.
fn ring_size(skeleton: &Skeleton, from: usize, to: usize) -> Option<f64> {
    let mut seen = vec![false; skeleton.atoms.len()];
    seen[from] = true;
    let mut queue = std::collections::VecDeque::from([(from, 1.0)]);
    while let Some((atom, size)) = queue.pop_front() {
        for next in skeleton.atoms[atom].neighbours.iter().copied() {
            if next == to && atom != from {
                return Some(size + 1.0);
            }
            if next != to && !std::mem::replace(&mut seen[next], true) {
                queue.push_back((next, size + 1.0));
            }
        }
    }
    None
}
