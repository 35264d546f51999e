//! Reading a cell of a numerical column: its bound, its range or uncertainty, and its unit.

use super::{Fault, Field, Notation, Reading, split_bound};
use crate::dataset::AnswerKind;
use crate::dataset::convert::convert;
use crate::dataset::finding::quoted;
use crate::dataset::normalise::{folded, same_letters};
use crate::dataset::number::{NumberStyle, Numeral, Unclear, significant};
use crate::dataset::options::is_resolved;

const ABOUT: [&str; 6] = ["~", "≈", "ca.", "approx.", "about ", "approximately "];

/// The number in a cell, before its unit is converted.
struct Quantity<'t> {
    /// The first number as it is written.
    first: Numeral<'t>,
    value: f64,
    /// The text after the numbers. It may be empty.
    unit: &'t str,
    /// Why the value is not exact, such as `is a range`.
    caveat: Option<&'static str>,
}

impl Field<'_> {
    pub(super) fn number(&self, cell: &str, notation: &Notation) -> Result<Reading, Fault> {
        let text = folded(cell, '！'..='～');
        let text = self.without_label(&text);
        let Some((bound, limit)) = split_bound(text) else {
            return self.plain_number(cell, text, notation);
        };
        match self.plain_number(cell, limit, notation) {
            Ok(reading) => reading.bounded(bound).ok_or_else(|| Fault::Bound(quoted(cell))),
            Err(_) => Err(Fault::Bound(quoted(cell))),
        }
    }

    /// Reads `text`, which is what is left of the cell without its label and its bound.
    fn plain_number(&self, cell: &str, text: &str, notation: &Notation) -> Result<Reading, Fault> {
        let Quantity { first, value, mut unit, mut caveat } =
            self.quantity(cell, text, notation.style)?;
        if let Some((before, remark)) = unit.rsplit_once('(')
            && remark.starts_with("dec")
            && remark.ends_with(')')
        {
            unit = before.trim_end();
            caveat = Some("notes decomposition");
        }

        let unit = if unit.is_empty() { notation.unit.as_deref() } else { Some(unit) };
        let reading = self
            .amount(value, unit)
            .map_err(|why| Fault::Unreadable(format!("in {}, {why}", quoted(cell))))?;

        match (reading, caveat) {
            (Reading::Exact(value) | Reading::Adjusted(value, _), Some(caveat)) => {
                let remark = format!("{} {caveat}; read as {value}", quoted(cell));
                Ok(Reading::Inexact(value, remark))
            }
            (Reading::Exact(value), _) if first.is_taken_for_thousands(notation.style) => {
                Ok(Reading::Adjusted(value, "a mark before three digits groups thousands".into()))
            }
            (reading, _) => Ok(reading),
        }
    }

    /// Takes apart `135 °C`, `ca. 135`, `135 ± 2` or `134-136`.
    fn quantity<'t>(
        &self,
        cell: &str,
        text: &'t str,
        style: NumberStyle,
    ) -> Result<Quantity<'t>, Fault> {
        let no_number = || Fault::Unreadable(format!("{} is not a number", quoted(cell)));
        let value_of = |numeral: Numeral| match numeral.value(style) {
            Err(Unclear::Ambiguous) => Err(Fault::Ambiguous(quoted(cell))),
            value => value.map_err(|_| no_number()),
        };

        let about = ABOUT.iter().find_map(|word| text.strip_prefix(word)).map(str::trim_start);
        let (first, rest) = Numeral::at_start(about.unwrap_or(text)).ok_or_else(no_number)?;
        let numeral_after = |marks: &[&str]| {
            Numeral::at_start(marks.iter().find_map(|mark| rest.strip_prefix(mark))?.trim_start())
        };

        if let Some((_, unit)) = numeral_after(&["±", "+/-"]) {
            let caveat = Some("has an uncertainty");
            return Ok(Quantity { first, value: value_of(first)?, unit, caveat });
        }
        if let Some((last, unit)) = numeral_after(&["-", "–", "to "]) {
            let is_date = unit.starts_with(['-', '–']);
            if is_date {
                return Err(no_number());
            }
            let middle = self.middle(value_of(first)?, value_of(last)?);
            let value = middle.ok_or_else(|| Fault::Bound(quoted(cell)))?;
            return Ok(Quantity { first, value, unit, caveat: Some("is a range") });
        }

        let caveat = about.map(|_| "is approximate");
        Ok(Quantity { first, value: value_of(first)?, unit: rest, caveat })
    }

    /// The middle of a range as narrow as a melting point's: for its size, or for the task's step.
    fn middle(&self, low: f64, high: f64) -> Option<f64> {
        let step = if let AnswerKind::Intervals { step, .. } = self.kind { *step } else { 0.0 };
        let is_narrow = (high - low).abs() <= (0.1 * low.abs().max(high.abs())).max(step / 4.0);
        is_narrow.then(|| significant(low.midpoint(high), 12))
    }

    /// `4.75 Å` of `a: 4.75 Å`, where `a` is one of the column's own names.
    fn without_label<'t>(&self, text: &'t str) -> &'t str {
        match text.split_once([':', '=']) {
            Some((label, rest))
                if self.names.iter().any(|name| same_letters(name, label.trim())) =>
            {
                rest.trim_start()
            }
            _ => text,
        }
    }

    pub(super) fn amount(&self, written: f64, unit: Option<&str>) -> Result<Reading, Fault> {
        let value = match unit {
            Some(unit) => self.converted(written, unit).map_err(Fault::Unreadable)?,
            None => written + 0.0,
        };
        let fits = match *self.kind {
            AnswerKind::Intervals { step, .. } | AnswerKind::Values { step, .. } => {
                is_resolved(value, step)
            }
            _ => value.is_finite(),
        };
        match (unit, self.unit) {
            _ if !fits => Err(Fault::Unreadable("the number is too large for this task".into())),
            (Some(from), Some(to)) if value != written => {
                Ok(Reading::Adjusted(value.to_string(), format!("converted from {from} to {to}")))
            }
            _ => Ok(Reading::Exact(value.to_string())),
        }
    }

    /// A value in the column's own unit, or why it cannot be had.
    pub fn converted(&self, value: f64, unit: &str) -> Result<f64, String> {
        let Some(own) = self.unit else {
            return Err(format!("{} is not understood: {} has no unit", quoted(unit), self.id));
        };
        convert(value, unit, own)
            .ok_or_else(|| format!("{} cannot be converted to {own}", quoted(unit)))
    }
}
