//! Units, their spellings, and conversion between them.

/// A unit that chemprompt can convert.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit;

impl Unit {
    /// The unit that the whole text spells: `g/cm3`, `g cm⁻³`, `℃`, `kelvin`.
    pub fn parse(_text: &str) -> Option<Self> {
        todo!()
    }
    /// The longest unit that the text starts with, and its length in bytes.
    pub fn at_start(_text: &str) -> Option<(Self, usize)> {
        todo!()
    }
    /// The value in the other unit, or `None` when the two measure different things.
    pub fn convert(self, _value: f64, _to: Self) -> Option<f64> {
        todo!()
    }
}
