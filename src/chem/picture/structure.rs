//! Draws a skeleton in the characters of a terminal.

use super::canvas::{Canvas, Place, centre_of, place_of};
use super::point::{Point, bounds, point};
use super::skeleton::{Atom, Bond, Fit, Label, Orientation, Side, Skeleton, Style};
use super::{Charset, Ink};

/// Lengths of a bond in dots: the longest drawn, and the shortest with room for each detail.
const LONGEST: f64 = 20.0;
const FOR_MANY_ATOMS: f64 = 7.5;
const FOR_CROWDED_LABELS: f64 = 6.0;
const FOR_MULTIPLE_BONDS: f64 = 5.5;
const FOR_LABELS: f64 = 4.0;
/// More atoms than this are a tangle with short bonds, even where no labels touch.
const MANY_ATOMS: usize = 40;

/// Arranged on the canvas's grid, with the length of a bond there.
fn fit(subject: &impl Fit, canvas: &Canvas, room: Point, longest: f64) -> (Skeleton, f64) {
    let orientation =
        if canvas.charset == Charset::Ascii { Orientation::OnSide } else { Orientation::OnCorner };
    let (fitted, bond) = subject.fitted(room, longest, orientation);
    (on_grid(&fitted, canvas.room(0, 0).y), bond)
}

/// The same with a margin for the letters, if the canvas is large enough to have any.
pub fn fit_with_labels(subject: &impl Fit, canvas: &Canvas) -> Option<(Skeleton, f64)> {
    let (placed, bond) = fit(subject, canvas, canvas.room(4, 0) - point(0.0, 2.0), LONGEST);
    let is_legible = bond >= FOR_CROWDED_LABELS || (bond > FOR_LABELS && !labels_touch(&placed));
    (is_legible || placed.bonds.is_empty()).then_some((placed, bond))
}

pub fn is_legible(molecule: &Skeleton, canvas: &Canvas) -> bool {
    fit_with_labels(molecule, canvas)
        .is_some_and(|(placed, bond)| bond >= FOR_MANY_ATOMS || placed.atoms.len() <= MANY_ATOMS)
}

pub fn draw(subject: &impl Fit, canvas: &mut Canvas) {
    let Some((mut placed, length)) = fit_with_labels(subject, canvas) else {
        return draw_outline(subject, canvas);
    };

    write_labels(&mut placed, canvas);
    for bond in &placed.bonds {
        draw_bond(&placed, bond, length, canvas);
    }
    for atom in &placed.atoms {
        write_descriptor(&placed, atom, canvas);
    }
}

/// With no room for letters, the ink of a bond shows its heteroatom.
fn draw_outline(subject: &impl Fit, canvas: &mut Canvas) {
    let (placed, _) = fit(subject, canvas, canvas.room(0, 0), FOR_MULTIPLE_BONDS);
    for bond in &placed.bonds {
        let label = bond.atoms.iter().find_map(|atom| placed.atoms[*atom].label.as_ref());
        let ink = match placed.ink_of(bond) {
            Ink::Line => label.map_or(Ink::Line, |label| label.ink),
            marked => marked,
        };
        canvas.line(placed.ends(bond), ink);
    }
}

/// Writes `(R)` where it is nearer to its own atom than to any other. Braille has wedges too, so
/// there it takes only empty cells; in ASCII it may cover the end of a bond.
fn write_descriptor(skeleton: &Skeleton, atom: &Atom, canvas: &mut Canvas) {
    let Some((descriptor, ink)) = atom.descriptor() else { return };
    let (row, column) = place_of(atom.at);
    let distance = |place: Place, atom: &Atom| (centre_of(place) - atom.at).length();
    let covered = |(row, column): Place| {
        (column - 1..=column + 1).filter(|column| !canvas.is_empty((row, *column))).count()
    };

    let is_possible = |place: &Place| {
        let (row, column) = *place;
        is_free(canvas, (row, column - 1), 3)
            && (covered(*place) == 0 || canvas.charset == Charset::Ascii)
            && skeleton.atoms.iter().all(|other| distance(*place, other) >= distance(*place, atom))
    };
    let cost = |place: &Place| distance(*place, atom) + 4.0 * covered(*place) as f64;
    let around = (-1..=1).flat_map(|down| (-3..=3).map(move |right| (row + down, column + right)));

    if let Some(place) = around.filter(is_possible).min_by(|a, b| cost(a).total_cmp(&cost(b))) {
        canvas.write_centred(place, &descriptor, ink);
    }
}

/// Whether two symbols would run together, as in `OO`.
fn labels_touch(skeleton: &Skeleton) -> bool {
    let labelled = skeleton.atoms.iter().filter(|atom| atom.label.is_some());
    let mut places: Vec<_> = labelled.map(|atom| place_of(atom.at)).collect();
    places.sort_unstable();
    places.windows(2).any(|pair| {
        let (row, column) = pair[0];
        let (next_row, next_column) = pair[1];
        row == next_row && next_column - column < 2
    })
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

        // `Cl` grows away from its bond, and a caption both ways.
        let back = match side {
            Side::Left => width - 1,
            _ if atom.neighbours.is_empty() => (width - 1) / 2,
            _ => 0,
        };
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
        } else if bond.style == Style::Arrow {
            canvas.stroke(place_of(ends[1]), '>', ink);
        }
    } else if matches!(bond.style, Style::Wedge | Style::Hash) {
        draw_wedge(ends, bond.style, (length / 7.0).clamp(1.0, 2.2), ink, canvas);
    } else if length < FOR_MULTIPLE_BONDS
        && bond.style != Style::Arrow
        && labels.iter().all(Option::is_none)
    {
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

/// A filled triangle, or rungs across it, whose far end reaches `flare` dots to each side.
fn draw_wedge([from, to]: [Point; 2], style: Style, flare: f64, ink: Ink, canvas: &mut Canvas) {
    let pitch = if style == Style::Wedge { 0.4 } else { 2.4 };
    let rungs = ((to - from).length() / pitch).max(2.0) as u32;
    let side = (to - from).normal() * flare;

    for share in (0..=rungs).map(|rung| f64::from(rung) / f64::from(rungs)) {
        let middle = from.towards(to, share);
        canvas.line([middle + side * share, middle - side * share], ink);
    }
}
