//! Chemistry that can be computed: formulas, SMILES, units, cells and pictures.

mod crystal;
mod crystal_file;
mod element;
mod enzyme;
mod facts;
mod formula;
mod guard;
mod mentions;
mod mol_block;
mod molecule;
mod oxidation;
pub mod picture;
mod profile;
mod reaction;
mod smarts;
mod stereo;
mod substance;
mod syntax;
#[cfg(test)]
mod tests;
pub mod units;
mod variation;

use unicode_width::UnicodeWidthStr;

pub use crystal::{Cell, Site, crystal_system};
pub use crystal_file::Crystal;
pub use element::atomic_number;
pub use enzyme::ec_class;
pub use facts::facts;
pub use formula::Formula;
pub use guard::{guarded, panic_is_caught};
pub use mentions::mentioned_smiles;
pub use mol_block::smiles_of_mol_block;
pub use molecule::Molecule;
pub use oxidation::electronegativity;
pub use profile::{Profile, mixed};
pub use reaction::Reaction;
pub use smarts::{Group, SearchError, Smarts};
pub use substance::Notation;
pub use variation::Variation;

use crate::text::fit;

/// Why a formula or SMILES cannot be read, and the character (counted from 0) where that shows.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause} at character {}", .at + 1)]
pub struct ParseError {
    pub at: usize,
    pub cause: String,
}

impl ParseError {
    fn new(at: usize, cause: impl Into<String>) -> Self {
        Self { at, cause: cause.into() }
    }

    /// The error, over the part of the text around it with a caret under the place.
    pub fn pointed(&self, text: &str, notation: Notation) -> String {
        let noun = if notation == Notation::Smiles { "SMILES" } else { "formula" };
        let skipped = self.at.saturating_sub(40);
        let before: String = text.chars().take(self.at).skip(skipped).collect();
        let before = fit(&format!("{}{before}", if skipped > 0 { "…" } else { "" }), usize::MAX);
        let after = fit(&text.chars().skip(self.at).take(40).collect::<String>(), 25);
        let indent = " ".repeat(before.width());
        format!("cannot read the {noun}: {self}\n  {before}{after}\n  {indent}^")
    }
}

/// The number with at most this many decimals, and without trailing zeros or a signed zero.
fn trimmed(value: f64, decimals: usize) -> String {
    let text = fixed(value, decimals);
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// The number with exactly this many decimals, and without a signed zero.
fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    match text.strip_prefix('-') {
        Some(size) if size.chars().all(|c| matches!(c, '0' | '.')) => size.to_owned(),
        _ => text,
    }
}

/// The number to 12 significant digits, which drops the noise of binary arithmetic.
fn tidy(value: f64) -> f64 {
    // Most counts are small whole numbers, and formatting is slow.
    if value.fract() == 0.0 && value.abs() < 1e12 {
        return value;
    }
    format!("{value:.11e}").parse().unwrap_or(value)
}
