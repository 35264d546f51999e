//! Units, their spellings, and conversion between them.
//!
//! A unit is read as a product of symbols with exponents, so `g/cm3`, `g·cm^-3` and `grams per
//! cubic centimetre` need no entries of their own.

mod reader;
mod symbols;
#[cfg(test)]
mod tests;

use reader::Context;

/// Powers of mass, length, time, amount, current, temperature, angle and magnetic moment.
type Dimension = [i8; 8];

/// What a quantity is counted for. Chemists often leave it unsaid: `-1.2 eV` for `-1.2 eV/atom`.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Basis {
    Unsaid,
    Mole,
    Atom,
    FormulaUnit,
    Cell,
}

/// A unit that chemprompt can convert.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    dimension: Dimension,
    /// The size of one step, in SI units.
    scale: f64,
    /// How many steps its zero lies above the true zero.
    offset: f64,
    basis: Basis,
}

impl Unit {
    /// The unit that the whole text spells: `g/cm3`, `g cm⁻³`, `℃`, `kelvin`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (unit, length) = reader::read(text, Context::Alone)?;
        matches!(&text[length..], "" | ".").then_some(unit)
    }

    /// The longest unit that the text starts with, and its length in bytes, leading spaces included.
    /// It ends at a word boundary, and is never an article or the letter of an option.
    pub fn at_start(text: &str) -> Option<(Self, usize)> {
        reader::read(text, Context::Prose)
    }

    /// The value in the other unit, or `None` when the two measure different things.
    pub fn convert(self, value: f64, to: Self) -> Option<f64> {
        let same_basis = self.basis == to.basis || [self.basis, to.basis].contains(&Basis::Unsaid);
        if self.dimension != to.dimension || !same_basis {
            return None;
        }
        if (self.scale, self.offset) == (to.scale, to.offset) {
            return Some(value);
        }
        let steps = (value + self.offset) * (self.scale / to.scale);
        if to.offset == 0.0 {
            return Some(super::tidy(steps));
        }
        // A difference keeps the noise of its terms, however near to zero it comes.
        Some(super::tidy(((steps - to.offset) * 1e9).round() / 1e9) + 0.0)
    }
}
