//! Draws a unit cell in oblique view: the front face true to scale, and depth at half scale.

use super::Ink;
use super::canvas::{Canvas, place_of};
use super::point::{Point, bounds, point, scale_to_fit};
use super::sites::Projected;
use super::svg::{Anchor, LETTER, Svg};
use crate::chem::{Cell, Site, trimmed};

const AXES: [(&str, Ink); 3] = [("a", Ink::Oxygen), ("b", Ink::Halogen), ("c", Ink::Nitrogen)];
const ANGLES: [&str; 3] = ["α", "β", "γ"];
/// The directions in degrees that are tried for the axis that runs away from the viewer.
const SLANTS: [f64; 6] = [35.0, 145.0, 55.0, 125.0, -35.0, -145.0];

/// The edges a, b and c as they fall on the page.
struct View {
    axes: [Point; 3],
}

/// An edge along an axis, from a corner whose bits tell which axes lead to it.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    axis: usize,
    corner: usize,
}

impl View {
    /// The view that fills the room best without squashing a face. It prefers c upright.
    fn best(cell: &Cell, room: Point) -> Self {
        let mut best = Self::new(cell, 0, SLANTS[0]);
        let mut best_merit = best.merit(cell, 0, room);
        for across in 0..3 {
            for slant in SLANTS {
                let view = Self::new(cell, across, slant);
                let merit = view.merit(cell, across, room);
                if merit > best_merit * 1.02 {
                    best = view;
                    best_merit = merit;
                }
            }
        }

        let scale = scale_to_fit(&best.corners(), room);
        Self { axes: best.axes.map(|axis| axis * scale) }
    }

    /// How large and how undistorted the cell looks, with this axis `across` the page.
    fn merit(&self, cell: &Cell, across: usize, room: Point) -> f64 {
        let [a, b, c] = self.axes.map(Point::unit);
        let thinnest = a.cross(b).abs().min(b.cross(c).abs()).min(c.cross(a).abs());
        let size = scale_to_fit(&self.corners(), room);

        // Depth is halved, which would hide how long a long cell is.
        let [width, depth, height] = [0, 1, 2].map(|step| cell.lengths[(across + step) % 3]);
        let proportion = (1.3 * width.max(height) / depth).min(1.0).powi(2);
        // A slant can also cancel the lean of the axis that runs away.
        let seen =
            self.axes[(across + 1) % 3].length() / self.axes[across].length() * width / depth;

        let upright = if across == 0 { 1.6 } else { 1.0 };
        size * proportion * seen.min(0.45) * thinnest.min(0.45) * upright
    }

    /// One axis runs across the page, the next away at `slant` degrees, and the last upwards.
    fn new(cell: &Cell, across: usize, slant: f64) -> Self {
        let away = (across + 1) % 3;
        let up = (across + 2) % 3;
        let cos = cell.angles.map(|angle| angle.to_radians().cos());
        let sin = cell.angles[away].to_radians().sin();
        let rise = (cos[across] - cos[up] * cos[away]) / sin;
        let depth = (1.0 - cos[up].powi(2) - rise.powi(2)).max(0.0).sqrt();

        let mut axes = [point(1.0, 0.0); 3];
        axes[up] = point(cos[away], -sin);
        axes[away] = point(cos[up], -rise) + point(depth / 2.0, 0.0).turned(-slant.to_radians());
        let longest = cell.lengths.into_iter().fold(0.0, f64::max);
        Self { axes: [0, 1, 2].map(|axis| axes[axis] * (cell.lengths[axis] / longest)) }
    }

    fn corners(&self) -> [Point; 8] {
        let [a, b, c] = self.axes;
        let corners = [Point::default(), a, b, a + b, c, a + c, b + c, a + b + c];
        let (origin, _) = bounds(&corners);
        corners.map(|corner| corner - origin)
    }

    fn edges() -> impl Iterator<Item = Edge> {
        let all = (0..3).flat_map(|axis| (0..8).map(move |corner| Edge { axis, corner }));
        all.filter(|edge| edge.corner & (1 << edge.axis) == 0)
    }

    fn ends(&self, Edge { axis, corner }: Edge) -> [Point; 2] {
        [corner, corner | (1 << axis)].map(|corner| self.corners()[corner])
    }

    /// The corner behind the cell: it lies on each face that is turned away.
    fn hidden_corner(&self) -> usize {
        let turned_away =
            |axis: &usize| self.axes[(axis + 1) % 3].cross(self.axes[(axis + 2) % 3]) > 0.0;
        (0..3).filter(turned_away).map(|axis| 1 << axis).sum()
    }

    /// The outermost edge along an axis, below or beside the cell, and the way out from it.
    fn outer_edge(&self, axis: usize) -> (Edge, Point) {
        let normal = self.axes[axis].normal();
        let downwards = if normal.y.abs() > 0.2 { normal.y } else { -normal.x };
        let out = normal * downwards.signum();
        let corner = (0..3).filter(|other| *other != axis && self.axes[*other].dot(out) > 0.0);
        (Edge { axis, corner: corner.map(|other| 1 << other).sum() }, out)
    }

    /// Every edge with its ink, the named ones first and the hidden ones last.
    fn lines(&self) -> Vec<([Point; 2], Ink)> {
        let ink = |edge: Edge| {
            let (named, _) = self.outer_edge(edge.axis);
            let (_, axis_ink) = AXES[edge.axis];
            let is_hidden = edge.corner == self.hidden_corner() & !(1 << edge.axis);
            if edge == named {
                axis_ink
            } else if is_hidden {
                Ink::Dim
            } else {
                Ink::Line
            }
        };
        let mut lines: Vec<_> = Self::edges().map(|edge| (self.ends(edge), ink(edge))).collect();
        lines.sort_by_key(|(_, ink)| (*ink == Ink::Dim, *ink == Ink::Line));
        lines
    }

    /// Where the name of an axis goes, `gap` away from its edge.
    fn name_place(&self, axis: usize, gap: f64) -> (Point, Anchor) {
        let (edge, out) = self.outer_edge(axis);
        let [from, to] = self.ends(edge);
        let anchor = match out.x {
            0.3.. => Anchor::Start,
            ..-0.3 => Anchor::End,
            _ => Anchor::Middle,
        };
        (from.towards(to, 0.5) + out * gap, anchor)
    }
}

fn length(cell: &Cell, axis: usize) -> String {
    let (name, _) = AXES[axis];
    format!("{name} = {} Å", trimmed(cell.lengths[axis], 3))
}

/// Three named values on a line, from the fullest way to write them to the tersest.
fn legends(names: [&str; 3], values: [f64; 3], decimals: usize, unit: &str) -> [String; 4] {
    let each = |write: &dyn Fn(&str, f64) -> String| [0, 1, 2].map(|i| write(names[i], values[i]));
    [
        each(&|name, value| format!("{name} = {}{unit}", trimmed(value, decimals))).join("   "),
        each(&|name, value| format!("{name} {}", trimmed(value, decimals))).join("  ") + unit,
        each(&|name, value| format!("{name} {}", trimmed(value, decimals - 1))).join(" ") + unit,
        each(&|_, value| trimmed(value, 1)).join(" ") + unit,
    ]
}

pub fn draw(cell: &Cell, sites: &[Site], canvas: &mut Canvas) {
    let roomy = canvas.columns >= 60 && canvas.rows >= 14;
    let mut captions = vec![legends(ANGLES, cell.angles, 2, "°")];
    if !roomy {
        captions.insert(0, legends(AXES.map(|(name, _)| name), cell.lengths, 3, " Å"));
    }

    if canvas.rows >= 6 && canvas.columns >= 10 {
        let spare_rows = 3 + i32::from(roomy && !sites.is_empty());
        let view = View::best(cell, canvas.room(if roomy { 32 } else { 8 }, spare_rows));
        let atoms = Projected::new(sites, view.axes, &view.corners());
        atoms.draw(canvas);
        for (ends, ink) in view.lines() {
            canvas.line(ends, ink);
        }

        for (axis, (name, ink)) in AXES.into_iter().enumerate() {
            let words = if roomy { length(cell, axis) } else { name.to_owned() };
            let (at, anchor) = view.name_place(axis, 4.0);
            let (row, column) = place_of(at);
            match anchor {
                Anchor::Start => canvas.write((row, column + 1), &words, ink),
                Anchor::Middle => canvas.write_centred((row, column), &words, ink),
                Anchor::End => canvas.write((row, column - canvas.width_of(&words)), &words, ink),
            }
        }
        atoms.draw_key(canvas);
    }

    let (row, column) = canvas.foot();
    for (row, [fuller @ .., tersest]) in (row + i32::from(roomy)..).zip(captions) {
        let fits = |words: &String| canvas.width_of(words) < canvas.columns - 1;
        let words = fuller.into_iter().find(fits).unwrap_or(tersest);
        canvas.write_centred((row, column), &words, Ink::Label);
    }
}

/// On a small screen the axes have only their names.
pub fn svg(cell: &Cell, sites: &[Site], svg: &mut Svg) {
    let room = svg.room.unwrap_or(point(680.0, 410.0));
    let roomy = room.x >= 400.0 && room.y >= 200.0;
    let spare = if roomy { point(240.0, 70.0) } else { point(90.0, 46.0) };
    let view = View::best(cell, room - spare);

    let corners = view.corners();
    let front = view.hidden_corner() ^ 0b111;
    for (one, other, shade) in [(1, 2, 0.04), (2, 4, 0.14), (4, 1, 0.08)] {
        let face = [0, one, one | other, other].map(|step| corners[front ^ step]);
        svg.polygon(&face, Ink::Nitrogen, shade);
    }
    for (ends, ink) in view.lines().into_iter().rev() {
        svg.line(ends, ink);
    }

    let atoms = Projected::new(sites, view.axes, &corners);
    atoms.svg(svg);
    let (_, size) = bounds(&corners);
    atoms.svg_key(point(size.x + 30.0, 0.0), svg);

    for (axis, (name, ink)) in AXES.into_iter().enumerate() {
        let (at, anchor) = view.name_place(axis, if roomy { 22.0 } else { 12.0 });
        svg.text(at, anchor, &if roomy { length(cell, axis) } else { name.to_owned() }, ink);
    }

    let [angles, ..] = legends(ANGLES, cell.angles, 2, "°");
    let [_, full, short, _] = legends(AXES.map(|(name, _)| name), cell.lengths, 3, " Å");
    let lengths = if full.len() as f64 * LETTER <= room.x { full } else { short };
    let (caption, gap) = if roomy { (angles.replace("   ", ", "), 26.0) } else { (lengths, 12.0) };
    svg.text(svg.foot() + point(0.0, gap), Anchor::Middle, &caption, Ink::Label);
}
