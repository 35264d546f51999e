//! A molecule in the plane, with bonds about 1 long.

use super::Ink;
use super::point::{Point, bounds, point, scale_to_fit};
use crate::chem::{Molecule, Smarts};

/// What is written at an atom. Most carbons have nothing.
#[derive(Debug, Clone)]
pub struct Label {
    /// With the mass number of an isotope.
    pub symbol: String,
    /// `H`, `H₂` or nothing.
    pub hydrogens: String,
    pub charge: String,
    pub ink: Ink,
}

impl Label {
    /// What stands on one side of the symbol, such as `H₃⁺` on the right and `⁺H₃` on the left.
    pub fn beside(&self, side: Side) -> String {
        let Self { hydrogens, charge, .. } = self;
        if side == Side::Left {
            format!("{charge}{hydrogens}")
        } else {
            format!("{hydrogens}{charge}")
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Atom {
    pub at: Point,
    pub label: Option<Label>,
    pub neighbours: Vec<usize>,
    pub hydrogens: u8,
    /// Its letter by the rules of Cahn, Ingold and Prelog.
    pub configuration: Option<char>,
    pub is_marked: bool,
}

impl Atom {
    /// `(R)` at a stereocentre, with its ink. A double bond shows its configuration by its shape.
    pub fn descriptor(&self) -> Option<(String, Ink)> {
        let letter = self.configuration.filter(|letter| !matches!(letter, 'E' | 'Z'))?;
        Some((format!("({letter})"), if self.is_marked { Ink::Marked } else { Ink::Dim }))
    }
}

/// How a bond is drawn. A wedge or hash is narrow at the first atom.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    Single,
    Wedge,
    Hash,
    /// With its second line towards (1) or against (-1) the bond's normal, or centred (0).
    Double(f64),
    Triple,
    /// No bond, but the arrow of a reaction.
    Arrow,
}

#[derive(Debug, Clone)]
pub struct Bond {
    pub atoms: [usize; 2],
    pub style: Style,
}

#[derive(Debug, Clone, Default)]
pub struct Skeleton {
    pub atoms: Vec<Atom>,
    pub bonds: Vec<Bond>,
    /// A SMILES that has the atoms in this order.
    pub smiles: String,
}

/// Where the hydrogens and charge of a label stand.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Right,
    Left,
    Above,
    Below,
}

/// What is drawn as one skeleton.
pub trait Fit {
    /// Arranged to fill a box best, and the length of its bonds there, which is at most `longest`.
    fn fitted(&self, room: Point, longest: f64, orientation: Orientation) -> (Skeleton, f64);
}

/// Whether hexagons should stand on a corner or on a side.
#[derive(Clone, Copy)]
pub enum Orientation {
    OnCorner,
    /// Then every bond is one of the strokes that ASCII has.
    OnSide,
}

impl Orientation {
    fn weight(self) -> f64 {
        match self {
            Self::OnCorner => -0.03,
            Self::OnSide => 0.15,
        }
    }
}

impl Skeleton {
    /// A name standing in for a structure.
    pub fn named(symbol: String) -> Self {
        let label =
            Label { symbol, hydrogens: String::new(), charge: String::new(), ink: Ink::Label };
        let atom = Atom { label: Some(label), ..Atom::default() };
        Self { atoms: vec![atom], bonds: Vec::new(), smiles: String::new() }
    }

    /// Marks the atoms that fit the pattern.
    pub fn mark(&mut self, pattern: &Smarts) {
        let molecule = Molecule::parse(&self.smiles).ok();
        let matches = molecule.and_then(|molecule| pattern.matches(&molecule).ok());
        for index in matches.into_iter().flatten().flatten() {
            self.mark_atom(index);
        }
    }

    pub fn mark_atom(&mut self, index: usize) {
        let Some(atom) = self.atoms.get_mut(index) else { return };
        atom.is_marked = true;
        if let Some(label) = &mut atom.label {
            label.ink = Ink::Marked;
        }
    }

    /// Takes in another skeleton where it stands.
    pub fn add(&mut self, mut other: Self) {
        let offset = self.atoms.len();
        let neighbours = other.atoms.iter_mut().flat_map(|atom| &mut atom.neighbours);
        for index in neighbours.chain(other.bonds.iter_mut().flat_map(|bond| &mut bond.atoms)) {
            *index += offset;
        }
        self.atoms.extend(other.atoms);
        self.bonds.extend(other.bonds);
    }

    /// The same molecule seen from behind.
    pub fn turned_over(&self) -> Self {
        let mut turned = self.moved(|at| point(at.x, -at.y));
        for bond in &mut turned.bonds {
            bond.style = match bond.style {
                Style::Wedge => Style::Hash,
                Style::Hash => Style::Wedge,
                Style::Double(side) => Style::Double(-side),
                style => style,
            };
        }
        turned
    }

    /// A bond is marked with both its atoms, or with one that has no other way to show.
    pub fn ink_of(&self, bond: &Bond) -> Ink {
        let is_marked = |atom: &usize| self.atoms[*atom].is_marked;
        let is_lone_corner = |index: &usize| {
            let atom = &self.atoms[*index];
            atom.is_marked && atom.label.is_none() && !atom.neighbours.iter().any(is_marked)
        };
        let is_shown = bond.atoms.iter().all(is_marked) || bond.atoms.iter().any(is_lone_corner);
        if is_shown { Ink::Marked } else { Ink::Line }
    }

    pub fn ends(&self, bond: &Bond) -> [Point; 2] {
        bond.atoms.map(|atom| self.atoms[atom].at)
    }

    pub fn points(&self) -> Vec<Point> {
        self.atoms.iter().map(|atom| atom.at).collect()
    }

    pub fn moved(&self, to: impl Fn(Point) -> Point) -> Self {
        let mut moved = self.clone();
        for atom in &mut moved.atoms {
            atom.at = to(atom.at);
        }
        moved
    }

    /// The side of an atom that its bonds leave free.
    pub fn free_side(&self, atom: &Atom) -> Side {
        let bonds: Vec<_> =
            atom.neighbours.iter().map(|other| (self.atoms[*other].at - atom.at).unit()).collect();
        let pull = bonds.iter().fold(Point::default(), |sum, bond| sum + *bond);
        let blocked = |side: f64| bonds.iter().any(|bond| bond.x * side > 0.6);
        let neutral = atom.label.as_ref().filter(|label| label.charge.is_empty());
        let symbol = neutral.map_or("", |label| label.symbol.as_str());
        match bonds.len() {
            0 if matches!(symbol, "O" | "S" | "Se" | "F" | "Cl" | "Br" | "I") => Side::Left,
            _ if blocked(1.0) && blocked(-1.0) && pull.y > 0.0 => Side::Above,
            _ if blocked(1.0) && blocked(-1.0) => Side::Below,
            _ if blocked(1.0) || (pull.x > 0.3 && !blocked(-1.0)) => Side::Left,
            _ => Side::Right,
        }
    }

    /// The lines of a bond whose ends are given, with `offset` between neighbouring lines.
    pub fn lines(&self, bond: &Bond, [from, to]: [Point; 2], offset: Point) -> Vec<[Point; 2]> {
        let beside = |times: f64| [from + offset * times, to + offset * times];
        match bond.style {
            Style::Single | Style::Wedge | Style::Hash => vec![[from, to]],
            Style::Arrow => {
                let back = to - (to - from).unit() * (offset.length() * 1.6);
                vec![[from, to], [back + offset * 0.7, to], [back - offset * 0.7, to]]
            }
            Style::Triple => vec![[from, to], beside(1.0), beside(-1.0)],
            Style::Double(0.0) => vec![beside(0.5), beside(-0.5)],
            Style::Double(side) => {
                // The inner line stops short of a corner. At a label it has stopped already.
                let [a, b] = beside(side);
                let step = (b - a).unit() * (offset.length() * 0.7);
                let [at_a, at_b] =
                    bond.atoms.map(|atom| f64::from(self.atoms[atom].label.is_none()));
                vec![[from, to], [a + step * at_a, b - step * at_b]]
            }
        }
    }
}

impl Fit for Skeleton {
    /// Bonds that stand upright or at 30° look as a chemist draws them, which is worth some size.
    fn fitted(&self, room: Point, longest: f64, orientation: Orientation) -> (Self, f64) {
        let angles: Vec<_> =
            self.bonds.iter().map(|bond| self.ends(bond)).map(|[a, b]| (b - a).angle()).collect();
        let harmonic = |order: f64| {
            let each = angles.iter().map(|angle| point(1.0, 0.0).turned(angle * order));
            each.fold(Point::default(), |sum, p| sum + p) * (1.0 / angles.len().max(1) as f64)
        };
        let grid = harmonic(12.0);
        let upright = harmonic(6.0);

        let points = self.points();
        let rate = |step: u8| {
            let turn = (f64::from(step) * 5.0).to_radians() - grid.angle() / 12.0;
            let turned: Vec<_> = points.iter().map(|p| p.turned(turn)).collect();
            let scale = scale_to_fit(&turned, room);
            let neat = 0.08 * grid.turned(turn * 12.0).x
                + orientation.weight() * upright.turned(turn * 6.0).x;
            let (_, size) = bounds(&turned);
            let flat = 0.25 / (1.0 + 2.0 * size.y) - 1e-6 * turn;
            (scale.min(longest).ln() + neat + flat, turn, scale.min(longest))
        };

        let best = (0..36).map(rate).max_by(|(merit, ..), (other, ..)| merit.total_cmp(other));
        let (_, turn, scale) = best.unwrap_or_default();
        (self.moved(|p| p.turned(turn) * scale), scale)
    }
}
