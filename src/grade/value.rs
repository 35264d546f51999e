//! What a value scores when it was asked for without options, and how far off it is.

use super::answer::{Amount, tidy};
use crate::dataset::{Bound, Rubric};

/// The one number that an amount stands for: the middle of a range, and a limit itself.
pub fn number(amount: Amount) -> f64 {
    match amount {
        Amount::Below(limit) => limit,
        _ => amount.point(),
    }
}

/// The score and its reason; `None` when the truth is no number.
pub fn mark(rubric: &Rubric, amount: Amount) -> Option<(f64, String)> {
    let truth = rubric.measured()?;
    let value = number(amount);
    let is_right = match amount {
        Amount::Exact(_) => rubric.accepts(value)?,
        // Or a range that is wide enough would always be right.
        Amount::Between(low, high) => rubric.accepts(low)? && rubric.accepts(high)?,
        Amount::Below(_) => truth.bound == Some(Bound::Below) && rubric.accepts(value)?,
        Amount::Above(_) => truth.bound == Some(Bound::Above) && rubric.accepts(value)?,
    };

    let sign = match truth.bound {
        Some(Bound::Below) => "<",
        Some(Bound::Above) => ">",
        None => "",
    };
    let pair = format!("{} for {sign}{}", shown(value), shown(truth.value));
    let unit = spaced(rubric.task.unit.as_deref());
    let error_unit = spaced(rubric.task.error_unit());
    let mut why = match rubric.error_of(value) {
        None => format!("{pair}{unit}, which a log scale cannot compare"),
        Some(0.0) if truth.bound.is_some() => format!("{pair}{unit}, as the bound says"),
        Some(0.0) => format!("{pair}{unit}, exactly right"),
        Some(error) if unit == error_unit => format!("{pair}, off by {}{unit}", signed(error)),
        Some(error) => format!("{pair}{unit}, off by {}{error_unit}", signed(error)),
    };

    if !matches!(amount, Amount::Exact(_)) {
        why += &format!("; the reply says {amount}");
    }
    Some((f64::from(is_right), why))
}

fn spaced(unit: Option<&str>) -> String {
    unit.map(|unit| format!(" {unit}")).unwrap_or_default()
}

/// A number with a true minus sign, and with a power of ten where zeros would hide it.
fn shown(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-4..1e9).contains(&value.abs());
    let written = if is_plain { format!("{value}") } else { format!("{:e}", tidy(value)) };
    written.replace('-', "−")
}

/// An error to three digits, with its sign.
fn signed(error: f64) -> String {
    let rounded = format!("{error:.2e}").parse().unwrap_or(error);
    format!("{}{}", if error > 0.0 { "+" } else { "" }, shown(rounded))
}
