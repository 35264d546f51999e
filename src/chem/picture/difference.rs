//! What sets two structures apart: their atoms are paired, and those without a twin are marked.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::point::{Point, point};
use super::skeleton::{Atom, Skeleton};

/// How many bonds out the surroundings of two atoms are compared.
const REACH: usize = 6;
/// What a shell of equal surroundings adds to the likeness of two atoms. The same configuration
/// adds 1, and so only breaks ties.
const SHELL: usize = 2;
/// What a pair of neighbours adds. It outweighs a shell, so that a match grows from where it began.
const NEIGHBOURS: usize = 2 * SHELL;

/// Marks where they differ, and turns the answer to lie as the truth does.
pub fn compare(answer: &mut Skeleton, truth: &mut Skeleton) {
    let pairs = paired(answer, truth);
    let is_twin = |&&(ours, theirs): &&(usize, usize)| {
        let one = &answer.atoms[ours];
        let other = &truth.atoms[theirs];
        let has_twin = |neighbour: &usize| {
            other.neighbours.iter().any(|theirs| pairs.contains(&(*neighbour, *theirs)))
        };
        kind(one) == kind(other)
            && one.configuration == other.configuration
            && one.neighbours.iter().all(has_twin)
    };
    let (ours, theirs): (Vec<_>, Vec<_>) = pairs.iter().filter(is_twin).copied().unzip();

    for (skeleton, twins) in [(&mut *answer, ours), (&mut *truth, theirs)] {
        for index in (0..skeleton.atoms.len()).filter(|index| !twins.contains(index)) {
            skeleton.mark_atom(index);
        }
    }
    *answer = aligned(answer, truth, &pairs);
}

/// The answer, from the front or the back, turned to bring paired atoms nearest to each other.
fn aligned(answer: &Skeleton, truth: &Skeleton, pairs: &[(usize, usize)]) -> Skeleton {
    let centred = |points: Vec<Point>| {
        let sum = points.iter().fold(Point::default(), |sum, at| sum + *at);
        let middle = sum * (1.0 / points.len().max(1) as f64);
        points.into_iter().map(move |at| at - middle)
    };
    // Its angle is the best turn, and its length tells how well they then agree.
    let agreement = |view: &Skeleton| {
        let ours = centred(pairs.iter().map(|(ours, _)| view.atoms[*ours].at).collect());
        let theirs = centred(pairs.iter().map(|(_, theirs)| truth.atoms[*theirs].at).collect());
        ours.zip(theirs).fold(Point::default(), |sum, (a, b)| sum + point(a.dot(b), a.cross(b)))
    };

    let back = answer.turned_over();
    let view = if agreement(&back).length() > agreement(answer).length() { &back } else { answer };
    let turn = agreement(view).angle();
    view.moved(|at| at.turned(turn))
}

fn element(atom: &Atom) -> &str {
    atom.label.as_ref().map_or("C", |label| &label.symbol)
}

/// Hydrogens stand for bond orders, which depend on the Kekulé form that was drawn.
fn kind(atom: &Atom) -> (&str, &str, u8, usize) {
    let charge = atom.label.as_ref().map_or("", |label| &label.charge);
    (element(atom), charge, atom.hydrogens, atom.neighbours.len())
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// For each distance up to `REACH`, a hash of what lies that near to each atom.
fn surroundings(skeleton: &Skeleton) -> Vec<Vec<u64>> {
    let own = skeleton.atoms.iter().map(|atom| hash(kind(atom))).collect();
    let widen = |inner: &Vec<u64>| {
        let of_atom = |(atom, own): (&Atom, &u64)| {
            let mut around: Vec<u64> = atom.neighbours.iter().map(|other| inner[*other]).collect();
            around.sort_unstable();
            hash((own, around))
        };
        Some(skeleton.atoms.iter().zip(inner).map(of_atom).collect())
    };
    std::iter::successors(Some(own), widen).take(1 + REACH).collect()
}

/// Pairs atoms of one element, the most alike first, for as long as they have more in common
/// than their kind.
fn paired(answer: &Skeleton, truth: &Skeleton) -> Vec<(usize, usize)> {
    let shells: Vec<_> = surroundings(answer).into_iter().zip(surroundings(truth)).collect();
    let mut candidates = Vec::new();
    for (ours, one) in answer.atoms.iter().enumerate() {
        for (theirs, other) in truth.atoms.iter().enumerate() {
            if element(one) == element(other) {
                let equal = shells.iter().filter(|(a, b)| a[ours] == b[theirs]).count();
                let tie_break = usize::from(one.configuration == other.configuration);
                candidates.push((equal * SHELL + tie_break, ours, theirs));
            }
        }
    }

    let mut pairs = Vec::new();
    while let Some(&(likeness, ours, theirs)) = candidates.iter().max() {
        if likeness < NEIGHBOURS && !pairs.is_empty() {
            break;
        }
        pairs.push((ours, theirs));
        candidates.retain(|(_, one, other)| *one != ours && *other != theirs);

        for (likeness, one, other) in &mut candidates {
            if answer.atoms[ours].neighbours.contains(one)
                && truth.atoms[theirs].neighbours.contains(other)
            {
                *likeness += NEIGHBOURS;
            }
        }
    }
    pairs
}
