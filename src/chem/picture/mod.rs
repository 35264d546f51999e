//! Pictures of molecules, cells and enzymes, as terminal text, SVG or PNG.

mod canvas;
mod cell;
mod enzyme;
mod layout;
mod point;
mod skeleton;
mod structure;
mod svg;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use super::{Cell, Molecule, Smarts};
use canvas::Canvas;
use enzyme::Enzyme;
use skeleton::Skeleton;
pub use svg::PngError;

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
            Some(wish) => !matches!(wish.as_str(), "0" | "false" | "no"),
            None => {
                variable("TERM").is_some_and(plain_terminal)
                    || locale.is_some_and(|locale| !locale.to_lowercase().contains("utf"))
            }
        };
        if ascii { Self::Ascii } else { Self::Braille }
    }
}

/// What a part of a picture is, for a face to colour.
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

/// Neighbouring characters in one ink. They are safe to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub text: String,
    pub ink: Ink,
}

/// A material laid out once, to be shown at any size.
#[derive(Debug, Clone)]
pub struct Drawing(Subject);

#[derive(Debug, Clone)]
enum Subject {
    Molecule(Skeleton),
    Cell(Cell),
    Enzyme(Enzyme),
}

impl Drawing {
    /// The picture of a material, given its columns by id. Laying out a large molecule takes a while.
    pub fn of(values: &BTreeMap<String, String>) -> Option<Self> {
        let molecule = values.get("smiles").and_then(|smiles| Molecule::parse(smiles).ok());
        let subject = molecule
            .and_then(|molecule| layout::of(&molecule).map(Subject::Molecule))
            .or_else(|| Cell::of(values).map(Subject::Cell))
            .or_else(|| Enzyme::of(values).map(Subject::Enzyme));
        subject.map(Self)
    }

    /// The skeleton of a molecule, or just its formula if it cannot be laid out.
    pub fn of_molecule(molecule: &Molecule) -> Self {
        let skeleton = layout::of(molecule);
        Self(Subject::Molecule(
            skeleton.unwrap_or_else(|| Skeleton::named(molecule.charged_formula())),
        ))
    }

    /// The same picture, in whose text a molecule's atoms that fit the pattern are marked.
    pub fn marked(mut self, pattern: &Smarts) -> Self {
        if let Subject::Molecule(skeleton) = &mut self.0 {
            skeleton.mark(pattern);
        }
        self
    }

    /// At most `height` rows of at most `width` cells, padded above and on the left to be centred.
    pub fn text(&self, width: u16, height: u16, charset: Charset) -> Vec<Vec<Run>> {
        if width == 0 || height == 0 {
            return Vec::new();
        }
        let mut canvas = Canvas::new(width, height, charset);
        match &self.0 {
            Subject::Molecule(skeleton) => structure::draw(skeleton, &mut canvas),
            Subject::Cell(cell) => cell::draw(cell, &mut canvas),
            Subject::Enzyme(enzyme) => enzyme.draw(&mut canvas),
        }
        canvas.centred(width, height)
    }

    /// A whole SVG document, on white.
    pub fn svg(&self) -> String {
        match &self.0 {
            Subject::Molecule(skeleton) => structure::svg(skeleton),
            Subject::Cell(cell) => cell::svg(cell),
            Subject::Enzyme(enzyme) => enzyme.svg(),
        }
        .finish()
    }

    /// The SVG as a PNG file, lettered with a font of this computer.
    pub fn png(&self) -> Result<Vec<u8>, PngError> {
        svg::to_png(&self.svg())
    }
}
