//! The unit that follows a number, and the way from it to the task's unit.

use super::prose::Prose;
use crate::chem::units::Unit;
use crate::grade::answer::tidy;
use crate::grade::plain::plain_text;

#[derive(Clone, Copy, PartialEq)]
pub enum Suffix {
    None,
    /// The task's unit, as the task spells it.
    Own,
    Unit(Unit),
    /// `log mol/L`, or just `log units`.
    Log(Option<Unit>),
    /// Shaped like a unit, but in no table.
    Unknown,
}

/// The unit that a task asks for, which may be none or in no table.
pub struct TaskUnit {
    pub written: String,
    pub meaning: Suffix,
}

/// The characters that tell one spelling of a unit from another unit.
fn squeezed(unit: &str) -> impl Iterator<Item = char> {
    unit.chars().filter(|c| !matches!(c, ' ' | '·' | '⋅' | '^' | '(' | ')'))
}

impl TaskUnit {
    pub fn of(unit: Option<&str>) -> Self {
        let written = plain_text(unit.unwrap_or_default());
        let meaning = match written.strip_prefix("log") {
            Some(of) => Suffix::Log(Unit::parse(of.trim_matches([' ', '1', '0', '(', ')']))),
            None => Unit::parse(&written).map_or(Suffix::None, Suffix::Unit),
        };
        Self { written, meaning }
    }

    /// The longest unit at a token, and the token after it.
    pub fn suffix(&self, text: &Prose, at: usize) -> (Suffix, usize) {
        let log = at + usize::from(text.is(at, "("));
        if text.is(log, "log log10 logs") && !self.written.is_empty() {
            let inner = log + 1 + usize::from(text.is(log + 1, "("));
            let (unit, end) = known(text, inner).unzip();
            let end = end.unwrap_or(log + 1 + usize::from(text.is(log + 1, "unit units s")));
            return (Suffix::Log(unit), end + usize::from(text.is(end, ")")));
        }

        let mut ends = (at + 1..=text.len()).take(self.written.len());
        let own = ends.find(|&end| squeezed(text.written(at..end)).eq(squeezed(&self.written)));
        let is_compound = text.is_word(at) && text.is(at + 1, "/ ^") && text.glued(at + 1);
        match (known(text, at), own) {
            (Some((unit, end)), _) if own.is_none_or(|own| own < end) => (Suffix::Unit(unit), end),
            (_, Some(end)) => (Suffix::Own, end),
            _ if is_compound && !self.written.is_empty() => {
                (Suffix::Unknown, text.len().min(at + 3))
            }
            _ => (Suffix::None, at),
        }
    }

    /// The value in the task's unit; `None` when its own measures something else.
    pub fn convert(&self, value: f64, suffix: Suffix) -> Option<f64> {
        let converted = match (suffix, self.meaning) {
            (Suffix::Log(Some(unit)), Suffix::Log(Some(own))) => {
                value + unit.convert(1.0, own)?.log10()
            }
            (Suffix::None | Suffix::Own, _) | (Suffix::Log(_), Suffix::Log(_)) => value,
            // No concentration is negative, so "-5.2 mol/L" is the logarithm.
            (Suffix::Unit(unit), Suffix::Log(own)) if value < 0.0 && own == Some(unit) => value,
            (Suffix::Unit(unit), Suffix::Unit(own)) if unit.convert(value, own).is_some() => {
                unit.convert(value, own)?
            }
            (Suffix::Unit(unit), _) => self.loosely(value, unit)?,
            _ => return None,
        };
        Some(tidy(converted)).filter(|value| value.is_finite())
    }

    /// Writers shorten "°C" to "°", and say or leave out what a value is counted for: "kJ/mol" for
    /// "kJ", "eV" for "eV/atom". A divisor that measures stays, so a mass alone is no density.
    fn loosely(&self, value: f64, unit: Unit) -> Option<f64> {
        let own = &self.written;
        let is = |spelled: &str| Unit::parse(spelled) == Some(unit);
        let is_per = |what| is(&format!("{own}/{what}"));
        if is_per("mol") || is_per("year") || (own.starts_with('°') && is("°")) {
            return Some(value);
        }
        let (top, divisor) = own.split_once('/')?;
        let measures =
            divisor != "mol" && divisor.split(' ').any(|word| Unit::parse(word).is_some());
        unit.convert(value, Unit::parse(top)?).filter(|_| !measures)
    }
}

/// The unit of the table that starts at a token and ends with one, and the token after it.
fn known(text: &Prose, at: usize) -> Option<(Unit, usize)> {
    let (unit, length) = Unit::at_start(text.text_from(at))?;
    Some((unit, text.end_of(at, length)?))
}
