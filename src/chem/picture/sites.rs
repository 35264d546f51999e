//! The atoms in a picture of a unit cell.

use super::Ink;
use super::canvas::{Canvas, place_of};
use super::point::{Point, bounds, point};
use super::svg::{Anchor, FONT_SIZE, LETTER, Svg};
use crate::chem::Site;

/// An atom this near to a face lies on it.
const ON_FACE: f64 = 0.002;
const INKS: [Ink; 6] =
    [Ink::Other, Ink::Nitrogen, Ink::Sulfur, Ink::Halogen, Ink::Label, Ink::Oxygen];

/// Atoms as they fall on the page.
pub struct Projected<'a> {
    /// From the back to the front, each with its place in `elements`.
    atoms: Vec<(Point, usize)>,
    elements: Vec<(&'a str, Ink)>,
    /// The side of the square of the picture that each atom has to itself.
    spacing: f64,
}

impl<'a> Projected<'a> {
    /// For a cell whose edges a, b and c lie along `axes`, from the first of its corners.
    pub fn new(sites: &'a [Site], axes: [Point; 3], corners: &[Point; 8]) -> Self {
        let elements = elements(sites);
        let line_of_sight = [0, 1, 2].map(|axis| axes[(axis + 1) % 3].cross(axes[(axis + 2) % 3]));

        let mut atoms = Vec::new();
        for site in sites {
            let element = elements.iter().position(|(symbol, _)| *symbol == site.element);
            for [x, y, z] in images(site) {
                let depth = x * line_of_sight[0] + y * line_of_sight[1] + z * line_of_sight[2];
                let at = corners[0] + axes[0] * x + axes[1] * y + axes[2] * z;
                atoms.push((depth, (at, element.unwrap_or_default())));
            }
        }
        atoms.sort_by(|(depth, _), (other, _)| other.total_cmp(depth));

        let (_, size) = bounds(corners);
        let spacing = (size.x * size.y / atoms.len().max(1) as f64).sqrt();
        Self { atoms: atoms.into_iter().map(|(_, atom)| atom).collect(), elements, spacing }
    }

    /// Writes their symbols, or dots where those would crowd. An atom that another hides is left out.
    pub fn draw(&self, canvas: &mut Canvas) {
        for (at, element) in self.atoms.iter().rev() {
            let (symbol, ink) = self.elements[*element];
            let shown = if self.has_symbols() { symbol } else { "●" };
            let (row, column) = place_of(*at);

            let margin = i32::from(self.has_symbols());
            let mut needed = column - margin..column + canvas.width_of(shown) + margin;
            if !needed.any(|column| canvas.has_text((row, column))) {
                canvas.write((row, column), shown, ink);
            }
        }
    }

    fn has_symbols(&self) -> bool {
        self.spacing >= 5.0
    }

    /// Says which dot is which element, below all else.
    pub fn draw_key(&self, canvas: &mut Canvas) {
        if self.has_symbols() {
            return;
        }
        let (row, middle) = canvas.foot();
        let left = middle - 2 * self.elements.len() as i32;
        for (column, (symbol, ink)) in (left..).step_by(4).zip(&self.elements) {
            canvas.write((row, column), &format!("●{symbol}"), *ink);
        }
    }

    pub fn svg(&self, svg: &mut Svg) {
        let radius = (self.spacing / 6.0).clamp(2.5, 13.0);
        for (at, element) in &self.atoms {
            let (_, ink) = self.elements[*element];
            svg.disc(*at, radius, ink);
        }
    }

    /// Says which disc is which element, in a column from this point down.
    pub fn svg_key(&self, mut at: Point, svg: &mut Svg) {
        for (symbol, ink) in &self.elements {
            svg.disc(at, 6.0, *ink);
            svg.text(at + point(LETTER, 0.0), Anchor::Start, symbol, *ink);
            at.y += 1.3 * FONT_SIZE;
        }
    }
}

/// Each element in its usual ink, unless another has that.
fn elements(sites: &[Site]) -> Vec<(&str, Ink)> {
    let mut symbols: Vec<&str> = sites.iter().map(|site| site.element.as_str()).collect();
    symbols.sort_by_key(|symbol| (Ink::of_element(symbol) == Ink::Other, *symbol));
    symbols.dedup();

    let mut elements: Vec<(&str, Ink)> = Vec::new();
    for symbol in symbols {
        let mut inks = std::iter::once(Ink::of_element(symbol)).chain(INKS);
        let unused = inks.find(|ink| elements.iter().all(|(_, taken)| taken != ink));
        elements.push((symbol, unused.unwrap_or(Ink::Dim)));
    }
    elements
}

/// Where a site shows in the cell: one on a face, edge or corner also shows on the opposite ones.
fn images(site: &Site) -> Vec<[f64; 3]> {
    let mut images = vec![site.at.map(|fraction| (fraction + ON_FACE).rem_euclid(1.0) - ON_FACE)];
    for axis in 0..3 {
        for mut image in images.clone().into_iter().filter(|image| image[axis] < ON_FACE) {
            image[axis] += 1.0;
            images.push(image);
        }
    }
    images
}
