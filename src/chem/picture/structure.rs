//! Draws a molecule's skeleton.

use super::canvas::{Canvas, Place, centre_of, place_of};
use super::point::{Point, bounds, point};
use super::skeleton::{Bond, Label, Side, Skeleton, Stance, Style};
use super::svg::{Anchor, FONT_SIZE, Svg};
use super::{Charset, Ink};

/// Lengths of a bond in dots: the longest drawn, and the shortest with room for each detail.
const LONGEST: f64 = 20.0;
const FOR_CROWDED_LABELS: f64 = 6.0;
const FOR_MULTIPLE_BONDS: f64 = 5.5;
const FOR_LABELS: f64 = 4.0;
/// The length of a bond in an SVG.
const SVG_BOND: f64 = 42.0;

pub fn draw(skeleton: &Skeleton, canvas: &mut Canvas) {
    let stance = if canvas.charset == Charset::Ascii { Stance::OnSide } else { Stance::OnCorner };
    let fit = |room, longest| {
        let (fitted, bond) = skeleton.fitted(room, longest, stance);
        (on_grid(&fitted, canvas.room(0, 0).y), bond)
    };
    // Labels stick out of the skeleton, and a picture too small for them needs no margin.
    let (mut placed, mut bond) = fit(canvas.room(4, 0) - point(0.0, 2.0), LONGEST);
    let legible = bond >= FOR_CROWDED_LABELS || (bond > FOR_LABELS && !labels_touch(&placed));
    let labelled = legible || skeleton.bonds.is_empty();
    if labelled {
        write_labels(&mut placed, canvas);
    } else {
        (placed, bond) = fit(canvas.room(0, 0), FOR_MULTIPLE_BONDS);
    }
    for each in &placed.bonds {
        if labelled {
            draw_bond(&placed, each, bond, canvas);
        } else {
            // With no room for letters, the ink of a bond shows its heteroatom.
            let label = each.atoms.iter().find_map(|atom| placed.atoms[*atom].label.as_ref());
            let ink = match placed.ink_of(each) {
                Ink::Line => label.map_or(Ink::Line, |label| label.ink),
                marked => marked,
            };
            canvas.line(placed.ends(each), ink);
        }
    }
}

/// Whether two symbols would run together, as in `OO`.
fn labels_touch(skeleton: &Skeleton) -> bool {
    let labelled = skeleton.atoms.iter().filter(|atom| atom.label.is_some());
    let mut places: Vec<_> = labelled.map(|atom| place_of(atom.at)).collect();
    places.sort_unstable();
    places.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[1].1 - pair[0].1 < 2)
}

/// Moved to where its labels lie nearest to the middle of their rows.
fn on_grid(skeleton: &Skeleton, room: f64) -> Skeleton {
    let (corner, size) = bounds(&skeleton.points());
    let labelled = || skeleton.atoms.iter().filter(|atom| atom.label.is_some());
    let misfit = |down: &f64| {
        let places = labelled().map(|atom| atom.at - corner + point(0.0, *down));
        places.map(|at| (at.y - centre_of(place_of(at)).y).powi(2)).sum::<f64>()
    };
    let shifts = (0..8).map(|half| f64::from(half) / 2.0).filter(|down| size.y + down <= room);
    let down = shifts.min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or_default();
    skeleton.moved(|at| at - corner + point(0.01, down + 0.01))
}

/// Writes every symbol, and then what else fits, and moves the atoms to the middle of their symbols.
fn write_labels(skeleton: &mut Skeleton, canvas: &mut Canvas) {
    let mut written = Vec::new();
    for index in 0..skeleton.atoms.len() {
        let atom = &skeleton.atoms[index];
        let Some(label) = atom.label.clone() else { continue };
        let side = skeleton.free_side(atom);
        let width = canvas.width_of(&label.symbol);
        let (row, column) = place_of(atom.at);
        // `Cl` grows away from its bond.
        let back = if side == Side::Left { width - 1 } else { 0 };
        let mut choices = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)].into_iter();
        let free =
            |(down, right): &Place| is_free(canvas, (row + down, column + right - back), width);
        let (down, right) = choices.find(free).unwrap_or_default();
        let start = (row + down, column + right - back);
        canvas.write(start, &label.symbol, label.ink);
        skeleton.atoms[index].at = centre_of((row + down, column + right));
        written.push((start, label, side));
    }
    for (start, label, side) in written {
        write_hydrogens_and_charge(canvas, start, &label, side);
    }
}

fn is_free(canvas: &Canvas, (row, column): Place, width: i32) -> bool {
    (column..column + width).all(|column| !canvas.has_text((row, column)))
}

fn write_hydrogens_and_charge(
    canvas: &mut Canvas,
    (row, column): Place,
    label: &Label,
    side: Side,
) {
    let width = canvas.width_of(&label.beside(side));
    let end = column + canvas.width_of(&label.symbol);
    let start = |side| match side {
        Side::Right => (row, end),
        Side::Left => (row, column - width),
        Side::Above => (row - 1, column),
        Side::Below => (row + 1, column),
    };
    let sides = [side, Side::Right, Side::Left, Side::Above, Side::Below];
    // Hydrogens that touch the next symbol could belong to either.
    let clear = |side: &Side| {
        let (row, column) = start(*side);
        let [before, after] = [Side::Right, Side::Left].map(|own| i32::from(*side != own));
        is_free(canvas, (row, column - before), before + width + after)
    };
    if let Some(side) = sides.into_iter().find(clear) {
        canvas.write(start(side), &label.beside(side), label.ink);
    }
}

fn draw_bond(skeleton: &Skeleton, bond: &Bond, length: f64, canvas: &mut Canvas) {
    let [from, to] = skeleton.ends(bond);
    let ink = skeleton.ink_of(bond);
    let labels = bond.atoms.map(|atom| skeleton.atoms[atom].label.as_ref());
    // A line stops where it would touch the cell of a label.
    let along = (to - from).unit();
    let reach = (1.6 / along.x.abs()).min(2.5 / along.y.abs()) + (length - 9.0).max(0.0) / 10.0;
    let [skip_from, skip_to] = labels.map(|label| along * (reach * f64::from(label.is_some())));
    let ends = [from + skip_from, to - skip_to];
    let sign = match bond.style {
        Style::Double(_) => Some('='),
        Style::Triple => Some('#'),
        _ => None,
    };
    if canvas.charset == Charset::Ascii {
        canvas.line(ends, ink);
        if let Some(sign) = sign {
            canvas.stroke(place_of(ends[0].towards(ends[1], 0.5)), sign, ink);
        }
    } else if length < FOR_MULTIPLE_BONDS && labels.iter().all(Option::is_none) {
        canvas.line(ends, ink);
    } else {
        // Whole dots between the lines keep them parallel, and the nudge keeps halves apart.
        let offset = (along.normal() * (length / 6.0).clamp(2.3, 3.2)).rounded();
        let ends = ends.map(|end| end.rounded() + point(0.01, 0.01));
        for line in skeleton.lines(bond, ends, offset) {
            canvas.line(line, ink);
        }
    }
}

pub fn svg(skeleton: &Skeleton) -> Svg {
    let (fitted, bond) = skeleton.fitted(point(16.0, 10.0), 1.0, Stance::OnCorner);
    let placed = fitted.moved(|at| at * (SVG_BOND / bond));
    let mut svg = Svg::default();
    for bond in &placed.bonds {
        svg_bond(&placed, bond, &mut svg);
    }
    for atom in &placed.atoms {
        if let Some(label) = &atom.label {
            svg_label(label, atom.at, placed.free_side(atom), &mut svg);
        }
    }
    svg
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

fn svg_bond(skeleton: &Skeleton, bond: &Bond, svg: &mut Svg) {
    let [from, to] = skeleton.ends(bond);
    let along = (to - from).unit();
    let [skip_from, skip_to] = bond.atoms.map(|atom| {
        let label = skeleton.atoms[atom].label.as_ref();
        along * label.map_or(0.0, |label| 10.0 + (half_width(label) - 6.0).max(0.0) * along.x.abs())
    });
    let (from, to) = (from + skip_from, to - skip_to);
    let flare = along.normal() * 3.8;
    match bond.style {
        Style::Wedge => svg.polygon(&[from, to + flare, to - flare], Ink::Line, 1.0),
        Style::Hash => {
            for share in (1..=7).map(|step| f64::from(step) / 7.0) {
                let middle = from.towards(to, share);
                svg.line([middle + flare * share, middle - flare * share], Ink::Line);
            }
        }
        _ => {
            for line in skeleton.lines(bond, [from, to], along.normal() * 6.0) {
                svg.line(line, Ink::Line);
            }
        }
    }
}

fn svg_label(label: &Label, at: Point, side: Side, svg: &mut Svg) {
    svg.text(at, Anchor::Middle, &label.symbol, label.ink);
    let (half, line) = (half_width(label), FONT_SIZE * 0.95);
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
