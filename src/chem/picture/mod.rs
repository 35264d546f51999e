//! Pictures of molecules, reactions, cells and enzymes, as terminal text, SVG or pixels.

mod canvas;
mod cell;
mod difference;
mod enzyme;
mod layout;
mod medium;
mod point;
mod scheme;
mod sites;
mod skeleton;
mod structure;
mod structure_svg;
mod svg;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::facts::named_groups;
use super::{Cell, Molecule, Reaction, Site, Smarts};
use crate::text;
use canvas::Canvas;
use enzyme::Enzyme;
pub use medium::Medium;
use scheme::Scheme;
use skeleton::Skeleton;
use svg::Svg;
pub use svg::{Paper, PngError};

/// The characters that a terminal can show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Charset {
    Braille,
    Ascii,
}

impl Charset {
    /// ASCII if `CHEMPROMPT_ASCII` asks for it, or the terminal or locale has no braille.
    pub fn detect() -> Self {
        Self::given(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn given(variable: impl Fn(&str) -> Option<String>) -> Self {
        let plain_terminal =
            |term: String| term == "linux" || term == "dumb" || term.starts_with("vt");
        // SSH often passes no locale at all, to terminals that do speak UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(&variable);
        let ascii = match variable("CHEMPROMPT_ASCII") {
            Some(setting) => !matches!(setting.as_str(), "0" | "false" | "no"),
            None => {
                variable("TERM").is_some_and(plain_terminal)
                    || locale.is_some_and(|locale| !locale.to_lowercase().contains("utf"))
            }
        };
        if ascii { Self::Ascii } else { Self::Braille }
    }
}

/// What a part of a picture is, for the CLI or TUI to colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ink {
    Line,
    Dim,
    Label,
    Oxygen,
    Nitrogen,
    Sulfur,
    Halogen,
    Other,
    /// Part of a substructure that is pointed out.
    Marked,
}

impl Ink {
    fn of_element(symbol: &str) -> Self {
        match symbol {
            "C" | "H" => Self::Label,
            "O" => Self::Oxygen,
            "N" => Self::Nitrogen,
            "S" => Self::Sulfur,
            "F" | "Cl" | "Br" | "I" => Self::Halogen,
            _ => Self::Other,
        }
    }
}

/// Neighbouring characters in one ink. They are safe to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub text: String,
    pub ink: Ink,
}

/// A material laid out once, to be shown at any size.
#[derive(Debug, Clone)]
pub struct Drawing {
    subject: Subject,
    /// What to say where a skeleton cannot be read, a paragraph each.
    summary: Vec<String>,
}

#[derive(Debug, Clone)]
enum Subject {
    Molecule(Skeleton),
    Scheme(Scheme),
    Cell(Cell, Vec<Site>),
    Enzyme(Enzyme),
}

impl Drawing {
    /// The picture of a material, given its columns by id. Laying out a large molecule takes a while.
    pub fn of(values: &BTreeMap<String, String>) -> Option<Self> {
        let molecule = values.get("smiles").and_then(|smiles| Molecule::parse(smiles).ok());
        if let Some(molecule) = molecule {
            return Some(Self::of_molecule(&molecule));
        }
        if let Some(reaction) = reaction_among(values) {
            return Some(Self::of_reaction(&reaction));
        }

        let cell = Cell::of(values).map(|cell| Subject::Cell(cell, Site::of(values)));
        let subject = cell.or_else(|| Enzyme::of(values).map(Subject::Enzyme))?;
        Some(Self { subject, summary: Vec::new() })
    }

    pub fn of_molecule(molecule: &Molecule) -> Self {
        let mut formula = molecule.charged_formula();
        if molecule.stereocentres() > 0 {
            formula += &format!(", {}", text::count(molecule.stereocentres(), "stereocentre"));
        }

        let mut summary = vec![formula];
        let groups = named_groups(molecule);
        if groups != "none" {
            summary.push(groups);
        }
        Self { subject: Subject::Molecule(layout::or_formula(molecule)), summary }
    }

    pub fn of_reaction(reaction: &Reaction) -> Self {
        let subject = Subject::Scheme(Scheme::of_reaction(reaction));
        Self { subject, summary: vec![reaction.equation()] }
    }

    /// An answer beside the truth, with the atoms marked where they differ.
    pub fn of_answer(answer: &Molecule, truth: &Molecule) -> Self {
        let summary = vec![
            format!("answer {}", answer.charged_formula()),
            format!("truth  {}", truth.charged_formula()),
        ];
        Self { subject: Subject::Scheme(Scheme::of_answer(answer, truth)), summary }
    }

    /// The same picture, in which a molecule's atoms that fit the pattern are marked.
    pub fn marked(mut self, pattern: &Smarts) -> Self {
        if let Subject::Molecule(skeleton) = &mut self.subject {
            skeleton.mark(pattern);
        }
        self
    }

    /// Its formula and groups, if its text at this size could not be read.
    pub fn summary_for(&self, width: u16, height: u16, charset: Charset) -> Option<&[String]> {
        let canvas = Canvas::new(width, height, charset);
        let is_legible = match &self.subject {
            Subject::Molecule(skeleton) => structure::is_legible(skeleton, &canvas),
            Subject::Scheme(scheme) => structure::fit_with_labels(scheme, &canvas).is_some(),
            Subject::Cell(..) | Subject::Enzyme(_) => true,
        };
        (!is_legible).then_some(&self.summary)
    }

    /// At most `height` rows of at most `width` cells, padded above and on the left to be centred.
    pub fn text(&self, width: u16, height: u16, charset: Charset) -> Vec<Vec<Run>> {
        if width == 0 || height == 0 {
            return Vec::new();
        }
        let mut canvas = Canvas::new(width, height, charset);
        match &self.subject {
            Subject::Molecule(skeleton) => structure::draw(skeleton, &mut canvas),
            Subject::Scheme(scheme) => structure::draw(scheme, &mut canvas),
            Subject::Cell(cell, sites) => cell::draw(cell, sites, &mut canvas),
            Subject::Enzyme(enzyme) => enzyme.draw(&mut canvas),
        }
        canvas.centred(width, height)
    }

    fn drawn_on(&self, mut svg: Svg) -> Svg {
        match &self.subject {
            Subject::Molecule(skeleton) => structure_svg::draw(skeleton, &mut svg),
            Subject::Scheme(scheme) => structure_svg::draw(scheme, &mut svg),
            Subject::Cell(cell, sites) => cell::svg(cell, sites, &mut svg),
            Subject::Enzyme(enzyme) => enzyme.svg(&mut svg),
        }
        svg
    }

    /// A whole SVG document, on white.
    pub fn svg(&self) -> String {
        self.drawn_on(Svg::default()).finish()
    }

    /// The SVG as a PNG file, lettered with a font of this computer.
    pub fn png(&self) -> Result<Vec<u8>, PngError> {
        svg::to_png(&self.svg())
    }

    /// An enzyme's picture is words, which a terminal sets better itself.
    pub fn gains_from_pixels(&self) -> bool {
        !matches!(self.subject, Subject::Enzyme(_))
    }

    /// Opaque RGBA that fills the paper, in inks that show on its colour.
    pub fn pixels(&self, paper: Paper) -> Result<Vec<u8>, PngError> {
        self.drawn_on(Svg::on(paper)).pixels(paper)
    }
}

/// A reaction SMILES in any column, or the columns of reactants and of products.
fn reaction_among(values: &BTreeMap<String, String>) -> Option<Reaction> {
    let side = |word: &str| {
        let columns = values.iter().filter(|(id, _)| id.contains(word));
        let readable =
            columns.map(|(_, value)| value.as_str()).filter(|v| Molecule::parse(v).is_ok());
        readable.collect::<Vec<_>>().join(".")
    };

    let mut whole = values.values().filter(|value| Reaction::is_meant(value));
    whole.find_map(|value| Reaction::parse(value).ok()).or_else(|| {
        Reaction::parse(&format!("{}>{}>{}", side("reactant"), side("reagent"), side("product")))
            .ok()
    })
}
