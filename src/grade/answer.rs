//! What the reader finds in a reply, and the scorer marks.

use super::items::Item;
use crate::dataset::{Letter, Rubric};

/// What a reply says, reduced to the task's kind of answer.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// An option, and the value that the reply gives with it.
    Letter(Letter, Option<Amount>),
    Amount(Amount),
    /// As written, with a unit that cannot be converted to the task's.
    InOtherUnit(Amount, String),
    Class(String),
    /// In Hill order.
    Formula(String),
    /// Canonical, or as written if it is invalid.
    Smiles(String),
    List(Vec<Item>),
    Text(String),
}

impl Answer {
    pub fn amount(&self) -> Option<Amount> {
        match self {
            Self::Amount(amount) => Some(*amount),
            _ => None,
        }
    }
}

/// Why the reader finds no answer.
#[derive(Debug, Clone, PartialEq)]
pub enum NoAnswer {
    Declined,
    CutOff,
    /// Two answers, as written, with no commitment to either.
    Rivals([String; 2]),
    Nothing,
}

/// A numerical answer in the task's unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Amount {
    Exact(f64),
    Between(f64, f64),
    Below(f64),
    Above(f64),
}

impl Amount {
    /// Whether the two are different answers, not just one answer rounded in two ways.
    pub fn differs(self, other: Self, rubric: &Rubric) -> bool {
        let option = |amount: Self| rubric.options?.holding(amount.point());
        self != other && (option(self).is_none() || option(self) != option(other))
    }

    /// The one value that stands for it among the options.
    pub fn point(self) -> f64 {
        match self {
            Self::Exact(value) | Self::Above(value) => value,
            Self::Between(low, high) => tidy(low / 2.0 + high / 2.0),
            Self::Below(limit) => limit - 1e-6 * limit.abs().max(1e-3),
        }
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exact(value) => write!(f, "{value}"),
            Self::Between(low, high) => write!(f, "{low} to {high}"),
            Self::Below(limit) => write!(f, "below {limit}"),
            Self::Above(limit) => write!(f, "{limit} or more"),
        }
    }
}

/// A number without the noise that arithmetic leaves in its last digits, which could carry it over
/// the edge of an option.
pub fn tidy(value: f64) -> f64 {
    if value.fract() == 0.0 {
        return value + 0.0;
    }
    format!("{value:.11e}").parse().unwrap_or(value)
}
