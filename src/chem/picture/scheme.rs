//! Several molecules in one picture: a reaction, or an answer beside the truth.

use super::point::{Point, bounds, point};
use super::skeleton::{Atom, Bond, Fit, Orientation, Skeleton, Style};
use super::{Ink, difference, layout};
use crate::chem::{Molecule, Reaction};
use crate::text;

/// In bond lengths: the space between molecules, the shortest arrow, and a letter at its widest.
const GAP: Point = point(1.4, 1.3);
const ARROW: f64 = 2.2;
const LETTER: f64 = 0.4;
/// What is left of an arrangement's merit for each line that it takes.
const LINE_BREAK: f64 = 0.8;
/// The shape that a molecule is turned to fit.
const LANDSCAPE: Point = point(16.0, 10.0);

/// Parts that follow each other like words, on as many lines as make them largest.
#[derive(Debug, Clone)]
pub struct Scheme(Vec<Skeleton>);

impl Scheme {
    pub fn of_reaction(reaction: &Reaction) -> Self {
        let plus = words("+", Ink::Label);
        let arrow = arrow(reaction);

        // A sign shares its part with the molecule after it, so that it never ends a line.
        let mut parts = Vec::new();
        for (at, molecule) in reaction.reactants.iter().enumerate() {
            let molecule = landscape(molecule);
            parts.push(if at == 0 { line([&molecule]) } else { line([&plus, &molecule]) });
        }
        for (at, molecule) in reaction.products.iter().enumerate() {
            let sign = if at == 0 { &arrow } else { &plus };
            parts.push(line([sign, &landscape(molecule)]));
        }
        Self(parts)
    }

    pub fn of_answer(answer: &Molecule, truth: &Molecule) -> Self {
        let mut true_one = landscape(truth);
        let said = if answer.canonical() == truth.canonical() {
            true_one.clone()
        } else {
            let mut said = layout::or_formula(answer);
            difference::compare(&mut said, &mut true_one);
            said
        };

        let height = size(&said).y.max(size(&true_one).y);
        let captioned = |skeleton: &Skeleton, caption| {
            let mut part = centred(skeleton, Point::default());
            part.add(centred(&words(caption, Ink::Label), point(0.0, -height / 2.0 - 1.0)));
            // Both are then equally high, and their captions level.
            part.atoms.push(Atom { at: point(0.0, height / 2.0), ..Atom::default() });
            part
        };
        Self(vec![captioned(&said, "answer"), captioned(&true_one, "truth")])
    }

    /// In lines of at most this width, though never less than a part.
    fn wrapped(&self, width: f64) -> Vec<Skeleton> {
        let mut lines: Vec<Vec<&Skeleton>> = Vec::new();
        let mut used = 0.0;
        for part in &self.0 {
            let needed = size(part).x + GAP.x;
            match lines.last_mut().filter(|_| used + needed <= width) {
                Some(last) => last.push(part),
                None => {
                    lines.push(vec![part]);
                    used = 0.0;
                }
            }
            used += needed;
        }

        lines.into_iter().map(line).collect()
    }
}

impl Fit for Scheme {
    fn fitted(&self, room: Point, longest: f64, _: Orientation) -> (Skeleton, f64) {
        let one_line: f64 = self.0.iter().map(|part| size(part).x + GAP.x).sum();
        let candidates = (1..=21).map(|twentieths| {
            let lines = self.wrapped(one_line * f64::from(twentieths) / 20.0);
            let whole = stacked(&lines);
            let size = size(&whole);
            let scale = (room.x / size.x.max(0.01)).min(room.y / size.y.max(0.01));
            let scale = scale.clamp(0.01, longest);
            (scale * LINE_BREAK.powi(lines.len() as i32), whole, scale)
        });

        let best = candidates.max_by(|(merit, ..), (other, ..)| merit.total_cmp(other));
        let (_, whole, scale) = best.unwrap_or_default();
        (whole.moved(|at| at * scale), scale)
    }
}

fn landscape(molecule: &Molecule) -> Skeleton {
    let (turned, bond) = layout::or_formula(molecule).fitted(LANDSCAPE, 1.0, Orientation::OnCorner);
    turned.moved(|at| at * (1.0 / bond))
}

fn words(text: &str, ink: Ink) -> Skeleton {
    let mut named = Skeleton::named(text.to_owned());
    for label in named.atoms.iter_mut().flat_map(|atom| &mut atom.label) {
        label.ink = ink;
    }
    named
}

/// The arrow, under the formulas of the agents.
fn arrow(reaction: &Reaction) -> Skeleton {
    let agents: Vec<_> = reaction.agents.iter().map(Molecule::charged_formula).collect();
    let agents = text::fit(&agents.join(", "), 24);
    let length = ARROW.max(agents.chars().count() as f64 * LETTER);

    let end = |x, y| Atom { at: point(x, y), ..Atom::default() };
    let mut arrow = Skeleton {
        // The last point, which nothing is drawn at, keeps the arrow in the middle of its box.
        atoms: vec![end(0.0, 0.0), end(length, 0.0), end(0.0, 0.8)],
        bonds: vec![Bond { atoms: [0, 1], style: Style::Arrow }],
        ..Skeleton::default()
    };
    arrow.add(centred(&words(&agents, Ink::Dim), point(length / 2.0, -0.8)));
    arrow
}

/// The corner and the size of the box around a skeleton, with the letters that stick out of it.
fn frame(skeleton: &Skeleton) -> (Point, Point) {
    let reach = |atom: &Atom| {
        let half = atom
            .label
            .as_ref()
            .map_or(0, |label| label.symbol.chars().count() / 2 + label.hydrogens.chars().count());
        [-1.0, 1.0].map(|side| atom.at + point(side * half as f64 * LETTER, 0.0))
    };
    bounds(&skeleton.atoms.iter().flat_map(reach).collect::<Vec<_>>())
}

fn size(skeleton: &Skeleton) -> Point {
    let (_, size) = frame(skeleton);
    size
}

fn centred(skeleton: &Skeleton, middle: Point) -> Skeleton {
    let (corner, size) = frame(skeleton);
    skeleton.moved(|at| at - corner - size * 0.5 + middle)
}

fn line<'a>(parts: impl IntoIterator<Item = &'a Skeleton>) -> Skeleton {
    let mut line = Skeleton::default();
    let mut left = 0.0;
    for part in parts {
        let width = size(part).x;
        line.add(centred(part, point(left + width / 2.0, 0.0)));
        left += width + GAP.x;
    }
    line
}

fn stacked(lines: &[Skeleton]) -> Skeleton {
    let mut whole = Skeleton::default();
    let mut top = 0.0;
    for line in lines {
        let height = size(line).y;
        whole.add(centred(line, point(0.0, top + height / 2.0)));
        top += height + GAP.y;
    }
    whole
}
