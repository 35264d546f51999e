//! Draws a skeleton as SVG.

use super::Ink;
use super::point::{Point, point};
use super::skeleton::{Atom, Bond, Fit, Label, Orientation, Side, Skeleton, Style};
use super::svg::{Anchor, FONT_SIZE, Svg};

/// Lengths of a bond: the usual one, the shortest with room for `(R)`, and the shortest of all.
const BOND: f64 = 42.0;
const FOR_DESCRIPTORS: f64 = 30.0;
const SHORTEST: f64 = 24.0;
/// The shape that a picture in a file is arranged for.
const FILE_ROOM: Point = point(24.0 * BOND, 15.0 * BOND);

/// On a small screen the bonds shrink before the letters do.
pub fn draw(subject: &impl Fit, svg: &mut Svg) {
    let room = svg.room.map_or(FILE_ROOM, |room| room - point(2.0, 1.0) * FONT_SIZE);
    let (fitted, fitting) = subject.fitted(room, BOND, Orientation::OnCorner);
    let length = if svg.room.is_some() { fitting.max(SHORTEST) } else { BOND };
    let placed = fitted.moved(|at| at * (length / fitting));

    for bond in &placed.bonds {
        if bond.atoms.iter().all(|atom| placed.atoms[*atom].is_marked) {
            svg.highlight(placed.ends(bond), length / 3.0);
        }
    }
    for atom in placed.atoms.iter().filter(|atom| atom.is_marked) {
        svg.highlight([atom.at; 2], length / 3.0 + 8.0);
    }

    for bond in &placed.bonds {
        draw_bond(&placed, bond, length, svg);
    }
    for atom in &placed.atoms {
        if let Some(label) = &atom.label {
            draw_label(label, atom.at, placed.free_side(atom), svg);
        }
        if let Some((descriptor, ink)) = atom.descriptor().filter(|_| length >= FOR_DESCRIPTORS) {
            svg.note(clearest_spot(&placed, atom), &descriptor, ink);
        }
    }
}

/// The place beside an atom that is farthest from all bonds.
fn clearest_spot(skeleton: &Skeleton, atom: &Atom) -> Point {
    let distance = if atom.label.is_some() { 20.0 } else { 14.0 };
    let around = |step: u8| point(distance, 0.0).turned((f64::from(step) * 15.0).to_radians());
    let clearance = |spot: &Point| {
        let distances = skeleton.bonds.iter().map(|bond| spot.distance_to(skeleton.ends(bond)));
        distances.fold(f64::MAX, f64::min)
    };
    let spots = (0..24).map(|step| atom.at + around(step));
    spots.max_by(|a, b| clearance(a).total_cmp(&clearance(b))).unwrap_or(atom.at)
}

/// About half the width of a symbol.
fn half_width(label: &Label) -> f64 {
    let width = |c: char| match c {
        'I' | 'l' | 'i' => 0.3,
        'M' | 'W' => 0.95,
        'A'..='Z' => 0.76,
        'a'..='z' => 0.56,
        _ => 0.38,
    };
    label.symbol.chars().map(width).sum::<f64>() * FONT_SIZE / 2.0
}

fn draw_bond(skeleton: &Skeleton, bond: &Bond, length: f64, svg: &mut Svg) {
    let [from, to] = skeleton.ends(bond);
    let along = (to - from).unit();
    let [skip_from, skip_to] = bond.atoms.map(|atom| {
        let label = skeleton.atoms[atom].label.as_ref();
        along * label.map_or(0.0, |label| 10.0 + (half_width(label) - 6.0).max(0.0) * along.x.abs())
    });
    let from = from + skip_from;
    let to = to - skip_to;

    let flare = along.normal() * 3.8;
    match bond.style {
        Style::Wedge => svg.polygon(&[from, to + flare, to - flare], Ink::Line, 1.0),
        Style::Hash => {
            let rungs = ((to - from).length() / 5.5).clamp(3.0, 7.0) as u8;
            for share in (1..=rungs).map(|step| f64::from(step) / f64::from(rungs)) {
                let middle = from.towards(to, share);
                svg.line([middle + flare * share, middle - flare * share], Ink::Line);
            }
        }
        _ => {
            for line in skeleton.lines(bond, [from, to], along.normal() * (length / 7.0).max(4.5)) {
                svg.line(line, Ink::Line);
            }
        }
    }
}

fn draw_label(label: &Label, at: Point, side: Side, svg: &mut Svg) {
    svg.text(at, Anchor::Middle, &label.symbol, label.ink);

    let half = half_width(label);
    let line = FONT_SIZE * 0.95;
    let (offset, anchor) = match side {
        Side::Right => (point(half, 0.0), Anchor::Start),
        Side::Left => (point(-half, 0.0), Anchor::End),
        Side::Above => (point(-half, -line), Anchor::Start),
        Side::Below => (point(-half, line), Anchor::Start),
    };
    let beside = label.beside(side);
    if !beside.is_empty() {
        svg.text(at + offset, anchor, &beside, label.ink);
    }
}
